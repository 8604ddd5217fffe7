//! What happens after a run: naming addresses, and turning traces, stacks and lock counters into results.
//!
//! Nothing here prints, exits or reads the environment. This crate serves tracekit's command and C library, and has
//! no stable Rust interface.

pub mod diagnostics;
pub mod fault;
pub mod locks;
pub mod profile;
pub mod symbolizer;
pub mod text;
pub mod timeline;
