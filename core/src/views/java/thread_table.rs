//! The threads that move between streams. Each has a track of its own, whichever streams it passes through.

use super::machines::Jvm;
use super::open_calls::{Thread, ThreadSlot};
use super::tracks::Tracks;
use crate::Cause;
use crate::memory::{Handle, Heap, Map, Slab};

pub(super) struct ThreadTable<R: Tracks> {
    slots: Slab<(Jvm, ThreadSlot<R>)>,
    handles: Map<u64, Handle>,
}

/// The thread that a stream has switched to.
#[derive(Clone, Copy)]
pub(super) struct Switched {
    number: u32,
    /// Saves looking it up for each event.
    handle: Option<Handle>,
}

impl Switched {
    /// `None` for 0, which is the stream's own thread.
    pub fn to(number: u32) -> Option<Self> {
        (number != 0).then_some(Self { number, handle: None })
    }
}

impl<R: Tracks> ThreadTable<R> {
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        Ok(Self { slots: Slab::new(heap, 0, 0)?, handles: Map::new(heap) })
    }

    #[inline(always)]
    pub fn known_thread(&mut self, switched: &Switched) -> Option<&mut Thread<R>> {
        self.slots.get_mut(switched.handle?).ok()?.1.0.as_mut()
    }

    pub fn slot(&mut self, jvm: Jvm, switched: &mut Switched) -> Result<&mut ThreadSlot<R>, Cause> {
        let handle = match switched.handle.filter(|&handle| self.slots.get(handle).is_ok()) {
            Some(handle) => handle,
            None => *switched.handle.insert(self.find_or_add(jvm, switched.number)?),
        };
        Ok(&mut self.slots.get_mut(handle)?.1)
    }

    fn find_or_add(&mut self, jvm: Jvm, number: u32) -> Result<Handle, Cause> {
        self.handles.get_or_try(jvm.key(number), || self.slots.insert((jvm, ThreadSlot(None))))
    }

    pub fn remove(&mut self, jvm: Jvm, switched: Switched) {
        if let Some(handle) = self.handles.remove(jvm.key(switched.number)) {
            _ = self.slots.remove(handle);
        }
    }

    pub fn threads(&self) -> impl Iterator<Item = (Jvm, &Thread<R>)> {
        self.slots.iter().filter_map(|(jvm, slot)| Some((*jvm, slot.0.as_ref()?)))
    }
}
