//! Adds up single waits, as a trace has them, into the model's groups.

use crate::locks::model::{Charge, Distribution, Group, Kind, LockName, Stack, StackOf};
use crate::text::time::NANOSECONDS_PER_SECOND;
use std::collections::BTreeMap;
use tracekit_core::locks::{CondvarStats, Histogram, LockStats, Stats};

/// How a wait for a lock ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Acquired,
    AcquiredShared,
    /// By a timeout or an interruption.
    GaveUp,
    Unfinished,
}

/// A holder's stack, and when it had that.
pub type Holder<K> = (K, StackOf);

/// Of one lock or several. `K` is the source's key for a stack.
pub struct LockSums<K> {
    pub stats: LockStats,
    unfinished_ns: u64,
    /// The counts of finished waits, by the histogram's bucket.
    buckets: BTreeMap<usize, u64>,
    hold_buckets: BTreeMap<usize, u64>,
    waiters: BTreeMap<K, Charge>,
    holders: BTreeMap<Holder<K>, Charge>,
}

impl<K: Ord + Copy> LockSums<K> {
    pub fn new(address: u64) -> Self {
        let (mut stats, buckets, waiters, holders): (LockStats, _, _, _) = Default::default();
        (stats.address, stats.lifetimes) = (address, 1);
        Self { stats, unfinished_ns: 0, buckets, hold_buckets: BTreeMap::new(), waiters, holders }
    }

    pub fn add_wait(&mut self, stack: K, wait_ns: u64, ending: Ending) {
        let mut one = LockStats::default();
        match ending {
            Ending::Acquired => {
                (one.acquired, one.contended, one.wait_ns, one.wait_max_ns) = (1, 1, wait_ns, wait_ns)
            }
            Ending::AcquiredShared => {
                (one.read_acquired, one.read_contended) = (1, 1);
                (one.read_wait_ns, one.read_wait_max_ns) = (wait_ns, wait_ns);
            }
            Ending::GaveUp => (one.timeouts, one.timeout_ns) = (1, wait_ns),
            Ending::Unfinished => self.unfinished_ns = self.unfinished_ns.saturating_add(wait_ns),
        }
        self.stats.add(&one);
        if ending != Ending::Unfinished {
            *self.buckets.entry(Histogram::bucket_of(wait_ns)).or_default() += 1;
        }
        let charge = Charge { count: 1, wait_ns, wait_max_ns: wait_ns, ..Charge::default() };
        self.waiters.entry(stack).or_default().add(&charge);
    }

    /// Some of its waits had no stack of their own.
    pub fn mark_waiter_as_estimate(&mut self, stack: K) {
        self.waiters.entry(stack).or_default().is_estimate = true;
    }

    pub fn add_hold(&mut self, hold_ns: u64) {
        self.stats.hold_ns = self.stats.hold_ns.saturating_add(hold_ns);
        self.stats.hold_max_ns = self.stats.hold_max_ns.max(hold_ns);
        *self.hold_buckets.entry(Histogram::bucket_of(hold_ns)).or_default() += 1;
    }

    /// Its stacks are filled in later.
    pub fn blame(&mut self, holder: Holder<K>, charge: &Charge) {
        self.holders.entry(holder).or_default().add(charge);
    }

    /// Each waiter's stack, with its waiting.
    pub fn waiters(&self) -> impl Iterator<Item = (K, u64)> {
        self.waiters.iter().map(|(&stack, charge)| (stack, charge.wait_ns))
    }

    pub fn merge(&mut self, other: &Self) {
        self.stats.add(&other.stats);
        self.unfinished_ns = self.unfinished_ns.saturating_add(other.unfinished_ns);
        other.buckets.iter().for_each(|(&bucket, count)| *self.buckets.entry(bucket).or_default() += count);
        other
            .hold_buckets
            .iter()
            .for_each(|(&bucket, count)| *self.hold_buckets.entry(bucket).or_default() += count);
        other.waiters.iter().for_each(|(&stack, charge)| self.waiters.entry(stack).or_default().add(charge));
        other.holders.iter().for_each(|(&holder, charge)| self.blame(holder, charge));
    }

    pub fn into_group(self, name: LockName, kind: Kind, stack_at: impl Fn(K) -> Stack) -> Group<LockStats> {
        let max_ns = self.waiters.values().map(|charge| charge.wait_max_ns).max().unwrap_or(0);
        // Several keys may stand for the same frames.
        let named = |charges: &mut dyn Iterator<Item = (Holder<K>, Charge)>| {
            let mut by_frames = BTreeMap::new();
            for ((key, stack_of), charge) in charges {
                let stack = stack_at(key);
                let first = Charge { stack: stack.clone(), stack_of, ..Charge::default() };
                by_frames.entry((stack, stack_of)).or_insert(first).add(&charge);
            }
            Charge::worst_first(by_frames.into_values().collect())
        };
        Group {
            waits: distribution(&self.buckets, max_ns),
            holds: distribution(&self.hold_buckets, self.stats.hold_max_ns),
            unfinished_wait_ns: self.unfinished_ns,
            holders: named(&mut self.holders.into_iter()),
            waiters: named(&mut self.waiters.into_iter().map(|(key, sum)| ((key, StackOf::Call), sum))),
            ..Group::of_waits(name, kind, self.stats)
        }
    }
}

pub fn add_idle_wait(stats: &mut CondvarStats, wait_ns: u64) {
    let mut one = CondvarStats::default();
    (one.waits, one.wait_ns, one.wait_max_ns) = (1, wait_ns, wait_ns);
    stats.add(&one);
}

fn distribution(buckets: &BTreeMap<usize, u64>, max_ns: u64) -> Option<Distribution> {
    let mut histogram = Histogram::default();
    buckets.iter().for_each(|(&bucket, &count)| histogram.add(bucket, count));
    let count = buckets.values().fold(0u64, |all, &count| all.saturating_add(count));
    let percentile = |percent| {
        let rounded = histogram.percentile_ns(percent, NANOSECONDS_PER_SECOND)?.min(max_ns);
        // The longest is known exactly.
        Some(if count.saturating_mul(u64::from(100 - percent)) < 100 { max_ns } else { rounded })
    };
    let duration_ns = |bucket| Some(Histogram::bucket_ns(bucket, NANOSECONDS_PER_SECOND)?.min(max_ns));
    let buckets = buckets.iter().filter_map(|(&bucket, &count)| Some((duration_ns(bucket)?, count)));
    Some(Distribution {
        median_ns: percentile(50)?,
        p99_ns: percentile(99)?,
        max_ns,
        buckets: buckets.collect(),
    })
}
