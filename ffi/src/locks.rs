//! Lock counters.

// The header follows this order, which blank lines keep from being sorted.
pub mod kinds;

pub mod handle;

pub mod counters;

pub mod entries;

pub mod aggregates;

// Firmware has no other process to share a table with, and no RAM to spare.
/// cbindgen:ignore
#[cfg(not(target_os = "none"))]
mod attached;
