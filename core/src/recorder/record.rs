//! An event as rings and catalogs hold it: one word, then a rastro event whose time is whole ticks.
//!
//! ```text
//! check << 12 | GAP | core << 8 | length in words
//! ```

use super::kinds::Loss;
use super::layout::{Draft, Writable};
use super::vocabulary::LOST_LAYOUT;
use super::word::{Word, get_wide, mix};

pub(crate) const LENGTH: u32 = 0xff;
const CORE_SHIFT: u32 = 8;
/// Marks a LOST event whose count is of all drops so far.
pub(crate) const GAP: u32 = 1 << 11;
/// In place of a record: the next one is at the start.
pub(crate) const WRAP: u32 = u32::from_be_bytes(*b"wrp\0");
pub(crate) const CHECK_SHIFT: u32 = 12;

/// The size of a LOST record.
pub(super) const LOSS_WORDS: usize = 7;

pub(crate) const HEADER_AT: usize = 1;
pub(super) const TIME_AT: usize = 2;
pub(super) const VALUES_AT: usize = 4;

/// The first word, given its low bits and the sum of the other words.
#[inline(always)]
pub(crate) fn sealed(flags: u32, sum: u32) -> u32 {
    mix(sum, flags) >> CHECK_SHIFT << CHECK_SHIFT | flags
}

#[inline(always)]
pub(crate) fn core_of(first: u32) -> u8 {
    (first >> CORE_SHIFT) as u8 & 7
}

#[inline(always)]
pub(super) fn on_core(core: u32) -> u32 {
    (core & 7) << CORE_SHIFT
}

/// Fills `places`, which is one word longer than the draft.
#[inline(always)]
pub(super) fn fill(places: &[Word], draft: &impl Writable, ticks: u64, flags: u32) {
    if let [first, rest @ ..] = places {
        first.set(sealed(flags | places.len() as u32, draft.write(ticks, rest)));
    }
}

/// Writes any draft at `at`, and returns where it ends; `None` if that is past the end of `words`.
#[inline(always)]
pub(super) fn write(words: &[Word], at: usize, draft: &Draft<'_>, ticks: u64, flags: u32) -> Option<usize> {
    let places = words.get(at..)?.get(..1 + draft.words())?;
    fill(places, draft, ticks, flags);
    Some(at + places.len())
}

/// Writes a LOST event, likewise.
#[inline(never)]
pub(super) fn write_loss(words: &[Word], at: usize, count: u64, loss: Loss, flags: u32) -> Option<usize> {
    write(words, at, &LOST_LAYOUT.draft(&[count, loss as u64], &mut []), 0, flags)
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

pub(super) fn ticks(record: &[Word]) -> u64 {
    get_wide(record, TIME_AT)
}
