//! The numbers that the format is made of.

use crate::Value;

/// A file is in its writer's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// This machine's.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

pub const INIT: u16 = 16383;
pub const STOP: u16 = 16382;

pub const TYPE_SHIFT: u32 = 18;
pub const LAST: u32 = 1 << 17;
pub const TIME_SET: u32 = 1 << 16;
pub const KINDS_IN_HEADER: usize = 4;

pub const CONTINUATION_LAST: u32 = 1 << 29;
pub const KINDS_IN_CONTINUATION: usize = 7;

pub const TEXT: u32 = 1;
pub const F64: u32 = 2;
pub const F32: u32 = 3;
pub const U64: u32 = 4;
pub const U16: u32 = 5;
pub const U8: u32 = 6;
pub const U32: u32 = 7;

/// Writers sort an event's fields by kind, keeping the caller's order within each.
pub const STORED_ORDER: [u32; 7] = [F64, U64, F32, U32, U16, U8, TEXT];

pub const G1_RATE: u64 = 1_000_000;
/// A writer starts a new time base when the old one is more than this many seconds ago.
pub const BASE_LIFETIME_SECONDS: u64 = 3600;
/// Our limit on one event. The format has none; its original tools stop at 1000 bytes.
pub const EVENT_LIMIT: usize = 1 << 20;
pub const HOST_LIMIT: usize = 64;

const INIT_HEADER: u32 = (INIT as u32) << TYPE_SHIFT | LAST | TIME_SET | U64 << 12 | U64 << 8 | TEXT << 4;

/// The byte order in which these bytes are an INIT header. A G1 clock near zero leaves out `TIME_SET`.
pub fn order_of_init(bytes: [u8; 4]) -> Option<ByteOrder> {
    if u32::from_le_bytes(bytes) | TIME_SET == INIT_HEADER {
        Some(ByteOrder::Little)
    } else if u32::from_be_bytes(bytes) | TIME_SET == INIT_HEADER {
        Some(ByteOrder::Big)
    } else {
        None
    }
}

pub fn kind_of(value: Value<'_>) -> u32 {
    match value {
        Value::U8(_) => U8,
        Value::U16(_) => U16,
        Value::U32(_) => U32,
        Value::U64(_) | Value::I64(_) => U64,
        Value::F32(_) => F32,
        Value::F64(_) => F64,
        Value::Text(_) => TEXT,
    }
}

pub fn is_usual_host(host: &[u8]) -> bool {
    (1..=HOST_LIMIT).contains(&host.len()) && host.iter().all(|byte| (b' '..=b'~').contains(byte))
}

#[inline(always)]
pub const fn padded(len: usize) -> usize {
    (len + 3) & !3
}

macro_rules! readers {
    ($($name:ident: $number:ty),*) => {$(
        #[inline(always)]
        pub fn $name(bytes: &[u8], at: usize, order: ByteOrder) -> Option<$number> {
            let raw = *bytes.get(at..at + size_of::<$number>())?.first_chunk()?;
            Some(match order {
                ByteOrder::Little => <$number>::from_le_bytes(raw),
                ByteOrder::Big => <$number>::from_be_bytes(raw),
            })
        }
    )*};
}
readers!(read_u16: u16, read_u32: u32, read_u64: u64);

/// The length of the string at the front of `bytes`. Most are short, so words beat a call to memchr.
#[inline]
pub fn text_len(bytes: &[u8]) -> Option<usize> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let zeros = word.wrapping_sub(EACH_BYTE) & !word & (0x80 * EACH_BYTE);
        if zeros != 0 {
            return Some(index * 8 + zeros.trailing_zeros() as usize / 8);
        }
    }
    tail.iter().position(|&byte| byte == 0).map(|at| words.len() * 8 + at)
}
