//! A stack table with a header of its own.

use super::table::{Record, StackTable, Tag};
use super::word::Word;
use crate::Cause;

const MAGIC: u64 = u64::from_be_bytes(*b"tkstack\x01");
/// The magic, the count of all words, that of the used ones, and the count and weight that found no room.
const HEADER_WORDS: usize = 5;
const FEWEST_WORDS: usize = 32;

/// A view of such a table. It is cheap to copy, and any number may be in use at once.
#[derive(Clone, Copy)]
pub struct Stacks<'a> {
    /// For records other than stacks.
    pub table: StackTable<'a>,
    dropped: [&'a Word; 2],
}

impl<'a> Stacks<'a> {
    /// Makes an empty one. It touches only the first 64th of the memory.
    pub fn init(memory: &'a [Word]) -> Result<Self, Cause> {
        let stacks = Self::within(memory).ok_or(Cause::BlockTooSmall)?;
        stacks.table.heads().iter().for_each(|head| head.set(0));
        Self::init_zeroed(memory)
    }

    /// Likewise in memory that is all zeros, of which it touches only the start.
    pub fn init_zeroed(memory: &'a [Word]) -> Result<Self, Cause> {
        let stacks = Self::within(memory).ok_or(Cause::BlockTooSmall)?;
        let header = [MAGIC, memory.len() as u64, stacks.table.heads().len() as u64, 0, 0];
        memory.iter().zip(header).for_each(|(word, value)| word.set(value));
        Ok(stacks)
    }

    /// The count of words of the table that starts with these two, if one does.
    pub fn len_of([magic, len]: &[Word; 2]) -> Option<usize> {
        (magic.read_constant() == MAGIC).then(|| len.read_constant() as usize)
    }

    /// The table that was made in `memory`.
    pub fn within(memory: &'a [Word]) -> Option<Self> {
        let ([_, _, used, count, weight], words) = memory.split_first_chunk::<HEADER_WORDS>()?;
        (memory.len() >= FEWEST_WORDS)
            .then_some(Self { table: StackTable { words, used }, dropped: [count, weight] })
    }

    /// Counts one more of this stack, and `weight` with it. Returns its id, which is never 0.
    pub fn add(&self, stack: impl Iterator<Item = u64> + Clone, weight: u64) -> Result<u64, Cause> {
        let Some(record) = self.table.find_or_insert(Tag::STACK, stack, 0) else {
            self.dropped.iter().zip([1, weight]).for_each(|(sum, amount)| _ = sum.add(amount));
            return Err(Cause::StackTableFull);
        };
        record.add(weight);
        Ok(record.id)
    }

    /// In no particular order. It may run beside any other call.
    pub fn iter(&self) -> impl Iterator<Item = Record<'a>> + use<'a> {
        self.table.records().filter(|record| record.has_tag(Tag::STACK) && record.count.read() != 0)
    }

    /// How many additions found no room, and their weight.
    pub fn dropped(&self) -> [u64; 2] {
        self.dropped.map(Word::read)
    }
}
