//! Running out of memory as an error with a message, where Rust's collections would abort.

#![allow(unsafe_code)]

use nix::{libc, unistd};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static EXITS: AtomicBool = AtomicBool::new(false);
static UNFINISHED: OnceLock<CString> = OnceLock::new();

/// The system's allocator.
pub struct Allocator;

/// From now on, a failed allocation ends the command with status 1.
pub fn exit_when_exhausted() {
    EXITS.store(true, Relaxed);
    // Each further arena would take 64 MB of what `ulimit -v` allows.
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes only numbers.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
}

/// Such an exit runs no destructor, so it has to remove a temporary file itself.
pub fn remove_when_exhausted(path: PathBuf) {
    if let Ok(path) = CString::new(path.into_os_string().into_vec()) {
        _ = UNFINISHED.set(path);
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exit_if_asked();
    }
    block
}

/// Nothing here allocates.
#[cold]
fn exit_if_asked() {
    if !EXITS.load(Relaxed) {
        return;
    }
    if let Some(path) = UNFINISHED.get() {
        _ = unistd::unlink(path.as_c_str());
    }
    _ = unistd::write(io::stderr(), b"tracekit: out of memory\n");
    // SAFETY: it takes no pointer, and runs no handler that could meet a half-changed structure.
    unsafe { libc::_exit(1) }
}

// SAFETY: every call goes to `System` unchanged, and none unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        checked(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        checked(unsafe { System.realloc(block, layout, new_size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}
