//! The locks that share a name: how often and how long they were waited for, by whom, and who held them.

use super::kind::Kind;
use super::name::LockName;
use super::stack::Stack;
use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::HashMap;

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
    /// Each of these three is in the order of [`Charge::worst_first`].
    pub holders: Vec<Charge>,
    pub waiters: Vec<Charge>,
    pub misuses: Vec<Charge>,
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

/// What one stack waited, or made others wait.
#[derive(Clone)]
pub struct Charge {
    pub count: u64,
    pub wait_ns: u64,
    pub wait_max_ns: u64,
    pub stack: Stack,
}

impl Charge {
    /// It keeps its own stack.
    pub fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.wait_ns = self.wait_ns.saturating_add(other.wait_ns);
        self.wait_max_ns = self.wait_max_ns.max(other.wait_max_ns);
    }

    /// By function first, so that one with many callers is not outranked by each of them being small.
    pub fn worst_first<C: Borrow<Self>>(mut charges: Vec<C>) -> Vec<C> {
        let function = |charge: &Self| charge.stack.first().map(|frame| frame.title());
        let mut totals = HashMap::<_, u128>::new();
        for charge in charges.iter().map(C::borrow) {
            *totals.entry(function(charge)).or_default() += u128::from(charge.wait_ns);
        }
        let rank = |charge: &Self| Reverse((totals[&function(charge)], charge.wait_ns, charge.count));
        charges.sort_by_cached_key(|charge| rank(charge.borrow()));
        charges
    }
}
