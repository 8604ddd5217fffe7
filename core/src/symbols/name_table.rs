//! Function names in a form that is read where it lies, such as in flash.
//!
//! ```text
//! table  = "TKNT" version:u32 length:u32 block_count:u32 bias:u64 block* seal? piece*
//! block  = address:u64 offset:u32     of every 16th piece
//! seal   = 1:u8 anchor:u32 sum:u32*   a sum for each block; 1.0.0 neither wrote nor reads it
//! piece  = gap:n span:n lead:n name NUL
//! ```
//!
//! Fixed-width numbers are little-endian. An `n` has seven bits a byte, highest first, and the top bit
//! set in all bytes but its last. A piece is a run of addresses that have one name: a function, or what
//! the ranges inside it leave. It starts `gap` bytes after the piece before it, or at its block's address,
//! covers `span + 1` bytes, and lies `lead` bytes into its function.
//!
//! ```
//! use tracekit_core::memory::Heap;
//! use tracekit_core::symbols::{NameTable, Range, Symbols};
//!
//! let symbols = Symbols::from_ranges([Range::new(0x1000, 0x20, b"parse")].into_iter(), Heap::GLOBAL)?;
//! let bytes = symbols.to_name_table(symbols.bias(), |name| name)?;
//! let found = NameTable::new(&bytes)?.lookup(0x1004)?.unwrap();
//! assert_eq!((found.name, found.offset), (&b"parse"[..], 4));
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod layout;
mod reader;
mod writer;

pub use reader::{Location, NameTable};
