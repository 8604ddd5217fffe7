//! The parts of the JVM agent that read untrusted bytes: class files and options.
//! The agent's C calls `exports`; the command uses [`Options`] to find mistakes before a JVM starts.

#[doc(hidden)]
pub mod archives;
mod class;
mod exports;
#[cfg(fuzzing)]
pub mod fuzzing;
mod names;
mod numbers;
mod options;
mod probes;
mod selection;

#[doc(hidden)]
pub use options::{Options, escape};
