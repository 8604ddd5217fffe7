//! Flattens ranges that may nest into the addresses at which the answer changes.

use super::record::Record;
use super::symbol::MISS;
use crate::Cause;
use crate::memory::{Heap, List};

/// From its address up to the next boundary, lookups give its owner.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Boundary {
    pub address: u64,
    pub owner: u32,
}

/// All boundaries, in ascending order.
pub(super) struct Sweep<'a> {
    ranges: &'a [Record],
    next_range: usize,
    /// The ranges that have begun and may not have ended, innermost last.
    open: List<u32>,
}

impl<'a> Sweep<'a> {
    /// `ranges` have distinct, ascending starts. Where they overlap, the greatest start wins.
    pub fn new(ranges: &'a [Record], heap: Heap) -> Result<Self, Cause> {
        let mut open = List::new(heap);
        open.reserve_exact(ranges.len())?;
        Ok(Self { ranges, next_range: 0, open })
    }

    #[inline]
    fn innermost_last(&self) -> Option<u64> {
        Some(self.ranges.get(*self.open.last()? as usize)?.last())
    }

    /// The next one, unless it is past `limit`.
    #[inline]
    pub fn next_up_to(&mut self, limit: u64) -> Option<Boundary> {
        let start = self.ranges.get(self.next_range).map(|range| range.start);
        let end = self.innermost_last().and_then(|last| last.checked_add(1));
        let address = start.into_iter().chain(end).min().filter(|&address| address <= limit)?;
        while self.innermost_last().is_some_and(|last| last < address) {
            self.open.pop();
        }
        if start == Some(address) {
            // There is room for every range.
            _ = self.open.push(self.next_range as u32);
            self.next_range += 1;
        }
        Some(Boundary { address, owner: self.open.last().copied().unwrap_or(MISS) })
    }
}

/// The answer for `address`, given that only these boundaries can decide it.
// A call would make every lookup save registers.
#[inline(always)]
pub(super) fn search(boundaries: &[Boundary], address: u64) -> u32 {
    let passed = boundaries.partition_point(|boundary| { boundary.address } <= address);
    passed.checked_sub(1).and_then(|last| boundaries.get(last)).map_or(MISS, |boundary| boundary.owner)
}
