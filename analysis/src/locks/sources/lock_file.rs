//! The file that the pthread agent keeps for one program of one process. The core defines its layout.

mod aggregates;
mod deadlocks;
mod groups;
mod mapping;
mod process;

pub use mapping::LockFile;
pub use process::Sighting;
