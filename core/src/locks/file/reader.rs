//! Copies the parts of a lock file out of memory. The memory may be read-only, and the program may still be
//! writing to it, or have scribbled on it.

#![allow(unsafe_code, reason = "the layout's structs are filled from words")]

use super::layout::{Header, LOCK_FILE_MAGIC, LockFile, MAX_WAITERS, Use, Waiter};
use crate::Cause;
use crate::locks::layout::LockTable;
use crate::stacks::Word;
use bytemuck::{Pod, Zeroable};
use core::mem::offset_of;

macro_rules! plain_data {
    ($($name:ident)*) => {$(
        // SAFETY: it is `repr(C)` and holds only integers, in whole words, so it has no padding.
        unsafe impl Zeroable for $name {}
        // SAFETY: likewise.
        unsafe impl Pod for $name {}
    )*};
}

plain_data!(Header Use Waiter);

/// What a file's magic number says of its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The one that is defined here.
    Current,
    /// That of another release.
    Other,
    /// None at all.
    NotALockFile,
}

/// A view of a lock file.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    words: &'a [Word],
    header: Header,
}

/// `None` if the words end before it does.
fn copy_at<T: Pod>(words: &[Word], byte_offset: usize) -> Option<T> {
    let words = words.get(byte_offset / size_of::<Word>()..)?.get(..size_of::<T>() / size_of::<Word>())?;
    let mut copy = T::zeroed();
    let (chunks, _) = bytemuck::bytes_of_mut(&mut copy).as_chunks_mut();
    chunks.iter_mut().zip(words).for_each(|(chunk, word)| *chunk = word.read().to_ne_bytes());
    Some(copy)
}

impl<'a> Reader<'a> {
    /// Copies the header, once. `None` if the words are too few for one.
    pub fn new(words: &'a [Word]) -> Option<Self> {
        Some(Self { words, header: copy_at(words, offset_of!(LockFile, header))? })
    }

    /// The other calls are safe whatever it is, but make sense only if it is current.
    pub fn version(&self) -> Version {
        match self.header.magic ^ LOCK_FILE_MAGIC {
            0 => Version::Current,
            1..=0xff => Version::Other,
            _ => Version::NotALockFile,
        }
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
