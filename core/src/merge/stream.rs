//! One input of a merge, with its next few events found and their times corrected.
//!
//! Finding events in runs keeps that loop tight, and lets the merge compare times without waiting
//! for the bytes they came from.

use super::sync::{ClockSync, Correction};
use crate::capture::Capture;
use crate::io::{Source, Window};
use crate::memory::Heap;
use crate::rastro::framer::{Framer, Step};
use crate::rastro::parser::Frame;
use crate::rastro::{Generation, Origin};
use crate::{Cause, Error, Event, Place};

const RUN: usize = 64;

#[allow(clippy::large_enum_variant, reason = "a stream's frames are larger still")]
pub(super) enum Input<'a, S> {
    Slice(&'a [u8]),
    Source { feed: Feed<'a, S>, window: Window, at_end: bool },
}

pub(super) enum Raw<'a, S> {
    Slice(&'a [u8]),
    Source(S),
}

/// Gives rastro: the raw bytes, or what a capture makes of them.
pub(super) struct Feed<'a, S> {
    pub raw: Raw<'a, S>,
    pub capture: Option<Capture>,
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

pub(super) struct Stream<'a, S> {
    /// Frames `next..count` are still to be delivered.
    next: usize,
    count: usize,
    /// The bytes of the whole run, which stay at the front of the input until the next run.
    run_len: usize,
    input: Input<'a, S>,
    framer: Framer,
    correction: Option<Correction>,
    /// Decides among equal times.
    pub rank: u8,
    frames: [Frame; RUN],
}

impl<'a, S: Source> Stream<'a, S> {
    pub fn new(input: Input<'a, S>, generation: Option<Generation>) -> Self {
        let framer = Framer::new(generation);
        Self {
            next: 0,
            count: 0,
            run_len: 0,
            input,
            framer,
            correction: None,
            rank: 0,
            frames: [Frame::default(); RUN],
        }
    }

    /// Reads INIT and the first run.
    pub fn open(&mut self, buffer_bytes: usize, sync: Option<&ClockSync>, heap: Heap) -> Result<(), Error> {
        if let Input::Source { window, .. } = &mut self.input {
            window.reserve(buffer_bytes).map_err(|cause| self.fail(cause, 0))?;
        }
        let mut first = self.find_event();
        if first.is_err_and(|error| error.cause == Cause::NotRastro) {
            self.framer = Framer::new(Some(Generation::G2));
            self.input.treat_as_capture(buffer_bytes, heap).map_err(|cause| self.fail(cause, 0))?;
            first = self.find_event();
        }
        let Some(first) = first? else { return Ok(()) };
        self.correction =
            sync.zip(self.origin()).and_then(|(sync, origin)| sync.correction_for(origin.host()));
        self.begin_run(first)
    }

    /// Finds the next run, which invalidates the events of the last. None is left at the end.
    #[inline(never)]
    pub fn read_run(&mut self) -> Result<(), Error> {
        self.input.skip(core::mem::take(&mut self.run_len));
        (self.next, self.count) = (0, 0);
        self.find_event()?.map_or(Ok(()), |first| self.begin_run(first))
    }

    #[inline(always)]
    pub fn origin(&self) -> Option<&Origin> {
        self.framer.origin()
    }

    /// The clock rate of the current run.
    #[inline(always)]
    pub fn rate(&self) -> u64 {
        self.framer.rate()
    }

    /// The time of the next event in the run.
    #[inline(always)]
    pub fn next_ticks(&self) -> Option<u64> {
        self.frames.get(self.next % RUN).filter(|_| self.next < self.count).map(|frame| frame.ticks)
    }

    /// Moves past the next event, and returns its position in the run.
    #[inline(always)]
    pub fn pass(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }

    /// Undoes a `pass` within the run.
    pub fn put_back(&mut self) {
        self.next = self.next.saturating_sub(1);
    }

