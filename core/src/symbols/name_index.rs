//! The way from names to records: a hash table that never changes, and so needs only five bytes for a name.

use super::record::{Record, Strings};
use crate::Cause;
use crate::memory::{List, hash_of};

const EMPTY: u32 = 0;

/// For each name, the position of its record with the lowest address.
pub(super) struct ByName {
    /// Probed linearly. Each has a position plus 1, and in the bits above that some of the name's hash.
    slots: List<u32>,
    position_mask: u32,
}

fn slots_for(record_count: usize) -> Option<usize> {
    record_count.checked_add(record_count / 4 + 1)
}

impl ByName {
    pub fn bytes_for(record_count: usize) -> Option<usize> {
        slots_for(record_count)?.checked_mul(size_of::<u32>())
    }

    pub fn new(records: &List<Record>, strings: &Strings) -> Result<Self, Cause> {
        let slots = List::filled(records.heap(), slots_for(records.len()).ok_or(Cause::NoMemory)?, EMPTY)?;
        let position_mask = u32::MAX >> (records.next_index()? | 1).leading_zeros();
        let mut index = Self { slots, position_mask };
        for (record, number) in records.iter().zip(1..) {
            let (at, tag, other) = index.probe(strings.name(record), records, strings);
            if other.is_none_or(|other| other.precedence() > record.precedence())
                && let Some(slot) = index.slots.get_mut(at)
            {
                *slot = tag | number;
            }
        }
        Ok(index)
    }

    pub fn find<'a>(&self, name: &[u8], records: &'a [Record], strings: &Strings) -> Option<&'a Record> {
        self.probe(name, records, strings).2
    }

    /// The slot that has the name or else would get it, the bits of its hash, and its record. Some slot is always empty.
    #[inline(always)]
    fn probe<'a>(
        &self,
        name: &[u8],
        records: &'a [Record],
        strings: &Strings,
    ) -> (usize, u32, Option<&'a Record>) {
        let hash = hash_of(name);
        let tag = hash as u32 & !self.position_mask;
        let mut at = ((hash >> 32).wrapping_mul(self.slots.len() as u64) >> 32) as usize;
        while let Some(&slot) = self.slots.get(at).filter(|&&slot| slot != EMPTY) {
            if slot & !self.position_mask == tag
                && let Some(record) = records.get(((slot & self.position_mask) as usize).wrapping_sub(1))
                && strings.name(record) == name
            {
                return (at, tag, Some(record));
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        (at, tag, None)
    }
}
