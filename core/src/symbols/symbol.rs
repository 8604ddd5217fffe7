//! What goes into a table, and what a lookup gives.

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
    /// It starts with NULs or half a line, as a log does that was emptied or trimmed as it was written.
    StartMissing,
}

/// Whether a table gets the hash index that makes a search by name fast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum NameIndex {
    /// It does.
    Build,
    /// A search by name reads every record instead.
    Skip,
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
    pub(super) flags: u8,
}

impl Symbol<'_> {
    /// Whether this name is only a guess for `address`, which it covers. Then the source gave neither a
    /// size nor a section of the symbol's own, so the address may belong to something that the source
    /// does not list, such as a static function in a GNU map. The first byte is never a guess.
    #[inline]
    pub fn is_guess(&self, address: u64) -> bool {
        self.end_is_guessed() && address != self.start
    }

    /// Whether every address but the first is a guess.
    #[doc(hidden)]
    #[inline]
    pub fn end_is_guessed(&self) -> bool {
        self.flags & flags::END_GUESSED != 0
    }

    /// Whether a JIT has since moved this code, so that the table also has it at its new address.
    #[doc(hidden)]
    pub fn has_moved(&self) -> bool {
        self.flags & flags::MOVED != 0
    }

    /// The `TK_SYMBOL_` bits.
    #[doc(hidden)]
    #[inline(always)]
    pub fn c_flags(&self) -> u32 {
        (self.flags & (flags::CODE | flags::DATA | flags::UNSIZED | flags::END_GUESSED)).into()
    }
}

/// What is known about a symbol. The first four have the values of C's `TK_SYMBOL_` bits.
pub(super) mod flags {
    pub const CODE: u8 = 1;
    pub const DATA: u8 = 2;
    pub const UNSIZED: u8 = 4;
    pub const END_GUESSED: u8 = 8;
    /// The name is the last choice: that of a function's cold part, or an old version of a symbol.
    pub const SECONDARY: u8 = 16;
    pub const MOVED: u8 = 32;
    /// It turned out to name nothing, and does not reach the table.
    pub const DISCARDED: u8 = 64;
}
