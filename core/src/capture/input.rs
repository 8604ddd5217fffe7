//! The bytes of a capture that have not been read yet.

use crate::Cause;
use crate::io::{Source, Window};

/// A ring or a packet must start within this many bytes.
pub(super) const SEARCH_LIMIT: u64 = 1 << 28;
/// More than any packet or ring header.
pub(super) const OVERLAP_BYTES: usize = 1 << 12;

pub(super) struct Input {
    pub window: Window,
    pub offset: u64,
    pub at_end: bool,
}

impl Input {
    pub fn fill(&mut self, source: &mut impl Source, len: usize) -> Result<&[u8], Cause> {
        while self.window.bytes().len() < len && !self.at_end {
            self.at_end = self.window.refill(source, len - self.window.bytes().len())? == 0;
        }
        Ok(self.window.bytes())
    }

    pub fn skip(&mut self, count: usize) {
        let count = count.min(self.window.bytes().len());
        self.window.take(count);
        self.offset += count as u64;
    }

    /// Skips what has been searched, and says whether the search goes on.
    pub fn move_on(&mut self) -> bool {
        self.skip(self.window.bytes().len().saturating_sub(OVERLAP_BYTES));
        !self.at_end && self.offset < SEARCH_LIMIT
    }
}
