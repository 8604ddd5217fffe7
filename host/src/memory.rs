//! Memory from `malloc` and from the kernel.

use crate::system::errno;
use core::ffi::{c_int, c_void};
use core::ptr::null_mut;
use tracekit_core::Cause;
use tracekit_core::memory::Heap;
use tracekit_core::recorder::Word;

// SAFETY: these are `realloc` and `free` themselves.
pub const MALLOC: Heap = unsafe { Heap::new(resize, null_mut()) };

unsafe extern "C" fn resize(_: *mut c_void, block: *mut c_void, _: usize, size: usize) -> *mut c_void {
    // SAFETY: a heap passes null or a live block of its own.
    unsafe {
        if size > 0 {
            return libc::realloc(block, size);
        }
        libc::free(block);
    }
    null_mut()
}

/// Memory from the kernel, which unlike malloc's may be asked for anywhere.
pub struct Mapping {
    pub start: *mut c_void,
    pub len: usize,
}

impl Mapping {
    pub fn private(len: usize) -> Result<Self, Cause> {
        Self::new(len, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1)
            .map_err(|_| Cause::NoMemory)
    }

    /// Of a file or, for -1, of memory that forks share.
    pub fn shared(len: usize, descriptor: c_int) -> Result<Self, Cause> {
        Self::new(len, libc::MAP_SHARED | if descriptor < 0 { libc::MAP_ANONYMOUS } else { 0 }, descriptor)
    }

    fn new(len: usize, flags: c_int, descriptor: c_int) -> Result<Self, Cause> {
        // SAFETY: a new mapping, wherever the kernel likes.
        let start =
            unsafe { libc::mmap(null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, descriptor, 0) };
        if start == libc::MAP_FAILED { Err(Cause::Write(errno())) } else { Ok(Self { start, len }) }
    }

    /// # Safety
    /// The words must not be used once the mapping is dropped.
    pub unsafe fn words(&self) -> &'static [Word] {
        // SAFETY: the memory is mapped, and any bits make a word.
        unsafe { core::slice::from_raw_parts(self.start.cast(), self.len / size_of::<Word>()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        unsafe { libc::munmap(self.start, self.len) };
    }
}
