//! A heap inside one caller-provided block. It hands out memory from the front; only the newest allocation
//! can grow in place or be taken back, until all are freed and the block is whole again.

#![allow(unsafe_code)]

use super::{ALIGN, Heap};
use crate::Cause;
use core::ffi::c_void;
use core::ptr::null_mut;

/// Sits at the start of the block.
#[repr(C, align(8))]
struct Arena {
    size: usize,
    used: usize,
    live_blocks: usize,
}

impl Heap {
    /// Bytes of a block that [`Heap::in_block`] keeps for itself, at most.
    #[doc(hidden)]
    pub const BLOCK_OVERHEAD: usize = 32;

    /// A heap that serves requests from `size` bytes at `block`.
    ///
    /// # Safety
    /// The block must be writable, outlive all that is made from the heap, and have no other user.
    /// Only one thread at a time may allocate or free.
    pub unsafe fn in_block(block: *mut u8, size: usize) -> Result<Self, Cause> {
        if block.is_null() || !block.addr().is_multiple_of(ALIGN) {
            return Err(Cause::BadBlock);
        }
        if size < Self::BLOCK_OVERHEAD {
            return Err(Cause::BlockTooSmall);
        }
        // SAFETY: checked to be aligned and large enough; the rest is the caller's promise.
        unsafe {
            block.cast::<Arena>().write(Arena { size, used: size_of::<Arena>(), live_blocks: 0 });
            Ok(Self::new(resize, block.cast()))
        }
    }
}

unsafe extern "C" fn resize(base: *mut c_void, block: *mut c_void, old: usize, new: usize) -> *mut c_void {
    // SAFETY: `in_block` put an `Arena` there, and its caller rules out concurrent use.
    let arena = unsafe { &mut *base.cast::<Arena>() };
    let offset = block.addr().wrapping_sub(base.addr());
    let is_newest = !block.is_null() && (offset + old).next_multiple_of(ALIGN) == arena.used;
    if new == 0 {
        arena.live_blocks -= usize::from(!block.is_null());
        if arena.live_blocks == 0 {
            arena.used = size_of::<Arena>();
        } else if is_newest {
            arena.used = offset;
        }
        return null_mut();
    }
    let start = if is_newest { offset } else { arena.used };
    let end = start.checked_add(new).and_then(|end| end.checked_next_multiple_of(ALIGN));
    let Some(end) = end.filter(|&end| end <= arena.size) else {
        return null_mut();
    };
    arena.used = end;
    arena.live_blocks += usize::from(block.is_null());
    // SAFETY: `start..end` is inside the block, and past the old allocation unless it is that one.
    unsafe {
        let fresh = base.byte_add(start);
        if !block.is_null() && !is_newest {
            block.cast::<u8>().copy_to_nonoverlapping(fresh.cast(), old.min(new));
        }
        fresh
    }
}
