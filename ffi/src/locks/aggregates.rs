//! What a lock table with `detail_bytes` also keeps: aggregates and percentiles.

use super::handle::{table, tk_locks};
use crate::arguments::{BAD_ARGUMENT, output, slice};
use crate::status::{Status, TK_NOT_FOUND, status_of, tk_status};
use core::ffi::c_void;
use tracekit_core::locks::{Histogram, LockTable, Measure};

/// Waits to write or to read, those that ran out included.
pub const TK_LOCKS_WAITS: u32 = 0;
/// Timed exclusive holds, and stretches with at least one reader.
pub const TK_LOCKS_HOLDS: u32 = 1;

/// The sums for one key of tk_locks_tally. Later versions may add members at the end.
#[repr(C)]
pub struct tk_tally {
    pub id: u64,
    pub count: u64,
    pub total_ns: u64,
    pub longest_ns: u64,
    pub key: *const u64,
    pub key_len: usize,
}

pub type tk_tally_fn = Option<unsafe extern "C" fn(user: *mut c_void, tally: *const tk_tally)>;

/// Counts one more of `key`, up to 256 words such as a call stack, and `ticks` with it. The key's `id` is never
/// 0, and may serve as a site or in other keys. TK_FULL if `detail_bytes` has no room, which is counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_tally(
    locks: *mut tk_locks,
    key: *const u64,
    key_len: usize,
    ticks: u64,
    id: *mut u64,
    is_first: *mut bool,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, key, id, is_first) =
            unsafe { (table(locks)?, slice(key, key_len)?, output(id)?, output(is_first)?) };
        if key.len() > LockTable::MAX_KEY_WORDS {
            return Err(BAD_ARGUMENT);
        }
        let counted = table.aggregate(key, ticks)?;
        id.write(counted.0);
        is_first.write(counted.1);
        Ok(())
    })
}

/// Calls `visit` for each key, in no particular order. What it is given lasts for that call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_each_tally(
    locks: *const tk_locks,
    visit: tk_tally_fn,
    user: *mut c_void,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, visit) = (unsafe { table(locks) }?, visit.ok_or(BAD_ARGUMENT)?);
        for sums in table.aggregates() {
            let mut key = [0; LockTable::MAX_KEY_WORDS];
            let key_len = key.iter_mut().zip(sums.key()).map(|(copy, word)| *copy = word).count();
            let (id, count, total_ns, longest_ns) = (sums.id, sums.count, sums.total_ns, sums.longest_ns);
            // SAFETY: the header's contract.
            unsafe { visit(user, &tk_tally { id, count, total_ns, longest_ns, key: key.as_ptr(), key_len }) };
        }
        Ok(())
    })
}

/// The duration that `percent` of the TK_LOCKS_WAITS or TK_LOCKS_HOLDS do not exceed, accurate to about 6%, over
/// all locks of this `site`; for a lock with none, give its address. TK_NOT_FOUND if there were no such durations.
/// It reads all of `detail_bytes`, and takes 3 KB of stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_locks_percentile(
    locks: *const tk_locks,
    site: u64,
    measure: u32,
    percent: u32,
    duration_ns: *mut u64,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, duration_ns) = unsafe { (table(locks)?, output(duration_ns)?) };
        let wanted = match (measure, percent) {
            (TK_LOCKS_WAITS, ..=100) => (site, Measure::Wait),
            (TK_LOCKS_HOLDS, ..=100) => (site, Measure::Hold),
            _ => return Err(BAD_ARGUMENT),
        };
        let mut histogram = Histogram::default();
        table.for_each_bucket(|site, measure, bucket, count| {
            if (site, measure) == wanted {
                histogram.add(bucket, count);
            }
        });
        duration_ns
            .write(histogram.percentile_ns(percent, table.ticks_per_second()).ok_or(Status(TK_NOT_FOUND))?);
        Ok(())
    })
}
