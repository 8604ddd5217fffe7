//! What the hosted build takes from libc: memory, files, directories, the loaded modules, recording and the host's name.

mod directory;
mod files;
mod modules;
mod process;
mod recording;
mod shared;

pub use directory::trace_files_in;
pub use files::{InputFile, OutputFile, Path, SystemFiles};
pub use modules::{Module, Space};
pub use recording::guest::{Guest, Mapping, stay_loaded};
pub use recording::{Directory, DirectoryOptions};

use core::ffi::c_void;
use tracekit_core::memory::Heap;

// SAFETY: these are `realloc` and `free` themselves.
pub(crate) const MALLOC: Heap = unsafe { Heap::new(resize, core::ptr::null_mut()) };

unsafe extern "C" fn resize(_: *mut c_void, block: *mut c_void, _: usize, size: usize) -> *mut c_void {
    // SAFETY: a heap passes null or a live block of its own.
    unsafe {
        if size > 0 {
            return libc::realloc(block, size);
        }
        libc::free(block);
    }
    core::ptr::null_mut()
}

pub fn errno() -> i32 {
    // SAFETY: it returns the calling thread's variable.
    unsafe { *libc::__errno_location() }
}

pub fn up_to_nul(buffer: &[u8]) -> &[u8] {
    buffer.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub fn describe_errno(number: i32, buffer: &mut [u8]) -> &[u8] {
    // SAFETY: it writes within the length given.
    unsafe { libc::strerror_r(number, buffer.as_mut_ptr().cast(), buffer.len()) };
    up_to_nul(buffer)
}

/// Empty if there is none.
pub fn host_name(buffer: &mut [u8]) -> &[u8] {
    // SAFETY: it writes within the length given.
    let failed = unsafe { libc::gethostname(buffer.as_mut_ptr().cast(), buffer.len()) } != 0;
    if failed { &[] } else { up_to_nul(buffer) }
}
