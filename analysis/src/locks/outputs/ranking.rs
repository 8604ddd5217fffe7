//! What the reports for people pick out: the worst processes, what is wrong, and who is to blame.

use crate::locks::model::{Blocked, Charge, Frame, Group, Kind, LockName, Process, Sampling, past_wrappers};
use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use tracekit_core::locks::LockStats;

/// A thread that is caught in a shorter wait is just busy.
const STUCK_NS: u64 = 100_000_000;

pub const ORDER_IS_SOUND: &str = "No locks were taken in opposite orders.";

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
        _ if processes.iter().any(|process| process.is_running) => {
            Some("No lock has been used so far.".into())
        }
        [only] => Some(format!("{} used no locks.", only.title())),
        _ => Some(format!("None of the {} programs run used a lock.", processes.len())),
    }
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
        of(&self.locks).chain(of(&self.condvars))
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
        let is_faulty = !self.inversions.is_empty() || self.misuses().next().is_some();
        u8::from(self.is_stuck()) * 2 + u8::from(is_faulty)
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
        let (waited_ns, caused_ns) = (sum([lock.stats.blocked_ns(), lock.unfinished_wait_ns]), sum(caused()));
        // Each of several readers is charged in full.
        let least_ns =
            if matches!(lock.kind, Kind::RwLock(_)) { caused().max().unwrap_or(0) } else { caused_ns };
        let unheld_label = if lock.has_unseen_holds { "with no known holder" } else { "between holds" };
        Self { all_ns: waited_ns.max(least_ns), unheld_ns: waited_ns.saturating_sub(caused_ns), unheld_label }
    }
}

impl Charge {
    /// The frames that its line shows, and whether they are those of the release.
    pub(super) fn lead(&self) -> (&[Rc<Frame>], bool) {
        let is_telling = self.stack.iter().any(|frame| !frame.is_wrapper && !frame.is_standard_library);
        match &self.released_in {
            Some(released_in) if !is_telling => (past_wrappers(released_in), true),
            _ => (past_wrappers(&self.stack), false),
        }
    }
}

/// Stacks that begin alike.
pub struct Call<'a> {
    pub sum: Charge,
    /// Those of their leading frames that they share.
    pub frames: &'a [Rc<Frame>],
    pub is_release: bool,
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
        let (own, is_release) = charge.lead();
        let position = *positions.entry((key(charge), is_release, charge.is_stall)).or_insert(calls.len());
        match calls.get_mut(position) {
            Some(Call { sum, frames, parts, .. }) => {
                sum.add(charge);
                parts.push(charge);
                *frames = &frames
                    [..frames.iter().zip(own).take_while(|(a, b)| a.to_string() == b.to_string()).count()];
            }
            None => calls.push(Call { sum: charge.clone(), frames: own, is_release, parts: vec![charge] }),
        }
    }
    Charge::worst_first(calls)
}

/// What would name the unnamed frames of these processes, each once. That for the most costly wait comes first.
pub fn missing_debug_files<'a>(processes: &[&'a Process]) -> Vec<&'a str> {
    let locks = processes.iter().flat_map(|process| &process.locks);
    let mut charges: Vec<_> = locks.flat_map(|lock| lock.holders.iter().chain(&lock.waiters)).collect();
    charges.sort_by_key(|charge| !charge.wait_ns);
    let (frames, mut seen) =
        (charges.iter().flat_map(|charge| &charge.stack), std::collections::HashSet::new());
    frames
        .filter_map(|frame| frame.missing_debug_file.as_deref())
        .filter(|&sentence| seen.insert(sentence))
        .collect()
}
