//! A symbol as stored: 32 bytes, with its strings in a pool.

#![allow(unsafe_code)]

use super::symbol::{Kind, flags};
use crate::Cause;
use crate::memory::{Heap, List};

const FLAGS_SHIFT: u32 = 24;
const NAME_LEN_MASK: u32 = (1 << FLAGS_SHIFT) - 1;

/// It never straddles two cache lines. Only the `Strings` that made it may be asked for its texts.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Record {
    pub start: u64,
    /// Until it is resolved, an unsized symbol keeps here the most that it may cover.
    pub size: u64,
    name_at: u32,
    name_len_and_flags: u32,
    object: u32,
    pub position: u32,
}

impl Record {
    #[inline(always)]
    fn name_span(&self) -> (u32, u32) {
        (self.name_at, self.name_len_and_flags & NAME_LEN_MASK)
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        const KINDS: [Kind; 4] = [Kind::Unknown, Kind::Code, Kind::Data, Kind::Unknown];
        KINDS.get(usize::from(self.flags() & (flags::CODE | flags::DATA))).copied().unwrap_or(Kind::Unknown)
    }

    #[inline(always)]
    pub fn flags(&self) -> u8 {
        (self.name_len_and_flags >> FLAGS_SHIFT) as u8
    }

    #[inline(always)]
    pub fn has(&self, flag: u8) -> bool {
        self.flags() & flag != 0
    }

    #[inline(always)]
    pub fn set(&mut self, flags: u8, is_on: bool) {
        let bits = u32::from(flags) << FLAGS_SHIFT;
        self.name_len_and_flags = self.name_len_and_flags & !bits | if is_on { bits } else { 0 };
    }

    #[inline(always)]
    pub fn is_unsized(&self) -> bool {
        self.has(flags::UNSIZED)
    }

    pub fn is_secondary(&self) -> bool {
        self.has(flags::SECONDARY)
    }

    /// Of records with one name, the least is the one that the name finds.
    pub fn precedence(&self) -> (bool, u64) {
        (self.is_secondary(), self.start)
    }

    /// The last address of a range that is not empty. One past it may not fit 64 bits.
    pub fn last(&self) -> u64 {
        self.start.saturating_add(self.size.saturating_sub(1))
    }
}

/// Names and object files, each followed by a NUL.
pub(super) struct Strings {
    pool: List<u8>,
    /// Spans of the pool. The last is the current object file, and the first is empty.
    objects: List<(u32, u32)>,
}

impl Strings {
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        let objects = List::filled(heap, 1, (0, 0))?;
        Ok(Self { objects, pool: List::filled(heap, 1, 0)? })
    }

    pub fn reserve(&mut self, bytes: usize) -> Result<(), Cause> {
        self.pool.reserve_exact(bytes)
    }

    #[inline]
    fn store(&mut self, text: &[u8]) -> Result<(u32, u32), Cause> {
        let len =
            u32::try_from(text.len()).ok().filter(|&len| len <= NAME_LEN_MASK).ok_or(Cause::NameTooLong)?;
        let at = self.pool.next_index()?;
        self.pool.extend(text)?;
        self.pool.push(0)?;
        Ok((at, len))
    }

    #[inline(always)]
    fn text(&self, (at, len): (u32, u32)) -> Option<&[u8]> {
        self.pool.get(at as usize..at as usize + len as usize)
    }

    /// Sets the object file of the records that follow.
    pub fn set_object(&mut self, object: &[u8]) -> Result<(), Cause> {
        if self.objects.last().is_some_and(|&span| self.text(span) == Some(object)) {
            return Ok(());
        }
        self.objects.next_index()?;
        let span = self.store(object)?;
        self.objects.push(span)
    }

    /// A record with this name and the current object file, and no range yet.
    #[inline]
    pub fn new_record(&mut self, name: &[u8], kind: Kind) -> Result<Record, Cause> {
        let (name_at, len) = self.store(name)?;
        let flags = match kind {
            Kind::Code => flags::CODE,
            Kind::Data => flags::DATA,
            Kind::Unknown => 0,
        };
        let flags = u32::from(flags) << FLAGS_SHIFT;
        let object = self.objects.len() as u32 - 1;
        Ok(Record { start: 0, size: 0, name_at, name_len_and_flags: len | flags, object, position: 0 })
    }

    pub fn rename(&mut self, record: &mut Record, name: &[u8]) -> Result<(), Cause> {
        let (name_at, len) = self.store(name)?;
        (record.name_at, record.name_len_and_flags) =
            (name_at, record.name_len_and_flags & !NAME_LEN_MASK | len);
        Ok(())
    }

    #[inline(always)]
    pub fn name(&self, record: &Record) -> &[u8] {
        self.text(record.name_span()).unwrap_or_default()
    }

    /// For lookups, in which checks would be a fifth of the work.
    #[inline(always)]
    pub fn name_and_object(&self, record: &Record) -> (&[u8], &[u8]) {
        // SAFETY: only this module sets a record's spans, each to what has been stored. Neither list ever shrinks.
        unsafe {
            let text =
                |(at, len): (u32, u32)| self.pool.get_unchecked(at as usize..at as usize + len as usize);
            (text(record.name_span()), text(*self.objects.get_unchecked(record.object as usize)))
        }
    }
}
