//! A step on 32-bit ARM, by the instructions of the exception handling ABI.
//!
//! The table has two words for each function: its address, and its instructions or their address. They hold only at
//! calls, and C has them only if it was built with `-funwind-tables`.

use super::frame::{Frame, Position, Stop};
use super::memory::{Memory, WORD};
use super::registers::SP;
use core::ops::Range;

pub type Workspace = ();

const LR: usize = 14;
const PC: usize = 15;
const CANNOT_UNWIND: u32 = 1;
const IS_COMPACT: u32 = 1 << 31;
const FINISH: u8 = 0xb0;

/// The bytes of some words, each from its highest.
struct Instructions {
    word: u32,
    bytes_left: u32,
    later_words: Range<usize>,
}

impl Instructions {
    fn next(&mut self, memory: &mut Memory<'_>) -> Result<u8, Stop> {
        if self.bytes_left == 0 {
            if self.later_words.is_empty() {
                return Ok(FINISH);
            }
            (self.word, self.bytes_left) = (memory.u32(self.later_words.start).ok_or(Stop::Cut)?, 4);
            self.later_words.start = self.later_words.start.saturating_add(WORD);
        }
        self.bytes_left -= 1;
        Ok(self.word.wrapping_shr(8 * self.bytes_left) as u8)
    }
}

/// The address that a word of 31 bits gives, counted from its own.
fn target_of(place: usize, word: u32) -> usize {
    place.wrapping_add_signed(((word << 1) as i32 >> 1) as isize)
}

fn instructions_for(address: usize, table: Range<usize>, memory: &mut Memory<'_>) -> Option<Instructions> {
    let (mut low, mut high) = (0, table.len() / 8);
    while low < high {
        let middle = low + (high - low) / 2;
        let place = table.start + 8 * middle;
        (low, high) = if target_of(place, memory.u32(place)?) & !1 <= address {
            (middle + 1, high)
        } else {
            (low, middle)
        };
    }
    let mut place = table.start + 8 * low.checked_sub(1)? + WORD;
    let mut word = memory.u32(place).filter(|&word| word != CANNOT_UNWIND)?;
    if word & IS_COMPACT == 0 {
        place = target_of(place, word);
        word = memory.u32(place)?;
    }
    let (bytes_left, later_count) = match word >> 24 {
        0x80 => (3, 0),
        0x81 | 0x82 => (2, word >> 16 & 0xff),
        // The address of a personality routine, which GCC and LLVM follow with instructions.
        ..0x80 => {
            place = place.wrapping_add(WORD);
            word = memory.u32(place)?;
            (3, word >> 24)
        }
        _ => return None,
    };
    let later = place.saturating_add(WORD);
    Some(Instructions {
        word,
        bytes_left,
        later_words: later..later.saturating_add(WORD * later_count as usize),
    })
}

pub fn step(frame: &mut Frame<'_, '_>, table: Range<usize>, (): &mut Workspace) -> Result<(), Stop> {
    frame
        .code
        .process
        .word_equals(frame.pc & !3, 0)
        .filter(|_| !frame.stack.is_own(frame.pc))
        .ok_or(Stop::NotCode)?;
    let (old_sp, was_interrupted) = (frame.sp(), frame.position == Position::Interrupted);
    let address = if was_interrupted { frame.pc } else { (frame.pc & !1).wrapping_sub(1) };
    let mut instructions = instructions_for(address, table, &mut frame.code).ok_or(Stop::Cut)?;
    frame.registers.set(PC, None);
    if !was_interrupted {
        frame.registers.set(LR, None);
    }
    loop {
        let (code, sp) = (instructions.next(&mut frame.code)?, frame.sp());
        let mut operand = || instructions.next(&mut frame.code).map(usize::from);
        let (low_bits, count) = (usize::from(code), usize::from(code & 7) + 1);
        let (new_sp, popped) = match code {
            0x00..0x40 => (sp.wrapping_add(WORD * (low_bits + 1)), 0),
            0x40..0x80 => (sp.wrapping_sub(WORD * (low_bits % 0x40 + 1)), 0),
            0x80..0x90 => (
                sp,
                Some((low_bits % 16) << 12 | operand()? << 4).filter(|&mask| mask != 0).ok_or(Stop::Cut)?,
            ),
            0x90..0xa0 => (frame.register(low_bits % 16)?, 0),
            0xa0..0xb0 => (sp, ((1 << count) - 1) << 4 | usize::from(code & 8 != 0) << LR),
            FINISH => break,
            0xb1 => (sp, operand()? % 16),
            0xb2 => {
                let (mut words, mut shift, mut byte) = (0usize, 0, 0x80);
                while byte & 0x80 != 0 && shift < 28 {
                    byte = operand()?;
                    (words, shift) = (words | (byte & 0x7f) << shift, shift + 7);
                }
                (sp.wrapping_add(0x204).wrapping_add(WORD * words), 0)
            }
            // Floating-point registers, which only take room.
            0xb3 => (sp.wrapping_add(8 * (operand()? % 16 + 1) + WORD), 0),
            0xb8..0xc0 => (sp.wrapping_add(8 * count + WORD), 0),
            0xc8 | 0xc9 => (sp.wrapping_add(8 * (operand()? % 16 + 1)), 0),
            0xd0..0xd8 => (sp.wrapping_add(8 * count), 0),
            _ => return Err(Stop::Cut),
        };
        pop(frame, new_sp, popped)?;
    }
    // Only a signal's frame has the program counter.
    frame.is_trampoline = frame.registers.get(PC).is_some();
    frame.pc = frame.registers.get(PC).or(frame.registers.get(LR)).ok_or(Stop::Cut)?;
    frame.position = if frame.is_trampoline { Position::Interrupted } else { Position::AfterCall };
    let has_moved = frame.is_trampoline || was_interrupted || frame.stack.may_follow(old_sp, frame.sp());
    if has_moved { Ok(()) } else { Err(Stop::Cut) }
}

fn pop(frame: &mut Frame<'_, '_>, mut sp: usize, mask: usize) -> Result<(), Stop> {
    for number in (0..=PC).filter(|number| mask >> number & 1 != 0) {
        let value = frame.word(sp)?;
        frame.registers.set(number, Some(value));
        sp = sp.wrapping_add(WORD);
    }
    if mask >> SP & 1 == 0 {
        frame.registers.set(SP, Some(sp));
    }
    Ok(())
}
