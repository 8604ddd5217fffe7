//! What needs an operating system inside a measured program. It uses libc and not `std`, and never panics.
//!
//! This crate serves tracekit's libraries and command, and has no stable Rust interface.

#![no_std]
#![doc(hidden)]
#![allow(unsafe_code, reason = "this crate is where tracekit calls libc")]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod calls;
pub mod clock;
pub mod files;
mod fork;
mod hash;
pub mod isolation;
mod loader;
mod lock;
pub mod memory;
pub mod modules;
mod probe;
pub mod profile;
pub mod recorder;
mod reentry;
mod side_stack;
mod sync;
pub mod system;
pub mod unwind;
