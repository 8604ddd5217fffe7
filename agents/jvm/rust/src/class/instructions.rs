//! Splits bytecode into instructions, and writes one at a new offset.

use super::bytes::{Put, Reader};
use super::refusal::{Outcome, Refusal};

pub mod opcode {
    pub const ACONST_NULL: u8 = 1;
    pub const SIPUSH: u8 = 17;
    pub const LDC_W: u8 = 19;
    pub const ILOAD: u8 = 21;
    pub const ALOAD_0: u8 = 42;
    pub const DUP: u8 = 89;
    pub const DUP2: u8 = 92;
    pub const IINC: u8 = 132;
    pub const TABLESWITCH: u8 = 170;
    pub const LOOKUPSWITCH: u8 = 171;
    pub const RETURN: u8 = 177;
    pub const INVOKESPECIAL: u8 = 183;
    pub const INVOKESTATIC: u8 = 184;
    pub const ATHROW: u8 = 191;
    pub const WIDE: u8 = 196;
}
use opcode::{IINC, LOOKUPSWITCH, RETURN, TABLESWITCH, WIDE};

pub struct Instruction<'a> {
    pub offset: usize,
    pub opcode: u8,
    /// Without a switch's padding.
    pub operands: &'a [u8],
}

/// The bytes after a switch at `offset`, up to a multiple of four.
fn padding(opcode: u8, offset: usize) -> usize {
    if matches!(opcode, TABLESWITCH | LOOKUPSWITCH) { 3 - offset % 4 } else { 0 }
}

pub fn split(code: &[u8]) -> Outcome<Vec<Instruction<'_>>> {
    let (mut reader, mut instructions) = (Reader(code), Vec::new());
    while !reader.0.is_empty() {
        let (offset, opcode) = (code.len() - reader.0.len(), reader.u8()?);
        reader.take(padding(opcode, offset))?;
        let operands = reader.take(operand_len(opcode, Reader(reader.0))?)?;
        instructions.push(Instruction { offset, opcode, operands });
    }
    Ok(instructions)
}

fn operand_len(opcode: u8, mut ahead: Reader<'_>) -> Outcome<usize> {
    let mut number = || ahead.u32().map(|number| i64::from(number.cast_signed()));
    let table = |head: usize, entries: i64, entry_len: usize| {
        u16::try_from(entries)
            .map(|entries| head + usize::from(entries) * entry_len)
            .map_err(|_| Refusal::Unreadable)
    };
    Ok(match opcode {
        TABLESWITCH => {
            let (_, low, high) = (number()?, number()?, number()?);
            table(12, high - low + 1, 4)?
        }
        LOOKUPSWITCH => table(8, number().and(number())?, 8)?,
        WIDE if ahead.u8()? == IINC => 5,
        16 | 18 | 21..=25 | 54..=58 | 169 | 188 => 1,
        17 | 19 | 20 | IINC | 153..=168 | 178..=184 | 187 | 189 | 192 | 193 | 198 | 199 => 2,
        WIDE | 197 => 3,
        185 | 186 | 200 | 201 => 4,
        202.. => return Err(Refusal::Unreadable),
        _ => 0,
    })
}

impl Instruction<'_> {
    pub fn is_return(&self) -> bool {
        (172..=RETURN).contains(&self.opcode)
    }

    /// Whether the next instruction is reached only by a jump.
    pub fn ends_a_path(&self) -> bool {
        matches!(self.opcode, 167 | 169..=RETURN | opcode::ATHROW | 200)
    }

    /// Where an `if` or a `goto` leads.
    pub fn near_target(&self) -> Option<usize> {
        let distance =
            Reader(self.operands).u16().ok().filter(|_| matches!(self.opcode, 153..=167 | 198 | 199))?;
        self.offset.checked_add_signed(distance.cast_signed().into())
    }

    pub fn len_at(&self, offset: usize) -> usize {
        1 + padding(self.opcode, offset) + self.operands.len()
    }

    /// Appends it to the new code. `moved` gives the new offset for an old one.
    pub fn write(&self, out: &mut Vec<u8>, moved: impl Fn(usize) -> Outcome<u16>) -> Outcome<()> {
        let here = out.len();
        let jump = |old: i32| {
            let target = self.offset.checked_add_signed(old as isize).ok_or(Refusal::Unreadable)?;
            Ok(i32::from(moved(target)?) - here as i32)
        };
        out.u8(self.opcode).bytes(&[0; 3][..padding(self.opcode, here)]);
        match self.opcode {
            153..=168 | 198 | 199 => {
                let new = jump(Reader(self.operands).u16()?.cast_signed().into())?;
                out.bytes(&i16::try_from(new).map_err(|_| Refusal::FarJump)?.to_be_bytes());
            }
            TABLESWITCH | LOOKUPSWITCH | 200 | 201 => {
                for (position, word) in self.operands.as_chunks().0.iter().enumerate() {
                    let is_jump =
                        position == 0 || position > 2 && (self.opcode == TABLESWITCH || position % 2 == 1);
                    out.bytes(&if is_jump { jump(i32::from_be_bytes(*word))?.to_be_bytes() } else { *word });
                }
            }
            _ => _ = out.bytes(self.operands),
        }
        Ok(())
    }
}
