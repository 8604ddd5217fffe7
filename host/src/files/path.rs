//! Paths in the form that libc takes.

use crate::system::{retry, up_to_nul};
use core::ffi::c_char;
use tracekit_core::Cause;
use tracekit_core::memory::{Heap, List};

/// Bytes that end in a NUL.
pub struct Path(List<u8>);

impl Path {
    pub fn new(parts: &[&[u8]], heap: Heap) -> Result<Self, Cause> {
        let mut bytes = List::new(heap);
        bytes.reserve_exact(parts.iter().map(|part| part.len()).sum::<usize>() + 1)?;
        parts.iter().try_for_each(|part| bytes.extend(part))?;
        bytes.push(0)?;
        Ok(Self(bytes))
    }

    pub fn copy(&self) -> Result<Self, Cause> {
        Self::new(&[self.bytes()], self.heap())
    }

    pub fn bytes(&self) -> &[u8] {
        up_to_nul(&self.0)
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }

    pub fn heap(&self) -> Heap {
        self.0.heap()
    }

    pub(super) fn into_bytes(mut self) -> List<u8> {
        self.0.pop();
        self.0
    }

    /// The `S_IFMT` bits of what it names.
    pub fn file_type(&self) -> Result<libc::mode_t, Cause> {
        Ok(self.status()?.st_mode & libc::S_IFMT)
    }

    pub(super) fn status(&self) -> Result<libc::stat64, Cause> {
        let mut status = core::mem::MaybeUninit::uninit();
        // SAFETY: the path ends in a NUL, and the status is read only after it was written.
        unsafe {
            retry(|| libc::stat64(self.as_ptr(), status.as_mut_ptr()) as isize).map_err(Cause::Read)?;
            Ok(status.assume_init())
        }
    }

    /// Without symbolic links, if that can be had.
    pub fn resolved(&self) -> Result<Self, Cause> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        // SAFETY: the path ends in a NUL, and the buffer has the size that the call assumes.
        let failed = unsafe { libc::realpath(self.as_ptr(), buffer.as_mut_ptr().cast()) }.is_null();
        Self::new(&[if failed { self.bytes() } else { up_to_nul(&buffer) }], self.0.heap())
    }

    /// The same file, whatever becomes of the working directory.
    pub fn absolute(&self) -> Result<Self, Cause> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        // SAFETY: it writes within the length given.
        let is_relative = !self.0.starts_with(b"/")
            && !unsafe { libc::getcwd(buffer.as_mut_ptr().cast(), buffer.len()) }.is_null();
        let parts = [up_to_nul(&buffer), b"/", self.bytes()];
        Self::new(if is_relative { &parts } else { &parts[2..] }, self.0.heap())
    }
}
