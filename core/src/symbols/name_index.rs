//! The way from names to records.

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
