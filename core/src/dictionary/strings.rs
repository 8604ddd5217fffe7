//! Interned strings that C can use where they are.

use crate::Cause;
use crate::memory::{Heap, List, Names};

/// A NUL follows each in memory.
pub(super) struct Strings {
    names: Names,
    scratch: List<u8>,
}

impl Strings {
    pub fn new(heap: Heap) -> Self {
        Self { names: Names::new(heap), scratch: List::new(heap) }
    }

    pub fn get(&self, number: u32) -> &[u8] {
        self.names.get(number).split_last().map_or(c"".to_bytes(), |(_, text)| text)
    }

    pub fn intern(&mut self, text: &[u8]) -> Result<u32, Cause> {
        self.scratch.truncate(0);
        self.scratch.extend(text)?;
        self.scratch.push(0)?;
        self.names.intern(&self.scratch)
    }
}
