//! The numbers for kinds of lock and of access.

use crate::arguments::BAD_ARGUMENT;
use crate::status::Status;
use tracekit_core::locks::{Access, Kind};

/// What an address holds.
pub const TK_LOCK_MUTEX: u32 = 1;
pub const TK_LOCK_RECURSIVE_MUTEX: u32 = 2;
pub const TK_LOCK_RWLOCK: u32 = 3;
pub const TK_LOCK_SPINLOCK: u32 = 4;
pub const TK_LOCK_CONDVAR: u32 = 5;

/// A lock is taken as a mutex or for writing.
pub const TK_ACCESS_EXCLUSIVE: u32 = 0;
/// A lock is taken for reading.
pub const TK_ACCESS_SHARED: u32 = 1;
/// A lock is taken as a mutex that lets its holder in again, whatever it was created as.
pub const TK_ACCESS_RECURSIVE: u32 = 2;

#[inline(always)]
pub(super) fn kind_from(kind: u32) -> Result<Kind, Status> {
    const KINDS: [Kind; 5] = [Kind::Mutex, Kind::RecursiveMutex, Kind::RwLock, Kind::SpinLock, Kind::Condvar];
    KINDS.into_iter().find(|&known| known as u32 == kind).ok_or(BAD_ARGUMENT)
}

#[inline(always)]
pub(super) fn access_from(access: u32) -> Result<Access, Status> {
    match access {
        TK_ACCESS_EXCLUSIVE => Ok(Access::Exclusive),
        TK_ACCESS_SHARED => Ok(Access::Shared),
        TK_ACCESS_RECURSIVE => Ok(Access::Recursive),
        _ => Err(BAD_ARGUMENT),
    }
}
