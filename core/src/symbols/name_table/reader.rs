//! Lookups in a table of names, with no set-up or heap.

use super::layout::{BLOCK_BYTES, HEADER_BYTES, MAGIC, MORE_DIGITS, PIECES_PER_BLOCK, Piece, VERSION};
use crate::Cause;

/// A table from [`Symbols::to_name_table`](crate::symbols::Symbols::to_name_table), at any alignment.
#[derive(Clone, Copy)]
pub struct NameTable<'a> {
    bytes: &'a [u8],
    block_count: usize,
    bias: u64,
}

/// Where an address is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The function. In the table's memory, a NUL follows it.
    pub name: &'a [u8],
    /// In bytes from its start.
    pub offset: u64,
}

impl<'a> NameTable<'a> {
    /// Checks the header. Bytes past the table's end are ignored.
    pub fn new(bytes: &'a [u8]) -> Result<Self, Cause> {
        let mut rest = Cursor(bytes);
        if rest.u32() != Some(u32::from_le_bytes(MAGIC)) {
            return Err(Cause::NotANameTable);
        }
        match rest.u32() {
            Some(VERSION) => Self::with_header(bytes, rest).ok_or(Cause::DamagedNameTable),
            Some(0) | None => Err(Cause::DamagedNameTable),
            Some(_) => Err(Cause::LaterVersion),
        }
    }

    fn with_header(bytes: &'a [u8], mut header: Cursor<'_>) -> Option<Self> {
        let bytes = bytes.get(..header.u32()? as usize)?;
        // Cortex-M0 would need a routine of its own for a checked multiplication.
        let block_count = header.u32().filter(|&count| count <= u32::MAX / BLOCK_BYTES as u32)? as usize;
        bytes.get(HEADER_BYTES..)?.get(..block_count * BLOCK_BYTES)?;
        Some(Self { bytes, block_count, bias: header.u64()? })
    }

    /// Whether every lookup misses.
    pub fn is_empty(&self) -> bool {
        self.block_count == 0
    }

    /// The function that covers `address`. A gap is a miss.
    pub fn lookup(&self, address: u64) -> Result<Option<Location<'a>>, Cause> {
        let address = address.wrapping_sub(self.bias);
        let Some((block_address, offset)) = self.block_for(address) else { return Ok(None) };
        let mut pieces = Cursor(self.bytes.get(offset as usize..).ok_or(Cause::DamagedNameTable)?);
        let mut distance = address - block_address;
        for _ in 0..PIECES_PER_BLOCK {
            let piece = pieces.piece().ok_or(Cause::DamagedNameTable)?;
            let Some(into_piece) = distance.checked_sub(piece.gap) else { break };
            if into_piece <= piece.span {
                return Ok(Some(Location { name: piece.name, offset: piece.lead.wrapping_add(into_piece) }));
            }
            if pieces.0.is_empty() {
                break;
            }
            distance = into_piece - piece.span - 1;
        }
        Ok(None)
    }

    /// The address and offset of the last block that starts at or before `address`.
    fn block_for(&self, address: u64) -> Option<(u64, u32)> {
        let (mut low, mut high, mut found) = (0, self.block_count, None);
        while low < high {
            let middle = (low + high) / 2;
            let mut block = Cursor(self.bytes.get(HEADER_BYTES + middle * BLOCK_BYTES..)?);
            match block.u64()? {
                start if start <= address => (low, found) = (middle + 1, Some((start, block.u32()?))),
                _ => high = middle,
            }
        }
        found
    }
}

/// The bytes that are still to be read.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    // Without unaligned loads, each copy of this is ten instructions.
    #[inline(never)]
    fn u32(&mut self) -> Option<u32> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u32::from_le_bytes(*bytes))
    }

    fn u64(&mut self) -> Option<u64> {
        Some(u64::from(self.u32()?) | u64::from(self.u32()?) << 32)
    }

    #[inline(never)]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        loop {
            let byte = *self.0.split_off_first()?;
            number = number << 7 | u64::from(byte & !MORE_DIGITS);
            if byte & MORE_DIGITS == 0 {
                return Some(number);
            }
        }
    }

    fn piece(&mut self) -> Option<Piece<'a>> {
        let (gap, span, lead) = (self.number()?, self.number()?, self.number()?);
        let name = self.0.split_off(..self.0.iter().position(|&byte| byte == 0)?)?;
        self.0.split_off_first()?;
        Some(Piece { gap, span, lead, name })
    }
}
