//! Runs an entry's instructions up to an address, to learn where the caller's registers are there.

use super::cursor::Cursor;
use super::entry::Entry;
use crate::unwind::memory::Memory;
use crate::unwind::registers::COUNT;
use core::ops::Range;

const REMEMBERED_LIMIT: usize = 4;

/// Offsets are from the canonical frame address (CFA), and the places of expressions from the entry.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Saved {
    Unchanged = 0,
    Undefined,
    AtOffset(i32),
    IsOffset(i32),
    InRegister(u32),
    AtExpression(i32),
    IsExpression(i32),
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Row {
    pub cfa_register: u32,
    pub cfa_offset: i32,
    /// In place of those two, unless it is 0.
    pub cfa_expression: i32,
    pub saved: [Saved; COUNT],
}

/// Zeros are valid.
pub struct Rows {
    pub current: Row,
    initial: Row,
    remembered: [Row; REMEMBERED_LIMIT],
}

impl Rows {
    pub fn run_to(&mut self, memory: &mut Memory<'_>, entry: &Entry, address: usize) -> Option<()> {
        let row = &mut self.current;
        (row.cfa_register, row.cfa_offset, row.cfa_expression) = (u32::MAX, 0, 0);
        row.saved.fill(Saved::Unchanged);
        self.run(memory, entry, entry.initial_instructions.clone(), usize::MAX)?;
        self.initial = self.current;
        self.run(memory, entry, entry.instructions.clone(), address)
    }

    #[inline(never)]
    fn run(
        &mut self,
        memory: &mut Memory<'_>,
        entry: &Entry,
        instructions: Range<usize>,
        address: usize,
    ) -> Option<()> {
        let (mut cursor, mut location, mut depth) = (Cursor(instructions.start), entry.code.start, 0);
        let factored = |number: isize| i32::try_from(number.checked_mul(entry.data_factor)?).ok();
        let expression = |cursor: &mut Cursor, memory: &mut Memory<'_>| {
            let place = i32::try_from(cursor.0.wrapping_sub(entry.address) as isize).ok();
            cursor.skip_block(memory).and(place)
        };
        while cursor.0 < instructions.end && location <= address {
            let (code, row) = (cursor.u8(memory)?, &mut self.current);
            let mut advance =
                |steps: usize| location = location.saturating_add(steps.saturating_mul(entry.code_factor));
            let register = match code {
                0x80.. => usize::from(code & 0x3f),
                0x05..=0x09 | 0x0c | 0x0d | 0x10..=0x12 | 0x14..=0x16 => cursor.unsigned(memory)?,
                _ => 0,
            };
            let saved = match code {
                0x80..0xc0 | 0x05 => Some(Saved::AtOffset(factored(cursor.unsigned(memory)? as isize)?)),
                0xc0.. | 0x06 => self.initial.saved.get(register).copied(),
                0x07 => Some(Saved::Undefined),
                0x08 => Some(Saved::Unchanged),
                0x09 => Some(Saved::InRegister(cursor.unsigned(memory)?.try_into().ok()?)),
                0x10 => Some(Saved::AtExpression(expression(&mut cursor, memory)?)),
                0x11 => Some(Saved::AtOffset(factored(cursor.signed(memory)?)?)),
                0x14 => Some(Saved::IsOffset(factored(cursor.unsigned(memory)? as isize)?)),
                0x15 => Some(Saved::IsOffset(factored(cursor.signed(memory)?)?)),
                0x16 => Some(Saved::IsExpression(expression(&mut cursor, memory)?)),
                _ => {
                    match code {
                        0x40..0x80 => advance((code & 0x3f).into()),
                        0x02 => advance(cursor.u8(memory)?.into()),
                        0x03 => advance(u16::from_ne_bytes(cursor.bytes(memory)?).into()),
                        0x04 => advance(u32::from_ne_bytes(cursor.bytes(memory)?) as usize),
                        0x01 => location = cursor.address(memory, entry.address_encoding)?,
                        0x0a => (*self.remembered.get_mut(depth)?, depth) = (*row, depth + 1),
                        0x0b => {
                            depth = depth.checked_sub(1)?;
                            *row = *self.remembered.get(depth)?;
                        }
                        0x0c..=0x0e | 0x12 | 0x13 => {
                            if matches!(code, 0x0c | 0x0d | 0x12) {
                                (row.cfa_register, row.cfa_expression) = (register.try_into().ok()?, 0);
                            }
                            match code {
                                0x0c | 0x0e => row.cfa_offset = cursor.unsigned(memory)?.try_into().ok()?,
                                0x12 | 0x13 => row.cfa_offset = factored(cursor.signed(memory)?)?,
                                _ => {}
                            }
                        }
                        0x0f => row.cfa_expression = expression(&mut cursor, memory)?,
                        // The size of pushed arguments.
                        0x2e => _ = cursor.unsigned(memory)?,
                        // Nothing, and whether AArch64 has signed the return address.
                        0x00 | 0x2c | 0x2d => {}
                        _ => return None,
                    }
                    None
                }
            };
            // Vector registers are not followed.
            if let (Some(saved), Some(place)) = (saved, row.saved.get_mut(register)) {
                *place = saved;
            }
        }
        Some(())
    }
}
