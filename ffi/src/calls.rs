//! What the macros of `tracekit/calls.h` call.

use core::ffi::{c_int, c_uint, c_void};
use tracekit_host::calls::{self, Site};

/// Opens a call, or returns 0 if it is not to be traced. `values` has the bits of each item.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_call_enter(
    site: &Site,
    values: *const u64,
    stack: *const c_void,
    caller: *const c_void,
) -> c_int {
    // SAFETY: only the macros call this.
    unsafe { calls::enter(site, values, stack.addr(), caller.addr()) }.into()
}

/// Closes the call that this function opened at `stack`. A `type` of 0 says that the result is not known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_call_leave(site: &Site, stack: *const c_void, r#type: c_uint, result: u64) {
    // SAFETY: only the macros call this.
    unsafe { calls::leave(site, stack.addr(), r#type, result) }
}
