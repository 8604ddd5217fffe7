//! The sources that are read from start to end: a file for each format, and `recognise` to choose one.

mod armlink;
mod format;
mod gnu;
mod iar;
mod jit;
mod jitdump;
mod lld;
mod nm;
mod recognise;
pub(super) mod sections;

pub use jitdump::JitRecord;
pub use recognise::for_each_jit_record;
pub(super) use recognise::read;