    /// Moves past events of the run for as long as they are taken.
    #[inline(always)]
    pub fn offer_events(&mut self, mut take: impl FnMut(&Origin, Event<'_>) -> bool) {
        let (Some(origin), Some(frames)) = (self.framer.origin(), self.frames.get(self.next..self.count))
        else {
            return;
        };
        let (bytes, mut next) = (self.input.bytes(), self.next);
        for frame in frames {
            if !take(origin, self.framer.event(frame, bytes)) {
                break;
            }
            next += 1;
        }
        self.next = next;
    }

    #[inline(always)]
    pub fn event_at(&self, position: usize) -> Option<(&Origin, Event<'_>)> {
        Some((self.origin()?, self.framer.event(self.frames.get(position % RUN)?, self.input.bytes())))
    }

    #[inline(always)]
    pub fn upcoming(&self) -> Option<(&Origin, Event<'_>)> {
        self.next_ticks().and_then(|_| self.event_at(self.next))
    }

    /// Any event may start a run, and those after it join while they are at hand and keep its time base.
    fn begin_run(&mut self, mut first: Frame) -> Result<(), Error> {
        let correction = self.correction;
        let Some(ticks) = correction.map_or(Some(first.ticks), |correction| correction.apply(first.ticks))
        else {
            return Err(self.fail(Cause::SyncOutOfRange, self.framer.offset() - u64::from(first.end)));
        };
        first.ticks = ticks;
        let ([head, rest @ ..], bytes) = (&mut self.frames, self.input.bytes());
        *head = first;
        let (count, end) = match correction {
            None => self.framer.steps(bytes, first.end, rest, Some),
            Some(correction) => self.framer.steps(bytes, first.end, rest, |ticks| correction.apply(ticks)),
        };
        (self.count, self.run_len) = (count + 1, end as usize);
        Ok(())
    }

    fn find_event(&mut self) -> Result<Option<Frame>, Error> {
        loop {
            let at_end = !matches!(self.input, Input::Source { at_end: false, .. });
            match self.framer.step(self.input.bytes(), at_end)? {
                Step::Event(frame) => return Ok(Some(frame)),
                Step::Init { len } => self.input.skip(len),
                Step::End => return Ok(None),
                Step::NeedMore => {
                    self.input.refill().map_err(|cause| self.fail(cause, self.framer.offset()))?
                }
            }
        }
    }

    #[cold]
    fn fail(&mut self, cause: Cause, offset: u64) -> Error {
        self.framer.end();
        match &self.input {
            Input::Source { feed: Feed { capture: Some(capture), .. }, .. } => {
                cause.at(Place::Byte(capture.error_offset()))
            }
            _ => cause.at(Place::Byte(offset)),
        }
    }
}

impl<S: Source> Input<'_, S> {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Slice(bytes) => bytes,
            Self::Source { window, .. } => window.bytes(),
        }
    }

    fn skip(&mut self, count: usize) {
        match self {
            Self::Slice(bytes) => _ = bytes.split_off(..count),
            Self::Source { window, .. } => _ = window.take(count),
        }
    }

    #[cold]
    fn treat_as_capture(&mut self, buffer_bytes: usize, heap: Heap) -> Result<(), Cause> {
        let window = Window::new(heap, buffer_bytes)?;
        let (raw, unread) = match core::mem::replace(self, Self::Slice(&[])) {
            Self::Slice(bytes) => (Raw::Slice(bytes), Window::new(heap, 0)?),
            Self::Source { feed, window, .. } => (feed.raw, window),
        };
        *self = Self::Source {
            feed: Feed { raw, capture: Some(Capture::new(unread, heap)) },
            window,
            at_end: false,
        };
        Ok(())
    }

    fn refill(&mut self) -> Result<(), Cause> {
        if let Self::Source { feed, window, at_end } = self {
            *at_end = window.refill(feed, usize::MAX)? == 0;
        }
        Ok(())
    }
}
