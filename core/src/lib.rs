//! The core of tracekit: what a profiler needs, with no I/O, clock, thread or global state.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`symbols`] | turn addresses into names |
//! | [`rastro`] | decode, merge and encode event files |
//! | [`views`] | interpret events as threads, objects or MPI ranks |
//! | [`timeline`] | write timelines, as Paje |
//!
//! Nothing here panics. The caller provides all memory, and running out of it is an error value.
//!
//! What these pages show is kept in every later version. Items hidden from them serve tracekit's own crates, and
//! may change; recording, lock counters, stack tables and JIT tables are offered through the C interface.

#![cfg_attr(not(test), no_std)]
#![warn(missing_docs)]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

#[cfg(feature = "global-heap")]
extern crate alloc;

#[doc(hidden)]
pub mod digits;
mod error;
pub mod io;
#[cfg(target_has_atomic = "64")]
#[doc(hidden)]
pub mod jit;
#[doc(hidden)]
pub mod locks;
pub mod rastro;
#[doc(hidden)]
pub mod recorder;
mod sort;
#[doc(hidden)]
pub mod stacks;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod ticks;
mod value;

#[cfg(feature = "alloc")]
#[doc(hidden)]
pub mod capture;
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub mod dictionary;
#[cfg(feature = "alloc")]
pub mod memory;
#[cfg(feature = "alloc")]
mod merge;
#[cfg(feature = "alloc")]
pub mod symbols;
#[cfg(feature = "alloc")]
pub mod timeline;
#[cfg(feature = "alloc")]
pub mod views;

pub use error::{Cause, Error, Place};
pub use rastro::event::Event;
pub use value::Value;
