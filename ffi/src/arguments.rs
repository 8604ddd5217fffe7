//! Turns C's pointers into references, refusing those that are null or misaligned.
//!
//! For all of these the caller promises that any other pointer is valid for the lifetime chosen.

use crate::status::{Status, TK_BAD_ARGUMENT, TK_OK, TK_TOO_SMALL, TK_UNSUPPORTED, tk_status};
use core::ffi::c_char;
use core::mem::MaybeUninit;

pub(crate) const BAD_ARGUMENT: Status = Status(TK_BAD_ARGUMENT);

#[inline(always)]
pub fn succeeded(status: tk_status) -> Result<(), Status> {
    if status == TK_OK { Ok(()) } else { Err(Status(status)) }
}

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

/// Likewise, but null is empty.
#[inline(always)]
pub unsafe fn name<'a>(pointer: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { text(pointer) }.unwrap_or_default()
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

/// An options struct, which starts with its size and whose every member may be zero. Null gives the defaults.
/// A shorter one, from an earlier header, is extended with zeros. A longer one, from a later header, must end in zeros.
#[inline(always)]
pub unsafe fn options<T: Copy>(pointer: *const T) -> Result<T, Status> {
    // SAFETY: the caller's promises about `T`.
    unsafe { if pointer.is_null() { Ok(core::mem::zeroed()) } else { required_options(pointer) } }
}

/// Like `options`, for a struct that has no default.
#[inline(always)]
pub unsafe fn required_options<T: Copy>(pointer: *const T) -> Result<T, Status> {
    let mut copy = MaybeUninit::<T>::uninit();
    // SAFETY: the caller's promises about `T`. On success, every byte of the copy has been written.
    unsafe {
        copy_options(pointer.cast(), copy.as_mut_ptr().cast(), size_of::<T>()).map(|()| copy.assume_init())
    }
}

/// One copy serves every struct, to save flash.
#[inline(never)]
unsafe fn copy_options(given: *const usize, copy: *mut usize, own_size: usize) -> Result<(), Status> {
    const LARGEST: usize = 4096;
    const WORD: usize = size_of::<usize>();
    // SAFETY: the caller's promise that the struct has as many bytes as it says, and the copy `own_size`.
    unsafe {
        let size = *shared(given)?;
        // No struct ends inside a word, which could be a pointer.
        if size == 0 || !size.is_multiple_of(WORD) {
            return Err(Status(TK_TOO_SMALL));
        }
        if size > LARGEST {
            return Err(BAD_ARGUMENT);
        }
        let (given, copy) = (given.cast::<*const u8>(), copy.cast::<*const u8>());
        copy.write_bytes(0, own_size / WORD);
        for index in 0..size / WORD {
            let word = given.add(index).read();
            if index < own_size / WORD {
                copy.add(index).write(word);
            } else if !word.is_null() {
                return Err(Status(TK_UNSUPPORTED));
            }
        }
        Ok(())
    }
}

/// A clock rate, given the option.
pub fn rate(ticks_per_second: u64) -> u64 {
    if ticks_per_second == 0 { 1_000_000_000 } else { ticks_per_second }
}
