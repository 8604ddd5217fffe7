//! A table from a source that is read from start to end: any text, or a jitdump file.

use super::builder::Builder;
use super::formats;
use super::symbol::{Completeness, NameIndex};
use super::table::Symbols;
use crate::Error;
use crate::io::Source;
use crate::memory::Heap;

impl Symbols {
    /// Reads a linker map, a perf map, a jitdump file, a `mono -v` log or an `nm` listing.
    /// The format is recognised by content. The source is not kept.
    pub fn from_map(source: &mut impl Source, heap: Heap) -> Result<Self, Error> {
        Self::from_map_with(source, NameIndex::Build, heap)
    }

    /// Likewise, for a caller who may not need the index by name.
    #[doc(hidden)]
    pub fn from_map_with(source: &mut impl Source, name_index: NameIndex, heap: Heap) -> Result<Self, Error> {
        Self::read(name_index, heap, |builder| formats::read(source, None, builder, heap))
    }

    /// Reads a jitdump file as things stood at `time`, which is on the file's own clock.
    /// Any other source is an error, since it has no times.
    pub fn from_jitdump_at(source: &mut impl Source, time: u64, heap: Heap) -> Result<Self, Error> {
        Self::read(NameIndex::Build, heap, |builder| formats::read(source, Some(time), builder, heap))
    }

    fn read(
        name_index: NameIndex,
        heap: Heap,
        fill: impl FnOnce(&mut Builder) -> Result<Completeness, Error>,
    ) -> Result<Self, Error> {
        let mut builder = Builder::new(heap)?;
        builder.name_index = name_index;
        let completeness = fill(&mut builder)?;
        let mut symbols = Self::from_builder(builder, heap)?;
        symbols.completeness = completeness;
        Ok(symbols)
    }
}
