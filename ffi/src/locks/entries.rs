//! One entry at a time: for hooks, and for charging holders with the waiting that they cause.

use super::handle::{own_table, table, tk_locks};
use super::kinds::{TK_ACCESS_EXCLUSIVE, access_from, kind_from};
use crate::arguments::{output, shared};
use crate::status::{
    Status, TK_AWAITED, TK_BAD_ARGUMENT, TK_INCONSISTENT, TK_OK, TK_STALE, status_of, tk_status,
};
use core::mem::transmute;
use core::ptr::null_mut;
use tracekit_core::Cause;
use tracekit_core::locks::{Access, Lock, Outcome, Word};

/// The entry of a live lock or condition variable in a tk_locks, good until that lifetime ends. The rules are
/// its table's. Given NULL, a function that returns no status does nothing and returns 0.
pub struct tk_lock_row(());

#[repr(C)]
pub struct tk_lock_row_state {
    /// As given when the lifetime started.
    pub site: u64,
    /// A number that no other lifetime in the table has.
    pub lifetime: u64,
    /// The thread that holds it exclusively, or UINT64_MAX.
    pub holder: u64,
    /// The `location` of the acquisition that began the latest hold.
    pub taken_at: u64,
    /// Zero.
    pub reserved: [u64; 4],
}

/// The live entry at this address, or NULL. If there is none, a nonzero `site` starts a lifetime of this `kind`
/// as the first use does; then NULL means that the table is full, which is counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_find_row(
    locks: *mut tk_locks,
    address: u64,
    kind: u32,
    site: u64,
) -> *mut tk_lock_row {
    // SAFETY: the header's contract.
    let found = unsafe { table(locks) }.and_then(|table| Ok(table.lock(address, kind_from(kind)?, site)));
    found.ok().flatten().map_or(null_mut(), handle)
}

/// As tk_locks_acquired. `location` is any number, such as a return address. It may also return TK_AWAITED.
/// One that is no longer the entry of `address` is TK_STALE, so entries may be cached past their lifetimes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_lock_row_acquired(
    lock: *mut tk_lock_row,
    address: u64,
    access: u32,
    thread: u64,
    location: u64,
    now: u64,
) -> tk_status {
    #[inline(never)]
    extern "C" fn in_any_way(
        lock: *mut tk_lock_row,
        _: u64,
        access: u32,
        thread: u64,
        location: u64,
        now: u64,
    ) -> tk_status {
        // SAFETY: the header's contract.
        let (Ok(lock), Ok(access)) = (unsafe { entry(lock) }, access_from(access)) else {
            return TK_BAD_ARGUMENT;
        };
        status_from(lock.acquire(access, thread, location, now))
    }
    // SAFETY: the header's contract.
    match unsafe { entry(lock) } {
        Ok(entry) if !entry.is_for(address) => TK_STALE,
        Ok(entry) if access == TK_ACCESS_EXCLUSIVE => {
            status_from(entry.acquire(Access::Exclusive, thread, location, now))
        }
        _ => in_any_way(lock, address, access, thread, location, now),
    }
}

/// As tk_locks_released. It may also return TK_AWAITED. Of readers, the last to leave ends the hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_lock_row_released(
    locks: *mut tk_locks,
    lock: *mut tk_lock_row,
    now: u64,
) -> tk_status {
    #[inline(never)]
    extern "C" fn in_any_way(locks: *mut tk_locks, lock: *mut tk_lock_row, now: u64) -> tk_status {
        // SAFETY: the header's contract.
        let (Ok(table), Ok(lock)) = (unsafe { (table(locks), entry(lock)) }) else { return TK_BAD_ARGUMENT };
        status_from(lock.release(&table, now))
    }
    // SAFETY: the header's contract.
    let quick = unsafe { entry(lock).ok().and_then(|entry| entry.release_quickly(|| own_table(locks), now)) };
    quick.map_or_else(|| in_any_way(locks, lock, now), |outcome| status_from(Ok(outcome)))
}

/// The caller begins to wait for the lock, or stops. Up to 65535 threads may wait at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_lock_row_set_waiting(
    lock: *mut tk_lock_row,
    is_waiting: bool,
    now: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { entry(lock) }.map(|lock| lock.set_waiting(is_waiting, now)))
}

/// The waiting since the last call, summed over threads; up to 2^47 ticks. Taken at the start of a hold it is
/// the cost of the hand-over, and taken again at the end it is what that hold caused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_lock_row_take_waiting(lock: *mut tk_lock_row, now: u64) -> u64 {
    // SAFETY: the header's contract.
    unsafe { entry(lock) }.map_or(0, |lock| lock.take_waiting(now))
}

/// Sets bits whose meaning is yours, and returns all that are set. Snapshots have them as `marks`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_lock_row_mark(lock: *mut tk_lock_row, bits: u64) -> u64 {
    // SAFETY: the header's contract.
    unsafe { entry(lock) }.map_or(0, |lock| lock.mark(bits))
}

/// Who holds the lock, and where it was made and taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_lock_row_get_state(
    locks: *const tk_locks,
    lock: *const tk_lock_row,
    state: *mut tk_lock_row_state,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, lock, state) = unsafe { (table(locks)?, entry(lock)?, output(state)?) };
        let holder = lock.holder().unwrap_or(u64::MAX);
        state.write(tk_lock_row_state {
            site: lock.site(),
            lifetime: table.lifetime(lock),
            holder,
            taken_at: lock.taken_at(),
            reserved: [0; 4],
        });
        Ok(())
    })
}

#[inline(always)]
fn handle(lock: Lock<'_>) -> *mut tk_lock_row {
    // SAFETY: a `Lock` is a transparent reference.
    unsafe { transmute(lock) }
}

#[inline(always)]
unsafe fn entry<'a>(lock: *const tk_lock_row) -> Result<Lock<'a>, Status> {
    // SAFETY: the header's contract: a pointer that passes the check came from `handle`.
    unsafe { shared(lock.cast::<Word>()).map(|_| transmute::<*const tk_lock_row, Lock<'a>>(lock)) }
}

#[inline(always)]
fn status_from(outcome: Result<Outcome, Cause>) -> tk_status {
    match outcome {
        Ok(Outcome::Quiet) => TK_OK,
        Ok(Outcome::Awaited) => TK_AWAITED,
        Err(_) => TK_INCONSISTENT,
    }
}
