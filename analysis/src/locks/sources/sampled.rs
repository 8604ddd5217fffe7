//! Waits as they look from outside a process. Linux tells which system call a blocked thread is in, without stopping it.
//!
//! A `survey` looks at some processes in turn, each through its `sampler`, which adds to a `tally`. `tasks` reads what
//! /proc says of threads, and `stacks` reads a process's memory.

mod mappings;
mod sampler;
mod stacks;
mod survey;
mod tally;
mod tasks;

pub use mappings::mapped_files;
pub use survey::Survey;
pub use tasks::{now_ns, thread_count};
