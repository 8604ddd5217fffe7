//! Version 1 of the lock file, which release 1.0 wrote: a header, slots for blocked threads, and a lock table.

mod key;
pub mod layout;
mod reader;

pub use key::{Key, place};
pub use reader::Reader;
