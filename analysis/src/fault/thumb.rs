//! The few Thumb instructions that tell of calls and of frames.

use super::memory::Memory;
use super::registers::{LR, PC, Registers, SP, pop};
use crate::symbolizer::LoadedImage;

/// A prologue is over within this many bytes.
const PROLOGUE_BYTES: u32 = 128;
const EPILOGUE_INSTRUCTIONS: usize = 12;

pub enum Call {
    To(u32),
    Through(usize),
}

/// The call that would return to this address, if there is one.
pub fn call_before(image: &LoadedImage, address: u32) -> Option<Call> {
    let second = u32::from(image.halfword(address.wrapping_sub(2))?);
    if second & 0xff87 == 0x4780 {
        return Some(Call::Through(second as usize >> 3 & 15));
    }
    let first = u32::from(image.halfword(address.wrapping_sub(4))?);
    let sign = first >> 10 & 1;
    let [i1, i2] = [13, 11].map(|bit| !(second >> bit ^ sign) & 1);
    let offset = sign << 24 | i1 << 23 | i2 << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
    let is_call = first & 0xf800 == 0xf000 && second & 0xd000 == 0xd000;
    is_call.then(|| Call::To(address.wrapping_add_signed((offset << 7).cast_signed() >> 7)))
}

enum Growth {
    Push(u16),
    Reserve(u32),
}

/// What an instruction adds to the stack.
fn growth_by(first: u16, second: u16) -> Option<Growth> {
    let constant =
        u32::from(first >> 10 & 1) << 11 | u32::from(second >> 12 & 7) << 8 | u32::from(second & 0xff);
    let is_to_sp = second & 0x8f00 == 0x0d00;
    Some(match first {
        0xb400..=0xb5ff => Growth::Push(first & 0xff | (first >> 8 & 1) << LR),
        0xe92d => Growth::Push(second),
        0xf84d if second & 0xfff == 0xd04 => Growth::Push(1 << (second >> 12)),
        0xb080..=0xb0ff => Growth::Reserve(4 * u32::from(first & 0x7f)),
        0xed2d | 0xed6d if second & 0xe00 == 0xa00 => Growth::Reserve(4 * u32::from(second & 0xff)),
        0xf2ad | 0xf6ad if is_to_sp => Growth::Reserve(constant),
        0xf1ad | 0xf5ad if is_to_sp && constant < 0x400 => Growth::Reserve(constant & 0xff),
        0xf1ad | 0xf5ad if is_to_sp => Growth::Reserve((0x80 | constant & 0x7f).rotate_right(constant >> 7)),
        _ => return None,
    })
}

/// A branch, a call or a return.
fn leaves(first: u16, second: u16) -> bool {
    matches!(first, 0xd000..=0xe7ff | 0x4700..=0x47ff | 0xbc00..=0xbdff | 0xe8bd)
        || first & 0xf500 == 0xb100
        || first & 0xf800 == 0xf000 && second & 0x8000 != 0
}

/// One step outwards, for code that has no tables: undoes what the function's first instructions did to the stack.
/// The path to `end` may have gone around them, so this is only a candidate.
pub fn caller(
    image: &LoadedImage,
    (start, end): (u32, u32),
    own: &Registers,
    memory: &Memory,
) -> Option<Registers> {
    let (mut at, mut growths) = (start, Vec::new());
    while at < end.min(start.saturating_add(PROLOGUE_BYTES)) {
        let (first, second) = (image.halfword(at)?, image.halfword(at.wrapping_add(2)).unwrap_or(0));
        if !growths.is_empty() && leaves(first, second) {
            break;
        }
        growths.extend(growth_by(first, second));
        at = at.checked_add(if first >= 0xe800 { 4 } else { 2 })?;
    }
    let mut registers = *own;
    for growth in growths.iter().rev() {
        match *growth {
            Growth::Push(mask) => pop(&mut registers, mask, |at| memory.word(at))?,
            Growth::Reserve(bytes) => registers[SP] = Some(registers[SP]?.wrapping_add(bytes)),
        }
    }
    registers[PC] = registers[LR];
    Some(registers)
}

/// The caller, if the instructions from `at` on do nothing but leave the function. Tables often do not describe those.
pub fn after_epilogue(
    image: &LoadedImage,
    mut at: u32,
    own: &Registers,
    memory: &Memory,
) -> Option<Registers> {
    let (mut registers, mut popped) = (*own, 0);
    for _ in 0..EPILOGUE_INSTRUCTIONS {
        let (first, second) = (image.halfword(at)?, image.halfword(at.wrapping_add(2)).unwrap_or(0));
        let (source, target) = (usize::from(first >> 3 & 15), usize::from(first >> 4 & 8 | first & 7));
        let (mut mask, mut step) = (0, 0);
        match first {
            0xb000..=0xb07f => step = 4 * u32::from(first & 0x7f),
            0x4400..=0x44ff if target == SP => step = registers[source]?,
            0xecbd | 0xecfd if second & 0xe00 == 0xa00 => step = 4 * u32::from(second & 0xff),
            0xbc00..=0xbdff => mask = first & 0xff | (first >> 8 & 1) << PC,
            0xe8bd => mask = second,
            0xf85d if second & 0xfff == 0xb04 => mask = 1 << (second >> 12),
            0x4600..=0x46ff if target != PC && source != PC => registers[target] = registers[source],
            // A jump through any other register than one that holds the return address is no return.
            0x4700..=0x4778 if source == LR || popped >> source & 1 != 0 => {
                registers[PC] = Some(registers[source]?);
                return Some(registers);
            }
            // Any jump after the return address is back in its register is a tail call.
            _ if popped >> LR & 1 != 0 && leaves(first, second) => {
                registers[PC] = registers[LR];
                return Some(registers);
            }
            _ => return None,
        }
        pop(&mut registers, mask, |at| memory.word(at))?;
        (registers[SP], popped) = (Some(registers[SP]?.wrapping_add(step)), popped | mask);
        if mask >> PC & 1 != 0 {
            return Some(registers);
        }
        at = at.wrapping_add(if first >= 0xe800 { 4 } else { 2 });
    }
    None
}
