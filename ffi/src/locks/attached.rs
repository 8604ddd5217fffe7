//! The handles that tk_locks_attach gives out.
//!
//! Another process may rewrite a table's header at any time, so the size of its memory is kept here, where
//! that process cannot reach. There is no call to give a handle back, so an address keeps its handle for good.

use crate::arguments::{shared, slice};
use core::ffi::c_void;
use core::ptr::{self, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize};
use tracekit_core::locks::Word;

/// A block of them fits a page.
const HANDLES_PER_BLOCK: usize = 127;

/// All zeros until it is claimed.
#[repr(C, align(8))]
struct Handle {
    /// Stays zero, where a table has its magic number.
    magic: [AtomicU32; 2],
    /// Its own address, which tells it from a table that has been overwritten.
    this: AtomicPtr<Handle>,
    start: AtomicPtr<Word>,
    word_count: AtomicUsize,
}

struct Block {
    handles: [Handle; HANDLES_PER_BLOCK],
    #[cfg(feature = "hosted")]
    next: AtomicPtr<Block>,
}

// SAFETY: zeros are valid for every atomic.
static FIRST: Block = unsafe { core::mem::zeroed() };

/// `None` if there is no room for another address.
pub fn handle_for(memory: &[Word]) -> Option<*mut c_void> {
    let start = memory.as_ptr().cast_mut();
    let mut block = &FIRST;
    let handle = loop {
        match block.handles.iter().find(|handle| handle.claim(start)) {
            Some(handle) => break handle,
            None => block = block.next()?,
        }
    };
    let this = ptr::from_ref(handle).cast_mut();
    handle.word_count.store(memory.len(), Release);
    handle.this.store(this, Release);
    Some(this.cast())
}

/// `None` if `handle` is not one of these.
///
/// # Safety
/// If it is aligned and not null, it is a `tk_locks` whose memory is still there.
pub unsafe fn memory_of<'a>(handle: *const c_void) -> Option<&'a [Word]> {
    // SAFETY: the caller's promise. A table is larger than a `Handle`, and `handle_for` was given this slice.
    unsafe {
        let handle = shared(handle.cast::<Handle>()).ok().filter(|&it| ptr::eq(it.this.load(Acquire), it))?;
        slice(handle.start.load(Acquire), handle.word_count.load(Acquire)).ok()
    }
}

impl Handle {
    /// Whether it is now the handle for this address.
    fn claim(&self, start: *mut Word) -> bool {
        let owner = self.start.load(Acquire);
        if !owner.is_null() {
            return owner == start;
        }
        self.start
            .compare_exchange(null_mut(), start, AcqRel, Acquire)
            .err()
            .is_none_or(|owner| owner == start)
    }
}

impl Block {
    /// Its page comes from the kernel, so that a signal handler may attach.
    #[cfg(feature = "hosted")]
    fn next(&self) -> Option<&'static Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a fresh mapping is zeros, and so an empty block. It is unmapped only if nobody has seen it.
        unsafe {
            if self.next.load(Acquire).is_null() {
                let page = libc::mmap(null_mut(), size_of::<Self>(), access, flags, -1, 0);
                if page != libc::MAP_FAILED
                    && self.next.compare_exchange(null_mut(), page.cast(), AcqRel, Acquire).is_err()
                {
                    libc::munmap(page, size_of::<Self>());
                }
            }
            self.next.load(Acquire).as_ref()
        }
    }

    #[cfg(not(feature = "hosted"))]
    fn next(&self) -> Option<&'static Self> {
        None
    }
}
