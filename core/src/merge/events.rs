//! Reads many files as one stream of events in order of corrected time.
//!
//! Each file's own order is kept even where its clock steps back. Among equal times, the file that
//! was added first goes first.
//!
//! A merge that follows its inputs works in rounds. Each delivers what has arrived, up to a horizon that is far enough
//! in the past for every writer to have stored its events until then.

use super::input::Input;
use super::stream::Stream;
use super::sync::ClockSync;
use super::tournament::Tournament;
use crate::io::{Source, TraceSource};
use crate::memory::{Heap, List};
use crate::rastro::parser::Frame;
use crate::rastro::{EventSink, Generation, Origin};
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};
use crate::{Cause, Error, Event};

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
    /// Numbers the writers from 0. An input has one, but a dump has one for each ring.
    #[doc(hidden)]
    pub stream: usize,
    /// What that input's INIT said.
    pub origin: &'a Origin,
    /// The event's time at [`Merge::ticks_per_second`].
    pub time: u64,
}

/// A [`Merged`] that is still in its input's batch. Many events need only their type and time.
#[doc(hidden)]
pub struct MergedRef<'a, S> {
    source: &'a Stream<'a, S>,
    frame: &'a Frame,
    pub origin: &'a Origin,
    pub stream: usize,
    pub time: u64,
    pub kind: u16,
}

impl<'a, S: Source> MergedRef<'a, S> {
    #[inline(always)]
    pub(crate) fn has_fields(&self) -> bool {
        self.frame.has_fields()
    }

    #[inline(always)]
    pub(crate) fn input(&self) -> usize {
        self.source.position
    }

    #[inline(always)]
    pub(crate) fn event(&self) -> Event<'a> {
        self.source.event_of(self.frame)
    }

    #[inline(always)]
    pub fn get(&self) -> Merged<'a> {
        let &Self { origin, stream, time, .. } = self;
        Merged { event: self.event(), input: self.input(), stream, origin, time }
    }
}

/// An input that ended early. Its events so far were delivered, and the other inputs go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The input's position among those added, from 0.
    pub input: usize,
    /// What is wrong, and at which byte.
    pub error: Error,
}

/// Merges slices and sources. Each is rastro, or a ring's packets, or a dump of memory that has rings.
pub struct Merge<'a, S> {
    streams: List<Stream<'a, S>>,
    added: usize,
    tournament: Tournament,
    generation: Option<Generation>,
    sync: Option<ClockSync>,
    /// Fixed by the first start that finds an event; 0 until then.
    rate: u64,
    /// How many streams have looked for their first event in this round, and how many have been opened.
    searched: usize,
    opened: usize,
    /// Set while it follows.
    horizon_ns: Option<u64>,
    rank_of: fn(&Event<'_>) -> u8,
    is_started: bool,
    /// The winner's batch is used up. Its next is read only on the next call, since that moves the
    /// bytes of the events just delivered.
    is_winner_spent: bool,
    /// Started, decided, and with no spent winner.
    is_ready: bool,
}

impl<'a, S: Source> Merge<'a, S> {
    /// With no `generation`, each input's is detected.
    pub fn new(generation: Option<Generation>, heap: Heap) -> Self {
        Self {
            streams: List::new(heap),
            added: 0,
            tournament: Tournament::new(heap),
            generation,
            sync: None,
            rate: 0,
            searched: 0,
            opened: 0,
            horizon_ns: None,
            rank_of: |_| 0,
            is_started: false,
            is_winner_spent: false,
            is_ready: false,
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
        self.add(Input::of_slice(bytes))
    }

    /// Adds a file to be read through a buffer of 4 to 64 KiB.
    pub fn add_source(&mut self, source: S) -> Result<(), Cause> {
        self.add(Input::of_source(source, self.streams.heap())?)
    }

    fn add(&mut self, input: Input<'a, S>) -> Result<(), Cause> {
        self.add_stream(Stream::new(input, self.added, self.generation, self.horizon_ns))?;
        self.added += 1;
        Ok(())
    }

    fn add_stream(&mut self, stream: Stream<'a, S>) -> Result<(), Cause> {
        self.streams.next_index()?;
        self.streams.reserve(1)?;
        self.tournament.add_player()?;
        (self.is_started, self.is_ready) = (false, false);
        self.streams.push(stream)
    }

    /// The writers of the inputs whose INIT has been read.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.streams.iter().filter_map(|stream| stream.origin())
    }

