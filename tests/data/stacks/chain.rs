//! A chain of Rust calls, whose stack is written as a profile.

use std::ffi::{c_char, c_void};
use std::hint::black_box;
use std::ptr::{null, null_mut};

unsafe extern "C" {
    fn tk_unwinder_open(options: *const c_void, unwinder: *mut *mut c_void, error: *mut c_void) -> i32;
    fn tk_unwind(unwinder: *mut c_void, context: *const c_void, frames: *mut u64, capacity: usize) -> usize;
    fn tk_profile_open(options: *const c_void, profile: *mut *mut c_void) -> i32;
    fn tk_profile_add(profile: *mut c_void, frames: *const u64, depth: usize, weight: u64) -> i32;
    fn tk_profile_write(profile: *mut c_void, path: *const c_char, options: *const c_void, error: *mut c_void) -> i32;
}

#[inline(never)]
fn innermost() {
    let (mut unwinder, mut profile, mut frames) = (null_mut(), null_mut(), [0; 128]);
    unsafe {
        tk_unwinder_open(null(), &mut unwinder, null_mut());
        tk_profile_open(null(), &mut profile);
        let depth = tk_unwind(unwinder, null(), frames.as_mut_ptr(), frames.len());
        tk_profile_add(profile, frames.as_ptr(), depth, 7);
        assert_eq!(tk_profile_write(profile, c"out.folded".as_ptr(), null(), null_mut()), 0);
    }
}

#[inline(always)]
fn inlined() {
    innermost();
    black_box(());
}

#[inline(never)]
fn recurse(levels: u32) {
    let _dropped_later = black_box(vec![levels]);
    if black_box(levels) == 0 { inlined() } else { recurse(levels - 1) }
}

fn main() {
    std::thread::spawn(|| recurse(2)).join().unwrap();
}
