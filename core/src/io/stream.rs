//! The traits through which bytes come and go, and their forms for memory.

use crate::Cause;

/// Gives bytes, in chunks of any size.
pub trait Source {
    /// Fills the front of `buffer` and returns how many bytes that took; 0 is the end.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause>;
}

impl Source for &[u8] {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        let count = copy_front(buffer, self);
        *self = self.get(count..).unwrap_or_default();
        Ok(count)
    }
}

/// A source that can be read ahead, and followed as it grows. While it grows, a read with nothing to give fails
/// with [`Cause::Pending`].
#[doc(hidden)]
pub trait TraceSource: Source + Sized {
    /// Another source of the bytes that are there now, from their start. `None` if they can be read only once.
    fn reopen(&self) -> Result<Option<Self>, Cause>;

    /// Makes it end after what it has now. Returns whether it was growing.
    fn stop_growing(&mut self) -> bool;
}

/// Gives bytes from any place.
#[doc(hidden)]
pub trait ReadAt {
    /// Like [`Source::read`], from `offset`.
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Cause>;
}

impl ReadAt for &[u8] {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Cause> {
        Ok(copy_front(buffer, usize::try_from(offset).ok().and_then(|at| self.get(at..)).unwrap_or_default()))
    }
}

/// Takes bytes.
pub trait Sink {
    /// Takes all of `bytes`, or fails.
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause>;
}

impl<S: Sink + ?Sized> Sink for &mut S {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        (**self).write(bytes)
    }
}

#[cfg(feature = "global-heap")]
impl Sink for alloc::vec::Vec<u8> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.try_reserve(bytes.len()).map_err(|_| Cause::NoMemory)?;
        self.extend_from_slice(bytes);
        Ok(())
    }
}

/// Copies as much of `from` as fits, and returns the count.
#[inline]
pub(crate) fn copy_front(to: &mut [u8], from: &[u8]) -> usize {
    let count = to.len().min(from.len());
    if let (Some(to), Some(from)) = (to.get_mut(..count), from.get(..count)) {
        to.copy_from_slice(from);
    }
    count
}
