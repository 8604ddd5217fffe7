//! A method in cells: one for its numbers, linked to the pieces of its name.

use super::layout::{JitTable, LINK, NAME_BYTES_PER_CELL};

/// What a lookup found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    /// Its first address.
    pub start: u64,
    /// Its bytes of code.
    pub size: u64,
    /// When it was added.
    pub added: u64,
    /// The length of the whole name, which may be more than was copied.
    pub name_len: usize,
}

impl Method {
    pub(super) fn covers(&self, address: u64) -> bool {
        address.checked_sub(self.start).is_some_and(|offset| offset < self.size)
    }
}

/// A method, and the first of its cells.
pub(super) struct Stored {
    pub method: Method,
    pub index: u64,
}

impl JitTable<'_> {
    pub(super) fn store_method(&self, size: u64, added: u64, name: &[u8]) -> u64 {
        let first = self.allocate();
        let mut cell = self.cell(first);
        cell.iter().zip([size, added, name.len() as u64]).for_each(|(word, value)| word.set(value));
        for piece in name.chunks(NAME_BYTES_PER_CELL) {
            let next = self.allocate();
            cell[LINK].set(next);
            cell = self.cell(next);
            for (word, bytes) in cell.iter().zip(piece.chunks(8)) {
                word.set(bytes.iter().rfold(0, |packed, &byte| packed << 8 | u64::from(byte)));
            }
        }
        first
    }

    pub(super) fn load_method(&self, start: u64, index: u64) -> Stored {
        let [size, added, name_len, _] = self.cell(index);
        let method =
            Method { start, size: size.get(), added: added.get(), name_len: name_len.get() as usize };
        Stored { method, index }
    }

    /// Copies as much as fits.
    pub(super) fn copy_name(&self, stored: &Stored, name: &mut [u8]) {
        let len = name.len().min(stored.method.name_len);
        let mut cell = self.cell(stored.index);
        for piece in name.get_mut(..len).unwrap_or_default().chunks_mut(NAME_BYTES_PER_CELL) {
            cell = self.cell(cell[LINK].get());
            for (word, bytes) in cell.iter().zip(piece.chunks_mut(8)) {
                bytes.iter_mut().zip(word.get().to_le_bytes()).for_each(|(copy, byte)| *copy = byte);
            }
        }
    }

    /// The cells join the queue in their own order, so the links between them stay as they are.
    pub(super) fn retire_method(&self, stored: &Stored) {
        let mut index = stored.index;
        self.retire(index);
        for _ in 0..stored.method.name_len.div_ceil(NAME_BYTES_PER_CELL) {
            index = self.cell(index)[LINK].get();
            self.retire(index);
        }
    }
}
