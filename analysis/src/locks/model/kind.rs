//! The things that a thread can wait for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Mutex(MutexType, MutexProtocol),
    RwLock(RwLockPreference),
    SpinLock,
    /// Java's `synchronized`.
    Monitor,
    Semaphore,
    Futex,
    Condvar,
    Join,
    Barrier,
    /// A Java thread parks for a latch, a future or work.
    Park,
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
    /// One of each name.
    pub const ALL: [Self; 10] = [
        Self::Mutex(MutexType::Normal, MutexProtocol::None),
        Self::RwLock(RwLockPreference::Reader),
        Self::SpinLock,
        Self::Monitor,
        Self::Semaphore,
        Self::Futex,
        Self::Condvar,
        Self::Join,
        Self::Barrier,
        Self::Park,
    ];

    /// As reports give it, JSON too.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mutex(..) => "mutex",
            Self::RwLock(_) => "rwlock",
            Self::SpinLock => "spinlock",
            Self::Monitor => "monitor",
            Self::Semaphore => "semaphore",
            Self::Futex => "futex",
            Self::Condvar => "condition variable",
            Self::Join => "join",
            Self::Barrier => "barrier",
            Self::Park => "park",
        }
    }
}
