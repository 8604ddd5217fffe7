//! The core of tracekit: what a profiler needs, with no I/O, clock, thread or global state.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`symbols`] | turn addresses into names |
//! | [`jit`] | name code that comes and goes |
//! | [`recorder`] | record events that describe themselves |
//! | [`rastro`] | decode, merge and encode event files |
//! | [`dictionary`] | label the events of a trace that describes itself |
//! | [`views`] | interpret events as threads, objects or MPI ranks |
//! | [`timeline`] | write timelines, as Paje |
//! | [`locks`] | count lock operations |
//!
//! Nothing here panics. Memory is lent by the caller, and running out of it is an error value.

#![cfg_attr(not(test), no_std)]
#![warn(missing_docs)]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

#[cfg(feature = "global-heap")]
extern crate alloc;

mod error;
mod event;
pub mod io;
#[cfg(target_has_atomic = "64")]
pub mod jit;
pub mod locks;
pub mod rastro;
pub mod recorder;
mod sort;
pub mod text;
mod ticks;

#[cfg(feature = "alloc")]
mod capture;
#[cfg(feature = "alloc")]
pub mod dictionary;
#[cfg(feature = "alloc")]
pub mod memory;
#[cfg(feature = "alloc")]
pub mod symbols;
#[cfg(feature = "alloc")]
pub mod timeline;
#[cfg(feature = "alloc")]
pub mod views;

pub use error::{Cause, Error, Place};
pub use event::{Event, Value};
