//! Collects symbols as a source lists them.

use super::record::{Record, Strings};
use super::replaced::drop_replaced;
use super::symbol::{Kind, NameIndex, flags};
use crate::Cause;
use crate::memory::{Heap, List};
use crate::sort::sort_by_key;

/// What a source says about a symbol's size.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Exactly(u64),
    /// None, but its section ends after this many bytes.
    Within(u64),
    /// None, and its section is among those given to `add_section`, earlier or later.
    WithinSection,
}

const SECTION_PENDING: u64 = u64::MAX;

pub(super) struct Builder {
    /// `Build`, unless it is changed.
    pub name_index: NameIndex,
    /// Whether the source is a JIT's log.
    pub is_jit: bool,
    records: List<Record>,
    strings: Strings,
    /// Start and size.
    sections: List<(u64, u64)>,
}

impl Builder {
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        let strings = Strings::new(heap)?;
        Ok(Self {
            name_index: NameIndex::Build,
            is_jit: false,
            records: List::new(heap),
            strings,
            sections: List::new(heap),
        })
    }

    pub fn reserve(&mut self, symbols: usize, name_bytes: usize) -> Result<(), Cause> {
        self.strings.reserve(name_bytes)?;
        self.records.reserve_exact(symbols)
    }

    /// Sets the object file of the symbols that follow.
    pub fn set_object(&mut self, object: &[u8]) -> Result<(), Cause> {
        self.strings.set_object(object)
    }

    #[inline]
    pub fn add(&mut self, name: &[u8], start: u64, extent: Extent, kind: Kind) -> Result<(), Cause> {
        let mut record = self.strings.new_record(name, kind)?;
        record.position = self.records.next_index()?;
        set_range(&mut record, start, extent)?;
        self.records.push(record)
    }

    /// Gives the symbol that was added as number `index` another range.
    pub fn set_range(&mut self, index: usize, start: u64, extent: Extent) -> Result<(), Cause> {
        self.records.get_mut(index).map_or(Ok(()), |record| set_range(record, start, extent))
    }

    /// Adds the symbol with this index again, at the address to which its code was moved.
    pub fn add_moved(&mut self, index: usize, start: u64, size: u64) -> Result<(), Cause> {
        let position = self.records.next_index()?;
        let Some(old) = self.records.get_mut(index) else { return Ok(()) };
        let mut new = *old;
        new.position = position;
        set_range(&mut new, start, Extent::Exactly(size))?;
        old.set(flags::MOVED | flags::SECONDARY, true);
        self.records.push(new)
    }

    /// An input section. Size 0 says only that one starts there.
    pub fn add_section(&mut self, start: u64, size: u64) -> Result<(), Cause> {
        self.sections.push((start, size))
    }

    pub fn mark_last_as_secondary(&mut self) {
        self.records.last_mut().into_iter().for_each(|record| record.set(flags::SECONDARY, true));
    }

    /// Says that nothing unlisted can lie between the last symbol and its inferred end.
    pub fn mark_last_as_certain(&mut self) {
        self.records.last_mut().into_iter().for_each(|record| record.set(flags::END_GUESSED, false));
    }

    /// Whether the symbols from number `first` on are all at `start`, and one has a name that `is_wanted`.
    pub fn are_aliases_of(&self, first: usize, start: u64, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        let records = self.records.get(first..).unwrap_or_default();
        records.iter().all(|record| record.start == start)
            && records.iter().any(|record| is_wanted(self.strings.name(record)))
    }

    /// Marks a symbol for `drop_discarded`. Until then it keeps its index, and can replace others.
    pub fn discard(&mut self, index: usize) {
        self.records.get_mut(index).into_iter().for_each(|record| record.set(flags::DISCARDED, true));
    }

    pub fn drop_discarded(&mut self) {
        let mut kept = 0;
        for next in 0..self.records.len() {
            let record = self.records.get(next).copied().filter(|record| !record.has(flags::DISCARDED));
            if let (Some(record), Some(slot)) = (record, self.records.get_mut(kept)) {
                *slot = record;
                kept += 1;
            }
        }
        self.records.truncate(kept);
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Forgets all but the first `count` symbols.
    pub fn truncate(&mut self, count: usize) {
        self.records.truncate(count);
    }

    /// For a source that has lost symbols in the section with this start and size. They must not be
    /// credited to the last one listed there, so that keeps only its first byte.
    pub fn distrust_last_in(&mut self, (start, size): (u64, u64)) {
        let is_inside = |record: &Record| record.start.wrapping_sub(start) < size;
        let last_start =
            self.records.iter().rev().take_while(|record| is_inside(record)).map(|record| record.start).max();
        let listed = self.records.iter_mut().rev().take_while(|record| is_inside(record));
        listed.filter(|record| Some(record.start) == last_start).for_each(keep_first_byte);
    }

    /// Likewise, where any symbol may have lost its neighbour.
    pub fn distrust_all(&mut self) {
        self.distrust(|_| true);
    }

    /// Likewise, for each symbol that has no other within `distance` after it.
    pub fn distrust_isolated(&mut self, distance: u64) {
        self.sort();
        let (mut start, mut next_start) = (None, None);
        self.distrust(|record| {
            if start != Some(record.start) {
                next_start = start.replace(record.start);
            }
            next_start.is_none_or(|next_start| next_start - record.start > distance)
        });
    }

    /// Asks about each record, from the last to the first.
    fn distrust(&mut self, mut is_doubtful: impl FnMut(&Record) -> bool) {
        self.records.iter_mut().rev().filter(|record| is_doubtful(record)).for_each(keep_first_byte);
    }

    pub fn clear_thumb_bits(&mut self) {
        self.records
            .iter_mut()
            .filter(|record| record.kind() == Kind::Code)
            .for_each(|record| record.start &= !1);
    }

    /// For sources in which a later range replaces those it overlaps.
    pub fn drop_replaced(&mut self) -> Result<(), Cause> {
        self.sort();
        self.is_jit = true;
        drop_replaced(&mut self.records)
    }

    fn sort(&mut self) {
        sort_by_key(&mut self.records, |record| (record.start, record.position));
    }

    /// The records in address order, each unsized one with the most that it may cover.
    pub fn finish(mut self) -> (List<Record>, Strings) {
        self.sort();
        sort_by_key(&mut self.sections, |&section| section);
        for record in
            self.records.iter_mut().filter(|record| record.is_unsized() && record.size == SECTION_PENDING)
        {
            record.size = room_in_section(&self.sections, record.start);
        }
        (self.records, self.strings)
    }
}

#[inline(always)]
fn set_range(record: &mut Record, start: u64, extent: Extent) -> Result<(), Cause> {
    record.start = start;
    record.set(flags::UNSIZED | flags::END_GUESSED, !matches!(extent, Extent::Exactly(_)));
    record.size = match extent {
        Extent::Exactly(size) if start.checked_add(size.saturating_sub(1)).is_none() => {
            return Err(Cause::RangeWraps);
        }
        Extent::Exactly(size) => size,
        Extent::Within(size) => size.min(SECTION_PENDING - 1),
        Extent::WithinSection => SECTION_PENDING,
    };
    Ok(())
}

fn keep_first_byte(record: &mut Record) {
    if record.is_unsized() {
        record.size = record.size.min(1);
    }
}

fn room_in_section(sections: &[(u64, u64)], address: u64) -> u64 {
    let next = sections.partition_point(|&(start, _)| start <= address);
    match (next.checked_sub(1).and_then(|holder| sections.get(holder)), sections.get(next)) {
        (Some(&(start, size)), _) if size > address - start => size - (address - start),
        (Some((_, 0)), Some(&(next_start, _))) => next_start - address,
        // Nothing says where it ends, and a wrong name is worse than a miss.
        _ => 1,
    }
}
