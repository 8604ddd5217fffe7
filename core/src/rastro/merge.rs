//! Reads many files as one run of events in order of corrected time.
//!
//! Each file's own order is kept even where its clock steps back. Among equal times, the file that
//! was added first goes first.

use super::framer::{Framer, Step};
use super::parser::Frame;
use super::sync::Correction;
use super::tournament::{Key, Tournament};
use super::{ClockSync, Generation, Origin};
use crate::io::{Source, Window};
use crate::memory::{Heap, List};
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};
use crate::{Cause, Error, Event, Place};

/// Read buffers share this budget, within the bounds below.
const ALL_BUFFERS_BYTES: usize = 1 << 21;
const SMALLEST_BUFFER_BYTES: usize = 1 << 12;
const LARGEST_BUFFER_BYTES: usize = 1 << 16;

/// An event, and the input it came from.
#[non_exhaustive]
pub struct Merged<'a> {
    /// The event, with its time corrected.
    pub event: Event<'a>,
    /// The input's position among those added, from 0.
    pub input: usize,
    /// What that input's INIT said.
    pub origin: &'a Origin,
    /// The event's time at [`Merge::ticks_per_second`].
    pub time: u64,
}

/// An input that ended early. Its events so far were delivered, and the other inputs go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The input's position among those added, from 0.
    pub input: usize,
    /// What is wrong, and at which byte.
    pub error: Error,
}

/// Merges slices and sources.
pub struct Merge<'a, S> {
    streams: List<Stream<'a, S>>,
    tournament: Tournament,
    generation: Option<Generation>,
    sync: Option<ClockSync>,
    /// Fixed by the first start that finds an event; 0 until then.
    rate: u64,
    /// How many streams have been read up to their first event.
    opened: usize,
    is_started: bool,
    winner_was_delivered: bool,
}

struct Stream<'a, S> {
    input: Input<'a, S>,
    /// The next event, at the front of the input, with its time corrected.
    head: Frame,
    framer: Framer,
    correction: Option<Correction>,
    rank: u8,
}

enum Input<'a, S> {
    Slice(&'a [u8]),
    Source { source: S, window: Window, at_end: bool },
}

impl<'a, S: Source> Merge<'a, S> {
    /// With no `generation`, each input's is detected.
    pub fn new(generation: Option<Generation>, heap: Heap) -> Self {
        Self {
            streams: List::new(heap),
            tournament: Tournament::new(heap),
            generation,
            sync: None,
            rate: 0,
            opened: 0,
            is_started: false,
            winner_was_delivered: false,
        }
    }

    /// Corrects the times of the inputs that have not been read from yet.
    pub fn set_sync(&mut self, sync: ClockSync) {
        self.sync = Some(sync);
    }

    /// The corrections in use.
    pub fn sync(&self) -> Option<&ClockSync> {
        self.sync.as_ref()
    }

    /// Adds a whole file that is in memory. Its events point into it.
    pub fn add_slice(&mut self, bytes: &'a [u8]) -> Result<(), Cause> {
        self.add(Input::Slice(bytes))
    }

    /// Adds a file to be read through a buffer of 4 to 64 KiB.
    pub fn add_source(&mut self, source: S) -> Result<(), Cause> {
        self.add(Input::Source { source, window: Window::new(self.streams.heap(), 0)?, at_end: false })
    }

    fn add(&mut self, input: Input<'a, S>) -> Result<(), Cause> {
        self.streams.next_index()?;
        self.tournament.add_player()?;
        let framer = Framer::new(self.generation);
        let added =
            self.streams.push(Stream { input, head: Frame::default(), framer, correction: None, rank: 0 });
        match added {
            Ok(()) => self.is_started = false,
            Err(_) => self.tournament.remove_player(),
        }
        added
    }

