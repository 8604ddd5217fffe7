//! Call stacks with their weights, in caller-provided memory that any thread or signal handler may add to.
//!
//! A stack is return addresses, the innermost first. The table takes any words, and the lock table keeps its histograms
//! and aggregates in one. On a target without 64-bit atomics, calls on one table must not overlap.
//!
//! ```
//! use tracekit_core::stacks::{Stacks, Word};
//!
//! let memory: Vec<Word> = (0..512).map(|_| Word::new(0)).collect();
//! let stacks = Stacks::init(&memory)?;
//! for bytes in [100, 20] {
//!     stacks.add([0x1234, 0x1100].into_iter(), bytes)?;
//! }
//! assert!(stacks.iter().map(|stack| (stack.count.read(), stack.total.read())).eq([(2, 120)]));
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod standalone;
mod table;
mod word;

pub use standalone::Stacks;
pub use table::{Record, StackTable, Tag};
pub use word::Word;

/// The last entry of a stack whose outer frames are not known.
pub const CUT: u64 = u64::MAX;
/// No stack has more entries.
pub const MAX_DEPTH: usize = 1024;
