//! Lock counters.

pub mod rows;

pub mod details;

use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice, slice_mut};
use crate::status::{Status, TK_UNSUPPORTED, status_of, tk_status};
use core::ffi::{c_char, c_void};
use tracekit_core::locks::{Access, CondvarStats, Kind, Limits, LockStats, LockTable, Query, Row, Word};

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

/// In `tk_locks_options.flags`: the memory is all zeros, as a fresh mapping is, so its pages are touched only
/// as needed.
pub const TK_LOCKS_ZEROED: u32 = 1;

/// Counters for locks and condition variables, in lent memory that holds no pointers: it may be copied,
/// or shared with another process. A lock is known by its address, and times are ticks of any one clock.
/// The counted lock protects its own counters, so report an acquisition after taking it, and a release
/// before giving it up. Counting returns TK_FULL if the lock has no room, and TK_INCONSISTENT if the call
/// contradicts those before it; both are counted.
/// Threads: any; no call waits or allocates. Signals: safe. On a target without 64-bit atomics, such as
/// Cortex-M, calls must not overlap: make them in a critical section.
pub struct tk_locks(());

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_locks_options {
    pub size: usize,
    /// Rows, for live locks and ended ones together. Required.
    pub capacity: usize,
    /// The unit of all times. By default 10^9.
    pub ticks_per_second: u64,
    /// Room for percentiles and tallies, on top of TK_LOCKS_SIZE. By default there are none.
    pub detail_bytes: usize,
    /// 0 or TK_LOCKS_ZEROED.
    pub flags: usize,
}

impl tk_locks_options {
    fn limits(&self) -> Limits {
        Limits { capacity: self.capacity, detail_bytes: self.detail_bytes }
    }
}

/// A row must have at least `least` of the counter named `key`.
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
    /// Up to 32, all of which a row must reach.
    pub minimums: *const tk_locks_minimum,
    pub minimum_count: usize,
}

#[repr(C)]
pub struct tk_locks_counts {
    /// All calls that could not be counted.
    pub dropped_calls: u64,
    /// Those of tk_locks_created alone.
    pub dropped_lifetimes: u64,
    /// Tallies and lengths that the details had no room for.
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

/// Opens a table that was made elsewhere: in another process, or at another address. Snapshots only read
/// the memory.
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
        handle.write(memory.cast());
        Ok(())
    })
}

/// Starts a lifetime of `kind` TK_LOCK_MUTEX to TK_LOCK_CONDVAR, ending any earlier one at this address. Optional:
/// so does the first use. Ended lifetimes with the same nonzero `site`, such as the creator's return
/// address, share one row and free their own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_created(
    locks: *mut tk_locks,
    address: u64,
    kind: u32,
    site: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { table(locks) }?.created(address, kind_from(kind)?, site)?))
}

/// Ends the lifetime at this address, if there is one. Its counts stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_destroyed(locks: *mut tk_locks, address: u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { table(locks) }.map(|table| table.destroyed(address)))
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
    status_of(|| Ok(unsafe { table(locks) }?.contended(address, access_from(access)?, waited)?))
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
    status_of(|| Ok(unsafe { table(locks) }?.acquired(address, access_from(access)?, thread, now)?))
}

/// The caller is about to give up the lock, however it holds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_released(locks: *mut tk_locks, address: u64, now: u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { table(locks) }?.released(address, now)?))
}

/// A try did not get the lock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_failed(locks: *mut tk_locks, address: u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { table(locks) }?.failed(address, None)?))
}

/// A timed call did not get the lock, after waiting this long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_timed_out(locks: *mut tk_locks, address: u64, waited: u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { table(locks) }?.failed(address, Some(waited))?))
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
    status_of(|| Ok(unsafe { table(locks) }?.wait_began(condvar, mutex, now)?))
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
    status_of(|| Ok(unsafe { table(locks) }?.wait_ended(condvar, waited, timed_out)?))
}

/// The caller is about to wake one waiter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_signal(locks: *mut tk_locks, condvar: u64, now: u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { table(locks) }?.signal(condvar, now)?))
}

/// The caller is about to wake all waiters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_broadcast(locks: *mut tk_locks, condvar: u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { table(locks) }?.broadcast(condvar)?))
}

/// Copies out the first `capacity` locks that match, sorted, and sets `matched` to how many match in all,
/// which may be more. Beside other calls, each counter is read whole, but not all at one instant.
/// An unknown key is TK_BAD_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_snapshot(
    locks: *const tk_locks,
    query: *const tk_locks_query,
    rows: *mut LockStats,
    capacity: usize,
    matched: *mut usize,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { snapshot(table(locks)?, query, slice_mut(rows, capacity)?, matched) })
}

/// Likewise for condition variables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_snapshot_condvars(
    locks: *const tk_locks,
    query: *const tk_locks_query,
    rows: *mut CondvarStats,
    capacity: usize,
    matched: *mut usize,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { snapshot(table(locks)?, query, slice_mut(rows, capacity)?, matched) })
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
            dropped_details: table.dropped_details(),
            reserved: [0; 5],
        });
        Ok(())
    })
}

unsafe fn words<'a>(memory: *mut c_void, size: usize) -> Result<&'a [Word], Status> {
    if memory.is_null() || !memory.cast::<Word>().is_aligned() {
        return Err(BAD_ARGUMENT);
    }
    // SAFETY: the header's contract.
    unsafe { slice(memory.cast(), size / size_of::<Word>()) }
}

#[inline(always)]
unsafe fn table<'a>(locks: *const tk_locks) -> Result<LockTable<'a>, Status> {
    // SAFETY: the header's contract: a handle is the start of a table.
    unsafe { shared(locks.cast::<Word>()).and_then(|_| LockTable::at(locks.cast()).ok_or(BAD_ARGUMENT)) }
}

#[inline(always)]
fn kind_from(kind: u32) -> Result<Kind, Status> {
    const KINDS: [Kind; 5] = [Kind::Mutex, Kind::RecursiveMutex, Kind::RwLock, Kind::SpinLock, Kind::Condvar];
    KINDS.into_iter().find(|&known| known as u32 == kind).ok_or(BAD_ARGUMENT)
}

#[inline(always)]
fn access_from(access: u32) -> Result<Access, Status> {
    match access {
        TK_ACCESS_EXCLUSIVE => Ok(Access::Exclusive),
        TK_ACCESS_SHARED => Ok(Access::Shared),
        TK_ACCESS_RECURSIVE => Ok(Access::Recursive),
        _ => Err(BAD_ARGUMENT),
    }
}

unsafe fn snapshot<R: Row>(
    table: LockTable<'_>,
    query: *const tk_locks_query,
    rows: &mut [R],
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
    matched.write(table.snapshot(&Query { order, minimums: &minimums }, rows)?);
    Ok(())
}
