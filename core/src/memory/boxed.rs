//! One value in a heap.

#![allow(unsafe_code)]

use super::heap::{ALIGN, Heap};
use crate::Cause;
use core::mem::ManuallyDrop;
use core::ops::Deref;
use core::ptr::{NonNull, null_mut};

/// The value comes first, so that a pointer to it is a pointer to this.
#[repr(C)]
struct Block<T> {
    value: T,
    heap: Heap,
}

/// An owned value that never moves. Its heap is stored beside it, so a bare pointer is enough to free it.
pub struct Boxed<T>(NonNull<Block<T>>);

impl<T> Boxed<T> {
    /// Moves `value` into the heap.
    pub fn new(value: T, heap: Heap) -> Result<Self, Cause> {
        const { assert!(align_of::<Block<T>>() <= ALIGN) };
        let (resize, user) = heap.parts();
        // SAFETY: a fresh block under the heap's contract, written only if it is there.
        unsafe {
            let block = resize(user, null_mut(), 0, size_of::<Block<T>>()).cast::<Block<T>>();
            let block = NonNull::new(block).ok_or(Cause::NoMemory)?;
            block.write(Block { value, heap });
            Ok(Self(block))
        }
    }

    /// Valid for as long as the box lives, wherever that moves.
    pub fn as_ptr(&self) -> *const T {
        self.0.as_ptr().cast()
    }

    /// Leaves the value to whoever has the pointer.
    pub fn into_raw(self) -> *mut T {
        ManuallyDrop::new(self).0.as_ptr().cast()
    }

    /// `None` for a null or misaligned pointer.
    ///
    /// # Safety
    /// Any other pointer came from [`into_raw`](Self::into_raw), and is taken back once.
    pub unsafe fn from_raw(value: *mut T) -> Option<Self> {
        NonNull::new(value.cast::<Block<T>>()).filter(|block| block.is_aligned()).map(Self)
    }
}

impl<T> Deref for Boxed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the box owns a live value.
        unsafe { &*self.as_ptr() }
    }
}

impl<T> Drop for Boxed<T> {
    fn drop(&mut self) {
        // SAFETY: the block is live, and came from the heap that it holds.
        unsafe {
            let (resize, user) = (*self.0.as_ptr()).heap.parts();
            self.0.drop_in_place();
            resize(user, self.0.as_ptr().cast(), size_of::<Block<T>>(), 0);
        }
    }
}
