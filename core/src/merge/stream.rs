//! One input of a merge, with its next few events found and their times corrected.
//!
//! Finding events in batches keeps that loop tight, and lets the merge compare times without waiting
//! for the bytes they came from.

use super::hello::{is_hello, is_ring};
use super::input::Input;
use super::sync::{ClockSync, Correction};
use crate::io::{Source, TraceSource};
use crate::memory::Heap;
use crate::rastro::framer::{Framer, Step};
use crate::rastro::parser::Frame;
use crate::rastro::{EventSink, Generation, Origin};
use crate::recorder::Identity;
use crate::recorder::vocabulary::END;
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};
use crate::{Cause, Error, Event, Place};

const BATCH: usize = 64;
/// Keeps offsets within 32 bits.
const UNFRAMED_BYTES: usize = 1 << 30;
const READ_AHEAD_BYTES: usize = 1 << 16;
/// An event further than this past the horizon is on another clock, and waiting would not put it in order.
const LONGEST_HOLD_NS: u64 = 1800 * NANOSECONDS_PER_SECOND;

#[derive(Clone, Copy)]
enum Phase {
    Unread,
    /// It has its first event, which has not been corrected yet.
    Found(Frame),
    /// It has an error to report instead.
    Failed(Error),
    Reading,
    LeftOut,
}

/// The writer of a file in a recorder's directory.
#[derive(Clone, Copy)]
pub(super) struct Writer {
    pub identity: Option<Identity>,
    pub id1: u64,
    pub id2: u64,
    pub start_ns: u64,
}

pub(super) struct Stream<'a, S> {
    /// Frames `next..count` are still to be delivered, and `count..found` are past the horizon.
    next: usize,
    count: usize,
    found: usize,
    /// The bytes of the whole batch, which stay at the front of the input until the next batch.
    batch_len: usize,
    input: Input<'a, S>,
    framer: Framer,
    correction: Option<Correction>,
    phase: Phase,
    writer: Option<Writer>,
    /// While it is followed: later events wait, since other inputs may still get earlier ones.
    pub horizon_ns: Option<u64>,
    /// It has no event now, but may have one later.
    is_waiting: bool,
    /// It was stopped while it grew, so its last event may be partial.
    may_be_cut: bool,
    /// Its input's position among those added. The rings of one dump share it.
    pub position: usize,
    /// Decides among equal times.
    pub rank: u8,
    frames: [Frame; BATCH],
}

impl<'a, S: Source> Stream<'a, S> {
    pub fn new(
        input: Input<'a, S>,
        position: usize,
        generation: Option<Generation>,
        horizon_ns: Option<u64>,
    ) -> Self {
        Self {
            next: 0,
            count: 0,
            found: 0,
            batch_len: 0,
            input,
            framer: Framer::new(generation),
            correction: None,
            phase: Phase::Unread,
            writer: None,
            horizon_ns,
            is_waiting: false,
            may_be_cut: false,
            position,
            rank: 0,
            frames: [Frame::default(); BATCH],
        }
    }

    /// Reads INIT and finds the first event, unless that is done. An error is kept for `open`.
    pub fn find_first_event(&mut self, buffer_bytes: usize, sync: Option<&mut ClockSync>, heap: Heap) {
        let Phase::Unread = self.phase else { return };
        let find = || {
            self.input.reserve(buffer_bytes).map_err(|cause| self.fail(cause, 0))?;
            let mut first = self.find_event();
            if first.is_err_and(|error| error.cause == Cause::NotRastro) && self.input.capture().is_none() {
                self.framer = Framer::new(Some(Generation::G2));
                self.input.treat_as_capture(buffer_bytes, heap).map_err(|cause| self.fail(cause, 0))?;
                first = self.find_event();
            }
            let seen = sync.zip(self.origin()).map_or(Ok(()), |(sync, origin)| sync.see(origin));
            seen.map_err(|cause| self.fail(cause, 0))?;
            first
        };
        self.phase = match find() {
            Ok(Some(first)) => Phase::Found(first),
            Ok(None) if self.is_waiting => Phase::Unread,
            Ok(None) => Phase::Reading,
            Err(error) => Phase::Failed(error),
        };
    }

