//! Records that are found by key, only ever added, and never moved. No call waits for another.
//!
//! The first words are the heads of hash chains. A record is a `next` link, its tag and the length of
//! its key, three counters, the key, and any further words. Its position is its id.

use super::word::Word;

const WORDS_PER_HEAD: usize = 64;
const FIXED_WORDS: usize = 5;
const TAG_BITS: u32 = 8;

/// Tells kinds of record apart. Below 4 it is also how many quarters of the room they may fill, so that the less
/// needed run out first.
#[derive(Clone, Copy, PartialEq)]
pub struct Tag(pub u8);

impl Tag {
    /// A key with its sums.
    pub const STACK: Self = Self(4);

    fn shape(self, key_len: usize) -> u64 {
        (key_len as u64) << TAG_BITS | u64::from(self.0)
    }
}

/// A key and what was counted for it.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Never 0.
    pub id: u64,
    next: &'a Word,
    shape: u64,
    /// How often it was added.
    pub count: &'a Word,
    /// The sum of its weights.
    pub total: &'a Word,
    /// The largest of those.
    pub largest: &'a Word,
    /// It never changes.
    pub key: &'a [Word],
    /// All the table's words past the key.
    pub rest: &'a [Word],
}

impl Record<'_> {
    /// Whether it is of this kind.
    pub fn has_tag(&self, tag: Tag) -> bool {
        self.shape == tag.shape(self.key.len())
    }

    /// Counts it once more. True the first time.
    pub fn add(&self, weight: u64) -> bool {
        if weight != 0 {
            self.total.add(weight);
            self.largest.raise_to(weight);
        }
        self.count.add(1) == 0
    }
}

/// A view of the words, and of the count of those that have been handed out.
#[derive(Clone, Copy)]
pub struct StackTable<'a> {
    pub(crate) words: &'a [Word],
    pub(crate) used: &'a Word,
}

impl<'a> StackTable<'a> {
    /// They start as zeros, and `used` as their count.
    pub(crate) fn heads(&self) -> &'a [Word] {
        self.words.get(..self.words.len().div_ceil(WORDS_PER_HEAD)).unwrap_or_default()
    }

    /// In no particular order. The bound matters only if the program has scribbled a cycle into the table.
    pub fn records(self) -> impl Iterator<Item = Record<'a>> {
        self.heads().iter().flat_map(move |head| self.chain(head.read(), Word::read)).take(self.words.len())
    }

    /// The record with this id.
    pub fn get(&self, id: u64) -> Option<Record<'a>> {
        self.record_at(id, Word::read)
    }

    /// Finds the record with this key, or adds it with `extra` words of zero after the key. `None` if there is no room.
    pub fn find_or_insert(
        self,
        tag: Tag,
        key: impl Iterator<Item = u64> + Clone,
        extra: usize,
    ) -> Option<Record<'a>> {
        let mix = |(hash, len): (u64, usize), word: u64| {
            ((hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15), len + 1)
        };
        let ((hash, key_len), heads) = (key.clone().fold((0, 0), mix), self.heads());
        let head = heads.get(((hash >> 32).wrapping_mul(heads.len() as u64) >> 32) as usize)?;
        let is_it = |record: &Record<'_>| {
            record.shape == tag.shape(key_len)
                && record.key.iter().zip(key.clone()).all(|(own, word)| own.get() == word)
        };
        let mut fresh = None;
        loop {
            let first = head.get();
            // A fresh record that loses the race for its key is never linked, and so never seen.
            if let Some(found) = self.chain(first, Word::get).find(is_it) {
                return Some(found);
            }
            let record = fresh.or_else(|| self.write_record(tag, key.clone(), key_len, extra))?;
            fresh = Some(record);
            record.next.set(first);
            if head.replace_if(first, record.id) {
                return fresh;
            }
        }
    }

    fn chain(self, first: u64, load: impl Fn(&Word) -> u64 + Copy) -> impl Iterator<Item = Record<'a>> {
        let next = move |record: &Record<'a>| self.record_at(load(record.next), load);
        core::iter::successors(self.record_at(first, load), next).take(self.words.len())
    }

    #[inline(always)]
    fn record_at(&self, id: u64, load: impl Fn(&Word) -> u64) -> Option<Record<'a>> {
        let words = self.words.get(usize::try_from(id).ok().filter(|&id| id != 0)?..)?;
        let ([next, shape, count, total, largest], rest) = words.split_first_chunk::<FIXED_WORDS>()?;
        let shape = load(shape);
        let (key, rest) = rest.split_at_checked(usize::try_from(shape >> TAG_BITS).ok()?)?;
        Some(Record { id, next, shape, count, total, largest, key, rest })
    }

    fn write_record(
        &self,
        tag: Tag,
        key: impl Iterator<Item = u64>,
        key_len: usize,
        extra: usize,
    ) -> Option<Record<'a>> {
        let (len, limit) =
            (FIXED_WORDS + key_len + extra, self.words.len() as u64 * u64::from(tag.0.min(4)) / 4);
        let end = |used: u64| used.checked_add(len as u64).filter(|&end| end <= limit);
        let id = self.used.update(end);
        let words = self.words.get(id as usize..end(id)? as usize)?;
        let values = [0, tag.shape(key_len), 0, 0, 0].into_iter().chain(key).chain(core::iter::repeat(0));
        words.iter().zip(values).for_each(|(word, value)| word.set(value));
        self.record_at(id, Word::get)
    }
}
