//! The things that a thread can wait for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Mutex(MutexType, MutexProtocol),
    RwLock(RwLockPreference),
    SpinLock,
    Condvar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MutexType {
    Normal,
    Recursive,
    ErrorChecking,
    Adaptive,
}

/// What a mutex does to its holder's priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MutexProtocol {
    None,
    Inherit,
    Protect,
}

/// Who goes first when readers and writers both wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RwLockPreference {
    Reader,
    Writer,
    /// A waiting writer even keeps out a reader that holds the lock already.
    WriterNonrecursive,
}

impl Kind {
    /// As reports give it. A lock's is also its `kind` in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mutex(..) => "mutex",
            Self::RwLock(_) => "rwlock",
            Self::SpinLock => "spinlock",
            Self::Condvar => "condition variable",
        }
    }
}
