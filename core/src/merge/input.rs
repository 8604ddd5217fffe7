//! The unread bytes of one input, as rastro.

use crate::Cause;
use crate::capture::Capture;
use crate::io::{Source, TraceSource, Window};
use crate::memory::Heap;

#[allow(clippy::large_enum_variant, reason = "a stream's frames are larger still")]
pub(super) enum Input<'a, S> {
    Slice { unread: &'a [u8], whole: &'a [u8] },
    Source { feed: Feed<'a, S>, window: Window, at_end: bool },
}

enum Raw<'a, S> {
    Slice(&'a [u8]),
    Source(S),
}

/// Gives rastro: the raw bytes, or what a capture makes of them.
pub(super) struct Feed<'a, S> {
    raw: Raw<'a, S>,
    capture: Option<Capture>,
}

impl<S: Source> Source for Raw<'_, S> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        match self {
            Self::Slice(bytes) => bytes.read(buffer),
            Self::Source(source) => source.read(buffer),
        }
    }
}

impl<S: Source> Source for Feed<'_, S> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        match &mut self.capture {
            Some(capture) => capture.read(&mut self.raw, buffer),
            None => self.raw.read(buffer),
        }
    }
}

impl<'a, S: Source> Input<'a, S> {
    pub fn of_slice(bytes: &'a [u8]) -> Self {
        Self::Slice { unread: bytes, whole: bytes }
    }

    pub fn of_source(source: S, heap: Heap) -> Result<Self, Cause> {
        let feed = Feed { raw: Raw::Source(source), capture: None };
        Ok(Self::Source { feed, window: Window::new(heap, 0)?, at_end: false })
    }

    /// A further ring of this input's dump, as an input of its own.
    pub fn take_ring(&mut self, heap: Heap) -> Result<Option<Self>, Cause> {
        let Self::Source { feed: Feed { capture: Some(capture), .. }, .. } = self else { return Ok(None) };
        let Some(ring) = capture.take_ring()? else { return Ok(None) };
        let feed = Feed { raw: Raw::Slice(&[]), capture: Some(ring) };
        Ok(Some(Self::Source { feed, window: Window::new(heap, 0)?, at_end: false }))
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Slice { unread, .. } => unread,
            Self::Source { window, .. } => window.bytes(),
        }
    }

    /// Whether no bytes follow those at hand.
    #[inline(always)]
    pub fn is_at_end(&self) -> bool {
        !matches!(self, Self::Source { at_end: false, .. })
    }

    pub fn capture(&self) -> Option<&Capture> {
        if let Self::Source { feed, .. } = self { feed.capture.as_ref() } else { None }
    }

    pub fn skip(&mut self, count: usize) {
        match self {
            Self::Slice { unread, .. } => _ = unread.split_off(..count),
            Self::Source { window, .. } => _ = window.take(count),
        }
    }

    pub fn reserve(&mut self, buffer_bytes: usize) -> Result<(), Cause> {
        if let Self::Source { window, .. } = self { window.reserve(buffer_bytes) } else { Ok(()) }
    }

    pub fn free_buffer(&mut self) {
        if let Self::Source { window, .. } = self {
            window.free();
        }
    }

    #[cold]
    pub fn treat_as_capture(&mut self, buffer_bytes: usize, heap: Heap) -> Result<(), Cause> {
        let window = Window::new(heap, buffer_bytes)?;
        let (raw, unread) = match core::mem::replace(self, Self::of_slice(&[])) {
            Self::Slice { unread, .. } => (Raw::Slice(unread), Window::new(heap, 0)?),
            Self::Source { feed, window, .. } => (feed.raw, window),
        };
        *self = Self::Source {
            feed: Feed { raw, capture: Some(Capture::new(unread, heap)) },
            window,
            at_end: false,
        };
        Ok(())
    }

    pub fn refill(&mut self) -> Result<(), Cause> {
        if let Self::Source { feed, window, at_end } = self {
            *at_end = window.refill(feed, usize::MAX)? == 0;
        }
        Ok(())
    }
}

impl<S: TraceSource> Input<'_, S> {
    /// The same bytes from their start, if they can be had.
    pub fn reopen(&self, heap: Heap) -> Result<Option<Self>, Cause> {
        match self {
            Self::Slice { whole, .. } => Ok(Some(Self::of_slice(whole))),
            Self::Source { feed: Feed { raw: Raw::Source(source), .. }, .. } => {
                source.reopen()?.map(|source| Self::of_source(source, heap)).transpose()
            }
            Self::Source { .. } => Ok(None),
        }
    }

    /// Returns whether that may cut it inside an event.
    pub fn stop_growing(&mut self) -> bool {
        match self {
            Self::Source { feed: Feed { raw: Raw::Source(source), .. }, at_end: false, .. } => {
                source.stop_growing()
            }
            _ => false,
        }
    }
}
