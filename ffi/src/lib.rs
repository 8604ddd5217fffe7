//! The `tk_*` functions. Each checks its arguments, forwards to the crates below, and maps the error.
//!
//! `include/tracekit.h` is generated from this crate, so its doc comments are written for C. Every
//! function has the same safety contract, which the top of the header states: a pointer that is not
//! null and is aligned points to what its type says. As a Rust crate it has no interface.

#![no_std]
#![doc(hidden)]
#![allow(unsafe_code, reason = "this crate is the boundary where C pointers become references")]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "analysis")]
extern crate std;

// The header follows this order, which blank lines keep from being sorted.
pub mod status;

pub mod memory;

pub mod io;

pub mod symbols;

pub mod module_options;

#[cfg(feature = "hosted")]
pub mod space;

pub mod event;

pub mod decoder;

pub mod reader;

pub mod encoder;

pub mod recorder;

#[cfg(feature = "hosted")]
pub mod clock;

pub mod timeline;

pub mod convert;

pub mod locks;

pub mod stacks;

#[cfg(feature = "hosted")]
pub mod unwind;

#[cfg(feature = "hosted")]
pub mod profile;

#[cfg(target_has_atomic = "64")]
pub mod jit;

// It has a header of its own.
/// cbindgen:ignore
#[cfg(feature = "analysis")]
pub mod analysis;

mod arguments;
// Its header, tracekit/calls.h, is written by hand.
/// cbindgen:ignore
#[cfg(feature = "hosted")]
mod calls;
#[cfg(all(feature = "runtime", panic = "abort"))]
mod runtime;
