//! An event as rings and catalogs hold it: one word, then a rastro event whose time is whole ticks.
//!
//! ```text
//! check << 12 | GAP | core << 8 | length in words
//! ```

use super::Draft;
use super::word::{Word, get_wide};

pub(crate) const LENGTH: u32 = 0xff;
const CORE_SHIFT: u32 = 8;
/// Marks a LOST event whose count is of all drops so far.
pub(crate) const GAP: u32 = 1 << 11;
/// In place of a record: the next one is at the start.
pub(crate) const WRAP: u32 = u32::from_be_bytes(*b"wrp\0");
const CHECK: u32 = !0xfff;
const SPREAD: u32 = 0x9e37_79b1;

pub(crate) const HEADER_AT: usize = 1;
pub(super) const TIME_AT: usize = 2;
pub(super) const VALUES_AT: usize = 4;

#[inline(always)]
pub(crate) fn mix(sum: u32, word: u32) -> u32 {
    (sum ^ word).wrapping_mul(SPREAD).rotate_left(15)
}

/// The first word, given the sum of the others.
#[inline(always)]
pub(crate) fn sealed(first: u32, sum: u32) -> u32 {
    (sum ^ first & !CHECK).wrapping_mul(SPREAD) & CHECK | first & !CHECK
}

#[inline(always)]
pub(crate) fn core_of(first: u32) -> u8 {
    (first >> CORE_SHIFT) as u8 & 7
}

#[inline(always)]
pub(super) fn on_core(core: u32) -> u32 {
    (core & 7) << CORE_SHIFT
}

/// Writes the draft at `at`, and returns where it ends; `None` if that is past the end of `words`.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
pub(super) fn write(words: &[Word], at: usize, draft: &Draft<'_>, ticks: u64, flags: u32) -> Option<usize> {
    let len = 1 + draft.words();
    let (first, rest) = words.get(at..at + len)?.split_first()?;
    first.set(sealed(flags | len as u32, draft.write(ticks, rest)));
    Some(at + len)
}

/// The record at `at`, if one starts there.
pub(super) fn at(words: &[Word], at: usize) -> Option<&[Word]> {
    let len = (words.get(at)?.get() & LENGTH) as usize;
    words.get(at..at + len).filter(|_| len >= VALUES_AT)
}

/// 0 past the end, where only a record that is being overwritten leads.
#[inline]
pub(super) fn word(record: &[Word], at: usize) -> u32 {
    record.get(at).map_or(0, Word::get)
}

pub(super) fn ticks(record: &[Word]) -> u64 {
    get_wide(record, TIME_AT)
}
