//! A vector whose growth can fail, and has no panic path even at low optimisation levels.

#![allow(unsafe_code)]

use super::Heap;
use crate::Cause;
use allocator_api2::vec::Vec;
use core::ops::{Deref, DerefMut};

/// A growable array in a [`Heap`]. It dereferences to a slice.
pub struct List<T>(Vec<T, Heap>);

impl<T> List<T> {
    /// An empty list; allocates nothing yet.
    pub const fn new(heap: Heap) -> Self {
        Self(Vec::new_in(heap))
    }

    /// The heap that it grows in.
    pub fn heap(&self) -> Heap {
        *self.0.allocator()
    }

    /// Makes room for just `more` further items.
    pub fn reserve_exact(&mut self, more: usize) -> Result<(), Cause> {
        self.0.try_reserve_exact(more).map_err(|_| Cause::NoMemory)
    }

    /// Makes room for at least `more` further items.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<(), Cause> {
        if self.0.capacity() - self.0.len() < more { self.reserve_doubling(more) } else { Ok(()) }
    }

    #[cold]
    fn reserve_doubling(&mut self, more: usize) -> Result<(), Cause> {
        self.0.try_reserve(more).map_err(|_| Cause::NoMemory)
    }

    /// Appends an item.
    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), Cause> {
        self.reserve(1)?;
        // SAFETY: room for one more was just made, and it is written before the length covers it.
        unsafe {
            self.0.as_mut_ptr().add(self.0.len()).write(item);
            self.0.set_len(self.0.len() + 1);
        }
        Ok(())
    }

    /// The item at `index`, after appending as many new ones as that takes.
    #[inline]
    pub(crate) fn get_or_grow(&mut self, index: usize, mut new: impl FnMut() -> T) -> Result<&mut T, Cause> {
        while self.len() <= index {
            self.push(new())?;
        }
        self.get_mut(index).ok_or(Cause::UnknownHandle)
    }

    /// Removes the last item.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    /// Keeps the first `len` items.
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// Sorts in place, and not stably.
    pub fn sort_by(&mut self, before: impl Fn(&T, &T) -> bool) {
        crate::sort::heapsort(self, &before);
    }

    /// Like [`sort_by`](Self::sort_by), and in one pass if it is already sorted.
    pub fn sort_by_key<K: Ord + Copy>(&mut self, key: impl Fn(&T) -> K) {
        crate::sort::sort_by_key(self, key);
    }

    /// The position that the next item will have, as the 32-bit index that tables store.
    pub(crate) fn next_index(&self) -> Result<u32, Cause> {
        u32::try_from(self.len()).ok().filter(|&index| index < u32::MAX).ok_or(Cause::TooManyItems)
    }
}

impl<T: Copy> List<T> {
    /// A list of `len` copies of `item`.
    pub fn filled(heap: Heap, len: usize, item: T) -> Result<Self, Cause> {
        let mut list = Self::new(heap);
        list.grow_to(len, item)?;
        Ok(list)
    }

    /// Appends copies of `item` until there are `len` items, allocating no spare room.
    pub fn grow_to(&mut self, len: usize, item: T) -> Result<(), Cause> {
        let more = len.saturating_sub(self.len());
        self.reserve_exact(more)?;
        for slot in self.0.spare_capacity_mut().iter_mut().take(more) {
            slot.write(item);
        }
        // SAFETY: `more` items were reserved and written.
        unsafe { self.0.set_len(self.0.len() + more) };
        Ok(())
    }

    /// Appends a slice.
    #[inline]
    pub fn extend(&mut self, items: &[T]) -> Result<(), Cause> {
        self.reserve(items.len())?;
        // SAFETY: room was just made, and a shared slice cannot overlap a list borrowed mutably.
        unsafe {
            self.0.as_mut_ptr().add(self.0.len()).copy_from_nonoverlapping(items.as_ptr(), items.len());
            self.0.set_len(self.0.len() + items.len());
        }
        Ok(())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for List<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
