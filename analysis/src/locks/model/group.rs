//! The locks that share a name: how often and how long they were waited for, by whom, and who held them.

use tracekit_core::locks::LockStats;

use super::charge::Charge;
use super::kind::Kind;
use super::name::LockName;
use super::stack::Stack;

/// One variable, or all the locks that one call made.
#[derive(Clone)]
pub struct Group<S> {
    pub name: LockName,
    pub kind: Kind,
    /// The core's `LockStats` or `CondvarStats`, whose counters are the keys to sort and filter by.
    /// No output reads their `site`, `kind` or `marks`.
    pub stats: S,
    /// A real-time thread used it.
    pub is_real_time: bool,
    /// Where its first lock was created or first used.
    pub origin: Stack,
    pub waits: Option<Distribution>,
    pub holds: Option<Distribution>,
    /// Not every hold was timed, so their times are estimates.
    pub has_sampled_holds: bool,
    /// It may have been held by others than `holders`, such as another process.
    pub has_unseen_holds: bool,
    /// Only its waits were seen, and no call that went straight through.
    pub has_only_waits: bool,
    /// All its figures come from samples.
    pub is_estimate: bool,
    /// Of a futex: only the conduct of its waiters has put it among the locks or the idle waits.
    pub has_unknown_purpose: bool,
    /// Of a condition variable: several threads both wait on it and signal it, as where it is part of a lock.
    pub is_like_lock: bool,
    /// That of the threads that are still blocked, which `stats` lacks.
    pub unfinished_wait_ns: u64,
    /// Each of these four is in the order of [`Charge::worst_first`]. Idle waits have as holders those who woke them.
    pub holders: Vec<Charge>,
    pub waiters: Vec<Charge>,
    /// Those that held it while tries failed, with the count of those tries.
    pub refusers: Vec<Charge>,
    pub misuses: Vec<Charge>,
}

impl<S> Group<S> {
    /// One of which only waits were seen, still with no stacks.
    pub fn of_waits(name: LockName, kind: Kind, stats: S) -> Self {
        Self {
            name,
            kind,
            stats,
            is_real_time: false,
            origin: Stack::new(),
            waits: None,
            holds: None,
            has_sampled_holds: false,
            has_unseen_holds: true,
            has_only_waits: true,
            is_estimate: false,
            has_unknown_purpose: false,
            is_like_lock: false,
            unfinished_wait_ns: 0,
            holders: Vec::new(),
            waiters: Vec::new(),
            refusers: Vec::new(),
            misuses: Vec::new(),
        }
    }
}

impl Group<LockStats> {
    /// All its waiting, with that of the threads that are still blocked.
    pub fn waiting_ns(&self) -> u64 {
        self.stats.blocked_ns().saturating_add(self.unfinished_wait_ns)
    }
}

/// How long waits or holds were.
#[derive(Clone)]
pub struct Distribution {
    pub median_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
    /// Durations in nanoseconds, which may be rounded, and how many there were of each.
    pub buckets: Vec<(u64, u64)>,
}
