//! Paths, files and directories.

mod descriptor;
mod input;
mod listing;
mod output;
mod path;

pub use descriptor::{Descriptor, SystemFiles};
pub use input::InputFile;
pub use listing::trace_files_in;
pub use output::OutputFile;
pub use path::Path;
