//! Names for code that a runtime adds and removes while others look up, in caller-provided memory.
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
mod update;
mod word;

pub use layout::{JitTable, Limits};
pub use lookup::Miss;
pub use method::Method;
pub use update::Stats;
pub use word::Word;