    /// Another ring that was found with its first event.
    pub fn take_ring(&mut self, heap: Heap) -> Result<Option<Self>, Cause> {
        let ring = self.input.take_ring(heap)?;
        Ok(ring.map(|ring| Self::new(ring, self.position, Some(Generation::G2), self.horizon_ns)))
    }

    /// Has `open` report this.
    pub fn give_up(&mut self, cause: Cause) {
        self.phase = Phase::Failed(self.fail(cause, 0));
    }

    /// Chooses the correction and notes the writer, once every input has found its first event.
    pub fn identify(&mut self, sync: Option<&mut ClockSync>) {
        let (Phase::Found(first), Some(&origin)) = (self.phase, self.origin()) else { return };
        match sync.map_or(Ok(None), |sync| sync.correction_for(&origin)) {
            Ok(correction) => self.correction = correction,
            Err(cause) => return self.give_up(cause),
        }
        let event = self.framer.event(&first, self.input.bytes());
        self.writer = (is_hello(&event) && !is_ring(&origin)).then(|| Writer {
            identity: Identity::of(&event),
            id1: origin.id1,
            id2: origin.id2,
            start_ns: self.corrected_ns(event.ticks, event.ticks_per_second),
        });
    }

    /// Gets the first batch ready, or the next one if it was waiting.
    pub fn open(&mut self, rank_of: fn(&Event<'_>) -> u8) -> Result<(), Error> {
        match self.phase {
            Phase::Found(first) => {
                (self.phase, self.rank) =
                    (Phase::Reading, rank_of(&self.framer.event(&first, self.input.bytes())));
                self.begin_batch(first)
            }
            Phase::Failed(error) => {
                self.phase = Phase::Reading;
                Err(error)
            }
            Phase::Reading if self.is_waiting => self.read_batch(),
            _ => Ok(()),
        }
    }

    /// Finds the next batch, which invalidates the events of the last. None is left at the end.
    #[inline(never)]
    pub fn read_batch(&mut self) -> Result<(), Error> {
        if self.count < self.found {
            self.release();
            return Ok(());
        }
        self.input.skip(core::mem::take(&mut self.batch_len));
        (self.next, self.count, self.found) = (0, 0, 0);
        self.find_event()?.map_or(Ok(()), |first| self.begin_batch(first))
    }

    /// Ends it here.
    pub fn leave_out(&mut self) {
        (self.next, self.count, self.found, self.batch_len) = (0, 0, 0, 0);
        (self.phase, self.writer, self.is_waiting) = (Phase::LeftOut, None, false);
        self.framer.end();
        self.input.free_buffer();
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// `None` unless it is a recorder's file, and is being read.
    pub fn writer(&self) -> Option<&Writer> {
        self.writer.as_ref()
    }

    #[inline(always)]
    pub fn origin(&self) -> Option<&Origin> {
        self.framer.origin()
    }

    /// The clock rate of the current batch.
    #[inline(always)]
    pub fn rate(&self) -> u64 {
        self.framer.rate()
    }

    /// The time of the next event in the batch.
    #[inline(always)]
    pub fn next_ticks(&self) -> Option<u64> {
        self.frames.get(self.next % BATCH).filter(|_| self.next < self.count).map(|frame| frame.ticks)
    }

    /// Moves past the next event, and returns its position in the batch.
    #[inline(always)]
    pub fn pass(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }

    /// Undoes a `pass` within the batch.
    pub fn put_back(&mut self) {
        self.next = self.next.saturating_sub(1);
    }

    /// Moves past events of the batch for as long as they are taken.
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
    pub fn frame_at(&self, position: usize) -> Option<&Frame> {
        self.frames.get(position % BATCH)
    }

    #[inline(always)]
    pub fn event_of(&self, frame: &Frame) -> Event<'_> {
        self.framer.event(frame, self.input.bytes())
    }

    /// After a batch is used up, moves past the events at hand for as long as they are taken. It offers none that
    /// would have to be corrected or held back.
    #[inline(always)]
    pub fn offer_unframed_events(&mut self, sink: &mut impl EventSink) {
        if self.correction.is_none() && self.horizon_ns.is_none() && self.next == self.found {
            let bytes = self.input.bytes().get(self.batch_len..).unwrap_or_default();
            let len = self.framer.offer_events(bytes.get(..UNFRAMED_BYTES).unwrap_or(bytes), sink);
            self.input.skip(core::mem::take(&mut self.batch_len) + len as usize);
        }
    }

    #[inline(always)]
    pub fn event_at(&self, position: usize) -> Option<(&Origin, Event<'_>)> {
        Some((self.origin()?, self.event_of(self.frame_at(position)?)))
    }

    #[inline(always)]
    pub fn upcoming(&self) -> Option<(&Origin, Event<'_>)> {
        self.next_ticks().and_then(|_| self.event_at(self.next))
    }

    /// Any event may start a batch, and those after it join while they are at hand and keep its time base.
    fn begin_batch(&mut self, mut first: Frame) -> Result<(), Error> {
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
        (self.count, self.found, self.batch_len) = (count + 1, count + 1, end as usize);
        if self.horizon_ns.is_some() {
            self.release();
        }
        Ok(())
    }

    /// Lets the batch be delivered up to the horizon.
    #[cold]
    fn release(&mut self) {
        let is_held = |frame: &Frame| {
            let time_ns = rescale(frame.ticks, self.rate(), NANOSECONDS_PER_SECOND);
            self.horizon_ns
                .is_some_and(|horizon| (1..LONGEST_HOLD_NS).contains(&time_ns.wrapping_sub(horizon)))
        };
        let frames = self.frames.get(self.next..self.found).unwrap_or_default();
        self.count = self.next + frames.iter().take_while(|frame| !is_held(frame)).count();
        self.is_waiting = self.count == self.next;
    }

    fn find_event(&mut self) -> Result<Option<Frame>, Error> {
        self.is_waiting = false;
        loop {
            match self.framer.step(self.input.bytes(), self.input.is_at_end()) {
                Ok(Step::Event(frame)) => return Ok(Some(frame)),
                Ok(Step::Init { len }) => self.input.skip(len),
                Ok(Step::End) => break,
                Ok(Step::NeedMore) => match self.input.refill() {
                    Err(Cause::Pending) if self.horizon_ns.is_some() => {
                        self.is_waiting = true;
                        return Ok(None);
                    }
                    // Unless it is followed, no other input may go ahead. Its source has done the waiting.
                    Ok(()) | Err(Cause::Pending) => {}
                    Err(cause) => return Err(self.fail(cause, self.framer.offset())),
                },
                Err(Error { cause: Cause::EmptyTrace | Cause::CutInInit | Cause::CutInEvent, .. })
                    if self.may_be_cut =>
                {
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        self.input.free_buffer();
        Ok(None)
    }

    fn corrected_ns(&self, ticks: u64, rate: u64) -> u64 {
        let corrected = self.correction.and_then(|correction| correction.apply(ticks));
        rescale(corrected.unwrap_or(ticks), rate, NANOSECONDS_PER_SECOND)
    }

    #[cold]
    fn fail(&mut self, cause: Cause, offset: u64) -> Error {
        self.framer.end();
        cause.at(self.input.capture().map_or(Place::Byte(offset), |capture| capture.error_place()))
    }
}

impl<S: TraceSource> Stream<'_, S> {
    pub fn stop_following(&mut self) {
        self.horizon_ns = None;
        self.may_be_cut |= self.input.stop_growing();
    }

    /// The latest time in the file, and whether it ends with the end of its thread. Corruption is left for
    /// the real reading to report.
    pub fn read_ahead_to_end(&self, heap: Heap) -> Result<(u64, bool), Cause> {
        let Some(mut input) = self.input.reopen(heap)? else { return Ok((u64::MAX, false)) };
        input.reserve(READ_AHEAD_BYTES)?;
        let mut copy = Self::new(input, self.position, self.origin().map(|origin| origin.generation), None);
        let (mut latest_ns, mut is_closed) = (self.writer.map_or(0, |writer| writer.start_ns), false);
        loop {
            if copy.read_batch().is_err_and(|error| error.cause == Cause::NoMemory) {
                return Err(Cause::NoMemory);
            }
            let Some(last) = copy.frames.get(..copy.count).and_then(<[Frame]>::last) else {
                return Ok((latest_ns, is_closed));
            };
            latest_ns = latest_ns.max(self.corrected_ns(last.ticks, copy.rate()));
            is_closed = last.kind() == END;
        }
    }
}
