//! Reading many rastro files in time order.

// The header follows this order, which blank lines keep from being sorted.
mod handle;

pub mod events;

pub mod batches;

pub mod named_event;

pub mod named;

pub mod runs;

#[cfg(feature = "hosted")]
pub mod following;

mod names;
mod queue;

pub use handle::tk_reader;
