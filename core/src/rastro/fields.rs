//! The values of one event, read from its bytes on demand.

use super::ByteOrder;
use super::wire::{self, read_u16, read_u32, read_u64};
use crate::Value;

/// Iterates over an event's values, in stored order, without copying.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    /// Holds the whole event, already checked, at a multiple of four.
    pub(super) bytes: &'a [u8],
    /// The kinds not yet read from the current word, next one highest.
    pub(super) kinds: u32,
    pub(super) next_word_at: u32,
    pub(super) words_end: u32,
    pub(super) value_at: u32,
    pub(super) order: ByteOrder,
}

impl<'a> Fields<'a> {
    /// The type, time word and fields of a G2 event with no time base, as a recorder stores it.
    pub(crate) fn of_recorded(bytes: &'a [u8], order: ByteOrder) -> Option<(u16, u64, Self)> {
        let (header, mut end) = (read_u32(bytes, 0, order)?, 12);
        let mut is_last = header & wire::LAST != 0;
        while !is_last {
            is_last = read_u32(bytes, end as usize, order)? & wire::CONTINUATION_LAST != 0;
            end += 4;
        }
        let fields =
            Self { bytes, kinds: header << 16, next_word_at: 12, words_end: end, value_at: end, order };
        Some(((header >> wire::TYPE_SHIFT) as u16, read_u64(bytes, 4, order)?, fields))
    }

    /// Where the event ends, given that it starts its bytes.
    #[cfg(feature = "alloc")]
    pub(crate) fn event_len(mut self) -> usize {
        self.by_ref().for_each(drop);
        wire::padded(self.value_at as usize)
    }

    /// The usual case without a branch on each kind: if what is left is at most four unsigned integers,
    /// calls `each` with a position, a width in bytes and a value, and returns their count. `each` may
    /// also be called for positions after the last, with width 0.
    #[inline(always)]
    pub fn small_integers(&self, mut each: impl FnMut(usize, u8, u64)) -> Option<usize> {
        const WIDTHS: [u8; 16] = [0, 0, 0, 0, 8, 2, 1, 4, 0, 0, 0, 0, 0, 0, 0, 0];
        const MASKS: [u64; 16] = [0, 0, 0, 0, u64::MAX, 0xffff, 0xff, 0xffff_ffff, 0, 0, 0, 0, 0, 0, 0, 0];
        // The integer kinds are those with the bit worth 4.
        let kinds = self.kinds;
        let has_others = (kinds | kinds >> 1) & !(kinds >> 2) & 0x1111_1111 != 0;
        if has_others
            || kinds & 0xffff != 0
            || self.next_word_at != self.words_end
            || self.order != ByteOrder::Little
        {
            return None;
        }
        // Each value is read as eight bytes, so there must be room past the last.
        let values: &[u8; 64] = self.bytes.get(self.value_at as usize..)?.first_chunk()?;
        let mut at = 0;
        let mut read = |position: usize| {
            let kind = (kinds >> (28 - 4 * position)) as usize & 15;
            let (width, word) = (*WIDTHS.get(kind)?, values.get(at % 32..)?.first_chunk()?);
            each(position, width, u64::from_le_bytes(*word) & MASKS.get(kind)?);
            at += usize::from(width);
            Some(())
        };
        read(0)?;
        read(1)?;
        if kinds << 8 != 0 {
            read(2)?;
            read(3)?;
        }
        Some((35 - (u64::from(kinds) | 1 << 32).trailing_zeros() as usize) / 4)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let (bytes, at, order) = (self.bytes, self.value_at as usize, self.order);
        if self.kinds == 0 {
            if self.next_word_at == self.words_end {
                return None;
            }
            self.kinds = read_u32(bytes, self.next_word_at as usize, order)? << 4;
            self.next_word_at += 4;
        }
        let kind = self.kinds >> 28;
        self.kinds <<= 4;
        let (value, end) = match kind {
            wire::U32 => (Value::U32(read_u32(bytes, at, order)?), at + 4),
            wire::U64 => (Value::U64(read_u64(bytes, at, order)?), at + 8),
            wire::U16 => (Value::U16(read_u16(bytes, at, order)?), at + 2),
            wire::U8 => (Value::U8(*bytes.get(at)?), at + 1),
            wire::F32 => (Value::F32(f32::from_bits(read_u32(bytes, at, order)?)), at + 4),
            wire::F64 => (Value::F64(f64::from_bits(read_u64(bytes, at, order)?)), at + 8),
            wire::TEXT => {
                let rest = bytes.get(at..)?;
                let text = rest.get(..wire::text_len(rest)?)?;
                (Value::Text(text), wire::padded(at + text.len() + 1))
            }
            _ => return None,
        };
        self.value_at = end as u32;
        Some(value)
    }
}
