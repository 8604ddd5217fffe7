//! Recording events into a ring or a directory.

// The header follows this order, which blank lines keep from being sorted.
pub mod handle;

pub mod ring;

#[cfg(feature = "hosted")]
pub mod directory;

#[cfg(not(feature = "hosted"))]
pub mod constant;

pub mod schema;

pub mod declarations;

pub mod events;

pub mod rtos;

#[cfg(feature = "hosted")]
mod directory_types;
#[cfg(feature = "hosted")]
mod paths;
mod ring_recorder;
mod ring_types;
mod shape;
