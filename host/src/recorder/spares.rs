//! The streams that threads have detached from. Each keeps its file open for the next thread that needs one.

use super::stream::Stream;
use crate::lock::Lock;

/// Signals must be blocked for all of it.
pub struct Spares(Lock<Option<&'static Stream>>);

impl Spares {
    pub fn new() -> Self {
        Self(Lock::new(None))
    }

    pub fn push(&self, stream: &'static Stream) {
        self.0.with(|first| stream.set_next(first.replace(stream)));
    }

    pub fn pop(&self) -> Option<&'static Stream> {
        let stream = self.0.with(|first| first.inspect(|stream| *first = stream.next()))?;
        stream.set_next(None);
        Some(stream)
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        core::iter::from_fn(|| self.pop()).for_each(Stream::free);
    }
}
