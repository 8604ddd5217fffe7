//! The table in memory: a header, the entries, then the heads of the hash chains. All are words.

#![allow(unsafe_code)]

use super::entry::Entry;
use super::word::Word;
use crate::Cause;

/// "tklocks" and the layout's version.
const MAGIC: u64 = u64::from_be_bytes(*b"tklocks\x01");
const HEADS_PER_ENTRY: usize = 2;
const CAPACITY_LIMIT: usize = 1 << 30;

/// What every call reads is a cache line away from what any call writes.
#[repr(C)]
pub(super) struct Header {
    magic: Word,
    capacity: Word,
    pub ticks_per_second: Word,
    unused: [Word; 5],
    /// How many entries have ever been handed out. The rest are not initialised.
    pub touched: Word,
    pub free_list: Word,
    pub dropped_events: Word,
    pub dropped_lifetimes: Word,
    pub has_overflowed: Word,
    /// An entry kept back for a new group, so that a full table can make room again.
    pub spare: Word,
    more_unused: [Word; 2],
}

/// A view of a lock table. It is cheap to copy, and any number may be in use at once.
#[derive(Clone, Copy)]
pub struct LockTable<'a> {
    pub(super) header: &'a Header,
    pub(super) entries: &'a [Entry],
    pub(super) heads: &'a [Word],
}

impl<'a> LockTable<'a> {
    /// The bytes that a table with room for `capacity` rows takes; `None` past 2^30 or for 0.
    pub const fn bytes_for(capacity: usize) -> Option<usize> {
        match capacity.checked_mul(size_of::<Entry>() + HEADS_PER_ENTRY * size_of::<Word>()) {
            Some(bytes) if capacity > 0 && capacity <= CAPACITY_LIMIT => {
                bytes.checked_add(size_of::<Header>() + size_of::<Entry>())
            }
            _ => None,
        }
    }

    /// Makes an empty table at the start of `memory`. Entries are not touched until they are needed.
    pub fn init(memory: &'a [Word], capacity: usize, ticks_per_second: u64) -> Result<Self, Cause> {
        if ticks_per_second == 0 {
            return Err(Cause::BadRate);
        }
        let table = Self::within(memory, capacity)?;
        memory
            .iter()
            .take(size_of::<Header>() / size_of::<Word>())
            .chain(table.heads)
            .for_each(|word| word.set(0));
        table.entries.iter().take(1).for_each(|spare| spare.tag.set(0));
        table.header.spare.set(1);
        table.header.touched.set(1);
        table.header.capacity.set(capacity as u64);
        table.header.ticks_per_second.set(ticks_per_second);
        table.header.magic.set(MAGIC);
        Ok(table)
    }

    /// Opens a table that was made at any address, also by another process.
    pub fn attach(memory: &'a [Word]) -> Result<Self, Cause> {
        match memory {
            [magic, capacity, ..] if magic.get() == MAGIC => {
                Self::within(memory, usize::try_from(capacity.get()).map_err(|_| Cause::BlockTooSmall)?)
            }
            [_, _, ..] => Err(Cause::NotALockTable),
            _ => Err(Cause::BlockTooSmall),
        }
    }

    /// Like [`attach`](Self::attach), trusting the table for its own size.
    ///
    /// # Safety
    /// `start` points to at least one word. If that is a table's first, the whole table must be there.
    #[inline(always)]
    pub unsafe fn at(start: *const Word) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { ((*start).get() == MAGIC).then(|| Self::laid_out(start, (*start.add(1)).get() as usize)) }
    }

    fn within(memory: &'a [Word], capacity: usize) -> Result<Self, Cause> {
        if Self::bytes_for(capacity).is_none_or(|bytes| bytes > size_of_val(memory)) {
            return Err(Cause::BlockTooSmall);
        }
        // SAFETY: the size was just checked, and the memory is borrowed for `'a`.
        Ok(unsafe { Self::laid_out(memory.as_ptr(), capacity) })
    }

    /// # Safety
    /// `start` points to `bytes_for(capacity)` bytes of words that live for `'a`.
    #[inline(always)]
    unsafe fn laid_out(start: *const Word, capacity: usize) -> Self {
        // SAFETY: the three parts add up to that size, and each is a `repr(C)` run of words.
        unsafe {
            let entries = start.cast::<Header>().add(1).cast::<Entry>();
            Self {
                header: &*start.cast(),
                entries: core::slice::from_raw_parts(entries, capacity + 1),
                heads: core::slice::from_raw_parts(
                    entries.add(capacity + 1).cast(),
                    capacity * HEADS_PER_ENTRY,
                ),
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
