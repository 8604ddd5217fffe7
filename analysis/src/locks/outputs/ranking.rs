//! What the reports for people pick out: the worst processes, what is wrong, and who is to blame.

use crate::locks::model::{Blocked, Charge, Group, LockName, Process, Stack, through_wrappers};
use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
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
        _ if processes.iter().any(|process| process.has_locks() || process.has_failed) => None,
        [only] => Some(format!("{} used no locks.", only.title())),
        _ => Some(format!("None of the {} programs run used a lock.", processes.len())),
    }
}

impl Process {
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
    pub between_holds_ns: u64,
}

impl Waiting {
    pub fn of(lock: &Group<LockStats>) -> Self {
        // Holders are also charged for waits that have not ended.
        let caused_ns = sum(lock.holders.iter().map(|charge| charge.wait_ns));
        let all_ns = lock.stats.blocked_ns().max(caused_ns);
        Self { all_ns, between_holds_ns: all_ns - caused_ns }
    }
}

/// Stacks that begin alike.
pub struct Call<'a> {
    /// With the frames that they share.
    pub sum: Charge,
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
        by_first_frames(self.parts.iter().copied(), Vec::len).into_iter().map(|way| way.sum).collect()
    }
}

/// Sums the stacks that differ only beyond the call and its caller, or any wrappers.
pub fn by_innermost_calls(charges: &[Charge]) -> Vec<Call<'_>> {
    by_first_frames(charges.iter(), |stack| through_wrappers(stack).len().max(2))
}

fn by_first_frames<'a>(
    charges: impl Iterator<Item = &'a Charge>,
    depth: fn(&Stack) -> usize,
) -> Vec<Call<'a>> {
    let (mut calls, mut positions) = (Vec::<Call>::new(), BTreeMap::new());
    for charge in charges {
        let frames = charge.stack.iter().take(depth(&charge.stack));
        let position =
            *positions.entry(frames.map(ToString::to_string).collect::<Vec<_>>()).or_insert(calls.len());
        match calls.get_mut(position) {
            Some(Call { sum, parts }) => {
                sum.add(charge);
                parts.push(charge);
                let pairs = sum.stack.iter().zip(&charge.stack);
                sum.stack
                    .truncate(pairs.take_while(|(own, other)| own.to_string() == other.to_string()).count());
            }
            None => calls.push(Call { sum: charge.clone(), parts: vec![charge] }),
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
