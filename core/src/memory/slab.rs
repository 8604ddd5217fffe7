//! Storage for things that come and go. Slots are reused, but a handle never is.

use super::{Heap, List};
use crate::Cause;

/// Names one item for its lifetime. Serial numbers count all insertions from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle {
    pub slot: u32,
    pub serial: u32,
}

impl Handle {
    pub const fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, serial: (bits >> 32) as u32 }
    }

    pub const fn bits(self) -> u64 {
        (self.serial as u64) << 32 | self.slot as u64
    }
}

enum Slot<T> {
    Taken { serial: u32, item: T },
    Free { next: Option<u32> },
}

pub(crate) struct Slab<T> {
    slots: List<Slot<T>>,
    first_free: Option<u32>,
    next_serial: u32,
}

impl<T> Slab<T> {
    pub fn new(heap: Heap, first_serial: u32, capacity: usize) -> Result<Self, Cause> {
        let mut slots = List::new(heap);
        slots.reserve_exact(capacity)?;
        Ok(Self { slots, first_free: None, next_serial: first_serial })
    }

    #[inline]
    pub fn insert(&mut self, item: T) -> Result<Handle, Cause> {
        let serial = self.next_serial;
        let next_serial = serial.checked_add(1).ok_or(Cause::TooManyItems)?;
        let taken = Slot::Taken { serial, item };
        let slot = match self.first_free {
            Some(slot) => {
                let place = self.slots.get_mut(slot as usize).ok_or(Cause::UnknownHandle)?;
                if let Slot::Free { next } = core::mem::replace(place, taken) {
                    self.first_free = next;
                }
                slot
            }
            None => {
                let slot = self.slots.next_index()?;
                self.slots.push(taken)?;
                slot
            }
        };
        self.next_serial = next_serial;
        Ok(Handle { slot, serial })
    }

    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Result<&T, Cause> {
        match self.slots.get(handle.slot as usize) {
            Some(Slot::Taken { serial, item }) if *serial == handle.serial => Ok(item),
            _ => Err(Cause::UnknownHandle),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, handle: Handle) -> Result<&mut T, Cause> {
        match self.slots.get_mut(handle.slot as usize) {
            Some(Slot::Taken { serial, item }) if *serial == handle.serial => Ok(item),
            _ => Err(Cause::UnknownHandle),
        }
    }

    #[inline]
    pub fn remove(&mut self, handle: Handle) -> Result<T, Cause> {
        self.get(handle)?;
        let place = self.slots.get_mut(handle.slot as usize).ok_or(Cause::UnknownHandle)?;
        let next = self.first_free.replace(handle.slot);
        match core::mem::replace(place, Slot::Free { next }) {
            Slot::Taken { item, .. } => Ok(item),
            Slot::Free { .. } => Err(Cause::UnknownHandle),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.slots
            .iter()
            .filter_map(|slot| if let Slot::Taken { item, .. } = slot { Some(item) } else { None })
    }
}
