//! The lock file: what the lock agent keeps for one program of one process, and the command reads.

mod key;
pub mod layout;
mod reader;

pub use key::{Key, ModuleAddress};
pub use reader::{Reader, Version};
