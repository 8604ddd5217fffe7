//! Names for code that a runtime adds and removes while others look up, in lent memory.
//!
//! A change never alters what a lookup can reach. It copies a path of a search tree, then publishes
//! the new root as the next *version*, with one store. So a lookup has no writer to wait for, and the
//! history is simply the last few versions. Memory is reused once the versions that reach it are
//! forgotten; a lookup whose version was forgotten under it starts again.
//!
//! ```
//! use tracekit_core::jit::{JitTable, Limits, Miss, Word};
//!
//! let limits = Limits { methods: 16, name_bytes: 1024, history: 8 };
//! let memory: Vec<Word> = (0..limits.words().unwrap()).map(|_| Word::new(0)).collect();
//! let jit = JitTable::init(&memory, limits)?;
//! jit.add(0x1000, 0x80, b"Queue.put", 10)?;
//! jit.remove(0x1000, 20);
//!
//! let mut name = [0; 64];
//! assert_eq!(jit.lookup(0x1010, JitTable::NOW, &mut name), Err(Miss::NoMethod));
//! let method = jit.lookup(0x1010, 15, &mut name).unwrap();
//! assert_eq!(&name[..method.name_len], b"Queue.put");
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod change;
#[cfg(test)]
mod interleavings;
mod layout;
mod lookup;
mod method;
mod pool;
mod tree;
mod word;

pub use layout::{JitTable, Limits};
pub use lookup::Miss;
pub use method::Method;
pub use word::Word;

use crate::Cause;
use change::Change;
use layout::{DROPPED, HORIZON, LIVE};
use method::Stored;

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
