//! The file that the pthread agent keeps for one program of one process. The core defines its layout.
//!
//! `mapping` opens it. `current` and `v1` each decode one version into `contents`, which `groups`, `charges` and
//! `deadlocks` turn into the model with the names from `naming`.

mod charges;
mod contents;
mod current;
mod deadlocks;
mod groups;
mod mapping;
mod naming;
mod process;
mod v1;

pub use mapping::LockFile;
pub use process::Sighting;
