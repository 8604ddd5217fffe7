//! What the reader and the writer agree on.

pub const MAGIC: [u8; 4] = *b"TKNT";
pub const VERSION: u32 = 1;
pub const HEADER_BYTES: usize = 24;
pub const BLOCK_BYTES: usize = 12;
pub const PIECES_PER_BLOCK: usize = 16;
pub const MORE_DIGITS: u8 = 0x80;
/// A seal's first byte. A table without one has a zero there, which is its first piece's gap.
pub const SEAL: u8 = 1;
/// Its mark and its anchor.
pub const SEAL_BYTES: usize = 5;
/// The function whose address is the anchor.
pub const ANCHOR: &[u8] = b"tk_name_table_lookup";

/// Any change to one byte changes the sum.
#[inline(never)]
fn add(sum: u32, bytes: &[u8]) -> u32 {
    bytes.iter().fold(sum, |sum, &byte| (sum ^ u32::from(byte)).wrapping_mul(0x9e37_79b1))
}

/// The sum of all that an answer from this block rests on: the header, the seal's start, the block's entry, the next
/// block's, and its pieces. `None` if the table lacks those.
pub fn sum_of_block(
    table: &[u8],
    seal_at: usize,
    block: usize,
    pieces: core::ops::Range<usize>,
) -> Option<u32> {
    let entry_at = HEADER_BYTES + block * BLOCK_BYTES;
    let sum = add(0, table.get(..HEADER_BYTES)?);
    let sum = add(sum, table.get(seal_at..seal_at + SEAL_BYTES)?);
    let sum = add(sum, table.get(entry_at..seal_at.min(entry_at + 2 * BLOCK_BYTES))?);
    Some(add(sum, table.get(pieces)?))
}

pub struct Piece<'a> {
    pub gap: u64,
    pub span: u64,
    pub lead: u64,
    pub name: &'a [u8],
}
