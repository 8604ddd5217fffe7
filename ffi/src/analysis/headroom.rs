//! Running out of memory as a status. Rust's collections abort when malloc fails, so a timeline stops before it can.
//!
//! This object's allocator counts what it holds. Whenever that has grown by a quarter, the kernel is asked whether there
//! is room for every table to double. Only a limit, such as `ulimit -v`, or strict overcommit makes it say no, and
//! those are also what makes malloc fail.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::alloc::{GlobalAlloc, Layout, System};
use tracekit_core::Cause;

/// For what does not grow with the input, such as buffers.
const FIXED_BYTES: usize = 8 << 20;

static HELD: AtomicUsize = AtomicUsize::new(0);
/// What was held at the last probe that found room.
static PROBED: AtomicUsize = AtomicUsize::new(0);

/// Cheap enough for every record.
pub fn check() -> Result<(), Cause> {
    let (held, probed) = (HELD.load(Relaxed), PROBED.load(Relaxed));
    if held.abs_diff(probed) <= probed / 4 + FIXED_BYTES / 8 { Ok(()) } else { probe() }
}

#[cold]
pub fn probe() -> Result<(), Cause> {
    let held = HELD.load(Relaxed);
    let wanted = held.saturating_mul(3).saturating_add(FIXED_BYTES);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the mapping is new, and is removed untouched.
    unsafe {
        match libc::mmap(core::ptr::null_mut(), wanted, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) {
            libc::MAP_FAILED => return Err(Cause::NoMemory),
            room => libc::munmap(room, wanted),
        }
    };
    PROBED.store(held, Relaxed);
    Ok(())
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn counted(block: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    if !block.is_null() {
        HELD.fetch_add(new_size.wrapping_sub(old_size), Relaxed);
    }
    block
}

// SAFETY: every call goes to `System` unchanged, and none unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        counted(unsafe { System.alloc(layout) }, 0, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        counted(unsafe { System.alloc_zeroed(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        counted(unsafe { System.realloc(block, layout, new_size) }, layout.size(), new_size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}
