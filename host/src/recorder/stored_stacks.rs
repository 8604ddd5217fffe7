//! The ids of the stacks that one file has, in an open-addressed table that grows.

use crate::memory::Mapping;

const FIRST_CAPACITY: usize = 512;
/// At 16 MB it starts over, and the file gets its stacks again.
const LARGEST_CAPACITY: usize = 1 << 21;
/// In an id's lowest bit, which is otherwise 0.
const IS_PERMANENT: u64 = 1;

#[derive(Default)]
pub struct StoredStacks {
    memory: Option<Mapping>,
    len: usize,
}

fn slots_of(memory: &Option<Mapping>) -> &[u64] {
    // SAFETY: the memory is mapped, and is written only through `&mut StoredStacks`.
    memory
        .as_ref()
        .map_or(&[], |memory| unsafe { core::slice::from_raw_parts(memory.start.cast(), memory.len / 8) })
}

impl StoredStacks {
    /// Of the id, or of the empty slot where it belongs.
    fn position(&self, id: u64) -> usize {
        let slots = slots_of(&self.memory);
        let (mask, mut position) = (slots.len().wrapping_sub(1), (id >> 32) as usize);
        while slots.get(position & mask).is_some_and(|&slot| slot != 0 && slot & !IS_PERMANENT != id) {
            position = position.wrapping_add(1);
        }
        position & mask
    }

    /// If the file has it: whether all its frames are in modules that are never unloaded.
    pub fn get(&self, id: u64) -> Option<bool> {
        slots_of(&self.memory)
            .get(self.position(id))
            .filter(|&&slot| slot != 0)
            .map(|slot| slot & IS_PERMANENT != 0)
    }

    /// With no memory to be had, it is forgotten.
    pub fn insert(&mut self, id: u64, is_permanent: bool) {
        let capacity = slots_of(&self.memory).len();
        if 2 * self.len >= capacity {
            let memory = Mapping::private(8 * (2 * capacity).clamp(FIRST_CAPACITY, LARGEST_CAPACITY)).ok();
            let old = core::mem::replace(self, Self { memory, len: 0 });
            let kept = slots_of(&old.memory).iter().filter(|&&slot| slot != 0 && capacity < LARGEST_CAPACITY);
            kept.for_each(|&slot| self.put(slot));
        }
        self.put(id | u64::from(is_permanent));
    }

    fn put(&mut self, slot: u64) {
        let position = self.position(slot & !IS_PERMANENT);
        if let Some(memory) = &self.memory {
            // SAFETY: the position is masked to the mapping's size, which is a power of two.
            unsafe { memory.start.cast::<u64>().add(position).write(slot) };
            self.len += 1;
        }
    }
}
