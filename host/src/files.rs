//! Paths, files and directories.

mod descriptor;
mod follower;
mod input;
mod listing;
mod output;
mod path;

pub use descriptor::{Descriptor, SystemFiles};
pub use follower::{Follower, POLL_INTERVAL_MS};
pub use input::InputFile;
pub use listing::trace_files_in;
pub use output::OutputFile;
pub use path::Path;
