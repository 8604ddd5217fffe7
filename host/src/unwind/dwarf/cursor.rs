//! DWARF's numbers and pointers.

use crate::unwind::memory::Memory;

/// Pointer encodings.
pub const SIGNED_4: u8 = 0x0b;
const FROM_ITSELF: u8 = 0x10;
pub const FROM_HEADER: u8 = 0x30;
const OMITTED: u8 = 0xff;

/// The address of the next byte.
pub struct Cursor(pub usize);

impl Cursor {
    pub fn bytes<const N: usize>(&mut self, memory: &mut Memory<'_>) -> Option<[u8; N]> {
        let bytes = memory.read(self.0)?;
        self.0 = self.0.checked_add(N)?;
        Some(bytes)
    }

    #[inline(never)]
    pub fn u8(&mut self, memory: &mut Memory<'_>) -> Option<u8> {
        self.bytes(memory).map(u8::from_ne_bytes)
    }

    pub fn unsigned(&mut self, memory: &mut Memory<'_>) -> Option<usize> {
        self.leb128(memory).map(|(number, _)| number)
    }

    pub fn signed(&mut self, memory: &mut Memory<'_>) -> Option<isize> {
        let (number, bits) = self.leb128(memory)?;
        let unused = usize::BITS.saturating_sub(bits);
        Some((number.wrapping_shl(unused) as isize).wrapping_shr(unused))
    }

    #[inline(never)]
    fn leb128(&mut self, memory: &mut Memory<'_>) -> Option<(usize, u32)> {
        let (mut number, mut bits) = (0, 0);
        while bits < usize::BITS {
            let byte = self.u8(memory)?;
            (number, bits) = (number | usize::from(byte & 0x7f) << bits, bits + 7);
            if byte & 0x80 == 0 {
                return Some((number, bits));
            }
        }
        None
    }

    /// In the format that the encoding's low bits give.
    #[inline(never)]
    pub fn number(&mut self, memory: &mut Memory<'_>, encoding: u8) -> Option<usize> {
        Some(match encoding & 0x0f {
            _ if encoding == OMITTED => 0,
            0x00 | 0x04 | 0x0c => usize::from_ne_bytes(self.bytes(memory)?),
            0x01 => self.unsigned(memory)?,
            0x02 => u16::from_ne_bytes(self.bytes(memory)?).into(),
            0x03 => u32::from_ne_bytes(self.bytes(memory)?) as usize,
            0x09 => self.signed(memory)? as usize,
            0x0a => i16::from_ne_bytes(self.bytes(memory)?) as usize,
            SIGNED_4 => i32::from_ne_bytes(self.bytes(memory)?) as usize,
            _ => return None,
        })
    }

    pub fn address(&mut self, memory: &mut Memory<'_>, encoding: u8) -> Option<usize> {
        let base = match encoding & 0xf0 {
            0 => 0,
            FROM_ITSELF => self.0,
            _ => return None,
        };
        Some(base.wrapping_add(self.number(memory, encoding)?))
    }

    /// Past a length and that many bytes.
    pub fn skip_block(&mut self, memory: &mut Memory<'_>) -> Option<()> {
        let len = self.unsigned(memory)?;
        self.0 = self.0.checked_add(len)?;
        Some(())
    }
}
