//! What a lock profile is built from: a module for each source, and the steps that sources share.

mod counts;
mod cycles;
mod firmware;
mod java;
pub mod lock_file;
mod native;
pub mod sampled;
pub(super) mod saved;
pub mod stored;
mod sums;
mod trace;

pub use native::NativeNames;
