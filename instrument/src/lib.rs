//! Rewrites C sources so that their functions trace their calls.
//!
//! `syntax` reads C without preprocessing it. `library` and `hdf5` are the two sets of rules, which turn a source into
//! `edits`, and `removal` undoes them. Nothing here prints or writes a file. This crate serves tracekit's command,
//! and has no stable Rust interface.

mod config;
mod diff;
mod edits;
#[cfg(any(fuzzing, clippy))]
pub mod fuzzing;
mod hdf5;
mod library;
mod macros;
mod problem;
mod removal;
mod rewriter;
mod syntax;

pub use config::Config;
pub use library::ReadFile;
pub use problem::Problem;
pub use rewriter::{Rewriter, Rewritten};
