//! What the reports for people pick out: the worst processes, what is wrong, and who is to blame.

use crate::locks::model::{
    Blocked, Change, Charge, Frame, Group, Kind, LockName, PriorityInversion, Process, Sampling, StackOf,
    past_wrappers,
};
use crate::text::units::{duration, moment};
use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use tracekit_core::locks::LockStats;

/// A thread that is caught in a shorter wait is just busy.
const STUCK_NS: u64 = 100_000_000;

pub const ORDER_IS_SOUND: &str = "No locks were taken in opposite orders.";

pub fn spinning_is_unseen(processes: &[Process]) -> Option<&'static str> {
    let is_native = processes.iter().any(|process| !process.is_from_trace);
    is_native.then_some("Spinning outside pthread's spinlocks is not measured.")
}

pub fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

/// Those that used locks: first those with something wrong, then by their waiting.
pub fn worst_processes(processes: &[Process]) -> Vec<&Process> {
    let mut users: Vec<_> = processes.iter().filter(|process| process.has_locks()).collect();
    users.sort_by_cached_key(|process| Reverse((process.severity(), process.blocked_ns())));
    users
}

/// A sentence, if it is known that no lock was used.
pub fn lack_of_locks(processes: &[Process]) -> Option<String> {
    match processes {
        [] => None,
        _ if processes.iter().any(|process| process.has_locks() || process.is_partly_unseen) => None,
        [only] if only.is_only_sampled || only.is_from_trace => {
            Some(format!("{} was not seen to wait.", only.title()))
        }
        _ if processes.iter().all(|process| process.is_from_trace) => {
            Some(format!("None of the {} programs was seen to wait.", processes.len()))
        }
        _ if processes.iter().any(|process| process.is_running) => {
            Some("No lock has been used so far.".into())
        }
        [only] => Some(format!("{} used no locks.", only.title())),
        _ => Some(format!("None of the {} programs run used a lock.", processes.len())),
    }
}

/// Sentences on contention that may lie among the idle waits of these processes.
pub fn doubts(processes: &[&Process]) -> Vec<String> {
    let idle = || processes.iter().flat_map(|process| &process.idle);
    let frames = || idle().flat_map(|idle| &idle.waiters).flat_map(|waiter| &waiter.stack);
    let unknown_ns = sum(idle().filter(|idle| idle.has_unknown_purpose).map(|idle| idle.stats.wait_ns));
    let is_go =
        |frame: &Rc<Frame>| frame.function.as_ref().is_some_and(|name| name.starts_with("runtime.futex"));
    let doubts = [
        (unknown_ns >= 1_000_000).then(|| {
            format!(
                "{} is listed as idle, but no name tells whether it was for a lock.",
                duration(unknown_ns)
            )
        }),
        frames()
            .any(|frame| frame.is_in("libjvm.so"))
            .then(|| "Waits for Java's own locks look idle here; `tracekit java` sees them.".into()),
        frames().any(is_go).then(|| "Waits for Go's own locks are not seen.".into()),
    ];
    doubts.into_iter().flatten().collect()
}

impl Process {
    /// One hold in so many was timed, and the words that say where.
    pub(super) fn sample(&self) -> Option<(u64, &'static str)> {
        match self.sampling {
            Sampling::None => None,
            Sampling::OfBusyLocks(sample) => Some((sample, " on busy locks")),
            Sampling::OfAllLocks(sample) => Some((sample, "")),
        }
    }

    /// `from 1.50 s` if its start was left out.
    pub(super) fn start(&self) -> Option<String> {
        (self.skipped_ns > 0).then(|| format!("from {}", duration(self.skipped_ns)))
    }

    pub(super) fn lock_count(&self) -> u64 {
        sum(self.locks.iter().map(|lock| lock.stats.lifetimes))
    }

    pub(super) fn stuck_threads(&self) -> impl Iterator<Item = &Blocked> {
        self.blocked.iter().filter(|thread| thread.wait_ns.is_none_or(|ns| ns >= STUCK_NS))
    }

