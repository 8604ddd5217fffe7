//! The lock file: what the lock agent keeps for one program of one process, and the command reads. The readers copy
//! its parts out of memory that may be read-only, and that the program may still be writing to or have scribbled on.

mod key;
pub mod layout;
mod plain_data;
mod reader;
pub mod v1;

pub use key::{Key, ModuleAddress};
pub use reader::{Part, Reader, version_of};
