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
mod directory;
mod elf;
mod files;
mod formats;
mod name_table;
mod names;
mod prepare;
mod record;
mod replaced;
mod resolve;

use crate::io::Source;
use crate::memory::{HashIndex, Heap, List, hash_of};
use crate::{Cause, Error};
use builder::{Builder, Extent};
use directory::Directory;
pub use name_table::{Location, NameTable};
use record::{Record, Strings};
#[doc(hidden)]
pub use {
    elf::{BuildId, build_id_in},
    files::{Files, Loader},
    prepare::{Demangler, Placement},
};

/// The index that a batch lookup gives for a miss.
pub const MISS: u32 = u32::MAX;

/// What a range holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    Unknown,
    Code,
    Data,
}

/// How a source ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum Completeness {
    /// As far as can be told, all of it was there.
    #[default]
    Whole,
    /// It lacks its final newline or blank line. An editor may have removed that, or it may be cut.
    Abrupt,
    /// Part of it is missing. The table has the rest.
    Cut,
}

/// One of the caller's own ranges.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Range<'a> {
    /// The first address.
    pub start: u64,
    /// In bytes. An empty range is found only by name.
    pub size: u64,
    /// Copied into the table.
    pub name: &'a [u8],
}

impl<'a> Range<'a> {
    /// The range `start..start + size`.
    pub fn new(start: u64, size: u64, name: &'a [u8]) -> Self {
        Self { start, size, name }
    }
}

/// A named range. In the table's memory, a NUL follows each of its strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// The first address, with the table's bias added.
    pub start: u64,
    /// In bytes; 0 for a label inside another symbol.
    pub size: u64,
    /// As the source spells it.
    pub name: &'a [u8],
    /// The object file that defined it, or empty.
    pub object: &'a [u8],
    /// Code or data, where the source tells.
    pub kind: Kind,
    /// The source gave no size, so the range runs to the next symbol or its section's end.
    pub size_is_inferred: bool,
    /// For [`Symbols::get`]; [`MISS`] for a label.
    pub index: u32,
    /// How many symbols came before it in the source.
    pub position: u32,
}

/// Lookups take no lock, never allocate, and finish in a bounded number of steps.
pub struct Symbols {
    directory: Directory,
    bias: u64,
    /// One record per range in address order, then the aliases and labels.
    records: List<Record>,
    range_count: usize,
    strings: Strings,
    by_name: HashIndex<u32>,
    base: u64,
    completeness: Completeness,
}

