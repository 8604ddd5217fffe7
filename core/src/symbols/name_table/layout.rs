//! What the reader and the writer agree on.

pub const MAGIC: [u8; 4] = *b"TKNT";
pub const VERSION: u32 = 1;
pub const HEADER_BYTES: usize = 24;
pub const BLOCK_BYTES: usize = 12;
pub const PIECES_PER_BLOCK: usize = 16;
pub const MORE_DIGITS: u8 = 0x80;

pub struct Piece<'a> {
    pub gap: u64,
    pub span: u64,
    pub lead: u64,
    pub name: &'a [u8],
}
