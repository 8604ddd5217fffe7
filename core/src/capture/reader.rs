//! Finds out whether a capture is packets or a dump, and reads it.

use super::dump::Dump;
use super::embedded::Contents;
use super::image::Image;
use super::input::{Input, SEARCH_LIMIT};
use super::output::Output;
use super::stream::PacketReader;
use super::survey::{first_packet, looks_like_memory, stream_start};
use crate::io::{Source, Window};
use crate::memory::{Heap, List};
use crate::{Cause, Place};

/// This much is read before any is given out: to tell a dump from packets, and to find the
/// declarations of a stream that was joined late.
const LOOKAHEAD_BYTES: usize = 1 << 22;
/// A live stream that was joined late is given this many pauses, of about 100 ms, to repeat its declarations.
const LATE_JOIN_PAUSES: u32 = 20;
/// A live dump is taken to be whole after this many pauses with no new byte.
const IDLE_PAUSES: u32 = 5;

pub(crate) struct Capture {
    input: Input,
    phase: Phase,
    output: Output,
    /// A dump's other rings, the last found first once the search is over.
    rings: List<Output>,
    /// How much of the output has been given out.
    given: usize,
    /// Whether the input is what a text stood for, so that offsets mean nothing to the user.
    is_decoded: bool,
    pauses: u32,
    /// How many bytes had come at the last pause.
    arrived: u64,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each capture")]
enum Phase {
    /// How much to look at.
    Search(usize),
    /// Intel HEX or S-records, which are read to their end.
    Text,
    Packets(PacketReader),
    /// A dump's rings are held back until all are found. Packets may follow them.
    Rings {
        is_held: bool,
        /// Those that the first ring ends at.
        ticks: u64,
        sequence: u64,
    },
    Ended,
}

impl Capture {
    /// `window` has the first bytes of the source.
    pub fn new(window: Window, heap: Heap) -> Self {
        Self {
            input: Input { window, offset: 0, at_end: false },
            phase: Phase::Search(LOOKAHEAD_BYTES),
            output: Output::new(heap),
            rings: List::new(heap),
            given: 0,
            is_decoded: false,
            pauses: 0,
            arrived: 0,
        }
    }

    fn heap(&self) -> Heap {
        self.rings.heap()
    }

    /// The place in the source that an error is about.
    pub fn error_place(&self) -> Place {
        match self.output.first_error.map_or(Place::Byte(self.input.offset), |error| error.place) {
            Place::Byte(_) if self.is_decoded => Place::Whole,
            place => place,
        }
    }

    /// The next of a dump's other rings. They are all there once the first read has given anything.
    pub fn take_ring(&mut self) -> Result<Option<Self>, Cause> {
        let Some(output) = (!self.is_holding()).then(|| self.rings.pop()).flatten() else { return Ok(None) };
        let empty = Self::new(Window::new(self.heap(), 0)?, self.heap());
        Ok(Some(Self { phase: Phase::Ended, output, is_decoded: self.is_decoded, ..empty }))
    }

    fn is_holding(&self) -> bool {
        matches!(self.phase, Phase::Rings { is_held: true, .. })
    }

    /// Like [`Source::read`].
    pub fn read(&mut self, source: &mut impl Source, buffer: &mut [u8]) -> Result<usize, Cause> {
        while self.given == self.output.bytes.len() || self.is_holding() {
            if !self.is_holding() {
                self.output.bytes.truncate(0);
                self.given = 0;
            }
            let step = match &mut self.phase {
                &mut Phase::Search(len) => self.search(source, len),
                Phase::Text => self.decode_text(source),
                Phase::Packets(reader) => match reader.next(&mut self.input, source, &mut self.output) {
                    Ok(false) => self.enter(Phase::Ended),
                    other => other.map(drop),
                },
                &mut Phase::Rings { is_held, ticks, sequence } => {
                    self.after_ring(source, is_held, ticks, sequence)
                }
                Phase::Ended => return self.output.first_error.map_or(Ok(0), |error| Err(error.cause)),
            };
            match step {
                // What has arrived is still read.
                Err(cause @ Cause::Read(_)) if !self.input.at_end => {
                    self.output.note(cause, self.input.offset + self.input.window.bytes().len() as u64);
                    self.input.at_end = true;
                }
                step => step?,
            }
        }
        let count = self.output.bytes.get(self.given..).unwrap_or_default().read(buffer)?;
        self.given += count;
        Ok(count)
    }

    fn enter(&mut self, phase: Phase) -> Result<(), Cause> {
        let was_holding = self.is_holding();
        (self.phase, self.pauses) = (phase, 0);
        if was_holding && !self.is_holding() {
            self.rings.reverse();
        }
        if let Phase::Packets(_) = self.phase { self.input.window.reserve(1 << 16) } else { Ok(()) }
    }

    /// Reads up to `len` bytes ahead, and says whether the source has paused before that.
    fn look_ahead(&mut self, source: &mut impl Source, len: usize) -> Result<bool, Cause> {
        match self.input.fill(source, len) {
            Err(Cause::Pending) => Ok(true),
            filled => filled.map(|_| false),
        }
    }

