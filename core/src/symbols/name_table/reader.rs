//! Lookups in a table of names, with no set-up or heap.

use super::layout::{
    BLOCK_BYTES, HEADER_BYTES, MAGIC, MORE_DIGITS, PIECES_PER_BLOCK, Piece, SEAL_BYTES, VERSION, sum_of_block,
};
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
        let body = bytes.get(HEADER_BYTES..)?;
        body.get(..block_count * BLOCK_BYTES).filter(|_| block_count > 0 || body.is_empty())?;
        Some(Self { bytes, block_count, bias: header.u64()? })
    }

    /// Whether every lookup misses.
    pub fn is_empty(&self) -> bool {
        self.block_count == 0
    }

    /// Whether the table is of another build of the program that has `tk_name_table_lookup` at this address. A program
    /// that lies below all of the table's functions is taken for a boot loader with its application's table.
    #[doc(hidden)]
    pub fn is_of_another_build(&self, own_address: u32) -> bool {
        let anchor = self.seal_at().and_then(|at| self.u32_at(at + 1));
        anchor.is_some_and(|anchor| anchor != 0 && anchor != own_address)
            && self.u32_at(HEADER_BYTES) <= Some(own_address)
    }

    /// The function that covers `address`. A gap is a miss. Damage that could change the answer is an error.
    pub fn lookup(&self, address: u64) -> Result<Option<Location<'a>>, Cause> {
        if self.is_empty() {
            return Ok(None);
        }
        let address = address.wrapping_sub(self.bias);
        let (block_address, mut pieces) = self.block_for(address).ok_or(Cause::DamagedNameTable)?;
        let Some(mut distance) = address.checked_sub(block_address) else { return Ok(None) };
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

    /// The address and the pieces of the last block that starts at or before `address`, or else of the first.
    fn block_for(&self, address: u64) -> Option<(u64, Cursor<'a>)> {
        let entry_at = |block: usize| HEADER_BYTES + block * BLOCK_BYTES;
        let start_of = |block: usize| Cursor(self.bytes.get(entry_at(block)..)?).u64();
        let (mut low, mut high) = (0, self.block_count);
        while low + 1 < high {
            let middle = (low + high) / 2;
            if start_of(middle)? <= address { low = middle } else { high = middle }
        }
        let offset = self.u32_at(entry_at(low) + 8)? as usize;
        let end = if high < self.block_count {
            self.u32_at(entry_at(high) + 8)? as usize
        } else {
            self.bytes.len()
        };
        if let Some(seal_at) = self.seal_at()
            && sum_of_block(self.bytes, seal_at, low, offset..end)?
                != self.u32_at(seal_at + SEAL_BYTES + 4 * low)?
        {
            return None;
        }
        Some((start_of(low)?, Cursor(self.bytes.get(offset..end)?)))
    }

    /// Two things say that there is no seal, so that no damaged byte can hide one.
    #[inline(never)]
    fn seal_at(&self) -> Option<usize> {
        let at = HEADER_BYTES + self.block_count * BLOCK_BYTES;
        (self.bytes.get(at) != Some(&0) || self.u32_at(HEADER_BYTES + 8) != Some(at as u32)).then_some(at)
    }

    #[inline(never)]
    fn u32_at(&self, at: usize) -> Option<u32> {
        Cursor(self.bytes.get(at..)?).u32()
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
