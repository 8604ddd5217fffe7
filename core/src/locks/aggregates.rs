//! The optional part of a lock table: a stack table, for histograms and aggregates.

use super::layout::LockTable;
use crate::Cause;
use crate::stacks::{Tag, Word};
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};

/// The sums for one key of the caller's.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Aggregate<'a> {
    /// As [`LockTable::aggregate`] returned it.
    pub id: u64,
    /// How often it was given.
    pub count: u64,
    /// The sum of the times given with it.
    pub total_ns: u64,
    /// The longest of those.
    pub longest_ns: u64,
    key: &'a [Word],
}

impl Aggregate<'_> {
    /// The words of its key.
    pub fn key(&self) -> impl ExactSizeIterator<Item = u64> {
        self.key.iter().map(Word::read)
    }
}

impl<'a> LockTable<'a> {
    /// The most words in an aggregate's key.
    pub const MAX_KEY_WORDS: usize = 256;

    /// Counts one more of `key`, such as a call stack, and `ticks` with it. Returns an id for the key, which
    /// is never 0 and may be part of other keys, and whether this was its first count.
    pub fn aggregate(&self, key: &[u64], ticks: u64) -> Result<(u64, bool), Cause> {
        if key.len() > Self::MAX_KEY_WORDS {
            return Err(Cause::TooManyItems);
        }
        let record = self.stack_table().find_or_insert(Tag::STACK, key.iter().copied(), 0);
        record.map(|record| (record.id, record.add(ticks))).ok_or_else(|| self.drop_record())
    }

    /// In no particular order. It may run beside any other call.
    pub fn aggregates(&self) -> impl Iterator<Item = Aggregate<'a>> {
        self.stack_table().records().filter(|record| record.has_tag(Tag::STACK)).map(|record| Aggregate {
            id: record.id,
            count: record.count.read(),
            total_ns: self.nanoseconds(record.total.read()),
            longest_ns: self.nanoseconds(record.largest.read()),
            key: record.key,
        })
    }

    /// How many aggregates, and durations of waits and holds, found no room.
    pub fn dropped_records(&self) -> u64 {
        self.header.dropped_records.read()
    }

    pub(super) fn drop_record(&self) -> Cause {
        self.header.dropped_records.add(1);
        Cause::LockTableFull
    }

    /// As the table was made with.
    pub fn ticks_per_second(&self) -> u64 {
        self.header.ticks_per_second.read()
    }

    fn nanoseconds(&self, ticks: u64) -> u64 {
        rescale(ticks, self.ticks_per_second(), NANOSECONDS_PER_SECOND)
    }
}
