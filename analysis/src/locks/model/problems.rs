//! The parts of deadlocks and lock-order inversions.

use super::name::LockName;
use super::stack::Stack;

/// A lock, and where and how a thread took it or asked for it.
#[derive(Clone)]
pub struct Use {
    pub name: LockName,
    pub address: u64,
    pub is_read: bool,
    pub stack: Stack,
}

impl Use {
    /// With the address, if other locks may have the same name.
    pub fn title(&self) -> String {
        match &self.name {
            LockName::Own(_) => self.name.to_string(),
            LockName::Class { class, .. } => format!("{class} #{}", self.address),
            LockName::Creator { .. } => format!("{:#x} of {}", self.address, self.name),
        }
    }
}

/// A thread that is blocked on a lock.
#[derive(Clone)]
pub struct Blocked {
    pub thread: u64,
    pub thread_name: String,
    pub wait_ns: Option<u64>,
    /// In a deadlock, what the thread before it waits for. A writer can be in the way just by waiting.
    pub holds: Option<Use>,
    pub wants: Use,
    /// Who has that lock, unless readers do or that is not known, and where it was taken.
    pub holder: Option<u64>,
    pub holder_stack: Stack,
}

/// One path of an inversion: a lock was asked for while another was held.
#[derive(Clone)]
pub struct Step {
    pub holds: Use,
    pub wants: Use,
}