    /// Each with the name of what was misused.
    pub(super) fn misuses(&self) -> impl Iterator<Item = (&LockName, &Charge)> {
        fn of<S>(groups: &[Group<S>]) -> impl Iterator<Item = (&LockName, &Charge)> {
            groups.iter().flat_map(|group| group.misuses.iter().map(|misuse| (&group.name, misuse)))
        }
        of(&self.locks).chain(of(&self.idle))
    }

    pub(super) fn is_stuck(&self) -> bool {
        !self.deadlocks.is_empty() || self.stuck_threads().next().is_some()
    }

    /// Lock order was checked throughout, and has no inversion.
    pub(super) fn has_sound_order(&self) -> bool {
        self.tracks_order && self.inversions.is_empty() && !self.dropped.lock_orders
    }

    /// 0 if nothing is wrong.
    pub(super) fn severity(&self) -> u8 {
        let is_faulty = !(self.inversions.is_empty() && self.priority_inversions.is_empty())
            || self.misuses().next().is_some();
        u8::from(self.is_stuck()) * 2 + u8::from(is_faulty)
    }
}

impl PriorityInversion {
    /// What happened, a clause for each task.
    pub(super) fn story(&self) -> Vec<String> {
        let (waiter, at) = (&self.waiter, moment(self.worst_at_ns));
        let mut clauses = vec![match self.count {
            1 => format!("{waiter} waited {}, from {at}", duration(self.wait_ns)),
            _ => format!(
                "{waiter} waited {} in all; the longest was {}, from {at}",
                duration(self.wait_ns),
                duration(self.wait_max_ns)
            ),
        }];
        clauses.push(match self.preempted.name == self.holder.name {
            true => format!("{} held it, and was ready to run", self.holder),
            false => format!(
                "{} held it, and waited in turn for {}, which was ready to run",
                self.holder, self.preempted
            ),
        });
        clauses.extend(
            self.ran_instead.iter().map(|(task, ns)| format!("{task} ran instead for {}", duration(*ns))),
        );
        clauses
    }
}

/// All the waiting for one lock, of which each holder and waiter has a share.
pub struct Waiting {
    pub all_ns: u64,
    /// What no hold was charged with.
    pub unheld_ns: u64,
    /// What the reports call that.
    pub unheld_label: &'static str,
}

impl Waiting {
    pub fn of(lock: &Group<LockStats>) -> Self {
        let caused = || lock.holders.iter().map(|charge| charge.wait_ns);
        let (waited_ns, caused_ns) = (lock.waiting_ns(), sum(caused()));
        // Each of several readers is charged in full.
        let least_ns =
            if matches!(lock.kind, Kind::RwLock(_)) { caused().max().unwrap_or(0) } else { caused_ns };
        let unheld_label = if lock.has_unseen_holds { "with no known holder" } else { "between holds" };
        Self { all_ns: waited_ns.max(least_ns), unheld_ns: waited_ns.saturating_sub(caused_ns), unheld_label }
    }
}

impl Change {
    /// `+20 ms, 3.0x`, or `-5 ms, -40%`.
    pub(super) fn amount(&self) -> String {
        let growth_ns = self.growth_ns();
        let ratio = match (self.before_ns, self.now_ns) {
            (None, _) => ", new".into(),
            (_, None) => ", gone".into(),
            (Some(before), _) if before == 0 || growth_ns.abs() * 100 < before.into() => String::new(),
            (Some(before), Some(now)) if now / 2 >= before => format!(", {:.1}x", now as f64 / before as f64),
            (Some(before), _) => format!(", {:+.0}%", growth_ns as f64 * 100.0 / before as f64),
        };
        let amount = duration(growth_ns.unsigned_abs().try_into().unwrap_or(u64::MAX));
        format!("{}{amount}{ratio}", if growth_ns < 0 { '-' } else { '+' })
    }

    /// Of all locks together.
    pub(super) fn total(changes: &[Self]) -> Self {
        let total = |side: fn(&Self) -> Option<u64>| Some(sum(changes.iter().filter_map(side)));
        let (before_ns, now_ns) = (total(|change| change.before_ns), total(|change| change.now_ns));
        Self { program: String::new(), name: "all locks".into(), before_ns, now_ns }
    }

