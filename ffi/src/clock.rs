//! The cycle counter as a clock.

use core::ffi::c_void;

/// The ticks per second of the cycle counter (`rdtsc` on x86-64, `cntvct_el0` on AArch64), or 0 if it is no good as a
/// clock here or `now_ns` is NULL. It takes 0.1 ms to measure the counter against `now_ns`, which reads a monotonic
/// clock in nanoseconds. It reads no other clock, does not allocate, and keeps `errno`. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_cycle_counter_rate(
    now_ns: Option<unsafe extern "C" fn(user: *mut c_void) -> u64>,
    user: *mut c_void,
) -> u64 {
    // SAFETY: the header's contract for callbacks.
    now_ns
        .and_then(|now_ns| tracekit_host::clock::cycle_counter_rate(&|| unsafe { now_ns(user) }))
        .unwrap_or(0)
}
