//! From symbols to ranges.
//!
//! - Names at one start are aliases, and share the largest size.
//! - A symbol without a size runs to the next symbol, but not past its section's end.
//! - One that lies inside a sized symbol is a label, and gets no range.

use super::record::{Record, Strings};
use super::symbol::flags;

/// Takes records in address order. Moves the preferred name of each range to the front, still in
/// order, and returns how many those are.
pub(super) fn into_ranges(records: &mut [Record], strings: &Strings) -> usize {
    let (mut range_count, mut first) = (0, 0);
    let mut last_sized_address = None;
    while let Some(start) = records.get(first).map(|record| record.start) {
        let end = first + records.iter().skip(first).take_while(|record| record.start == start).count();
        let next_start = records.get(end).map(|record| record.start);
        let aliases = records.get_mut(first..end).unwrap_or_default();

        let largest = |is_unsized: bool| {
            aliases.iter().filter(|alias| alias.is_unsized() == is_unsized).map(|alias| alias.size).max()
        };
        let given_size = largest(false);
        let size = match given_size {
            Some(size) => size,
            None if Some(start) <= last_sized_address => 0,
            None => largest(true).unwrap_or(0).min(next_start.unwrap_or(u64::MAX) - start),
        };
        let preferred = first + preferred_alias(aliases, strings);
        let is_inferred = given_size.is_none() && size > 0;
        let is_guessed = is_inferred && aliases.iter().all(|alias| alias.has(flags::END_GUESSED));
        for alias in aliases {
            alias.size = size;
            alias.set(flags::UNSIZED, is_inferred);
            alias.set(flags::END_GUESSED, is_guessed);
            if given_size.is_some() {
                last_sized_address = last_sized_address.max(Some(alias.last()));
            }
        }
        if size > 0 {
            if let Ok([slot, range]) = records.get_disjoint_mut([range_count, preferred]) {
                core::mem::swap(slot, range);
            }
            range_count += 1;
        }
        first = end;
    }
    range_count
}

/// A current name, then a sized one, then one that does not look internal, then the one listed last.
fn preferred_alias(aliases: &[Record], strings: &Strings) -> usize {
    if aliases.len() == 1 {
        return 0;
    }
    let merit = |alias: &Record| {
        let looks_internal = matches!(strings.name(alias), [b'_' | b'.', ..]);
        (!alias.is_secondary(), !alias.is_unsized(), !looks_internal, alias.position)
    };
    aliases.iter().enumerate().max_by_key(|(_, alias)| merit(alias)).map_or(0, |(at, _)| at)
}
