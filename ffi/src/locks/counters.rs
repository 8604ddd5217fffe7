//! Making a table, counting by address, and snapshots.

use super::handle::{attach, counting, table, tk_locks};
use super::kinds::{access_from, kind_from};
use crate::arguments::{self, BAD_ARGUMENT, output, slice, slice_mut};
use crate::status::{Status, TK_UNSUPPORTED, status_of, tk_status};
use core::ffi::{c_char, c_void};
use tracekit_core::locks::{CondvarStats, Limits, LockStats, LockTable, Query, Stats, Word};

/// In `tk_locks_options.flags`: the memory is all zeros, as a fresh mapping is, so its pages are touched only
/// as needed.
pub const TK_LOCKS_ZEROED: u32 = 1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_locks_options {
    pub size: usize,
    /// Entries, for live locks and ended ones together. Required.
    pub capacity: usize,
    /// The unit of all times. By default 10^9.
    pub ticks_per_second: u64,
    /// Room for percentiles and aggregates, on top of TK_LOCKS_SIZE. By default there are none.
    pub detail_bytes: usize,
    /// 0 or TK_LOCKS_ZEROED.
    pub flags: usize,
}

impl tk_locks_options {
    fn limits(&self) -> Limits {
        Limits { capacity: self.capacity, record_bytes: self.detail_bytes }
    }
}

/// An entry must have at least `least` of the counter named `key`.
#[repr(C)]
pub struct tk_locks_minimum {
    pub key: *const c_char,
    pub least: u64,
}

/// Keys are the names in brackets in tk_lock_stats and tk_condvar_stats.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_locks_query {
    pub size: usize,
    /// The key to sort by, greatest first. By default "n-contended", or "n-wait-contended".
    pub order: *const c_char,
    /// Up to 32, all of which an entry must reach.
    pub minimums: *const tk_locks_minimum,
    pub minimum_count: usize,
}

#[repr(C)]
pub struct tk_locks_counts {
    /// All calls that could not be counted.
    pub dropped_calls: u64,
    /// Those of tk_locks_created alone.
    pub dropped_lifetimes: u64,
    /// Aggregates and durations that `detail_bytes` had no room for.
    pub dropped_details: u64,
    /// Zero.
    pub reserved: [u64; 5],
}

/// The bytes that tk_locks_init needs, or 0 for invalid options. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_size(options: *const tk_locks_options) -> usize {
    // SAFETY: the header's contract.
    unsafe { arguments::options(options) }.ok().and_then(|options| options.limits().bytes()).unwrap_or(0)
}

/// Makes an empty table in `memory`; there is nothing to free. Threads: sole user of `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_init(
    memory: *mut c_void,
    size: usize,
    options: *const tk_locks_options,
    locks: *mut *mut tk_locks,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (words, options, handle) =
            unsafe { (words(memory, size)?, arguments::options(options)?, output(locks)?) };
        options.limits().bytes().ok_or(BAD_ARGUMENT)?;
        let init = match u32::try_from(options.flags) {
            Ok(0) => LockTable::init,
            Ok(TK_LOCKS_ZEROED) => LockTable::init_zeroed,
            _ => return Err(Status(TK_UNSUPPORTED)),
        };
        init(words, options.limits(), arguments::rate(options.ticks_per_second))?;
        handle.write(memory.cast());
        Ok(())
    })
}

/// Opens a table that was made elsewhere: in another process, or at another address. Functions that take a
/// `const tk_locks *` only read the memory, which may then be mapped read-only. If the table's header is
/// overwritten later, calls stay within `size`, or fail as this one would. For that the library keeps up to
/// 32 bytes for each address ever attached: libtracekit-core for the first 127, and firmware for none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_attach(
    memory: *mut c_void,
    size: usize,
    locks: *mut *mut tk_locks,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (words, handle) = unsafe { (words(memory, size)?, output(locks)?) };
        LockTable::attach(words)?;
        handle.write(attach(words));
        Ok(())
    })
}

/// Starts a lifetime of `kind` TK_LOCK_MUTEX to TK_LOCK_CONDVAR, ending any earlier one at this address. Optional:
/// so does the first use. Ended lifetimes with the same nonzero `site`, such as the creator's return
/// address, share one entry and free their own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_created(
    locks: *mut tk_locks,
    address: u64,
    kind: u32,
    site: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.created(address, kind_from(kind)?, site)?)) }
}

