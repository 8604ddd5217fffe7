//! UTF-16 as a source of UTF-8.

use super::stream::{Source, copy_front};
use super::window::Window;
use crate::Cause;
use crate::memory::{Heap, List};

/// A byte order.
pub(super) type UnitFrom = fn([u8; 2]) -> u16;

pub(super) struct Utf16<'a> {
    source: &'a mut dyn Source,
    units: Window,
    unit_from: UnitFrom,
    text: List<u8>,
    /// How much of `text` has been read.
    sent: usize,
}

impl<'a> Utf16<'a> {
    /// `units` holds what has already been read from `source`.
    pub fn new(units: Window, source: &'a mut dyn Source, unit_from: UnitFrom, heap: Heap) -> Self {
        Self { source, units, unit_from, text: List::new(heap), sent: 0 }
    }

    /// The bytes that hold whole characters. The first half of a surrogate pair waits for the second.
    fn whole_bytes(&self) -> usize {
        let units = self.units.bytes().as_chunks().0;
        let is_split = units.last().is_some_and(|&unit| (0xd800..0xdc00).contains(&(self.unit_from)(unit)));
        2 * (units.len() - usize::from(is_split))
    }

    fn decode_more(&mut self) -> Result<(), Cause> {
        while self.whole_bytes() == 0 && self.units.refill(self.source, usize::MAX)? > 0 {}
        self.text.truncate(0);
        self.sent = 0;
        let units = self.units.take(self.whole_bytes()).as_chunks().0.iter().copied().map(self.unit_from);
        char::decode_utf16(units).try_for_each(|decoded| {
            self.text
                .extend(decoded.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).as_bytes())
        })
    }
}

impl Source for Utf16<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        if self.sent == self.text.len() {
            self.decode_more()?;
        }
        let count = copy_front(buffer, self.text.get(self.sent..).unwrap_or_default());
        self.sent += count;
        Ok(count)
    }
}
