//! How long waits and holds were, for each site, in buckets an eighth of an octave wide.
//!
//! Most locks are used a few times, so a duration first goes to a record for just its site and bucket.
//! A lock that proves busy gets a whole histogram, to which it adds with no search and no atomic instruction.

use super::entry::Entry;
use super::kind::Access;
use super::layout::LockTable;
use crate::stacks::{Record, Tag, Word};
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};

const STEP_BITS: u32 = 3;
const STEPS: usize = 1 << STEP_BITS;
/// The last takes all from 2^48 ticks.
const BUCKETS: usize = (48 - STEP_BITS as usize + 1) * STEPS + 1;
/// A lock asks for its own histogram once in so many acquisitions.
const BUSY: u64 = 256;

#[inline(always)]
fn bucket_of(ticks: u64) -> usize {
    let shift = (ticks | STEPS as u64).ilog2() - STEP_BITS;
    (shift as usize * STEPS + (ticks >> shift) as usize).min(BUCKETS - 1)
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket / STEPS).saturating_sub(1);
    ((bucket - shift * STEPS) as u64 * 2 + 1) << shift >> 1
}

/// What a histogram is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// Waits to write or to read, those that ran out included.
    Wait,
    /// Timed exclusive holds, and stretches with at least one reader.
    Hold,
}

/// Durations, gathered from [`LockTable::for_each_bucket`].
#[derive(Clone)]
pub struct Histogram([u64; BUCKETS]);

impl Default for Histogram {
    fn default() -> Self {
        Self([0; BUCKETS])
    }
}

impl Histogram {
    /// Adds `count` durations to a bucket.
    pub fn add(&mut self, bucket: usize, count: u64) {
        if let Some(sum) = self.0.get_mut(bucket) {
            *sum = sum.saturating_add(count);
        }
    }

    /// The bucket of a duration.
    pub fn bucket_of(ticks: u64) -> usize {
        bucket_of(ticks)
    }

    /// The duration that stands for all those in a bucket. `None` if there is no such bucket.
    pub fn bucket_ns(bucket: usize, ticks_per_second: u64) -> Option<u64> {
        (bucket < BUCKETS).then(|| rescale(middle_of(bucket), ticks_per_second, NANOSECONDS_PER_SECOND))
    }

    /// The duration that `percent` of all do not exceed, accurate to about 6%. `None` if there are none.
    pub fn percentile_ns(&self, percent: u32, ticks_per_second: u64) -> Option<u64> {
        let all = self.0.iter().fold(0u64, |all, &count| all.saturating_add(count));
        let mut to_pass = all.saturating_mul(percent.min(100).into()).div_ceil(100).max(1);
        let bucket = self.0.iter().position(|&count| {
            to_pass = to_pass.saturating_sub(count);
            to_pass == 0
        });
        Self::bucket_ns(bucket?, ticks_per_second)
    }
}

/// Records of one lock's whole histogram, and of one site's bucket.
const HISTOGRAM: Tag = Tag(2);
const BUCKET: Tag = Tag(3);

/// A lock with no site stands for itself.
fn subject(entry: &Entry) -> u64 {
    Some(entry.site.get()).filter(|&site| site != 0).unwrap_or(entry.key.get())
}

impl LockTable<'_> {
    /// Gives a site (or the address of a lock without one), a measure, a bucket and a count, for all the
    /// durations there are. The same three may come more than once.
    pub fn for_each_bucket(&self, mut visit: impl FnMut(u64, Measure, usize, u64)) {
        for record in self.stack_table().records() {
            match record.key {
                [site, measure, bucket] if record.has_tag(BUCKET) => {
                    let measure =
                        if measure.read() == Measure::Wait as u64 { Measure::Wait } else { Measure::Hold };
                    visit(site.read(), measure, bucket.read() as usize, record.count.read());
                }
                [site, _] if record.has_tag(HISTOGRAM) => {
                    let counts = record.rest.iter().take(BUCKETS).map(|count| count.read()).enumerate();
                    for (bucket, count) in counts.filter(|&(_, count)| count != 0) {
                        visit(site.read(), Measure::Hold, bucket, count);
                    }
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    pub(super) fn own_bucket(&self, entry: &Entry, ticks: u64) -> Option<&Word> {
        let start = entry.histogram.get() as usize;
        self.records.get(start.wrapping_add(bucket_of(ticks))).filter(|_| start != 0)
    }

    #[inline(always)]
    pub(super) fn note_hold(&self, entry: &Entry, ticks: u64, access: Access) {
        match self.own_bucket(entry, ticks) {
            Some(count) if access == Access::Shared => _ = count.add(1),
            Some(count) => count.add_under_lock(1),
            None if self.records.is_empty() => {}
            None => self.note_early_hold(entry, ticks),
        }
    }

    #[cold]
    fn note_early_hold(self, entry: &Entry, ticks: u64) {
        self.note_duration(entry, Measure::Hold, ticks);
        if entry.timed_holds.get().wrapping_add(entry.read_holds.count.get()).is_multiple_of(BUSY)
            && let Some(own) = self.record(HISTOGRAM, &[subject(entry), self.lifetime_of(entry)], BUCKETS)
        {
            entry.histogram.set((self.records.len() - own.rest.len()) as u64);
        }
    }

    fn record(&self, tag: Tag, key: &[u64], extra: usize) -> Option<Record<'_>> {
        self.stack_table().find_or_insert(tag, key.iter().copied(), extra)
    }

    pub(super) fn note_duration(&self, entry: &Entry, measure: Measure, ticks: u64) {
        match self.record(BUCKET, &[subject(entry), measure as u64, bucket_of(ticks) as u64], 0) {
            Some(bucket) => _ = bucket.count.add(1),
            None if self.records.is_empty() => {}
            None => _ = self.drop_record(),
        }
    }
}
