//! The caller's allocator, and the handles that live in it.

use crate::arguments::{self, BAD_ARGUMENT};
use crate::status::{Status, status_of, tk_status};
use core::ffi::c_void;
use tracekit_core::Cause;
use tracekit_core::memory::{ALIGN, Boxed, Heap};

/// The alignment of all caller-provided and allocated memory.
pub const TK_ALIGN: u32 = 8;
const _: () = assert!(TK_ALIGN as usize == ALIGN);

/// Where a handle gets its memory. The struct is copied; `user` must outlive the handle.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_allocator {
    /// Allocates if `block` is NULL, frees if `new_size` is 0, and otherwise acts like `realloc`.
    /// Returns NULL to refuse.
    pub resize: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            block: *mut c_void,
            old_size: usize,
            new_size: usize,
        ) -> *mut c_void,
    >,
    pub user: *mut c_void,
}

/// Makes an allocator that serves from one block, for one thread at a time. Freed space is used again
/// once every handle in the block is closed. Threads: sole user of `memory`. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_allocator_in_block(
    memory: *mut c_void,
    size: usize,
    allocator: *mut tk_allocator,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract, which covers the block's lifetime and threads.
        let (allocator, heap) =
            unsafe { (arguments::output(allocator)?, Heap::in_block(memory.cast(), size)?) };
        let (resize, user) = heap.parts();
        allocator.write(tk_allocator { resize: Some(resize), user });
        Ok(())
    })
}

/// Null means `malloc`, where there is one.
pub(crate) unsafe fn heap_from(allocator: *const tk_allocator) -> Result<Heap, Status> {
    #[cfg(feature = "hosted")]
    if allocator.is_null() {
        return Ok(tracekit_host::memory::MALLOC);
    }
    // SAFETY: the header's contract for allocators.
    unsafe {
        let allocator = arguments::shared(allocator)?;
        Ok(Heap::new(allocator.resize.ok_or(BAD_ARGUMENT)?, allocator.user))
    }
}

/// Moves `value` into the heap, as a handle for C.
pub(crate) fn into_handle<T>(value: T, heap: Heap) -> Result<*mut T, Cause> {
    Boxed::new(value, heap).map(Boxed::into_raw)
}

/// Drops and frees what `into_handle` made. Null and misaligned pointers are ignored.
pub(crate) unsafe fn close_handle<T>(handle: *mut T) {
    // SAFETY: the caller's promise that any other pointer is a live handle.
    drop(unsafe { Boxed::from_raw(handle) });
}
