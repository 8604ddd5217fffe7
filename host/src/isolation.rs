//! Runs the library's rare, slow work so that the program around it notices nothing.

use crate::side_stack::on_side_stack;
use crate::system::keeping_errno;
use core::ffi::c_int;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
}
const CANCEL_DISABLE: c_int = 1;

/// The kernel's set of all signals but 32 and 33, which the C library needs. Its halves are in words, low first.
static ALL_SIGNALS: u64 = (!(0b11u64 << 31))
    .rotate_left(if cfg!(all(target_endian = "big", target_pointer_width = "32")) { 32 } else { 0 });

/// `pthread_sigmask` and its sets would take 300 bytes more of the caller's stack.
#[inline(always)]
unsafe fn change_mask(how: c_int, signals: &u64, old: *mut u64) {
    // SAFETY: the caller's promise that `old` is null or writable.
    unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, how, core::ptr::from_ref(signals), old, size_of::<u64>())
    };
}

/// During `work`, no handler runs on this thread and it cannot be cancelled. `errno` is kept.
#[inline(always)]
pub fn uninterrupted<R>(work: impl FnOnce() -> R) -> R {
    keeping_errno(|| {
        let (mut signals, mut cancel_state) = (0, 0);
        // SAFETY: each of the first two calls saves a state, which one of the last two puts back.
        unsafe {
            change_mask(libc::SIG_BLOCK, &ALL_SIGNALS, &mut signals);
            pthread_setcancelstate(CANCEL_DISABLE, &mut cancel_state);
            let result = work();
            pthread_setcancelstate(cancel_state, &mut cancel_state);
            change_mask(libc::SIG_SETMASK, &signals, core::ptr::null_mut());
            result
        }
    })
}

/// For long work that needs a deep stack. It is [`isolated`] only if the caller's has too little left.
pub fn with_ample_stack<R>(work: impl FnOnce() -> R) -> R {
    const AMPLE_BYTES: usize = 256 << 10;
    let (mut attributes, mut lowest, mut size) = (core::mem::MaybeUninit::uninit(), core::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    let left = attributes.as_ptr().addr().wrapping_sub(lowest.addr());
    if (AMPLE_BYTES..size).contains(&left) { apart(work) } else { isolated(|| apart(work)) }
}

/// Keeps the frame of `work` out of its caller's.
#[inline(never)]
fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Like [`uninterrupted`], and on a stack of the library's own.
#[inline(always)]
pub fn isolated<R>(work: impl FnOnce() -> R) -> R {
    uninterrupted(|| on_side_stack(work))
}