    /// The rate of [`Merged::time`], once started: the inputs' own if they agree, else nanoseconds.
    pub fn ticks_per_second(&self) -> u64 {
        if self.rate == 0 { NANOSECONDS_PER_SECOND } else { self.rate }
    }

    /// Reads every input up to its next event. After an error, call again to go on.
    /// [`next_event`](Self::next_event) does this when needed.
    #[inline(never)]
    pub fn start(&mut self) -> Result<(), Damage> {
        if core::mem::take(&mut self.is_winner_spent) {
            self.read_batch(self.tournament.winner())?;
        }
        if !self.is_started {
            self.open_new_streams()?;
        }
        if !(self.is_started && self.tournament.is_decided()) {
            self.restart();
        }
        (self.is_started, self.is_ready) = (true, true);
        Ok(())
    }

    #[cold]
    fn restart(&mut self) {
        self.tournament
            .restart(self.streams.iter().map(|stream| (next_time(stream, self.rate), stream.rank)));
    }

    /// Finds out who wrote each new input. What is wrong with one is reported by the next start.
    #[doc(hidden)]
    #[cold]
    pub fn read_first_events(&mut self) {
        let (share, heap) = (ALL_BUFFERS_BYTES / self.streams.len().max(1), self.streams.heap());
        let buffer_bytes = share.clamp(SMALLEST_BUFFER_BYTES, LARGEST_BUFFER_BYTES);
        let first = self.searched;
        while let Some(stream) = self.streams.get_mut(self.searched) {
            stream.find_first_event(buffer_bytes, self.sync.as_mut(), heap);
            if let Err(cause) = self.add_rings_of(self.searched) {
                self.streams.get_mut(self.searched).into_iter().for_each(|stream| stream.give_up(cause));
            }
            self.searched += 1;
        }
        let streams = self.streams.get_mut(first..).unwrap_or_default();
        streams.iter_mut().for_each(|stream| stream.identify(self.sync.as_mut()));
    }

    fn add_rings_of(&mut self, dump: usize) -> Result<(), Cause> {
        let heap = self.streams.heap();
        while let Some(ring) = self.streams.get_mut(dump).map_or(Ok(None), |dump| dump.take_ring(heap))? {
            self.add_stream(ring)?;
        }
        Ok(())
    }

    #[cold]
    fn open_new_streams(&mut self) -> Result<(), Damage> {
        self.read_first_events();
        while let Some(stream) = self.streams.get_mut(self.opened) {
            let input = stream.position;
            self.opened += 1;
            stream.open(self.rank_of).map_err(|error| Damage { input, error })?;
        }
        let mut rates = self.streams.iter().filter(|stream| stream.next_ticks().is_some()).map(Stream::rate);
        if let (0, Some(first)) = (self.rate, rates.next()) {
            self.rate = if rates.all(|rate| rate == first) { first } else { NANOSECONDS_PER_SECOND };
        }
        Ok(())
    }

    fn read_batch(&mut self, winner: usize) -> Result<(), Damage> {
        let Some(stream) = self.streams.get_mut(winner) else { return Ok(()) };
        let outcome = stream.read_batch();
        if self.is_started {
            self.tournament.replace_winner(next_time(stream, self.rate));
        }
        outcome.map_err(|error| Damage { input: stream.position, error })
    }

    /// The next event of each input, after a [`start`](Self::start).
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = (&Origin, Event<'_>)> {
        self.streams.iter().filter_map(Stream::upcoming)
    }

