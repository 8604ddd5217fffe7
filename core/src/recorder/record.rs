//! An event as a directory's catalog holds it, and rings of format 1: one word, then a rastro event whose time is
//! whole ticks.
//!
//! ```text
//! check << 12 | flags << 8 | length in words
//! ```

use super::layout::{Draft, Writable};
use super::word::{Word, mix};

pub(crate) const LENGTH: u32 = 0xff;
pub(crate) const CHECK_SHIFT: u32 = 12;

pub(crate) const HEADER_AT: usize = 1;
pub(super) const VALUES_AT: usize = 4;

/// The first word, given its low bits and the sum of the other words.
#[inline(always)]
pub(crate) fn sealed(flags: u32, sum: u32) -> u32 {
    mix(sum, flags) >> CHECK_SHIFT << CHECK_SHIFT | flags
}

/// Writes a draft at `at`, and returns where it ends; `None` if that is past the end of `words`.
#[inline(always)]
pub(super) fn write(words: &[Word], at: usize, draft: &Draft<'_>) -> Option<usize> {
    let places @ [first, rest @ ..] = words.get(at..)?.get(..1 + draft.words())? else { return None };
    first.set(sealed(places.len() as u32, draft.write(0, rest)));
    Some(at + places.len())
}

/// The record at `at`, if one starts there.
pub(super) fn at(words: &[Word], at: usize) -> Option<&[Word]> {
    let len = (words.get(at)?.get() & LENGTH) as usize;
    words.get(at..)?.get(..len).filter(|_| len >= VALUES_AT)
}

/// 0 past the end, where only a record that is being overwritten leads.
#[inline]
pub(super) fn word(record: &[Word], at: usize) -> u32 {
    record.get(at).map_or(0, Word::get)
}
