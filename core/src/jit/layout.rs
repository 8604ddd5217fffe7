//! The table in memory: a header, a ring of versions, then the cells. All are words.

use super::word::Word;
use crate::Cause;

/// "tkjit" and the layout's version.
const SIGNATURE: u64 = u64::from_be_bytes(*b"tkjit\0\0\x01");

// The header. Its first eight words never change.
const MAGIC: usize = 0;
const WORDS: usize = 1;
const HISTORY: usize = 2;
pub(super) const METHOD_LIMIT: usize = 3;
pub(super) const NAME_LIMIT: usize = 4;
// The versions that may be read, and the time of the oldest.
pub(super) const OLDEST: usize = 8;
pub(super) const NEWEST: usize = 9;
pub(super) const HORIZON: usize = 10;
// Lookups read none of the rest.
pub(super) const LOCK: usize = 16;
/// The root of the tree that is being changed.
pub(super) const DRAFT: usize = 17;
pub(super) const LIVE: usize = 18;
pub(super) const NAME_BYTES: usize = 19;
pub(super) const DROPPED: usize = 20;
/// The last cell that was ever handed out. Those after it are not initialised.
pub(super) const TOUCHED: usize = 21;
// The queue of retired cells: its ends, and how many have ever joined and left it.
pub(super) const QUEUE_HEAD: usize = 22;
pub(super) const QUEUE_TAIL: usize = 23;
pub(super) const RETIRED: usize = 24;
pub(super) const REUSED: usize = 25;

/// A time, a root, and how many cells had been retired by then.
pub(super) type Version = [Word; 3];
pub(super) const TIME: usize = 0;
pub(super) const ROOT: usize = 1;
pub(super) const RETIRED_BY_THEN: usize = 2;

/// A tree node, a method or a piece of a name: three words, and a link to another cell.
pub(super) type Cell = [Word; 4];
pub(super) const LINK: usize = 3;
pub(super) const NAME_BYTES_PER_CELL: usize = 24;
/// The index that stands for no cell.
pub(super) const NONE: u64 = 0;

/// A path through a million nodes averages 28, which leaves room for a method and its name.
const CELLS_PER_CHANGE: u64 = 40;

/// What a table has room for.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Live methods.
    pub methods: usize,
    /// The bytes of their names, together.
    pub name_bytes: usize,
    /// How many changes a lookup can see back past. Changes that end unusually much count for more.
    pub history: usize,
}

impl Limits {
    /// The words that a table takes. `None` for no methods or no history, and past 2^32 cells.
    pub fn words(self) -> Option<usize> {
        let narrow = |limit| u32::try_from(limit).ok().map(u64::from);
        let (methods, name_bytes, history) =
            (narrow(self.methods)?, narrow(self.name_bytes)?, narrow(self.history)?);
        let name_cells = name_bytes.div_ceil(NAME_BYTES_PER_CELL as u64);
        // Each method has a node, a cell of its own, and a last piece of name that may be almost empty.
        let live = 3 * methods + name_cells;
        // With no history left, there is still room to copy every node and add the longest name.
        let worst_change = methods + 2 + name_cells;
        let cells = u32::try_from(1 + live + worst_change + history * CELLS_PER_CHANGE).ok()?;
        let words = JitTable::HEADER_WORDS as u64 + 3 * (history + 1) + 4 * u64::from(cells);
        (methods > 0 && history > 0 && words <= isize::MAX as u64 / 8).then_some(words as usize)
    }
}

/// A view of a JIT table. It is cheap to copy, and any number may be in use at once.
#[derive(Clone, Copy)]
pub struct JitTable<'a> {
    pub(super) header: &'a [Word; JitTable::HEADER_WORDS],
    pub(super) versions: &'a [Version],
    pub(super) cells: &'a [Cell],
    /// The first of each, which an index out of range gets instead of a panic.
    fallback: (&'a Version, &'a Cell),
}

impl<'a> JitTable<'a> {
    /// How much of a table [`words_at`](Self::words_at) reads.
    pub const HEADER_WORDS: usize = 32;

    /// Makes an empty table at the start of `memory`. Cells are not touched until they are needed.
    pub fn init(memory: &'a [Word], limits: Limits) -> Result<Self, Cause> {
        let words = limits.words().ok_or(Cause::BadJitLimits)?;
        let table = Self::within(memory, words, limits.history).ok_or(Cause::BlockTooSmall)?;
        table.header.iter().chain(table.version(0)).for_each(|word| word.set(0));
        table.header[WORDS].set(words as u64);
        table.header[HISTORY].set(limits.history as u64);
        table.header[METHOD_LIMIT].set(limits.methods as u64);
        table.header[NAME_LIMIT].set(limits.name_bytes as u64);
        table.header[MAGIC].set(SIGNATURE);
        Ok(table)
    }

    /// The length of the table that starts with these words, if one does.
    #[inline]
    pub fn words_at(header: &[Word]) -> Option<usize> {
        let header: &[Word; JitTable::HEADER_WORDS] = header.first_chunk()?;
        (header[MAGIC].get() == SIGNATURE).then(|| header[WORDS].get() as usize)
    }

    /// Another view of the table in `memory`, if it holds one.
    #[inline]
    pub fn attach(memory: &'a [Word]) -> Option<Self> {
        Self::within(memory, Self::words_at(memory)?, memory.get(HISTORY)?.get() as usize)
    }

    #[inline]
    fn within(memory: &'a [Word], words: usize, history: usize) -> Option<Self> {
        let (header, rest) = memory.get(..words)?.split_first_chunk()?;
        let (versions, cells) = rest.split_at_checked(history.checked_add(1)?.checked_mul(3)?)?;
        let (versions, cells) = (versions.as_chunks().0, cells.as_chunks().0);
        Some(Self { header, versions, cells, fallback: (versions.first()?, cells.first()?) })
    }

    pub(super) fn version(&self, number: u64) -> &'a Version {
        let slot = number.checked_rem(self.versions.len() as u64);
        slot.and_then(|slot| self.versions.get(slot as usize)).unwrap_or(self.fallback.0)
    }

    /// A lookup that has lost its version may ask for any index.
    pub(super) fn cell(&self, index: u64) -> &'a Cell {
        self.cells.get(index as usize).unwrap_or(self.fallback.1)
    }
}
