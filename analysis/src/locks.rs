//! Lock profiles. [`sources`] build the [`model`], and [`outputs`] write it; neither knows the other.
//!
//! | To add | Go to |
//! | --- | --- |
//! | something to read, such as a trace | a module of `sources/` that returns a [`model::Process`] |
//! | a kind of report | a module of `outputs/`, and its [`outputs::Format`] |
//! | a kind of wait | [`model::Kind`]; the compiler then lists the outputs that must show it |

#[cfg(any(fuzzing, clippy))]
pub mod fuzzing;
pub mod model;
pub mod outputs;
pub mod sources;
