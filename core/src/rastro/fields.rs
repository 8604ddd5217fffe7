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

/// How to read two fields that are unsigned integers, or absent.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct IntegerPair {
    masks: [u64; 2],
    widths: [u8; 2],
    /// Above 2 if either has another kind.
    count: u8,
}

/// By the two kinds, each of which is below 8.
#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
static INTEGER_PAIRS: [IntegerPair; 128] = {
    let (mut table, mut at) = ([IntegerPair { masks: [0; 2], widths: [0; 2], count: 0 }; 128], 0);
    while at < 256 {
        let (pair, half) = (&mut table[at / 2], at % 2);
        let (width, count) = match (at as u32 / 2) >> (4 - 4 * half) & 15 {
            0 => (0, 0),
            wire::U8 => (1, 1),
            wire::U16 => (2, 1),
            wire::U32 => (4, 1),
            wire::U64 => (8, 1),
            _ => (0, 3),
        };
        (pair.widths[half], pair.masks[half]) = (width, ((1u128 << (8 * width)) - 1) as u64);
        pair.count += count;
        at += 1;
    }
    table
};

impl<'a> Fields<'a> {
    /// The type, time word and fields of a G2 event with no time base, as a recorder stores it.
    #[cfg(feature = "alloc")]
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

    /// The kinds of the first 16 values, the first one highest. None must have been read.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub(crate) fn signature(&self) -> u64 {
        if self.next_word_at == self.words_end {
            return u64::from(self.kinds) << 32;
        }
        let mut rest = self.clone();
        signature_of(core::iter::from_fn(move || rest.next_kind()))
    }

    /// The value of this kind that is `offset` bytes past the next one, and the offset after it.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub(crate) fn value_at(&self, kind: u32, offset: u32) -> Option<(Value<'a>, u32)> {
        let mut moved = Self { value_at: self.value_at + offset, ..*self };
        Some((moved.value_of(kind)?, moved.value_at - self.value_at))
    }

    /// `None` unless all that is left is one `u32`, or two.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub(crate) fn first_and_last_u32(&self, has_two: bool) -> Option<[u32; 2]> {
        let (more, at) = (u32::from(has_two), self.value_at as usize);
        if self.kinds != wire::U32 << 28 | (more * wire::U32) << 24 || self.next_word_at != self.words_end {
            return None;
        }
        Some([
            read_u32(self.bytes, at, self.order)?,
            read_u32(self.bytes, at + 4 * more as usize, self.order)?,
        ])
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
    #[doc(hidden)]
    #[inline(always)]
    pub fn small_integers(&self, mut each: impl FnMut(usize, u8, u64)) -> Option<usize> {
        if self.next_word_at != self.words_end || self.order != ByteOrder::Little {
            return None;
        }
        // Each value is read as eight bytes, so there must be room past the last.
        let at = self.value_at as usize;
        let values: &[u8; 72] = self.bytes.get(at..at + 72)?.first_chunk()?;
        let pair_of = |kinds: u32| INTEGER_PAIRS.get(kinds as usize & 0x7f).filter(|pair| pair.count <= 2);
        let mut read = |pair: &IntegerPair, position: usize, at: u8| {
            let word = |at: u8| Some(u64::from_le_bytes(*values.get(usize::from(at % 64)..)?.first_chunk()?));
            each(position, pair.widths[0], word(at)? & pair.masks[0]);
            each(position + 1, pair.widths[1], word(at + pair.widths[0])? & pair.masks[1]);
            Some(position + usize::from(pair.count))
        };
        let first = pair_of(self.kinds >> 24)?;
        if self.kinds << 8 == 0 {
            return read(first, 0, 0);
        }
        let second = pair_of(self.kinds >> 16).filter(|_| self.kinds << 16 == 0)?;
        read(first, 0, 0)?;
        read(second, 2, first.widths[0] + first.widths[1])
    }
}

/// The [`Fields::signature`] of an event with values of these kinds.
#[cfg(feature = "alloc")]
#[inline(never)]
pub(crate) fn signature_of(kinds: impl Iterator<Item = u32>) -> u64 {
    (0..16).rev().zip(kinds).fold(0, |signature, (place, kind)| signature | u64::from(kind) << (4 * place))
}

impl<'a> Iterator for Fields<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let kind = self.next_kind()?;
        self.value_of(kind)
    }
}

impl<'a> Fields<'a> {
    /// The first half of `next`.
    #[inline(always)]
    fn next_kind(&mut self) -> Option<u32> {
        if self.kinds == 0 {
            if self.next_word_at == self.words_end {
                return None;
            }
            self.kinds = read_u32(self.bytes, self.next_word_at as usize, self.order)? << 4;
            self.next_word_at += 4;
        }
        let kind = self.kinds >> 28;
        self.kinds <<= 4;
        Some(kind)
    }

    /// The second half.
    #[inline(always)]
    fn value_of(&mut self, kind: u32) -> Option<Value<'a>> {
        let (bytes, at, order) = (self.bytes, self.value_at as usize, self.order);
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
