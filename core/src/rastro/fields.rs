//! The values of one event, read from its bytes on demand.

use super::ByteOrder;
use super::wire::{self, read_u16, read_u32, read_u64};
use crate::Value;

/// Iterates over an event's values, in stored order, without copying.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    /// The whole event, already checked.
    pub(super) bytes: &'a [u8],
    /// The kinds not yet read from the current word, next one highest.
    pub(super) kinds: u32,
    pub(super) next_word_at: u32,
    pub(super) words_end: u32,
    pub(super) value_at: u32,
    pub(super) order: ByteOrder,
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