    /// Among equal times, inputs of lower rank, 0 to 3, go first. Call after a [`start`](Self::start).
    pub(crate) fn rank_inputs(&mut self, rank_of: fn(&Event<'_>) -> u8) {
        self.rank_of = rank_of;
        for stream in self.streams.iter_mut() {
            stream.rank = stream.upcoming().map_or(0, |(_, event)| rank_of(&event));
        }
        self.restart();
    }

    /// Begins a round, in which an input with nothing to give is passed over. It ends when there is no event up to
    /// `horizon_ns`, in nanoseconds since 1970.
    #[doc(hidden)]
    pub fn follow_until(&mut self, horizon_ns: u64) {
        self.begin_round(Some(horizon_ns));
    }

    fn begin_round(&mut self, horizon_ns: Option<u64>) {
        self.streams.iter_mut().for_each(|stream| stream.horizon_ns = horizon_ns);
        (self.horizon_ns, self.searched, self.opened) = (horizon_ns, 0, 0);
        (self.is_started, self.is_ready) = (false, false);
    }

    /// Whether another round may bring more events.
    #[doc(hidden)]
    pub fn is_waiting(&self) -> bool {
        self.streams.iter().any(Stream::is_waiting)
    }

    /// Whether there is an event to deliver, after a [`start`](Self::start).
    #[doc(hidden)]
    pub fn has_event(&self) -> bool {
        self.streams.iter().any(|stream| stream.next_ticks().is_some())
    }

    /// Whether the next event may take a read, which on a pipe may wait.
    #[doc(hidden)]
    #[inline(always)]
    pub fn must_read(&self) -> bool {
        !self.is_ready
    }

    pub(super) fn streams(&self) -> &List<Stream<'a, S>> {
        &self.streams
    }

    pub(super) fn leave_out(&mut self, is_unwanted: impl Fn(usize) -> bool) {
        let unwanted = self.streams.iter_mut().filter(|stream| is_unwanted(stream.position));
        unwanted.for_each(Stream::leave_out);
        (self.is_started, self.is_ready) = (false, false);
    }

    /// How many inputs were added.
    #[doc(hidden)]
    pub fn input_count(&self) -> usize {
        self.added
    }

    /// How many writers they have been found to have.
    #[doc(hidden)]
    pub fn stream_count(&self) -> usize {
        self.streams.len()
    }

