//! The table: records in address order, with an index by address and one by name.

use super::builder::{Builder, Extent};
use super::name_index::ByName;
use super::range_index::RangeIndex;
use super::record::{Record, Strings};
use super::resolve;
use super::symbol::{Completeness, Kind, MISS, NameIndex, Range, Symbol};
use crate::Cause;
use crate::memory::{Heap, List};

/// Lookups take no lock, never allocate, and finish in a bounded number of steps.
pub struct Symbols {
    pub(super) index: RangeIndex,
    bias: u64,
    /// One record per range in address order, then the aliases and labels.
    pub(super) records: List<Record>,
    range_count: usize,
    pub(super) strings: Strings,
    by_name: Option<ByName>,
    base: u64,
    is_jit: bool,
    pub(super) completeness: Completeness,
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
        const SLACK: usize = 320;
        let (count, name_bytes) = measure(ranges);
        count
            .checked_mul(size_of::<Record>())?
            .checked_add(name_bytes)?
            .checked_add(RangeIndex::bytes_for(count)?)?
            .checked_add(ByName::bytes_for(count)?)?
            .checked_add(Heap::BLOCK_OVERHEAD + SLACK)
    }

    pub(super) fn from_builder(builder: Builder, heap: Heap) -> Result<Self, Cause> {
        let (name_index, is_jit) = (builder.name_index, builder.is_jit);
        let (mut records, strings) = builder.finish();
        let range_count = resolve::into_ranges(&mut records, &strings);
        let ranges = records.get(..range_count).unwrap_or_default();
        let lowest = |kind| ranges.iter().find(|range| range.kind() == kind);
        let base = lowest(Kind::Code).or_else(|| lowest(Kind::Unknown)).map_or(0, |range| range.start);
        let index = RangeIndex::new(ranges, heap)?;
        let by_name =
            (name_index == NameIndex::Build).then(|| ByName::new(&records, &strings)).transpose()?;
        Ok(Self {
            index,
            bias: 0,
            records,
            range_count,
            strings,
            by_name,
            base,
            is_jit,
            completeness: Completeness::Whole,
        })
    }

    /// Whether it names code that a JIT made, which is in no module.
    #[doc(hidden)]
    pub fn is_jit(&self) -> bool {
        self.is_jit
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
        self.index.lookup(address.wrapping_sub(self.bias))
    }

    /// Writes the index for each address, or [`MISS`]. Faster than single lookups in a large table.
    pub fn lookup_batch(&self, addresses: &[u64], indexes: &mut [u32]) {
        self.index.lookup_batch(addresses, self.bias, indexes);
    }

    /// The range with this index.
    #[inline]
    pub fn get(&self, index: u32) -> Option<Symbol<'_>> {
        self.symbol(self.records.get(..self.range_count)?.get(index as usize)?, index)
    }

    /// The symbol, alias or label with exactly this name; of several, the one at the lowest address.
    pub fn find(&self, name: &[u8]) -> Option<Symbol<'_>> {
        let is_it = |record: &&Record| self.strings.name(record) == name;
        let record = match &self.by_name {
            Some(by_name) => by_name.find(name, &self.records, &self.strings),
            None => self.records.iter().filter(is_it).min_by_key(|record| record.precedence()),
        };
        self.symbol_of_any(record?)
    }

    /// Replaces names now, so that lookups stay safe in a signal handler. The old names can still be found.
    ///
    /// `demangle` gets a name, which a NUL follows in memory, and a buffer. It returns the new name's
    /// length, or 0 to keep the old. If that is more than fits, it is asked again with more room.
    #[doc(hidden)]
    pub fn demangled(mut self, mut demangle: impl FnMut(&[u8], &mut [u8]) -> usize) -> Result<Self, Cause> {
        const LONGEST: usize = 1 << 20;
        let mut buffer = List::filled(self.records.heap(), 1024, 0)?;
        for position in 0..self.records.len() {
            let Some(&original) = self.records.get(position) else { break };
            let mut len = demangle(self.strings.name(&original), &mut buffer);
            if (buffer.len()..LONGEST).contains(&len) {
                buffer.grow_to(len + 1, 0)?;
                len = demangle(self.strings.name(&original), &mut buffer);
            }
            if let (Some(name @ [_, ..]), Some(record)) = (buffer.get(..len), self.records.get_mut(position))
            {
                self.strings.rename(record, name)?;
                self.records.next_index()?;
                self.records.push(original)?;
            }
        }
        if self.by_name.is_some() {
            self.by_name = Some(ByName::new(&self.records, &self.strings)?);
        }
        Ok(self)
    }

    /// For a record that may be an alias or a label.
    pub(super) fn symbol_of_any(&self, record: &Record) -> Option<Symbol<'_>> {
        self.symbol(record, if record.size == 0 { MISS } else { self.index.lookup(record.start) })
    }

    #[inline(always)]
    fn symbol(&self, record: &Record, index: u32) -> Option<Symbol<'_>> {
        let (name, object) = self.strings.name_and_object(record);
        Some(Symbol {
            start: record.start.wrapping_add(self.bias),
            size: record.size,
            name,
            object,
            kind: record.kind(),
            size_is_inferred: record.is_unsized(),
            index,
            position: record.position,
            flags: record.flags(),
        })
    }
}

/// The number of ranges, and the bytes that their names take in a table.
fn measure<'a>(ranges: impl Iterator<Item = Range<'a>>) -> (usize, usize) {
    ranges.fold((0, 0usize), |(count, bytes), range| (count + 1, bytes.saturating_add(range.name.len() + 1)))
}
