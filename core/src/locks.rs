//! Counters for locks and condition variables, in a table of fixed capacity in caller-provided memory.
//!
//! The table holds no pointers, so another process may map and read it. No call waits for another,
//! and an uncontended exclusive lock and unlock use no atomic read-modify-write: the counted lock
//! itself protects its counters. So report an acquisition **after** taking the lock, and a release
//! **before** giving it up.
//!
//! Memory that is mapped read-only allows [`LockTable::attach`] and the calls that report: snapshots,
//! aggregates, buckets and the counts of what was dropped.
//!
//! On a target without 64-bit atomics, calls on one table must not overlap.
//!
//! ```
//! use tracekit_core::locks::{Access, Limits, LockStats, LockTable, Query, Word};
//!
//! let limits = Limits { capacity: 16, record_bytes: 0 };
//! let memory: Vec<Word> = (0..limits.bytes().unwrap() / 8).map(|_| Word::new(0)).collect();
//! let locks = LockTable::init(&memory, limits, 1_000_000)?;
//! locks.acquired(0x1000, Access::Exclusive, 1, 10)?;
//! locks.released(0x1000, 25)?;
//!
//! let mut stats = [LockStats::default(); 4];
//! assert_eq!(locks.snapshot(&Query::default(), &mut stats)?, 1);
//! assert_eq!((stats[0].acquired, stats[0].hold_ns), (1, 15_000));
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod aggregates;
mod chains;
mod counting;
mod entry;
pub mod file;
mod histogram;
#[cfg(test)]
mod interleavings;
mod kind;
mod layout;
mod lock;
mod queue;
mod snapshot;
mod stats;
mod tag;

pub use crate::stacks::Word;
pub use aggregates::Aggregate;
pub use histogram::{Histogram, Measure};
pub use kind::{Access, Kind, UNTIMED};
pub use layout::{Limits, LockTable};
pub use lock::{Lock, Outcome};
pub use snapshot::{Query, Selection, Stats};
pub use stats::{CondvarStats, LockStats};