    /// The earliest event not yet delivered, or `None` when all inputs have ended.
    /// After an error, call again to go on with the other inputs.
    #[inline(always)]
    pub fn next_event(&mut self) -> Result<Option<Merged<'_>>, Damage> {
        if !self.is_ready {
            self.start()?;
        }
        let winner = self.tournament.winner();
        let Some(stream) = self.streams.get_mut(winner) else { return Ok(None) };
        let Some(time) = next_time(stream, self.rate) else { return Ok(None) };
        let position = stream.pass();
        (self.is_ready, self.is_winner_spent) = follow(next_time(stream, self.rate), &mut self.tournament);
        let input = stream.position;
        Ok(stream.event_at(position).map(|(origin, event)| Merged {
            event,
            input,
            stream: winner,
            origin,
            time,
        }))
    }

    /// After a [`start`](Self::start), gives what [`next_event`](Self::next_event) would until an input must be read.
    /// Returns false if all inputs have ended.
    #[doc(hidden)]
    #[inline(always)]
    pub fn for_each_event<E>(
        &mut self,
        mut each: impl FnMut(MergedRef<'_, S>) -> Result<(), E>,
    ) -> Result<bool, E> {
        // The first winner often goes on for long, as a thread does while the others are asleep.
        let (rate, mut limit) = (self.rate, self.tournament.winning_limit());
        while self.is_ready {
            let winner = self.tournament.winner();
            let Some(source) = self.streams.get_mut(winner) else { return Ok(false) };
            let Some(mut time) = next_time(source, rate) else { return Ok(false) };
            loop {
                let position = source.pass();
                let next = next_time(source, rate);
                let later = next.filter(|&later| later < limit);
                // This comes first, so that the processor finds the next winner while it works on this event.
                if later.is_none() {
                    (self.is_ready, self.is_winner_spent) = follow(next, &mut self.tournament);
                    limit = 0;
                }
                if let (Some(frame), Some(origin)) = (source.frame_at(position), source.origin()) {
                    each(MergedRef { source, frame, origin, stream: winner, time, kind: frame.kind() })?;
                }
                let Some(later) = later else { break };
                time = later;
            }
        }
        Ok(true)
    }

    /// What [`next_event`](Self::next_event) will give.
    pub(crate) fn peek(&mut self) -> Result<Option<Merged<'_>>, Damage> {
        if !self.is_ready {
            self.start()?;
        }
        let winner = self.tournament.winner();
        Ok(self.streams.get(winner).and_then(|stream| {
            let (origin, event) = stream.upcoming()?;
            Some(Merged {
                event,
                input: stream.position,
                stream: winner,
                origin,
                time: next_time(stream, self.rate)?,
            })
        }))
    }

    /// Offers the next events, each with its input and stream, until `take` refuses one, or an input would have to be read. The bytes of
    /// all that are taken stay where they are until the next call. None is offered once all inputs have ended.
    #[doc(hidden)]
    #[inline(always)]
    pub fn offer_events(
        &mut self,
        mut take: impl FnMut((usize, usize), &Origin, Event<'_>) -> bool,
    ) -> Result<(), Damage> {
        if !self.is_ready {
            self.start()?;
        }
        if let [only] = &mut *self.streams {
            if only.next_ticks().is_some() {
                only.offer_events(
                    #[inline(always)]
                    |origin, event| take((0, 0), origin, event),
                );
                (self.is_ready, self.is_winner_spent) =
                    follow(next_time(only, self.rate), &mut self.tournament);
            }
            return Ok(());
        }
        while self.is_ready
            && let winner = self.tournament.winner()
            && let Some(stream) = self.streams.get_mut(winner)
            && let Some((origin, event)) = stream.upcoming()
            && take((stream.position, winner), origin, event)
        {
            stream.pass();
            (self.is_ready, self.is_winner_spent) =
                follow(next_time(stream, self.rate), &mut self.tournament);
        }
        Ok(())
    }

    /// A quicker way for a single input, between the batches of `offer_events`. It may offer nothing, and what it
    /// has given cannot be put back. Its events are at the merge's rate.
    #[doc(hidden)]
    #[inline(always)]
    pub fn offer_unmerged_events(&mut self, sink: &mut impl EventSink) {
        if let [only] = &mut *self.streams
            && self.is_winner_spent
            && only.rate() == self.rate
        {
            only.offer_unframed_events(sink);
        }
    }

    /// Undoes the taking of the last events that [`offer_events`](Self::offer_events) gave, given their streams.
    #[doc(hidden)]
    pub fn put_back(&mut self, streams: impl Iterator<Item = usize>) {
        for stream in streams {
            self.streams.get_mut(stream).into_iter().for_each(Stream::put_back);
            (self.is_started, self.is_ready, self.is_winner_spent) = (false, false, false);
        }
    }
}

impl<S: TraceSource> Merge<'_, S> {
    /// Makes the inputs end after what they have now, and delivers all of that. A partial last event is no error.
    #[doc(hidden)]
    pub fn stop_following(&mut self) {
        self.begin_round(None);
        self.streams.iter_mut().for_each(Stream::stop_following);
    }
}

/// After the winner has moved on: whether the merge is ready, and whether that stream's batch is spent.
#[inline(always)]
fn follow(next_time: Option<u64>, tournament: &mut Tournament) -> (bool, bool) {
    let Some(time) = next_time else { return (false, true) };
    tournament.replace_winner(Some(time));
    (tournament.is_decided(), false)
}

#[inline(always)]
fn next_time<S: Source>(stream: &Stream<'_, S>, rate: u64) -> Option<u64> {
    Some(rescale(stream.next_ticks()?, stream.rate(), rate))
}
