//! Finds a function's entry (FDE) through the sorted table in `.eh_frame_hdr`, and reads it with its common part (CIE).

use super::cursor::{Cursor, FROM_HEADER, SIGNED_4};
use crate::unwind::memory::Memory;
use core::ops::Range;

/// No compiler writes a longer entry, so this bounds the work on bytes that are none.
const LONGEST: usize = 1 << 20;

/// Zeros are a valid one.
pub struct Entry {
    pub address: usize,
    pub code: Range<usize>,
    pub initial_instructions: Range<usize>,
    pub instructions: Range<usize>,
    pub code_factor: usize,
    pub data_factor: isize,
    pub return_column: usize,
    pub address_encoding: u8,
    pub is_signal_frame: bool,
    has_augmentation_data: bool,
}

impl Entry {
    /// Becomes the entry that covers `address`, if there is one. `index` is for a module with no header.
    #[inline(never)]
    pub fn find(
        &mut self,
        memory: &mut Memory<'_>,
        header: &Range<usize>,
        index: &[[usize; 2]],
        address: usize,
    ) -> Option<()> {
        let found = match header.is_empty() {
            true => index.get(index.partition_point(|&[start, _]| start <= address).checked_sub(1)?)?[1],
            false => search(memory, header, address)?,
        };
        self.read(memory, found).filter(|()| self.code.contains(&address))
    }

    #[inline(always)]
    pub fn read(&mut self, memory: &mut Memory<'_>, address: usize) -> Option<()> {
        self.address = address;
        let mut cursor = Cursor(self.address);
        let end = end_of(&mut cursor, memory)?;
        let common = cursor.0.wrapping_sub(u32::from_ne_bytes(cursor.bytes(memory)?) as usize);
        self.read_common(memory, Cursor(common))?;
        let start = cursor.address(memory, self.address_encoding)?;
        self.code = start..start.checked_add(cursor.number(memory, self.address_encoding)?)?;
        if self.has_augmentation_data {
            cursor.skip_block(memory)?;
        }
        self.instructions = cursor.0..end;
        Some(())
    }

    fn read_common(&mut self, memory: &mut Memory<'_>, mut cursor: Cursor) -> Option<()> {
        let end = end_of(&mut cursor, memory)?;
        let [0, 0, 0, 0, version] = cursor.bytes(memory)? else { return None };
        let mut letters = Cursor(cursor.0);
        while cursor.u8(memory).filter(|_| cursor.0 < end)? != 0 {}
        (self.code_factor, self.data_factor) = (cursor.unsigned(memory)?, cursor.signed(memory)?);
        self.return_column =
            if version == 1 { cursor.u8(memory)?.into() } else { cursor.unsigned(memory)? };
        (self.address_encoding, self.is_signal_frame) = (0, false);
        self.has_augmentation_data = match letters.u8(memory)? {
            b'z' => true,
            0 => false,
            _ => return None,
        };
        if self.has_augmentation_data {
            let mut data = Cursor(cursor.0);
            cursor.skip_block(memory)?;
            data.unsigned(memory)?;
            while letters.0 < end {
                match letters.u8(memory)? {
                    b'R' => self.address_encoding = data.u8(memory)?,
                    b'S' => self.is_signal_frame = true,
                    b'L' => _ = data.u8(memory)?,
                    b'P' => _ = data.u8(memory).and_then(|encoding| data.number(memory, encoding))?,
                    // AArch64's second signing key, and tagged stacks.
                    b'B' | b'G' => {}
                    _ => break,
                }
            }
        }
        self.initial_instructions = cursor.0..end;
        Some(())
    }
}

pub fn end_of(cursor: &mut Cursor, memory: &mut Memory<'_>) -> Option<usize> {
    let len = u32::from_ne_bytes(cursor.bytes(memory)?) as usize;
    cursor.0.checked_add(len).filter(|_| len < LONGEST)
}

/// The last entry that starts at or before `address`.
fn search(memory: &mut Memory<'_>, header: &Range<usize>, address: usize) -> Option<usize> {
    let mut cursor = Cursor(header.start);
    let [version, section_encoding, count_encoding, table_encoding] = cursor.bytes(memory)?;
    if version != 1 || table_encoding != FROM_HEADER | SIGNED_4 {
        return None;
    }
    cursor.number(memory, section_encoding)?;
    let count = cursor.number(memory, count_encoding)?.min(header.len() / 8);
    let mut target = |offset: usize| {
        Some(header.start.wrapping_add_signed(memory.u32(cursor.0.wrapping_add(offset))? as i32 as isize))
    };
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if target(8 * middle)? <= address { (middle + 1, high) } else { (low, middle) };
    }
    target(8 * low.checked_sub(1)? + 4)
}
