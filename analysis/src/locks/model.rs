//! What programs did with their locks, as plain data. Nothing here knows how it was measured, and all its
//! texts are printable.

mod group;
mod kind;
mod name;
mod problems;
mod process;
mod stack;

pub use group::{Charge, Distribution, Group};
pub use kind::{Kind, MutexProtocol, MutexType, RwLockPreference};
pub use name::LockName;
pub use problems::{Blocked, Step, Use};
pub use process::{Dropped, LockProfile, Process};
pub use stack::{Frame, SourceLocation, Stack, file_name, through_wrappers};