    /// The writers of the inputs whose INIT has been read.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.streams.iter().filter_map(|stream| stream.framer.origin())
    }

    /// The rate of [`Merged::time`], once started: the inputs' own if they agree, else nanoseconds.
    pub fn ticks_per_second(&self) -> u64 {
        if self.rate == 0 { NANOSECONDS_PER_SECOND } else { self.rate }
    }

    /// Reads every input up to its next event. After an error, call again to go on.
    /// [`next_event`](Self::next_event) does this when needed.
    #[cold]
    pub fn start(&mut self) -> Result<(), Damage> {
        if self.winner_was_delivered {
            self.advance_winner()?;
        }
        let share = ALL_BUFFERS_BYTES / self.streams.len().max(1);
        while let Some(stream) = self.streams.get_mut(self.opened) {
            let input = self.opened;
            self.opened += 1;
            let buffer_bytes = share.clamp(SMALLEST_BUFFER_BYTES, LARGEST_BUFFER_BYTES);
            stream.open(buffer_bytes, self.sync.as_ref()).map_err(|error| Damage { input, error })?;
        }
        let mut rates =
            self.streams.iter().filter(|stream| !stream.framer.has_ended()).map(|s| s.framer.rate());
        if let (0, Some(first)) = (self.rate, rates.next()) {
            self.rate = if rates.all(|rate| rate == first) { first } else { NANOSECONDS_PER_SECOND };
        }
        self.restart_tournament();
        self.is_started = true;
        Ok(())
    }

    fn restart_tournament(&mut self) {
        self.tournament
            .restart(self.streams.iter().zip(0..).map(|(stream, player)| stream.key(player, self.rate)));
    }

    /// The next event of each input, after a [`start`](Self::start).
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = (&Origin, Event<'_>)> {
        self.streams.iter().filter_map(Stream::upcoming)
    }

    /// Among equal times, inputs of lower rank go first. Call after a [`start`](Self::start).
    pub(crate) fn rank_inputs(&mut self, rank_of: impl Fn(&Event<'_>) -> u8) {
        for stream in self.streams.iter_mut() {
            stream.rank = stream.upcoming().map_or(0, |(_, event)| rank_of(&event));
        }
        self.restart_tournament();
    }

    pub(crate) fn input_count(&self) -> usize {
        self.streams.len()
    }

    /// The earliest event not yet delivered, or `None` when all inputs have ended.
    /// After an error, call again to go on with the other inputs.
    #[inline(always)]
    pub fn next_event(&mut self) -> Result<Option<Merged<'_>>, Damage> {
        if !self.is_started {
            self.start()?;
        } else if self.winner_was_delivered {
            self.advance_winner()?;
        }
        let winner = self.tournament.winner();
        let input = winner.player() as usize;
        let Some(stream) = self.streams.get_mut(input).filter(|_| !winner.is_retired()) else {
            return Ok(None);
        };
        self.winner_was_delivered = true;
        let event = stream.framer.event(&stream.head, stream.input.take(stream.head.len as usize));
        Ok(stream.framer.origin().map(|origin| Merged { event, input, origin, time: winner.time() }))
    }

    /// Put off until the next call, since a refill moves the bytes of the delivered event.
    #[inline(always)]
    fn advance_winner(&mut self) -> Result<(), Damage> {
        self.winner_was_delivered = false;
        let player = self.tournament.winner().player();
        let Some(stream) = self.streams.get_mut(player as usize) else { return Ok(()) };
        let advanced = stream.advance();
        self.tournament.replace_winner(stream.key(player, self.rate));
        advanced.map_err(|error| Damage { input: player as usize, error })
    }
}

impl<S: Source> Stream<'_, S> {
    fn open(&mut self, buffer_bytes: usize, sync: Option<&ClockSync>) -> Result<(), Error> {
        if let Input::Source { window, .. } = &mut self.input {
            window.reserve(buffer_bytes).map_err(|cause| self.fail(cause, 0))?;
        }
        self.find_event()?;
        self.correction =
            sync.zip(self.framer.origin()).and_then(|(sync, origin)| sync.correction_for(origin.host()));
        self.correct()
    }

    #[inline(always)]
    fn advance(&mut self) -> Result<(), Error> {
        match self.framer.quick_step(self.input.bytes()) {
            Some(frame) => self.head = frame,
            None => self.find_event()?,
        }
        self.correct()
    }

    #[inline(always)]
    fn correct(&mut self) -> Result<(), Error> {
        let Some(correction) = self.correction.as_ref().filter(|_| !self.framer.has_ended()) else {
            return Ok(());
        };
        match correction.apply(self.head.ticks) {
            Some(ticks) => self.head.ticks = ticks,
            None => {
                return Err(self.fail(Cause::SyncOutOfRange, self.framer.offset() - u64::from(self.head.len)));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn find_event(&mut self) -> Result<(), Error> {
        loop {
            let at_end = !matches!(self.input, Input::Source { at_end: false, .. });
            match self.framer.step(self.input.bytes(), at_end)? {
                Step::Event(frame) => break self.head = frame,
                Step::Init { len } => _ = self.input.take(len),
                Step::End => break,
                Step::NeedMore => {
                    self.input.refill().map_err(|cause| self.fail(cause, self.framer.offset()))?
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn fail(&mut self, cause: Cause, offset: u64) -> Error {
        self.framer.end();
        cause.at(Place::Byte(offset))
    }

    #[inline(always)]
    fn key(&self, player: u32, rate: u64) -> Key {
        if self.framer.has_ended() {
            return Key::retired(player);
        }
        Key::new(rescale(self.head.ticks, self.framer.rate(), rate), self.rank, player)
    }

    fn upcoming(&self) -> Option<(&Origin, Event<'_>)> {
        let origin = self.framer.origin().filter(|_| !self.framer.has_ended())?;
        Some((origin, self.framer.event(&self.head, self.input.bytes())))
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

    #[inline(always)]
    fn take(&mut self, count: usize) -> &[u8] {
        match self {
            Self::Slice(bytes) => bytes.split_off(..count).unwrap_or_default(),
            Self::Source { window, .. } => window.take(count),
        }
    }

    fn refill(&mut self) -> Result<(), Cause> {
        if let Self::Source { source, window, at_end } = self {
            *at_end = window.refill(source, usize::MAX)? == 0;
        }
        Ok(())
    }
}
