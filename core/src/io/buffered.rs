//! Gathers small writes into large ones.

use super::stream::{Sink, copy_front};
use crate::Cause;
use crate::memory::{Heap, List};

/// A sink behind a buffer of fixed size. After a failed write nothing more reaches the sink,
/// so the output is always a prefix of what was written.
pub struct BufferedSink<S> {
    sink: S,
    buffer: List<u8>,
    used: usize,
    failure: Option<Cause>,
}

impl<S: Sink> BufferedSink<S> {
    /// Takes the buffer from `heap`; nothing is allocated later.
    pub fn new(sink: S, capacity: usize, heap: Heap) -> Result<Self, Cause> {
        Ok(Self { sink, buffer: List::filled(heap, capacity.max(1), 0)?, used: 0, failure: None })
    }

    /// Hands the buffered bytes to the sink.
    #[inline(never)]
    pub fn flush(&mut self) -> Result<(), Cause> {
        if self.failure.is_none() && self.used > 0 {
            self.failure = self.sink.write(self.buffer.get(..self.used).unwrap_or_default()).err();
        }
        // A full buffer sends every later write here, so the fast paths need no test for failure.
        self.used = if self.failure.is_some() { self.buffer.len() } else { 0 };
        self.failure.map_or(Ok(()), Err)
    }

    /// The sink behind the buffer.
    pub fn sink_mut(&mut self) -> &mut S {
        &mut self.sink
    }

    /// The next `N` bytes of the buffer, to write in place and then [`commit`](Self::commit).
    #[inline(always)]
    pub(crate) fn room<const N: usize>(&mut self) -> Result<&mut [u8; N], Cause> {
        if self.used + N > self.buffer.len() {
            self.flush()?;
        }
        self.buffer.get_mut(self.used..).and_then(|rest| rest.first_chunk_mut()).ok_or(Cause::BlockTooSmall)
    }

    #[inline(always)]
    pub(crate) fn commit(&mut self, count: usize) {
        self.used += count;
    }
}

impl<S: Sink> Sink for BufferedSink<S> {
    #[inline]
    fn write(&mut self, mut bytes: &[u8]) -> Result<(), Cause> {
        loop {
            let count = copy_front(self.buffer.get_mut(self.used..).unwrap_or_default(), bytes);
            self.used += count;
            bytes = bytes.get(count..).unwrap_or_default();
            if bytes.is_empty() {
                return Ok(());
            }
            self.flush()?;
        }
    }
}

impl Sink for List<u8> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.extend(bytes)
    }
}
