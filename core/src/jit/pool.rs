//! Hands out cells and takes them back, for the holder of the lock.
//!
//! Retired cells queue up unchanged, as older versions still reach them. Versions are forgotten in
//! the same order, so the cells that are free are always the front of the queue.

use super::layout::*;

impl JitTable<'_> {
    /// Forgets as much history as it takes to find a cell.
    pub(super) fn allocate(&self) -> u64 {
        let header = self.header;
        loop {
            let oldest = header[OLDEST].get();
            if header[REUSED].get() < self.version(oldest)[RETIRED_BY_THEN].get() {
                let index = header[QUEUE_HEAD].get();
                header[QUEUE_HEAD].set(self.cell(index)[LINK].get());
                header[REUSED].update(|count| count + 1);
                return index;
            }
            if header[TOUCHED].get() + 1 < self.cells.len() as u64 {
                return header[TOUCHED].update(|index| index + 1);
            }
            if oldest == header[NEWEST].get() {
                debug_assert!(false, "`Limits::words` leaves room for any one change");
                return NONE;
            }
            self.forget_oldest();
        }
    }

    /// The cell is in no version from the coming one on.
    pub(super) fn retire(&self, index: u64) {
        let header = self.header;
        let is_empty = header[RETIRED].get() == header[REUSED].get();
        if is_empty { &header[QUEUE_HEAD] } else { &self.cell(header[QUEUE_TAIL].get())[LINK] }.set(index);
        header[QUEUE_TAIL].set(index);
        header[RETIRED].update(|count| count + 1);
    }

    pub(super) fn forget_oldest(&self) {
        let next = self.header[OLDEST].get() + 1;
        // The horizon goes first, so that it is never earlier than the oldest version.
        self.header[HORIZON].set(self.version(next)[TIME].get());
        self.header[OLDEST].set(next);
    }
}
