//! Flattens ranges that may nest into the addresses at which the answer changes.

use super::record::Record;
use super::symbol::MISS;
use crate::Cause;
use crate::memory::{Heap, List};

/// From `addresses[i]` up to the next one, lookups give `owners[i]`.
pub(super) struct Boundaries {
    pub addresses: List<u64>,
    pub owners: List<u32>,
}

impl Boundaries {
    /// The most that `new` allocates for each range.
    pub const BYTES_PER_RANGE: usize = 2 * (8 + 4) + 4;

    /// `ranges` have distinct, ascending starts. Where they overlap, the greatest start wins.
    pub fn new(ranges: &[Record], heap: Heap) -> Result<Self, Cause> {
        let mut boundaries = Self { addresses: List::new(heap), owners: List::new(heap) };
        boundaries.addresses.reserve_exact(2 * ranges.len())?;
        boundaries.owners.reserve_exact(2 * ranges.len())?;
        let mut open = List::new(heap);
        open.reserve_exact(ranges.len())?;
        for (range, index) in ranges.iter().zip(0..) {
            boundaries.close_ranges(ranges, &mut open, Some(range.start))?;
            boundaries.push(range.start, index)?;
            open.push(index)?;
        }
        boundaries.close_ranges(ranges, &mut open, None)?;
        Ok(boundaries)
    }

    fn push(&mut self, address: u64, owner: u32) -> Result<(), Cause> {
        self.addresses.push(address)?;
        self.owners.push(owner)
    }

    /// Ends the open ranges that end before `next_start`, each handing over to the one around it.
    fn close_ranges(
        &mut self,
        ranges: &[Record],
        open: &mut List<u32>,
        next_start: Option<u64>,
    ) -> Result<(), Cause> {
        let innermost_last = |open: &[u32]| Some(ranges.get(*open.last()? as usize)?.last());
        while let Some(end) = innermost_last(open).and_then(|last| last.checked_add(1)) {
            if next_start.is_some_and(|next_start| end > next_start) {
                break;
            }
            while innermost_last(open).is_some_and(|last| last < end) {
                open.pop();
            }
            if next_start != Some(end) {
                self.push(end, open.last().copied().unwrap_or(MISS))?;
            }
        }
        Ok(())
    }

    /// The answer for `address`, given that only the boundaries `from..to` can decide it.
    // A call would make every lookup save registers.
    #[inline(always)]
    pub fn search(&self, from: usize, to: usize, address: u64) -> u32 {
        let passed =
            self.addresses.get(from..to).unwrap_or_default().partition_point(|&start| start <= address);
        passed.checked_sub(1).and_then(|last| self.owners.get(from + last)).copied().unwrap_or(MISS)
    }
}
