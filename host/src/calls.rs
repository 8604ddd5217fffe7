//! The runtime of `tracekit/calls.h`. Each function's site is read once, into a plan; each thread keeps
//! a stack of its open calls; and both ends of a call go out as text, to a recorder, or both.

mod entry;
mod function;
mod hdf5;
mod item;
mod memory;
mod output;
mod plan;
mod settings;
mod show;
mod site;
mod spans;
mod text;
mod thread;

pub use entry::{enter, leave};
pub use site::Site;
