//! What a lock profile is built from: a module for each source, and the steps that sources share.

mod cycles;
pub mod lock_file;
mod native;

pub use native::NativeNames;