    fn search(&mut self, source: &mut impl Source, len: usize) -> Result<(), Cause> {
        let (is_paused, heap) = (self.look_ahead(source, len)?, self.heap());
        if self.input.offset == 0 && !self.is_decoded && Image::is_text(self.input.window.bytes(), heap)? {
            return self.enter(Phase::Text);
        }
        let ring = Dump::find(self.input.window.bytes());
        if is_paused && ring.is_none() && !self.has_seen_enough()? {
            return Err(Cause::Pending);
        }
        let bytes = self.input.window.bytes();
        let may_look_further = bytes.len() >= len && (len as u64) < SEARCH_LIMIT;
        let front = ring.and_then(|(at, _)| bytes.get(..at)).unwrap_or_default();
        let is_stream = !self.is_decoded && stream_start(front, heap)?.is_some();
        if let Some((at, dump)) = ring.filter(|_| !is_stream) {
            let (dump, offset) = (dump?, self.input.offset + at as u64);
            dump.read(
                self.input.fill(source, at + dump.len())?.get(at..).unwrap_or_default(),
                offset,
                &mut self.output,
            )?;
            self.input.skip(at + dump.len());
            let Contents { end, total, .. } = Contents::of(&self.output)?;
            self.enter(Phase::Rings { is_held: true, ticks: end, sequence: total })
        } else if ring.is_none()
            && may_look_further
            && looks_like_memory(bytes)
            && first_packet(bytes, heap)?.is_some()
        {
            // They may be what was left in the drain's buffer, with the ring yet to come.
            self.enter(Phase::Search(2 * len))
        } else if let Some(reader) = PacketReader::join(bytes, &mut self.output)? {
            self.enter(Phase::Packets(reader))
        } else if self.input.move_on() {
            Ok(())
        } else {
            self.output.note(Cause::NotRastro, 0);
            self.enter(Phase::Ended)
        }
    }

    /// Whether the packets that have arrived from a live source can be read without the rest of the lookahead.
    fn has_seen_enough(&mut self) -> Result<bool, Cause> {
        let (bytes, heap) = (self.input.window.bytes(), self.heap());
        let is_memory = looks_like_memory(bytes);
        let is_stream = !is_memory || stream_start(bytes, heap)?.is_some();
        let first = first_packet(bytes, heap)?.filter(|_| is_stream);
        self.pauses = if first.is_some() { self.pauses + 1 } else { 0 };
        Ok(first.is_some_and(|(_, sequence)| sequence == 0 && !is_memory) || self.pauses > LATE_JOIN_PAUSES)
    }

    fn decode_text(&mut self, source: &mut impl Source) -> Result<(), Cause> {
        let heap = self.heap();
        // A byte takes under four characters.
        let image = Image::parse(self.input.fill(source, 4 * SEARCH_LIMIT as usize)?, heap)?;
        self.input = Input { window: Window::new(heap, 0)?, offset: 0, at_end: true };
        self.input.window.fill(&mut &*image.bytes, image.bytes.len())?;
        (self.is_decoded, self.output.first_error) = (true, self.output.first_error.or(image.first_error));
        self.enter(Phase::Search(usize::MAX))
    }

    fn after_ring(
        &mut self,
        source: &mut impl Source,
        is_held: bool,
        ticks: u64,
        sequence: u64,
    ) -> Result<(), Cause> {
        let (is_paused, heap) = (self.look_ahead(source, LOOKAHEAD_BYTES)?, self.heap());
        let bytes = self.input.window.bytes();
        let ring = Dump::find(bytes);
        let front = ring.and_then(|(at, _)| bytes.get(..at)).unwrap_or(bytes);
        let stream = stream_start(front, heap)?.filter(|_| !self.is_decoded);
        let arrived = self.input.offset + bytes.len() as u64;
        let is_idle = core::mem::replace(&mut self.arrived, arrived) == arrived;
        // A dump that arrives slowly may pause just after its drain's buffer.
        self.pauses = if is_idle || stream.is_some() { self.pauses.saturating_add(1) } else { 0 };
        match (stream, ring) {
            (_, None) if is_paused && self.pauses <= IDLE_PAUSES => Err(Cause::Pending),
            (Some(start), _) => {
                self.input.skip(start);
                self.enter(Phase::Packets(PacketReader::new(&self.output, ticks, Some(sequence))))
            }
            (None, Some((at, dump))) => self.read_other_ring(source, at, dump, is_held),
            (None, None) if is_paused && !is_held => Err(Cause::Pending),
            (None, None) if is_paused => self.enter(Phase::Rings { is_held: false, ticks, sequence }),
            (None, None) if self.input.move_on() => Ok(()),
            (None, None) => self.enter(Phase::Ended),
        }
    }

    /// Once events have been given out, it is too late to merge another ring's with them.
    fn read_other_ring(
        &mut self,
        source: &mut impl Source,
        at: usize,
        dump: Result<Dump, Cause>,
        is_in_time: bool,
    ) -> Result<(), Cause> {
        let offset = self.input.offset + at as u64;
        match dump.and_then(|dump| if is_in_time { Ok(dump) } else { Err(Cause::SecondRing) }) {
            Ok(dump) => {
                let mut ring = Output::new(self.heap());
                dump.read(
                    self.input.fill(source, at + dump.len())?.get(at..).unwrap_or_default(),
                    offset,
                    &mut ring,
                )?;
                self.rings.push(ring)?;
                self.input.skip(at + dump.len());
            }
            Err(cause) => {
                self.output.note(cause, offset);
                self.input.skip(at + Dump::HEADER_BYTES);
            }
        }
        Ok(())
    }
}
