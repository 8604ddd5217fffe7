//! The file that the agent keeps for one program of one process. The core defines its layout.
//!
//! `mapping` opens it, `current` and `v1` each decode one version, and `process` makes the model of that.

mod counters;
mod current;
mod mapping;
mod process;
mod v1;

pub use mapping::LockFile;
pub use process::Sighting;
