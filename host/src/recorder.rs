//! Recording into a directory: files for each thread, and one for the process.
//!
//! | File | Job |
//! | --- | --- |
//! | `directory` | the recorder: opening, recording, closing |
//! | `threads`, `stream` | which writer a thread uses, and how another thread takes it over to close it |
//! | `process_file`, `names` | what belongs to no thread, and what a forked child starts with |
//! | `writer`, `event`, `stored_stacks` | the events of one file, and the stacks that it has |
//! | `module_table` | which module the trace takes a code address to be in |
//! | `file`, `disk`, `context`, `identity` | the bytes on disk, and what all files have in common |
//!
//! An event usually takes a few stores into a mapped file, with no lock or system call. Anything more is the
//! slow path, which runs with signals blocked and on a stack of its own. No lock that a recording thread waits
//! for is held across another recording thread's file I/O.

mod context;
mod directory;
mod disk;
mod event;
mod file;
mod identity;
mod module_table;
mod names;
mod options;
mod process_file;
mod spares;
mod stored_stacks;
mod stream;
mod threads;
mod writer;

pub use directory::Directory;
pub use event::{Event, Stack};
pub use options::DirectoryOptions;
