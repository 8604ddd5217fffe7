//! How a module is described to a space, by the caller or by a reader.

use core::ffi::{c_char, c_void};

/// A module to add to a space.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_module_options {
    pub size: usize,
    /// Its ELF file, map or other source. Required.
    pub path: *const c_char,
    /// The addresses that it occupies. With `length` 0, all up to the next module.
    pub start: u64,
    pub length: u64,
    /// As in tk_symbols_options.
    pub bias: u64,
    pub flags: u64,
    /// The line of the referrer that named it, or 0.
    pub referrer_line: u64,
    /// Who named it, for the message if it cannot be read; or NULL.
    pub referrer: *const c_char,
    /// NULL.
    pub reserved: *const c_void,
    /// Up to 64 bytes. If there are any, an ELF file with another build id is refused.
    pub build_id: *const u8,
    pub build_id_len: usize,
}
