//! The optional part of a table, for histograms and aggregates: records that are found by key, only ever
//! added, and never moved.
//!
//! The first words are the heads of hash chains. A record is a `next` link, its purpose and the length of
//! its key, three counters, the key, and any further words. Its position is its id.

use super::layout::LockTable;
use super::word::Word;
use crate::Cause;
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};

const WORDS_PER_HEAD: usize = 64;
const FIXED_WORDS: usize = 5;
const PURPOSE_BITS: u32 = 8;

/// Also how many quarters of the room such records may fill, so that the less needed run out first.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Histogram = 2,
    Bucket = 3,
    Aggregate = 4,
}

fn shape(purpose: Purpose, key_len: usize) -> u64 {
    (key_len as u64) << PURPOSE_BITS | purpose as u64
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub id: u64,
    next: &'a Word,
    shape: u64,
    pub count: &'a Word,
    total: &'a Word,
    longest: &'a Word,
    pub key: &'a [Word],
    /// All the words past the key.
    pub rest: &'a [Word],
}

impl Record<'_> {
    pub fn is_for(&self, purpose: Purpose) -> bool {
        self.shape == shape(purpose, self.key.len())
    }

    fn has(&self, purpose: Purpose, key: &[u64]) -> bool {
        self.shape == shape(purpose, key.len())
            && self.key.iter().zip(key).all(|(own, &word)| own.get() == word)
    }
}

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
        let record = self.record(Purpose::Aggregate, key, 0).ok_or_else(|| self.drop_record())?;
        if ticks != 0 {
            record.total.add(ticks);
            record.longest.raise_to(ticks);
        }
        Ok((record.id, record.count.add(1) == 0))
    }

    /// In no particular order. It may run beside any other call.
    pub fn aggregates(&self) -> impl Iterator<Item = Aggregate<'a>> {
        self.all_records().filter(|record| record.is_for(Purpose::Aggregate)).map(|record| Aggregate {
            id: record.id,
            count: record.count.read(),
            total_ns: self.nanoseconds(record.total.read()),
            longest_ns: self.nanoseconds(record.longest.read()),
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

    pub(super) fn nanoseconds(&self, ticks: u64) -> u64 {
        rescale(ticks, self.header.ticks_per_second.read(), NANOSECONDS_PER_SECOND)
    }

    pub(super) fn record_heads(&self) -> &'a [Word] {
        self.records.get(..self.records.len().div_ceil(WORDS_PER_HEAD)).unwrap_or_default()
    }

    /// The bound matters only if the program has scribbled a cycle into the table.
    pub(super) fn all_records(&self) -> impl Iterator<Item = Record<'a>> {
        self.record_heads()
            .iter()
            .flat_map(|head| self.chain(head.read(), Word::read))
            .take(self.records.len())
    }

    /// Finds the record with this key, or adds it with `extra` words of zero after the key.
    pub(super) fn record(&self, purpose: Purpose, key: &[u64], extra: usize) -> Option<Record<'a>> {
        let mix = |hash: u64, word: &u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (hash, heads) = (key.iter().fold(0, mix) >> 32, self.record_heads());
        let head = heads.get((hash.wrapping_mul(heads.len() as u64) >> 32) as usize)?;
        let mut fresh = None;
        loop {
            let first = head.get();
            // A fresh record that loses the race for its key is never linked, and so never seen.
            if let Some(found) = self.chain(first, Word::get).find(|record| record.has(purpose, key)) {
                return Some(found);
            }
            let record = fresh.or_else(|| self.write_record(purpose, key, extra))?;
            fresh = Some(record);
            record.next.set(first);
            if head.replace_if(first, record.id) {
                return fresh;
            }
        }
    }

    fn chain(&self, first: u64, load: impl Fn(&Word) -> u64 + Copy) -> impl Iterator<Item = Record<'a>> {
        let next = move |record: &Record<'a>| self.record_at(load(record.next), load);
        core::iter::successors(self.record_at(first, load), next).take(self.records.len())
    }

    #[inline(always)]
    fn record_at(&self, id: u64, load: impl Fn(&Word) -> u64) -> Option<Record<'a>> {
        let words = self.records.get(usize::try_from(id).ok().filter(|&id| id != 0)?..)?;
        let ([next, shape, count, total, longest], rest) = words.split_first_chunk::<FIXED_WORDS>()?;
        let shape = load(shape);
        let (key, rest) = rest.split_at_checked(usize::try_from(shape >> PURPOSE_BITS).ok()?)?;
        Some(Record { id, next, shape, count, total, longest, key, rest })
    }

    fn write_record(&self, purpose: Purpose, key: &[u64], extra: usize) -> Option<Record<'a>> {
        let (len, limit) = (FIXED_WORDS + key.len() + extra, self.records.len() as u64 * purpose as u64 / 4);
        let end = |used: u64| used.checked_add(len as u64).filter(|&end| end <= limit);
        let id = self.header.record_words_used.update(end);
        let words = self.records.get(id as usize..end(id)? as usize)?;
        let fixed = [0, shape(purpose, key.len()), 0, 0, 0];
        let values = fixed.iter().chain(key).chain(core::iter::repeat(&0));
        words.iter().zip(values).for_each(|(word, &value)| word.set(value));
        self.record_at(id, Word::get)
    }
}
