//! Reads Paje files, as any tool writes them, onto a timeline.
//!
//! ```text
//! %EventDef PajePushState 12
//! % Time date
//! % Type string
//! % Container string
//! % Value string
//! %EndEventDef
//! 12 1.5 S a run  # a comment
//! ```
//!
//! No problem ends the reading. It is reported with its line, which is repaired or left out.

mod aliases;
mod clock;
mod containers;
mod file;
mod kinds;
mod layouts;
mod links;
mod problems;
mod reader;
mod record;
mod types;

pub use file::open;
pub(super) use reader::read;
pub use reader::{HEAD_BYTES, Outcome, is_paje};
