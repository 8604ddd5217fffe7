//! The table in memory: a header, the entries, the heads of their hash chains, then any records of
//! histograms and aggregates. All are words.

#![allow(unsafe_code)]

use super::entry::Entry;
use crate::Cause;
use crate::stacks::{StackTable, Word};
use core::slice::from_raw_parts;

/// "tklocks" and the layout's version.
const MAGIC: u64 = u64::from_be_bytes(*b"tklocks\x02");
const HEADS_PER_ENTRY: usize = 2;
const CAPACITY_LIMIT: usize = 1 << 30;

/// What every call reads is a cache line away from what any call writes.
#[repr(C)]
pub(super) struct Header {
    magic: Word,
    capacity: Word,
    pub ticks_per_second: Word,
    record_words: Word,
    unused: [Word; 4],
    /// How many entries have ever been handed out. The rest are not initialised.
    pub touched: Word,
    pub free_list: Word,
    pub dropped_events: Word,
    pub dropped_lifetimes: Word,
    pub has_overflowed: Word,
    /// An entry kept back for a new group, so that a full table can make room again.
    pub spare: Word,
    /// How many words of records have been handed out.
    pub record_words_used: Word,
    pub dropped_records: Word,
}

/// How much a table holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Entries, for live locks and ended ones together: from 1 to 2^30.
    pub capacity: usize,
    /// Room for histograms and aggregates. With 0 there are none.
    pub record_bytes: usize,
}

impl Limits {
    /// The bytes that such a table takes; `None` if there can be none.
    pub fn bytes(self) -> Option<usize> {
        let entry_bytes = size_of::<Entry>() + HEADS_PER_ENTRY * size_of::<Word>();
        let entries =
            self.capacity.checked_mul(entry_bytes).filter(|_| (1..=CAPACITY_LIMIT).contains(&self.capacity));
        entries?.checked_add(size_of::<Header>() + size_of::<Entry>())?.checked_add(self.record_bytes)
    }
}

/// A view of a lock table. It is cheap to copy, and any number may be in use at once.
#[derive(Clone, Copy)]
pub struct LockTable<'a> {
    pub(super) header: &'a Header,
    pub(super) entries: &'a [Entry],
    pub(super) heads: &'a [Word],
    pub(super) records: &'a [Word],
}

impl<'a> LockTable<'a> {
    /// Makes an empty table at the start of `memory`. Entries are not touched until they are needed.
    pub fn init(memory: &'a [Word], limits: Limits, ticks_per_second: u64) -> Result<Self, Cause> {
        let table = Self::within(memory, limits)?;
        let header_and_spare =
            memory.iter().take((size_of::<Header>() + size_of::<Entry>()) / size_of::<Word>());
        header_and_spare.chain(table.heads).chain(table.stack_table().heads()).for_each(|word| word.set(0));
        Self::init_zeroed(memory, limits, ticks_per_second)
    }

    /// Like [`init`](Self::init) for memory that is all zeros, of which it touches only the start.
    pub fn init_zeroed(memory: &'a [Word], limits: Limits, ticks_per_second: u64) -> Result<Self, Cause> {
        if ticks_per_second == 0 {
            return Err(Cause::BadRate);
        }
        let table = Self::within(memory, limits)?;
        table.header.spare.set(1);
        table.header.touched.set(1);
        table.header.capacity.set(limits.capacity as u64);
        table.header.record_words.set(table.records.len() as u64);
        table.header.record_words_used.set(table.stack_table().heads().len() as u64);
        table.header.ticks_per_second.set(ticks_per_second);
        table.header.magic.set(MAGIC);
        Ok(table)
    }

    /// Opens a table that was made at any address, also by another process. The sizes in its header are read
    /// once, so nothing that is written to `memory` later can lead the view outside it.
    pub fn attach(memory: &'a [Word]) -> Result<Self, Cause> {
        let size = |word: &Word| usize::try_from(word.read()).unwrap_or(usize::MAX);
        match memory {
            [magic, capacity, _, record_words, ..] if magic.read() == MAGIC => {
                let record_bytes = size(record_words).saturating_mul(size_of::<Word>());
                Self::within(memory, Limits { capacity: size(capacity), record_bytes })
            }
            [_, _, _, _, ..] => Err(Cause::NotALockTable),
            _ => Err(Cause::BlockTooSmall),
        }
    }

    /// Opens a table that this program made, trusting it for its own size.
    ///
    /// # Safety
    /// `start` points to at least one word. If that is a table's first, the whole table must be there.
    #[inline(always)]
    pub unsafe fn at(start: *const Word) -> Option<Self> {
        // SAFETY: the caller's promise.
        let header = unsafe { ((*start).read_constant() == MAGIC).then(|| &*start.cast::<Header>()) }?;
        // SAFETY: likewise.
        Some(unsafe {
            Self::laid_out(
                start,
                header.capacity.read_constant() as usize,
                header.record_words.read_constant() as usize,
            )
        })
    }

    pub(super) fn stack_table(&self) -> StackTable<'a> {
        StackTable { words: self.records, used: &self.header.record_words_used }
    }

    fn within(memory: &'a [Word], limits: Limits) -> Result<Self, Cause> {
        if limits.bytes().is_none_or(|bytes| bytes > size_of_val(memory)) {
            return Err(Cause::BlockTooSmall);
        }
        // SAFETY: the size was just checked, and the memory is borrowed for `'a`.
        Ok(unsafe {
            Self::laid_out(memory.as_ptr(), limits.capacity, limits.record_bytes / size_of::<Word>())
        })
    }

    /// # Safety
    /// `start` points to as many words as these limits take, which live for `'a`.
    #[inline(always)]
    unsafe fn laid_out(start: *const Word, capacity: usize, record_words: usize) -> Self {
        // SAFETY: the four parts add up to that size, and each is a `repr(C)` run of words.
        unsafe {
            let entries = start.cast::<Header>().add(1).cast::<Entry>();
            let (heads, head_count) = (entries.add(capacity + 1).cast::<Word>(), capacity * HEADS_PER_ENTRY);
            Self {
                header: &*start.cast(),
                entries: from_raw_parts(entries, capacity + 1),
                heads: from_raw_parts(heads, head_count),
                records: from_raw_parts(heads.add(head_count), record_words),
            }
        }
    }
}

impl Entry {
    pub(super) fn words(&self) -> &[Word; size_of::<Self>() / size_of::<Word>()] {
        // SAFETY: an entry is a `repr(C)` run of words.
        unsafe { &*core::ptr::from_ref(self).cast() }
    }
}
