//! Source files, lines and inlined calls, from DWARF.
//!
//! The first address in a compilation unit has that unit read, in one pass, into two small tables: its functions with
//! their inlined calls, and its lines. The unit's bytes are then dropped. Files are read and never mapped, so one that
//! shrinks cannot kill the process.

mod file;
mod functions;
mod index;
mod lines;
mod live_code;
mod reader;
mod section;
mod split;
mod unit;
mod units;

pub use file::DebugFile;
pub use reader::Dwarf;
