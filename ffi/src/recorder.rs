//! Recording events into a ring or a directory.

// The header follows this order, which blank lines keep from being sorted.
pub mod handle;

pub mod ring;

#[cfg(feature = "hosted")]
pub mod directory;

pub mod declarations;

pub mod events;

mod paths;
mod ring_recorder;
mod shape;
