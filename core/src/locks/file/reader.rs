//! Walks the records of a lock file.

use super::layout::*;
use super::plain_data::{copy_at, plain_data};
use crate::stacks::{Stacks, Word};
use core::mem::offset_of;

plain_data!(Header Record Use Wait ThreadState Counters Charge Octave);

/// `None` if this is no lock file's magic number.
pub fn version_of(magic: u64) -> Option<u8> {
    (magic >> 8 == LOCK_FILE_MAGIC >> 8).then_some(magic as u8)
}

/// A record that is meant for readers.
#[allow(missing_docs, reason = "the layout's `RECORD_` constants describe each")]
pub enum Part<'a> {
    Keys {
        /// What is added to the ids of this table.
        first_id: u64,
        table: Stacks<'a>,
    },
    /// Its byte offset, for [`Reader::thread`].
    Thread(usize),
    Counters(Counters),
    Charge(Charge),
    Octave(Octave),
}

/// A view of a lock file.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    words: &'a [Word],
    header: Header,
}

impl<'a> Reader<'a> {
    /// Copies the header, once. `None` if the words are fewer than it says.
    pub fn new(words: &'a [Word]) -> Option<Self> {
        let header: Header = copy_at(words, 0)?;
        let up_to = |bytes| usize::try_from(bytes).map_or(usize::MAX, |bytes| bytes / size_of::<Word>());
        let words = words.get(..up_to(header.size))?.get(..up_to(header.used))?;
        Some(Self { words, header })
    }

    /// As it was when the view was made.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Those that had their room when the view was made.
    pub fn parts(self) -> impl Iterator<Item = Part<'a>> {
        let mut next = size_of::<Header>();
        let records = core::iter::from_fn(move || {
            let (offset, record): (_, Record) = (next, copy_at(self.words, next)?);
            next = offset.checked_add((record.bytes as usize / RECORD_ALIGN).max(1) * RECORD_ALIGN)?;
            Some((offset, next, record.kind))
        });
        records.filter_map(move |(start, end, kind)| self.part(start, end, kind))
    }

    fn part(self, start: usize, end: usize, kind: u32) -> Option<Part<'a>> {
        let words = self.words.get(..end / size_of::<Word>())?;
        match kind {
            RECORD_KEYS => {
                let first = (start + RECORD_ALIGN) / size_of::<Word>();
                Some(Part::Keys { first_id: first as u64, table: Stacks::within(words.get(first..)?)? })
            }
            RECORD_THREAD => (end - start >= size_of::<ThreadState>()).then_some(Part::Thread(start)),
            RECORD_COUNTERS => copy_at(words, start).map(Part::Counters),
            RECORD_CHARGE => copy_at(words, start).map(Part::Charge),
            RECORD_OCTAVE => copy_at(words, start).map(Part::Octave),
            _ => None,
        }
    }

    /// The id and the wait of [`Reader::thread`], without the cost of its holds.
    pub fn wait(&self, offset: usize) -> Option<(u32, Wait)> {
        let [id, _]: [u32; 2] = copy_at(self.words, offset.checked_add(offset_of!(ThreadState, id))?)?;
        Some((id, copy_at(self.words, offset.checked_add(offset_of!(ThreadState, wait))?)?))
    }

    /// As it is now. A copy may be torn unless a second one has the same wait.
    pub fn thread(&self, offset: usize) -> Option<ThreadState> {
        copy_at(self.words, offset)
    }
}
