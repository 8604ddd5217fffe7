//! Whether a listing is in hex, decimal (`-t d`) or octal (`-t o`).
//!
//! Nearly always, one digit rules out the others: a hex listing has a letter somewhere. Where several radixes are
//! left, each is scored by the bits that it takes to describe the layout that it reads. The true one is far the
//! cheapest: its symbols are aligned, and start where the one before ends, while the others see odd addresses,
//! overlaps, and gaps wherever a digit is never used.

use super::entry::{Entry, RADIXES, Readings};
use crate::Cause;

/// Costs are in sixteenths of a bit.
const BIT: u64 = 16;
/// Hex is the default, and octal is rare.
const PRIOR_COSTS: [u64; 3] = [0, 6 * BIT, 12 * BIT];
/// By which the best must win.
const MARGIN: u64 = 4 * BIT;

/// A number, and a bit for each of `RADIXES` that can read it.
#[derive(Clone, Copy)]
pub struct Number {
    pub readings: Readings,
    pub radixes: u8,
}

pub const ANY_RADIX: u8 = 0b111;
const HEX: u8 = 0b001;
const DECIMAL: u8 = 0b010;

impl Number {
    pub const ZERO: Self = Self { readings: [0; 3], radixes: ANY_RADIX };

    /// nm pads a number to 8 or 16 places, which only hex never overflows. In decimal, it may be negative.
    pub fn parse(word: &[u8]) -> Option<Self> {
        let (digits, mut radixes) = match (word, word.len()) {
            (_, ..8 | 23..) => return None,
            ([b'-', digits @ ..], _) => (digits, DECIMAL),
            (_, 8 | 16) => (word, ANY_RADIX),
            _ => (word, ANY_RADIX & !HEX),
        };
        let mut readings = [0; 3];
        for (position, (reading, radix)) in readings.iter_mut().zip(RADIXES).enumerate() {
            let value = digits.iter().try_fold(0u64, |sum, &byte| {
                let digit = char::from(byte).to_digit(16).filter(|&digit| digit < radix)?;
                sum.checked_mul(radix.into())?.checked_add(digit.into())
            });
            match value {
                Some(value) => {
                    *reading = if digits.len() < word.len() { value.wrapping_neg() } else { value }
                }
                None => radixes &= !(1 << position),
            }
        }
        (radixes != 0).then_some(Self { readings, radixes })
    }
}

/// The position in `RADIXES` of the listing's radix, which is one of `radixes`. It may sort the entries.
pub fn choose(entries: &mut [Entry<Readings>], radixes: u8) -> Result<usize, Cause> {
    let mut candidates = (0..RADIXES.len()).filter(|radix| radixes & 1 << radix != 0);
    let first = candidates.clone().next().ok_or(Cause::AmbiguousRadix)?;
    if radixes.is_power_of_two() {
        return Ok(first);
    }
    // Every radix gives the same order.
    crate::sort::sort_by_key(entries, |entry| (entry.read_in(first).address, !entry.read_in(first).size));
    let mut costs = PRIOR_COSTS;
    for (radix, cost) in costs.iter_mut().enumerate().filter(|(radix, _)| radixes & 1 << radix != 0) {
        *cost += layout_cost(entries.iter().map(|entry| entry.read_in(radix)));
    }
    let cost_of = |radix: usize| costs.get(radix).copied().unwrap_or(0);
    let best = candidates.clone().min_by_key(|&radix| cost_of(radix)).unwrap_or(first);
    let is_clear = candidates.all(|radix| radix == best || cost_of(radix) >= cost_of(best) + MARGIN);
    if is_clear { Ok(best) } else { Err(Cause::AmbiguousRadix) }
}

/// Takes entries in address order.
fn layout_cost(entries: impl Iterator<Item = Entry<u64>>) -> u64 {
    const NOT_ADJACENT: u64 = 4 * BIT;
    const OVERLAPPING: u64 = 8 * BIT;
    let (mut cost, mut previous) = (0, None::<Entry<u64>>);
    for entry in entries {
        let (address, start, end) = match previous {
            Some(previous) if previous.address == entry.address => continue,
            Some(previous) => (entry.address, previous.address, previous.end()),
            None => (entry.address, 0, 0),
        };
        cost += number_cost(entry.size, entry.size);
        cost += match address.checked_sub(end) {
            Some(0) => 0,
            Some(padding @ ..64) if end > start && padding.ilog2() < address.trailing_zeros() => 2 * BIT,
            Some(gap) => NOT_ADJACENT + number_cost(address, gap),
            None => OVERLAPPING + number_cost(address, address.saturating_sub(start)),
        };
        previous = Some(entry);
    }
    cost
}

/// For picking this number out of `choices`, where round ones are likelier.
fn number_cost(number: u64, choices: u64) -> u64 {
    const ODD: u64 = 2 * BIT;
    let Some(whole_bits) = choices.checked_ilog2() else { return 0 };
    let fraction = (choices << choices.leading_zeros()) >> 59 & 15;
    let saving = match number.trailing_zeros() {
        zeros @ ..4 => u64::from(zeros) * BIT,
        4..12 => 4 * BIT,
        // Sections start on pages.
        zeros => u64::from(zeros - 2) * BIT,
    };
    (u64::from(whole_bits) * BIT + fraction + ODD).saturating_sub(saving)
}
