//! Picks an event's fields by their kind.

use crate::Value;
use crate::rastro::Fields;

/// An event's fields by kind, since schemas say "the second u32" and the stored order is not theirs.
#[derive(Default)]
pub(super) struct Picked<'a> {
    ints: [u32; 4],
    int_count: usize,
    pub long: Option<u64>,
    pub text: Option<&'a [u8]>,
}

impl<'a> Picked<'a> {
    #[inline(always)]
    pub fn from(fields: Fields<'a>) -> Self {
        let mut picked = Self::default();
        let (mut ints, mut has_other_widths) = ([0; 4], false);
        let count = fields.small_integers(|position, width, number| {
            has_other_widths |= width & !4 != 0;
            if let Some(int) = ints.get_mut(position) {
                *int = number as u32;
            }
        });
        if let Some(int_count) = count.filter(|_| !has_other_widths) {
            return Self { ints, int_count, ..picked };
        }
        for value in fields {
            match value {
                Value::U32(int) => {
                    picked.ints.iter_mut().skip(picked.int_count).take(1).for_each(|place| *place = int);
                    picked.int_count += 1;
                }
                Value::U64(long) => picked.long = picked.long.or(Some(long)),
                Value::Text(text) => picked.text = picked.text.or(Some(text)),
                _ => {}
            }
        }
        picked
    }

    #[inline(always)]
    pub fn int(&self, position: usize) -> Option<u32> {
        self.ints.get(position).copied().filter(|_| position < self.int_count)
    }
}
