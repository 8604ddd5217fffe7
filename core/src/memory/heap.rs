//! An allocator in the shape of one C callback.

#![allow(unsafe_code)]

use allocator_api2::alloc::{AllocError, Allocator};
use core::alloc::Layout;
use core::ffi::c_void;
use core::ptr::{NonNull, null_mut};

/// The alignment of all caller-provided and allocated memory.
pub const ALIGN: usize = 8;

/// Allocates (`block` is null), frees (`new_size` is 0) or resizes like `realloc`.
pub type ResizeFn = unsafe extern "C" fn(
    user: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void;

/// Where growing structures get their memory.
#[derive(Clone, Copy)]
pub struct Heap {
    resize: ResizeFn,
    user: *mut c_void,
}

// SAFETY: the contract of `Heap::new` covers calls from every thread that the heap reaches.
unsafe impl Send for Heap {}
// SAFETY: as above.
unsafe impl Sync for Heap {}

impl Heap {
    /// Rust's global allocator.
    #[cfg(feature = "global-heap")]
    pub const GLOBAL: Self = Self { resize: resize_global, user: null_mut() };

    /// # Safety
    /// `resize` must behave like `realloc` and `free`, with blocks aligned to [`ALIGN`], for as long
    /// as anything made from this heap lives and on every thread that changes or drops such a thing.
    #[doc(hidden)]
    pub const unsafe fn new(resize: ResizeFn, user: *mut c_void) -> Self {
        Self { resize, user }
    }

    /// The callback and its first argument.
    #[doc(hidden)]
    pub const fn parts(self) -> (ResizeFn, *mut c_void) {
        (self.resize, self.user)
    }
}

/// Stricter alignments are had by asking for more, and noting the padding in the byte before.
const fn padding_for(layout: Layout) -> usize {
    if layout.align() > ALIGN { layout.align() } else { 0 }
}

/// From 1 to `padding`, unless that is 0.
fn skip_for(block: NonNull<u8>, padding: usize) -> usize {
    padding - (block.addr().get() & padding.saturating_sub(1))
}

// SAFETY: blocks come from a callback that `Heap::new` requires to be a sound allocator, and copies
// of a heap share it.
unsafe impl Allocator for Heap {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let padding = padding_for(layout);
        if layout.size() == 0 || padding > 128 {
            return Err(AllocError);
        }
        // SAFETY: a fresh allocation under the callback's contract.
        let block = unsafe { (self.resize)(self.user, null_mut(), 0, layout.size() + padding) };
        let mut start = NonNull::new(block.cast::<u8>()).ok_or(AllocError)?;
        if padding > 0 {
            let skipped = skip_for(start, padding);
            // SAFETY: `skipped` is between 1 and `padding`, the extra bytes asked for.
            unsafe {
                start = start.add(skipped);
                start.sub(1).write(skipped as u8);
            }
        }
        Ok(NonNull::slice_from_raw_parts(start, layout.size()))
    }

    unsafe fn deallocate(&self, start: NonNull<u8>, layout: Layout) {
        let padding = padding_for(layout);
        // SAFETY: undoes `allocate`, which made `start` with this layout.
        unsafe {
            let skipped = if padding > 0 { usize::from(start.sub(1).read()) } else { 0 };
            (self.resize)(self.user, start.sub(skipped).as_ptr().cast(), layout.size() + padding, 0);
        }
    }

    unsafe fn grow(&self, start: NonNull<u8>, old: Layout, new: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let padding = padding_for(old);
        if padding != padding_for(new) {
            return Err(AllocError);
        }
        // SAFETY: `allocate` made `start` with the old layout, and the new block has room for any skip.
        unsafe {
            let skipped = if padding > 0 { usize::from(start.sub(1).read()) } else { 0 };
            let block = start.sub(skipped).as_ptr().cast();
            let block = (self.resize)(self.user, block, old.size() + padding, new.size() + padding);
            let block = NonNull::new(block.cast::<u8>()).ok_or(AllocError)?;
            let start = block.add(skip_for(block, padding));
            let moved = block.add(skipped);
            if start != moved {
                moved.copy_to(start, old.size());
                start.sub(1).write(start.offset_from_unsigned(block) as u8);
            }
            Ok(NonNull::slice_from_raw_parts(start, new.size()))
        }
    }
}

#[cfg(feature = "global-heap")]
unsafe extern "C" fn resize_global(
    _: *mut c_void,
    block: *mut c_void,
    old: usize,
    new: usize,
) -> *mut c_void {
    use alloc::alloc::{alloc, dealloc, realloc};
    let (Ok(old), Ok(new)) = (Layout::from_size_align(old, ALIGN), Layout::from_size_align(new, ALIGN))
    else {
        return null_mut();
    };
    // SAFETY: `Heap` passes null or a live block of the old size, and never allocates 0 bytes.
    unsafe {
        if block.is_null() {
            alloc(new).cast()
        } else if new.size() == 0 {
            dealloc(block.cast(), old);
            null_mut()
        } else {
            realloc(block.cast(), old, new.size()).cast()
        }
    }
}
