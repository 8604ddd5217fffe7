//! DWARF expressions, as signal frames, PLT stubs and functions that realign their stacks have them.

use super::cursor::Cursor;
use crate::unwind::frame::{Frame, Stop};

/// Branches could otherwise loop.
const OPERATION_LIMIT: usize = 64;
/// x86-64's column for the program counter.
const RIP: usize = 16;

/// `place` is that of its length. `first` starts on the stack.
#[inline(never)]
pub fn evaluate(frame: &mut Frame<'_, '_>, place: usize, first: Option<usize>) -> Result<usize, Stop> {
    let (mut cursor, mut stack) = (Cursor(place), heapless::Vec::<usize, 8>::new());
    let len = cursor.unsigned(&mut frame.code).ok_or(Stop::Cut)?;
    let end = cursor.0.saturating_add(len);
    first.into_iter().for_each(|first| _ = stack.push(first));
    for _ in 0..OPERATION_LIMIT {
        if cursor.0 >= end {
            return stack.pop().ok_or(Stop::Cut);
        }
        let value = match cursor.u8(&mut frame.code).ok_or(Stop::Cut)? {
            code @ 0x70..0x90 => {
                let number = usize::from(code - 0x70);
                let base = if cfg!(target_arch = "x86_64") && number == RIP {
                    frame.pc
                } else {
                    frame.register(number)?
                };
                Some(base.wrapping_add_signed(cursor.signed(&mut frame.code).ok_or(Stop::Cut)?))
            }
            0x06 => Some(frame.word(stack.pop().ok_or(Stop::Cut)?)?),
            code => compute(code, &mut cursor, frame, &mut stack).ok_or(Stop::Cut)?,
        };
        value.map_or(Ok(()), |value| stack.push(value)).map_err(|_| Stop::Cut)?;
    }
    Err(Stop::Cut)
}

/// Returns what is to be pushed.
fn compute(
    code: u8,
    cursor: &mut Cursor,
    frame: &mut Frame<'_, '_>,
    stack: &mut heapless::Vec<usize, 8>,
) -> Option<Option<usize>> {
    let memory = &mut frame.code;
    Some(Some(match code {
        0x30..0x50 => usize::from(code - 0x30),
        0x08 => cursor.u8(memory)?.into(),
        0x09 => cursor.u8(memory)? as i8 as usize,
        // Constants, read by the pointer encodings of their formats.
        0x0a..=0x11 => cursor.number(memory, *[2, 10, 3, 11, 4, 12, 1, 9].get(usize::from(code - 0x0a))?)?,
        0x12 => *stack.last()?,
        0x14 => *stack.iter().rev().nth(1)?,
        0x1f => stack.pop()?.wrapping_neg(),
        0x20 => !stack.pop()?,
        0x23 => stack.pop()?.wrapping_add(cursor.unsigned(memory)?),
        0x13 => return stack.pop().map(|_| None),
        0x96 => return Some(None),
        0x28 | 0x2f => {
            let distance = i16::from_ne_bytes(cursor.bytes(memory)?);
            if code == 0x2f || stack.pop()? != 0 {
                cursor.0 = cursor.0.checked_add_signed(distance.into())?;
            }
            return Some(None);
        }
        _ => {
            let (right, left) = (stack.pop()?, stack.pop()?);
            let order = (left as isize).cmp(&(right as isize));
            match code {
                0x16 => stack.push(right).ok().map(|()| left)?,
                0x1a => left & right,
                0x1c => left.wrapping_sub(right),
                0x1e => left.wrapping_mul(right),
                0x21 => left | right,
                0x22 => left.wrapping_add(right),
                0x24 => left.checked_shl(right.try_into().ok()?)?,
                0x25 => left.checked_shr(right.try_into().ok()?)?,
                0x27 => left ^ right,
                0x29 => order.is_eq().into(),
                0x2a => order.is_ge().into(),
                0x2b => order.is_gt().into(),
                0x2c => order.is_le().into(),
                0x2d => order.is_lt().into(),
                0x2e => order.is_ne().into(),
                _ => return None,
            }
        }
    }))
}
