//! What a caller says of a lock and of an acquisition.

/// In place of the time, for an exclusive hold that is counted but not timed. The total of the holds is
/// then estimated from those that were.
pub const UNTIMED: u64 = u64::MAX;

/// What an address holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    Mutex = 1,
    RecursiveMutex = 2,
    RwLock = 3,
    SpinLock = 4,
    Condvar = 5,
}

/// How a lock is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A mutex, or a write lock.
    Exclusive,
    /// A read lock.
    Shared,
    /// A mutex that lets its holder in again, whatever its entry was created as.
    Recursive,
}
