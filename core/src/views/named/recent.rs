//! The track that each stream's last event went on, which spares the next one a search.

use crate::Cause;
use crate::memory::{Heap, List};
use crate::timeline::ContainerId;

pub(super) struct RecentTracks {
    /// Only the entries of this generation count.
    generation: u64,
    /// By stream: a generation, the track's container, and its stack of spans.
    entries: List<(u64, ContainerId, u32)>,
}

impl RecentTracks {
    pub fn new(heap: Heap) -> Self {
        Self { generation: 1, entries: List::new(heap) }
    }

    #[inline(always)]
    pub fn get(&self, stream: usize) -> Option<(ContainerId, u32)> {
        let &(generation, container, stack) = self.entries.get(stream)?;
        (generation == self.generation).then_some((container, stack))
    }

    pub fn set(&mut self, stream: usize, container: ContainerId, stack: u32) -> Result<(), Cause> {
        *self.entries.get_or_grow(stream, || (0, container, stack))? = (self.generation, container, stack);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.generation += 1;
    }
}
