//! The way from names to records, and demangling.

use super::Symbols;
use super::record::{Record, Strings};
use crate::Cause;
use crate::memory::{HashIndex, List, hash_of};

/// For each name, the position of its record with the lowest address.
pub(super) fn index_names(records: &List<Record>, strings: &Strings) -> Result<HashIndex<u32>, Cause> {
    let name_of = |&index: &u32| records.get(index as usize).map_or(&[][..], |record| strings.name(record));
    let mut by_name = HashIndex::new(records.heap());
    by_name.reserve(records.len(), |index| hash_of(name_of(index)))?;
    for (record, index) in records.iter().zip(0..) {
        let name = strings.name(record);
        let hash = hash_of(name);
        match by_name.find_mut(hash, |other| name_of(other) == name) {
            None => by_name.insert(hash, index, |index| hash_of(name_of(index)))?,
            Some(other)
                if records
                    .get(*other as usize)
                    .is_some_and(|other| other.precedence() > record.precedence()) =>
            {
                *other = index
            }
            Some(_) => {}
        }
    }
    Ok(by_name)
}

impl Symbols {
    /// Replaces names now, so that lookups stay safe in a signal handler. The old names can still be found.
    ///
    /// `demangle` gets a name, which a NUL follows in memory, and a buffer. It returns the new name's
    /// length, or 0 to keep the old. If that is more than fits, it is asked again with more room.
    #[doc(hidden)]
    pub fn demangled(mut self, mut demangle: impl FnMut(&[u8], &mut [u8]) -> usize) -> Result<Self, Cause> {
        const LONGEST: usize = 1 << 20;
        let mut buffer = List::filled(self.records.heap(), 1024, 0)?;
        for position in 0..self.records.len() {
            let Some(&original) = self.records.get(position) else { break };
            let mut len = demangle(self.strings.name(&original), &mut buffer);
            if (buffer.len()..LONGEST).contains(&len) {
                buffer.grow_to(len + 1, 0)?;
                len = demangle(self.strings.name(&original), &mut buffer);
            }
            if let (Some(name @ [_, ..]), Some(record)) = (buffer.get(..len), self.records.get_mut(position))
            {
                self.strings.rename(record, name)?;
                self.records.next_index()?;
                self.records.push(original)?;
            }
        }
        self.by_name = index_names(&self.records, &self.strings)?;
        Ok(self)
    }
}