/// Ends the lifetime at this address, if there is one. Its counts stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_destroyed(locks: *mut tk_locks, address: u64) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        counting!(locks, |table| {
            table.destroyed(address);
            Ok(())
        })
    }
}

/// The acquisition about to be reported found the lock taken, and waited this long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_contended(
    locks: *mut tk_locks,
    address: u64,
    access: u32,
    waited: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.contended(address, access_from(access)?, waited)?)) }
}

/// `thread`, any number that tells threads apart, has taken the lock as TK_ACCESS_EXCLUSIVE, TK_ACCESS_SHARED or
/// TK_ACCESS_RECURSIVE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_acquired(
    locks: *mut tk_locks,
    address: u64,
    access: u32,
    thread: u64,
    now: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.acquired(address, access_from(access)?, thread, now)?)) }
}

/// The caller is about to give up the lock, however it holds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_released(locks: *mut tk_locks, address: u64, now: u64) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.released(address, now)?)) }
}

/// A try did not get the lock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_failed(locks: *mut tk_locks, address: u64) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.failed(address, None)?)) }
}

/// A timed call did not get the lock, after waiting this long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_timed_out(locks: *mut tk_locks, address: u64, waited: u64) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.failed(address, Some(waited))?)) }
}

/// The caller is about to wait on `condvar` with `mutex`. Report that release, and the acquisition
/// after the wait, as any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_wait_began(
    locks: *mut tk_locks,
    condvar: u64,
    mutex: u64,
    now: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.wait_began(condvar, mutex, now)?)) }
}

/// The wait is over after this long, by a wake-up, a timeout or cancellation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_wait_ended(
    locks: *mut tk_locks,
    condvar: u64,
    waited: u64,
    timed_out: bool,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.wait_ended(condvar, waited, timed_out)?)) }
}

/// The caller is about to wake one waiter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_signal(locks: *mut tk_locks, condvar: u64, now: u64) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.signal(condvar, now)?)) }
}

/// The caller is about to wake all waiters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_broadcast(locks: *mut tk_locks, condvar: u64) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { counting!(locks, |table| Ok(table.broadcast(condvar)?)) }
}

/// Copies out the first `capacity` locks that match, sorted, and sets `matched` to how many match in all,
/// which may be more. Beside other calls, each counter is read whole, but not all at one instant.
/// An unknown key is TK_BAD_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_snapshot(
    locks: *const tk_locks,
    query: *const tk_locks_query,
    stats: *mut LockStats,
    capacity: usize,
    matched: *mut usize,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { snapshot(table(locks)?, query, slice_mut(stats, capacity)?, matched) })
}

/// Likewise for condition variables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_snapshot_condvars(
    locks: *const tk_locks,
    query: *const tk_locks_query,
    stats: *mut CondvarStats,
    capacity: usize,
    matched: *mut usize,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { snapshot(table(locks)?, query, slice_mut(stats, capacity)?, matched) })
}

/// What a full table left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_get_counts(
    locks: *const tk_locks,
    counts: *mut tk_locks_counts,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, counts) = unsafe { (table(locks)?, output(counts)?) };
        counts.write(tk_locks_counts {
            dropped_calls: table.dropped_events(),
            dropped_lifetimes: table.dropped_lifetimes(),
            dropped_details: table.dropped_records(),
            reserved: [0; 5],
        });
        Ok(())
    })
}

unsafe fn snapshot<S: Stats>(
    table: LockTable<'_>,
    query: *const tk_locks_query,
    stats: &mut [S],
    matched: *mut usize,
) -> Result<(), Status> {
    let mut minimums = heapless::Vec::<_, { Query::MAX_MINIMUMS }>::new();
    // SAFETY: the header's contract.
    let (order, matched) = unsafe {
        let query = arguments::options(query)?;
        for minimum in slice(query.minimums, query.minimum_count)? {
            minimums.push((arguments::text(minimum.key)?, minimum.least)).map_err(|_| BAD_ARGUMENT)?;
        }
        (arguments::text(query.order).ok(), output(matched)?)
    };
    matched.write(table.snapshot(&Query { order, minimums: &minimums }, stats)?);
    Ok(())
}

unsafe fn words<'a>(memory: *mut c_void, size: usize) -> Result<&'a [Word], Status> {
    if memory.is_null() || !memory.cast::<Word>().is_aligned() {
        return Err(BAD_ARGUMENT);
    }
    // SAFETY: the header's contract.
    unsafe { slice(memory.cast(), size / size_of::<Word>()) }
}
