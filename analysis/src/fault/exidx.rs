//! One step outwards by `.ARM.exidx`. Its instructions hold only once a function's prologue is over.

use super::memory::Memory;
use super::registers::{LR, PC, Registers, SP, pop};
use crate::symbolizer::LoadedImage;

const CANNOT_UNWIND: u32 = 1;
const IS_COMPACT: u32 = 1 << 31;

/// Where the 31-bit offset at `at` leads.
fn target_of(image: &LoadedImage, at: u32) -> Option<u32> {
    Some(at.wrapping_add_signed((image.word(at)? << 1).cast_signed() >> 1))
}

fn instructions(image: &LoadedImage, address: u32) -> Option<Vec<u8>> {
    let (start, size) = image.exidx?;
    let entries = (0..size / 8).map(|entry| start.wrapping_add(8 * entry));
    let entry =
        entries.take_while(|&at| target_of(image, at).is_some_and(|function| function <= address)).last()?;
    let mut at = entry.wrapping_add(4);
    match image.word(at)? {
        CANNOT_UNWIND => return None,
        word if word & IS_COMPACT == 0 => at = target_of(image, at)?,
        _ => {}
    }
    let first = image.word(at)?.to_be_bytes();
    let (mut bytes, more_words) = match first {
        [0x80, rest @ ..] => (rest.to_vec(), 0),
        [0x81 | 0x82, count, rest @ ..] => (rest.to_vec(), count),
        [0x80..=0xff, ..] => return None,
        // The compilers' own personality routines keep the same instructions after their address.
        _ => {
            at = at.wrapping_add(4);
            let [count, rest @ ..] = image.word(at)?.to_be_bytes();
            (rest.to_vec(), count)
        }
    };
    for word in 1..=u32::from(more_words) {
        bytes.extend(image.word(at.wrapping_add(4 * word))?.to_be_bytes());
    }
    Some(bytes)
}

/// `address` is that of an instruction in the frame's function.
pub fn caller(image: &LoadedImage, address: u32, own: &Registers, memory: &Memory) -> Option<Registers> {
    let (mut bytes, mut registers, mut has_pc) = (instructions(image, address)?.into_iter(), *own, false);
    while let Some(code) = bytes.next() {
        let low = |bits: u32| u32::from(code) & ((1 << bits) - 1);
        let (mut mask, mut step) = (0, 0);
        match code {
            0x00..=0x3f => step = 4 * low(6) + 4,
            0x40..=0x7f => step = (4 * low(6) + 4).wrapping_neg(),
            0x80..=0x8f => {
                mask = Some((low(4) << 8 | u32::from(bytes.next()?)) << 4).filter(|&mask| mask != 0)?
            }
            0x90..=0x9f => registers[SP] = registers[low(4) as usize],
            0xa0..=0xaf => mask = ((2 << low(3)) - 1) << 4 | (low(4) >> 3) << LR,
            0xb0 => break,
            0xb1 => mask = bytes.next()?.into(),
            0xb2 => {
                let length = bytes.as_slice().iter().take(4).position(|byte| byte & 0x80 == 0)? + 1;
                let digits: Vec<_> = bytes.by_ref().take(length).collect();
                step = 0x204
                    + 4 * digits.iter().rev().fold(0, |number, digit| number << 7 | u32::from(digit & 0x7f));
            }
            // These take the FPU's registers, which only move the stack pointer here.
            0xb3 | 0xc8 | 0xc9 => {
                step = 8 * u32::from(bytes.next()? & 15) + if code == 0xb3 { 12 } else { 8 }
            }
            0xb8..=0xbf => step = 8 * low(3) + 12,
            0xd0..=0xd7 => step = 8 * low(3) + 8,
            // The code that authenticates a return address, and what it was made with.
            0xb4 => step = 4,
            0xb5 => {}
            _ => return None,
        }
        pop(&mut registers, mask as u16, |at| memory.word(at))?;
        registers[SP] = registers[SP].map(|sp| sp.wrapping_add(step));
        has_pc |= mask >> PC & 1 != 0;
    }
    if !has_pc {
        registers[PC] = registers[LR];
    }
    Some(registers)
}
