//! Source lines, inlined calls and the names that ELF files keep in other places than their symbol table.

mod agreement;
mod corruption;
mod debug_files;
mod probe;
mod removed_code;
mod running;
mod stubs;
mod traces;
