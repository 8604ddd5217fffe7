//! The unread bytes of a source, for readers that need whole lines or events in one piece.

use super::stream::Source;
use crate::Cause;
use crate::memory::{Heap, List};

pub(crate) struct Window {
    buffer: List<u8>,
    start: usize,
    end: usize,
}

impl Window {
    pub fn new(heap: Heap, capacity: usize) -> Result<Self, Cause> {
        Ok(Self { buffer: List::filled(heap, capacity, 0)?, start: 0, end: 0 })
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.buffer.get(self.start..self.end).unwrap_or_default()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// Drops `count` bytes from the front and returns them.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &[u8] {
        let from = self.start;
        self.start += count;
        self.buffer.get(from..self.start).unwrap_or_default()
    }

    /// Grows the buffer, by doubling, to at least `capacity` bytes.
    pub fn reserve(&mut self, capacity: usize) -> Result<(), Cause> {
        self.buffer.grow_to(capacity.checked_next_power_of_two().unwrap_or(capacity), 0)
    }

    /// Drops all bytes, and the buffer.
    pub fn free(&mut self) {
        *self = Self { buffer: List::new(self.buffer.heap()), start: 0, end: 0 };
    }

    /// Forgets the last `count` bytes that were read.
    pub fn unread(&mut self, count: usize) {
        self.end -= count;
    }

    // When optimising for size, `copy_within` loses its panic only if it has this one caller.
    #[inline(never)]
    fn move_to_front(&mut self) {
        if self.start <= self.end && self.end <= self.buffer.len() {
            self.buffer.copy_within(self.start..self.end, 0);
        }
        (self.start, self.end) = (0, self.end - self.start);
    }

    /// Reads until there are `count` bytes, and returns whether the source had that many.
    pub fn fill(&mut self, source: &mut (impl Source + ?Sized), count: usize) -> Result<bool, Cause> {
        while self.bytes().len() < count {
            if self.refill(source, usize::MAX)? == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Reads once, at most `limit` bytes, and returns the count. The buffer grows only when it is
    /// full of unread bytes.
    pub fn refill(&mut self, source: &mut (impl Source + ?Sized), limit: usize) -> Result<usize, Cause> {
        if self.start > 0 {
            self.move_to_front();
        }
        if self.end == self.buffer.len() {
            self.buffer.grow_to(self.end.saturating_mul(2).max(64), 0)?;
        }
        let room = (self.buffer.len() - self.end).min(limit);
        let count = source.read(self.buffer.get_mut(self.end..self.end + room).unwrap_or_default())?;
        if count > room {
            return Err(Cause::Read(0));
        }
        self.end += count;
        Ok(count)
    }
}
