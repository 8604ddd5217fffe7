//! What Rust requires of a program without `std`. The allocator and the panic handler are never used.

#[cfg(all(target_arch = "arm", target_os = "none"))]
mod arm_memory;
/// cbindgen:ignore
#[cfg(target_arch = "powerpc")]
mod wide_division;

use core::alloc::{GlobalAlloc, Layout};

/// hashbrown links the `alloc` crate, but is only ever given the caller's allocator.
struct NoHeap;

// SAFETY: failing every request is always allowed.
unsafe impl GlobalAlloc for NoHeap {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static HEAP: NoHeap = NoHeap;

#[cfg(feature = "no-panic")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        /// Defined nowhere.
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}

#[cfg(not(feature = "no-panic"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    #[cfg(feature = "hosted")]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::abort()
    }
    #[cfg(not(feature = "hosted"))]
    loop {
        core::hint::spin_loop();
    }
}
