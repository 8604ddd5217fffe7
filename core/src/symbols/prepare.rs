//! What a C caller has done to a table once its source is read: it is placed in memory, and its names demangled.

#![allow(unsafe_code)]

use super::Symbols;
use crate::Cause;
use core::ffi::{c_char, c_void};

/// Where a source's addresses are in memory.
#[derive(Clone, Copy)]
pub enum Placement {
    /// This is added to each.
    Bias(u64),
    /// They count from the lowest function, which is here.
    LowestAt(u64),
}

type DemangleFn = unsafe extern "C" fn(*mut c_void, *const c_char, *mut c_char, usize) -> usize;

/// A C function that writes a readable name as `snprintf` would, and its first argument.
#[derive(Clone, Copy)]
pub struct Demangler(DemangleFn, *mut c_void);

impl Demangler {
    /// # Safety
    /// It may be called with a C string and a buffer, for as long as this or a copy lives.
    pub unsafe fn new(demangle: DemangleFn, user: *mut c_void) -> Self {
        Self(demangle, user)
    }
}

impl Symbols {
    #[doc(hidden)]
    pub fn prepared(mut self, placement: Placement, demangler: Option<Demangler>) -> Result<Self, Cause> {
        match placement {
            Placement::Bias(bias) => self.set_bias(bias),
            Placement::LowestAt(address) => self.set_base(address),
        }
        let Some(Demangler(demangle, user)) = demangler else { return Ok(self) };
        // SAFETY: the promise made to `Demangler::new`. A NUL follows each of a table's names.
        self.demangled(|name, buffer| unsafe {
            demangle(user, name.as_ptr().cast(), buffer.as_mut_ptr().cast(), buffer.len())
        })
    }
}
