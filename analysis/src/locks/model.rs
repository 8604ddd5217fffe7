//! What programs did with their locks, as plain data. Nothing here knows how it was measured, and all its
//! texts are printable.

mod charge;
mod comparison;
mod group;
mod kind;
mod name;
mod problems;
mod process;
mod profile;
mod purpose;
mod stack;
mod wrappers;

pub use charge::{Behind, Charge, StackOf};
pub use comparison::Change;
pub use group::{Distribution, Group};
pub use kind::{Kind, MutexProtocol, MutexType, RwLockPreference};
pub use name::LockName;
pub use problems::{Blocked, PriorityInversion, Step, Task, Use};
pub use process::{Dropped, Process, Sampling};
pub use profile::LockProfile;
pub use purpose::{Purpose, purpose_of};
pub use stack::{Frame, SourceLocation, Stack, file_name, past_wrappers, through_wrappers};
pub use wrappers::Wrappers;
