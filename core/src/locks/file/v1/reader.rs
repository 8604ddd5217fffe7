//! Copies the parts of such a file out of memory.

use super::layout::{Header, LockFile, MAX_WAITERS, Waiter};
use crate::Cause;
use crate::locks::file::plain_data::{copy_at, plain_data};
use crate::locks::layout::LockTable;
use crate::stacks::Word;
use core::mem::offset_of;

plain_data!(Header Waiter);

/// A view of a lock file.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    words: &'a [Word],
    header: Header,
}

impl<'a> Reader<'a> {
    /// Copies the header, once. `None` if the words are too few for one.
    pub fn new(words: &'a [Word]) -> Option<Self> {
        Some(Self { words, header: copy_at(words, offset_of!(LockFile, header))? })
    }

    /// As it was when the view was made.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// There is none until the program uses a lock.
    pub fn table(&self) -> Result<Option<LockTable<'a>>, Cause> {
        let words = self.words.get(size_of::<LockFile>() / size_of::<Word>()..).unwrap_or_default();
        (self.header.has_table != 0).then(|| LockTable::attach(words)).transpose()
    }

    /// Each slot that has been used, with the thread that is blocked there now. A copy may be torn unless a
    /// second one is the same.
    pub fn waiters(&self) -> impl Iterator<Item = Option<Waiter>> {
        (0..self.header.waiters_used.min(MAX_WAITERS as u64) as usize).map(|slot| {
            let offset = offset_of!(LockFile, waiters) + slot * size_of::<Waiter>();
            copy_at(self.words, offset).filter(|waiter: &Waiter| waiter.serial % 2 == 1)
        })
    }
}
