//! Writes to a descriptor of the traced program's.

use crate::system::{errno, keeping_errno};
use core::ffi::c_int;

/// Keeps `errno`, and unlike `write` is no cancellation point.
pub fn write_all(descriptor: c_int, mut bytes: &[u8]) {
    keeping_errno(|| {
        while !bytes.is_empty() {
            // SAFETY: it reads the slice.
            match unsafe { libc::syscall(libc::SYS_write, descriptor, bytes.as_ptr(), bytes.len()) } {
                written @ 1.. => bytes = bytes.get(written as usize..).unwrap_or_default(),
                -1 if errno() == libc::EINTR => {}
                _ => break,
            }
        }
    });
}
