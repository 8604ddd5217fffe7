//! From a handle to its table.

#[cfg(not(target_os = "none"))]
use super::attached;
use crate::arguments::{BAD_ARGUMENT, shared};
use crate::status::{Status, status_of, tk_status};
use tracekit_core::locks::{LockTable, Word};

/// Counters for locks and condition variables, in caller-provided memory that holds no pointers: it may be
/// copied, or shared with another process. A lock is known by its address, and times are ticks of any one
/// clock. The counted lock protects its own counters, so report an acquisition after taking it, and a release
/// before giving it up. Counting returns TK_FULL if the lock has no room, and TK_INCONSISTENT if the call
/// contradicts those before it; both are counted.
/// Threads: any; no call waits or uses an allocator. Signals: safe. On a target without 64-bit atomics,
/// such as Cortex-M, calls must not overlap: make them in a critical section.
pub struct tk_locks(());

/// The table of a handle from tk_locks_init, which is the table's own start.
#[inline(always)]
pub(super) unsafe fn own_table<'a>(locks: *const tk_locks) -> Option<LockTable<'a>> {
    // SAFETY: the header's contract: a handle starts with a word, and only a table with a table's first.
    unsafe { shared(locks.cast::<Word>()).ok().and_then(|_| LockTable::at(locks.cast())) }
}

#[inline(always)]
pub(super) unsafe fn table<'a>(locks: *const tk_locks) -> Result<LockTable<'a>, Status> {
    // SAFETY: the header's contract.
    unsafe { own_table(locks).map_or_else(|| attached_table(locks), Ok) }
}

/// The status of a call that counts. The call is compiled once for each kind of handle, so that with a table
/// from tk_locks_init its arguments stay in registers.
macro_rules! counting {
    ($locks:ident, |$table:ident| $count:expr) => {
        match $crate::locks::handle::own_table($locks) {
            Some($table) => $crate::status::status_of(|| $count),
            None => $crate::locks::handle::count_attached($locks, move |$table| $count),
        }
    };
}
pub(super) use counting;

#[cold]
#[cfg_attr(not(target_os = "none"), inline(never))]
pub(super) unsafe fn count_attached(
    locks: *const tk_locks,
    count: impl FnOnce(LockTable<'_>) -> Result<(), Status>,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| count(unsafe { attached_table(locks) }?))
}

/// Where no handle can be had, the table stands for itself, as one from tk_locks_init does.
pub(super) fn attach(memory: &[Word]) -> *mut tk_locks {
    #[cfg(not(target_os = "none"))]
    if let Some(handle) = attached::handle_for(memory) {
        return handle.cast();
    }
    memory.as_ptr().cast_mut().cast()
}

#[cfg(target_os = "none")]
unsafe fn attached_table<'a>(_: *const tk_locks) -> Result<LockTable<'a>, Status> {
    Err(BAD_ARGUMENT)
}

/// Checks the header against the size of the memory, each time.
#[cfg(not(target_os = "none"))]
#[cold]
#[inline(never)]
unsafe fn attached_table<'a>(locks: *const tk_locks) -> Result<LockTable<'a>, Status> {
    // SAFETY: the header's contract.
    Ok(LockTable::attach(unsafe { attached::memory_of(locks.cast()) }.ok_or(BAD_ARGUMENT)?)?)
}
