//! What the macros write for each function: `tk_call_site` and `tk_call_item`.

use core::ffi::{c_char, c_uint, c_void};
use core::sync::atomic::AtomicPtr;

/// A function's result or parameter.
#[repr(C)]
pub struct SiteItem {
    pub(super) name: *const c_char,
    /// Of an array: a parameter's name, `return`, or a number.
    pub(super) length: *const c_char,
    /// A handle's kind, or the names of an enum's constants between commas.
    pub(super) label: *const c_char,
    pub(super) r#type: c_uint,
    pub(super) flags: c_uint,
}

#[repr(C)]
pub struct Site {
    /// Null at first; then 1 if it is not traced, or else its plan.
    pub(super) state: AtomicPtr<c_void>,
    pub(super) function: *const c_char,
    /// The result, then the parameters.
    pub(super) items: *const SiteItem,
    /// Those of each enum among the items, in turn.
    pub(super) constants: *const i64,
    /// HDF5's two strings, or null.
    pub(super) result_code: *const c_char,
    pub(super) signature: *const c_char,
    pub(super) count: c_uint,
    pub(super) flags: c_uint,
}

impl Site {
    /// The function calls itself again, to learn its result.
    pub(super) const REENTERS: c_uint = 1;
}
