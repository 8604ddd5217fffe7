//! Tells the processes of a merge apart, even those with one host name and pid.

use crate::Cause;
use crate::memory::{Heap, Map, Names};
use crate::merge::is_ring;
use crate::rastro::Merged;
use crate::recorder::Identity;

#[derive(Clone, Copy)]
pub(crate) struct Process {
    /// From 0, in the order of their first events.
    pub number: u32,
    /// Likewise from 1, among those with its host name and first id.
    pub ordinal: u32,
}

pub(crate) struct Processes {
    hosts: Names,
    /// By host, first id, and the identity's process or the ring's input.
    known: Map<(u32, u64, Option<u64>), Process>,
    /// By host and first id.
    counts: Map<(u32, u64), u32>,
    count: u32,
}

impl Processes {
    pub fn new(heap: Heap) -> Self {
        Self { hosts: Names::new(heap), known: Map::new(heap), counts: Map::new(heap), count: 0 }
    }

    /// The writer of an input, given its first event.
    pub fn of(&mut self, first: &Merged<'_>) -> Result<Process, Cause> {
        let (origin, identity) = (first.origin, Identity::of(&first.event).map(|identity| identity.process));
        // Boards are often left with the same id, and no two rings are one process.
        let ring = is_ring(origin).then_some(first.stream as u64);
        let host = self.hosts.intern(origin.host())?;
        self.known.get_or_try((host, origin.id1, identity.or(ring)), || {
            let ordinal = self.counts.get((host, origin.id1)).map_or(1, |count| count + 1);
            self.counts.set((host, origin.id1), ordinal)?;
            self.count += 1;
            Ok(Process { number: self.count - 1, ordinal: if identity.is_some() { ordinal } else { 1 } })
        })
    }
}