    /// With its program, if there are several among `all`.
    pub(super) fn title(&self, all: &[Self]) -> String {
        let is_plain = self.program.is_empty() || all.iter().all(|other| other.program == self.program);
        if is_plain { self.name.clone() } else { format!("{}: {}", self.program, self.name) }
    }
}

impl Charge {
    /// The frames that its line shows, and whose they are.
    pub(super) fn lead(&self) -> (&[Rc<Frame>], StackOf) {
        let is_telling = self.stack.iter().any(|frame| !frame.is_wrapper && !frame.is_standard_library);
        // In a static program, only its lack of lines tells the C library from the rest.
        let first_with_line =
            self.stack.iter().position(|frame| frame.location.is_some() && !frame.is_wrapper);
        match &self.released_in {
            None if self.stack_of == StackOf::Sample => {
                (past_wrappers(&self.stack[first_with_line.unwrap_or(0)..]), self.stack_of)
            }
            Some(released_in) if !is_telling => (past_wrappers(released_in), StackOf::Release),
            _ => (past_wrappers(&self.stack), self.stack_of),
        }
    }
}

/// Stacks that begin alike.
pub struct Call<'a> {
    pub sum: Charge,
    /// Those of their leading frames that they share.
    pub frames: &'a [Rc<Frame>],
    pub stack_of: StackOf,
    parts: Vec<&'a Charge>,
}

impl Borrow<Charge> for Call<'_> {
    fn borrow(&self) -> &Charge {
        &self.sum
    }
}

impl Call<'_> {
    /// Its stacks, of which those that differ only in addresses are one.
    pub fn ways(&self) -> Vec<Charge> {
        let whole = |charge: &Charge| texts(charge.stack.iter().chain(charge.released_in.iter().flatten()));
        grouped(self.parts.iter().copied(), whole).into_iter().map(|way| way.sum).collect()
    }
}

fn texts<'a>(frames: impl Iterator<Item = &'a Rc<Frame>>) -> Vec<String> {
    frames.map(ToString::to_string).collect()
}

/// Sums the stacks that differ only in their wrappers, or beyond the call and its caller.
pub fn by_innermost_calls(charges: &[Charge]) -> Vec<Call<'_>> {
    grouped(charges.iter(), |charge| texts(charge.lead().0.iter().take(2)))
}

fn grouped<'a>(
    charges: impl Iterator<Item = &'a Charge>,
    key: impl Fn(&Charge) -> Vec<String>,
) -> Vec<Call<'a>> {
    let (mut calls, mut positions) = (Vec::<Call>::new(), BTreeMap::new());
    for charge in charges {
        let (own, stack_of) = charge.lead();
        let position = *positions.entry((key(charge), stack_of, charge.is_stall)).or_insert(calls.len());
        match calls.get_mut(position) {
            Some(Call { sum, frames, parts, .. }) => {
                sum.add(charge);
                parts.push(charge);
                *frames = &frames
                    [..frames.iter().zip(own).take_while(|(a, b)| a.to_string() == b.to_string()).count()];
            }
            None => calls.push(Call { sum: charge.clone(), frames: own, stack_of, parts: vec![charge] }),
        }
    }
    Charge::worst_first(calls)
}

/// What would name the unnamed frames of these processes, each once. That for the most costly wait comes first.
pub fn missing_debug_files<'a>(processes: &[&'a Process]) -> Vec<&'a str> {
    let locks = processes.iter().flat_map(|process| &process.locks);
    let mut charges: Vec<_> = locks.flat_map(|lock| lock.holders.iter().chain(&lock.waiters)).collect();
    let unknown = processes.iter().flat_map(|process| &process.idle).filter(|idle| idle.has_unknown_purpose);
    charges.extend(unknown.flat_map(|idle| &idle.waiters));
    charges.sort_by_key(|charge| !charge.wait_ns);
    let (frames, mut seen) =
        (charges.iter().flat_map(|charge| &charge.stack), std::collections::HashSet::new());
    frames
        .filter_map(|frame| frame.missing_debug_file.as_deref())
        .filter(|&sentence| seen.insert(sentence))
        .collect()
}
