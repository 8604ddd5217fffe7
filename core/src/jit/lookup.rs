//! Lookups, which write nothing to the table.

use super::layout::{HORIZON, JitTable, NEWEST, OLDEST, ROOT, TIME};
use super::method::Method;

/// Why a lookup has no name to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// No method covered the address at that time.
    NoMethod,
    /// The history no longer reaches that time, and no live method has been there since.
    Forgotten,
}

impl JitTable<'_> {
    /// The time that asks for what is live.
    pub const NOW: u64 = u64::MAX;

    /// The method that covered `address` at `time`, with as much of its name as fits copied to `name`.
    /// Whatever the result, the rest of `name` may have been written too.
    ///
    /// This never waits, so a signal handler may call it even in the middle of a change. It starts
    /// again only if other threads push the version that it is reading out of the history.
    pub fn lookup(&self, address: u64, time: u64, name: &mut [u8]) -> Result<Method, Miss> {
        loop {
            let (version, miss) = match self.version_at(time) {
                Some(version) => (version, Miss::NoMethod),
                // A method that is live, and was added by then, is still the right one.
                None => (self.header[NEWEST].get(), Miss::Forgotten),
            };
            let is_intact = || self.header[OLDEST].get() <= version;
            let found = self
                .floor(self.version(version)[ROOT].get(), address, is_intact)
                .filter(|found| found.method.covers(address) && found.method.added <= time);
            if let Some(found) = &found {
                self.copy_name(found, name);
            }
            if is_intact() {
                return found.map(|found| found.method).ok_or(miss);
            }
        }
    }

    /// The last version made by `time`. A slot that is reused meanwhile can only mislead the search to
    /// a version that is forgotten too, which the caller notices.
    fn version_at(&self, time: u64) -> Option<u64> {
        // In this order, a time from the horizon on has its version between the other two.
        let (mut low, horizon, mut high) =
            (self.header[OLDEST].get(), self.header[HORIZON].get(), self.header[NEWEST].get());
        if time < horizon {
            return None;
        }
        // Most lookups are for the present.
        let mut probe = high;
        while low < high {
            if self.version(probe)[TIME].get() <= time {
                low = probe;
            } else {
                high = probe - 1;
            }
            probe = low + (high - low).div_ceil(2);
        }
        Some(low)
    }
}
