//! Names for addresses: an immutable table of ranges, from the caller, a map or an ELF file.
//!
//! ```
//! use tracekit_core::memory::Heap;
//! use tracekit_core::symbols::{Range, Symbols};
//!
//! let ranges = [Range::new(0x1000, 0x20, b"parse"), Range::new(0x1040, 0x10, b"print")];
//! let symbols = Symbols::from_ranges(ranges.into_iter(), Heap::GLOBAL)?;
//! assert_eq!(symbols.lookup(0x101f).unwrap().name, b"parse");
//! assert!(symbols.lookup(0x1020).is_none());
//! # Ok::<(), tracekit_core::Error>(())
//! ```

mod boundaries;
mod bucket;
mod builder;
mod elf;
mod files;
mod formats;
mod listing;
mod name_index;
mod name_table;
mod prepare;
mod range_index;
mod record;
mod replaced;
mod resolve;
mod sources;
mod symbol;
mod table;

pub use name_table::{Location, NameTable};
pub use symbol::{Kind, MISS, Range, Symbol};
pub use table::Symbols;
#[doc(hidden)]
pub use {
    elf::{BuildId, build_id_in},
    files::{Files, Loader},
    formats::{JitRecord, for_each_jit_record},
    prepare::{Demangler, Placement},
    symbol::{Completeness, NameIndex},
};
