//! Turns C's pointers into references, refusing those that are null or misaligned.
//!
//! For all of these the caller promises that any other pointer is valid for the lifetime chosen.

use crate::status::{Status, TK_BAD_ARGUMENT, TK_TOO_SMALL, TK_UNSUPPORTED};
use core::ffi::c_char;
use core::mem::MaybeUninit;

pub(crate) const BAD_ARGUMENT: Status = Status(TK_BAD_ARGUMENT);

#[inline(always)]
fn check<T>(pointer: *const T) -> Result<(), Status> {
    if pointer.is_null() || !pointer.is_aligned() { Err(BAD_ARGUMENT) } else { Ok(()) }
}

#[inline(always)]
pub unsafe fn shared<'a, T>(pointer: *const T) -> Result<&'a T, Status> {
    // SAFETY: checked, and the caller's promise.
    check(pointer).map(|()| unsafe { &*pointer })
}

#[inline(always)]
pub unsafe fn exclusive<'a, T>(pointer: *mut T) -> Result<&'a mut T, Status> {
    // SAFETY: checked, and the caller's promise.
    check(pointer).map(|()| unsafe { &mut *pointer })
}

#[inline(always)]
pub unsafe fn output<'a, T>(pointer: *mut T) -> Result<&'a mut MaybeUninit<T>, Status> {
    // SAFETY: the caller's promise, which need not cover the contents.
    unsafe { exclusive(pointer.cast()) }
}

#[inline(always)]
fn array<T>(pointer: *const T, count: usize) -> Result<*mut T, Status> {
    match count {
        0 => Ok(core::ptr::dangling_mut()),
        _ if core::alloc::Layout::array::<T>(count).is_err() => Err(BAD_ARGUMENT),
        _ => check(pointer).map(|()| pointer.cast_mut()),
    }
}

/// An empty array may be null.
#[inline(always)]
pub unsafe fn slice<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T], Status> {
    // SAFETY: checked, and the caller's promise.
    array(pointer, count).map(|start| unsafe { core::slice::from_raw_parts(start, count) })
}

/// For arrays of plain numbers that are only written. An empty one may be null.
#[inline(always)]
pub unsafe fn slice_mut<'a, T: Copy>(pointer: *mut T, count: usize) -> Result<&'a mut [T], Status> {
    // SAFETY: checked, and the caller's promise.
    array(pointer, count).map(|start| unsafe { core::slice::from_raw_parts_mut(start, count) })
}

/// A C string, less its NUL.
pub unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a [u8], Status> {
    // SAFETY: the caller's promise that a NUL ends it.
    unsafe { text_up_to(pointer, isize::MAX as usize) }
}

/// At most `limit` bytes of one. The loop keeps `strnlen` out of the freestanding build's imports.
#[inline(never)]
pub unsafe fn text_up_to<'a>(pointer: *const c_char, limit: usize) -> Result<&'a [u8], Status> {
    check(pointer)?;
    // SAFETY: the caller's promise that a NUL or the limit ends it.
    unsafe {
        #[cfg(feature = "hosted")]
        let len = libc::strnlen(pointer, limit);
        #[cfg(not(feature = "hosted"))]
        let len = (0..limit).take_while(|&at| pointer.add(at).read_volatile() != 0).count();
        Ok(core::slice::from_raw_parts(pointer.cast(), len))
    }
}

/// An options struct, which starts with its size and whose every member may be zero.
/// Null gives the defaults. A larger one, from a later header, must end in zeros.
pub unsafe fn options<T: Copy>(pointer: *const T) -> Result<T, Status> {
    const LARGEST: usize = 4096;
    // SAFETY: the caller's promises about `T`, and that `size` bytes are there.
    unsafe {
        if pointer.is_null() {
            return Ok(core::mem::zeroed());
        }
        check(pointer)?;
        let size = pointer.cast::<usize>().read();
        let unknown_len = size.checked_sub(size_of::<T>()).ok_or(Status(TK_TOO_SMALL))?;
        if size > LARGEST {
            return Err(BAD_ARGUMENT);
        }
        if slice(pointer.add(1).cast::<u8>(), unknown_len)?.iter().any(|&byte| byte != 0) {
            return Err(Status(TK_UNSUPPORTED));
        }
        Ok(pointer.read())
    }
}

/// A clock rate, given the option.
pub fn rate(ticks_per_second: u64) -> u64 {
    if ticks_per_second == 0 { 1_000_000_000 } else { ticks_per_second }
}