impl Symbols {
    /// A table of the caller's ranges, in any order. Where they overlap, the greatest start wins.
    pub fn from_ranges<'a>(
        ranges: impl Iterator<Item = Range<'a>> + Clone,
        heap: Heap,
    ) -> Result<Self, Cause> {
        let (count, name_bytes) = measure(ranges.clone());
        let mut builder = Builder::new(heap)?;
        builder.reserve(count, name_bytes)?;
        for range in ranges {
            let extent = if range.size == 0 { Extent::Within(0) } else { Extent::Exactly(range.size) };
            builder.add(range.name, range.start, extent, Kind::Unknown)?;
        }
        Self::from_builder(builder, heap)
    }

    /// A block of this size is enough for [`Heap::in_block`] to serve [`from_ranges`](Self::from_ranges).
    #[doc(hidden)]
    pub fn bytes_for<'a>(ranges: impl Iterator<Item = Range<'a>>) -> Option<usize> {
        const SMALL_CHANGE: usize = 256;
        let (count, name_bytes) = measure(ranges);
        count
            .checked_mul(size_of::<Record>())?
            .checked_add(name_bytes)?
            .checked_add(Directory::bytes_for(count)?)?
            .checked_add(HashIndex::<u32>::bytes_for(count)?)?
            .checked_add(Heap::BLOCK_OVERHEAD + SMALL_CHANGE)
    }

    /// Reads a linker map, a perf map, a `mono -v` log or an `nm` listing.
    /// The format is recognised by content. The text is not kept.
    pub fn from_map(source: &mut impl Source, heap: Heap) -> Result<Self, Error> {
        let mut builder = Builder::new(heap)?;
        let completeness = formats::read(source, &mut builder, heap)?;
        Ok(Self { completeness, ..Self::from_builder(builder, heap)? })
    }

    fn from_builder(builder: Builder, heap: Heap) -> Result<Self, Cause> {
        let (mut records, strings) = builder.finish();
        let range_count = resolve::into_ranges(&mut records, &strings);
        let ranges = records.get(..range_count).unwrap_or_default();
        let lowest = |kind| ranges.iter().find(|range| range.kind() == kind);
        let base = lowest(Kind::Code).or_else(|| lowest(Kind::Unknown)).map_or(0, |range| range.start);
        let directory = Directory::new(ranges, heap)?;
        let by_name = names::index_names(&records, &strings)?;
        Ok(Self {
            directory,
            bias: 0,
            records,
            range_count,
            strings,
            by_name,
            base,
            completeness: Completeness::Whole,
        })
    }

    /// Whether all of the source was there.
    #[doc(hidden)]
    pub fn completeness(&self) -> Completeness {
        self.completeness
    }

    /// The source's address for its lowest function, or 0 if it has none.
    pub fn base(&self) -> u64 {
        self.base
    }

    /// From now on, addresses in and out are the source's plus `bias`, modulo 2^64.
    pub fn set_bias(&mut self, bias: u64) {
        self.bias = bias;
    }

    /// From now on, addresses in and out count from the lowest function, which is at `loaded_at`.
    pub fn set_base(&mut self, loaded_at: u64) {
        self.bias = loaded_at.wrapping_sub(self.base);
    }

    /// What is added to the source's addresses.
    pub fn bias(&self) -> u64 {
        self.bias
    }

    /// The number of ranges. Indexes count them from 0, in address order.
    pub fn len(&self) -> usize {
        self.range_count
    }

    /// Whether every lookup misses.
    pub fn is_empty(&self) -> bool {
        self.range_count == 0
    }

    /// The range that covers `address`. A gap is a miss.
    #[inline(always)]
    pub fn lookup(&self, address: u64) -> Option<Symbol<'_>> {
        let index = self.index_of(address);
        self.symbol(self.records.get(index as usize)?, index)
    }

    /// The index of the range that covers `address`, or [`MISS`]. It does not read the range's record.
    #[inline(always)]
    pub fn index_of(&self, address: u64) -> u32 {
        self.directory.lookup(address.wrapping_sub(self.bias))
    }

    /// Writes the index for each address, or [`MISS`]. Faster than single lookups in a large table.
    pub fn lookup_batch(&self, addresses: &[u64], indexes: &mut [u32]) {
        self.directory.lookup_batch(addresses, self.bias, indexes);
    }

    /// The range with this index.
    #[inline]
    pub fn get(&self, index: u32) -> Option<Symbol<'_>> {
        self.symbol(self.records.get(..self.range_count)?.get(index as usize)?, index)
    }

    /// The symbol, alias or label with exactly this name; of several, the one at the lowest address.
    pub fn find(&self, name: &[u8]) -> Option<Symbol<'_>> {
        let record_at = |&index: &u32| self.records.get(index as usize);
        let is_it = |index: &u32| record_at(index).is_some_and(|record| self.strings.name(record) == name);
        let record = record_at(self.by_name.find(hash_of(name), is_it)?)?;
        self.symbol(record, if record.size == 0 { MISS } else { self.directory.lookup(record.start) })
    }

    #[inline(always)]
    fn symbol(&self, record: &Record, index: u32) -> Option<Symbol<'_>> {
        let (name, object) = self.strings.name_and_object(record)?;
        Some(Symbol {
            start: record.start.wrapping_add(self.bias),
            size: record.size,
            name,
            object,
            kind: record.kind(),
            size_is_inferred: record.is_unsized(),
            index,
            position: record.position,
        })
    }
}

/// The number of ranges, and the bytes that their names take in a table.
fn measure<'a>(ranges: impl Iterator<Item = Range<'a>>) -> (usize, usize) {
    ranges.fold((0, 0usize), |(count, bytes), range| (count + 1, bytes.saturating_add(range.name.len() + 1)))
}
