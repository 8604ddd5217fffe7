//! ELF files, of 32 or 64 bits and in either byte order. Only the parts needed are read.

mod file;
mod notes;
mod plt;
mod tables;

pub(super) use file::{Elf, is_elf};
pub use notes::{BuildId, build_id_in};
pub(super) use tables::SymbolTables;
