//! Adding and removing methods, and the counts that they keep.

use super::change::Change;
use super::layout::{DROPPED, HORIZON, JitTable, LIVE};
use super::method::Stored;
use crate::Cause;

/// How a table stands. Each number is read whole, but not all at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stats {
    /// Methods that have not ended.
    pub live: u64,
    /// Additions that found no room.
    pub dropped: u64,
    /// The earliest time that the history reaches.
    pub horizon: u64,
}

/// Changes take turns at a spin lock, so no signal handler may make one. Times are ticks of any one
/// clock; a change dated before the last one takes that one's time.
impl JitTable<'_> {
    /// Adds a method, and ends the whole of each that it overlaps.
    ///
    /// Those end even on [`Cause::JitTableFull`]: their code is gone, so their names would be wrong.
    pub fn add(&self, start: u64, size: u64, name: &[u8], now: u64) -> Result<(), Cause> {
        let last =
            start.checked_add(size.checked_sub(1).ok_or(Cause::EmptyRange)?).ok_or(Cause::RangeWraps)?;
        let change = Change::begin(self, now);
        let overlaps = |old: &Stored| old.method.start >= start || old.method.covers(start);
        while let Some(old) = change.last_up_to(last).filter(overlaps) {
            change.end(&old);
        }
        change.add(start, size, name)
    }

    /// Ends the live method that starts at this address. Returns whether there was one.
    pub fn remove(&self, start: u64, now: u64) -> bool {
        let change = Change::begin(self, now);
        change.last_up_to(start).filter(|old| old.method.start == start).map(|old| change.end(&old)).is_some()
    }

    /// Never waits.
    pub fn stats(&self) -> Stats {
        let header = self.header;
        Stats { live: header[LIVE].get(), dropped: header[DROPPED].get(), horizon: header[HORIZON].get() }
    }
}
