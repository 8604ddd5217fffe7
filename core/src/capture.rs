//! Reads what was captured from a ring, as packets or as a dump of memory, and gives it as rastro.

mod dump;
mod packets;

use crate::io::{Source, Window};
use crate::memory::{Heap, List};
use crate::recorder::Loss;
use crate::recorder::transcriber::{Sender, Transcriber};
use crate::recorder::vocabulary::{self, FIRST_RESERVED, HELLO, LOST};
use crate::{Cause, Value};
use dump::Dump;
use packets::PacketReader;

/// This much is read before any is given out: to tell a dump from packets, and to find the
/// declarations of a stream that was joined late.
const LOOKAHEAD_BYTES: usize = 1 << 22;
/// A ring or a packet must start within this many bytes.
const SEARCH_LIMIT: u64 = 1 << 28;
/// More than any packet or ring header.
const OVERLAP_BYTES: usize = 1 << 12;

pub(crate) struct Capture {
    input: Unread,
    phase: Phase,
    output: Output,
    /// How much of the output has been given out.
    given: usize,
}

enum Phase {
    Search,
    Packets(PacketReader),
    AfterRing,
    Ended,
}

struct Unread {
    window: Window,
    offset: u64,
    at_end: bool,
}

impl Unread {
    fn fill(&mut self, source: &mut impl Source, len: usize) -> Result<&[u8], Cause> {
        while self.window.bytes().len() < len && !self.at_end {
            self.at_end = self.window.refill(source, len - self.window.bytes().len())? == 0;
        }
        Ok(self.window.bytes())
    }

    fn skip(&mut self, count: usize) {
        let count = count.min(self.window.bytes().len());
        self.window.take(count);
        self.offset += count as u64;
    }

    /// Skips what has been searched, and says whether the search goes on.
    fn move_on(&mut self) -> bool {
        self.skip(self.window.bytes().len().saturating_sub(OVERLAP_BYTES));
        !self.at_end && self.offset < SEARCH_LIMIT
    }
}

struct Output {
    bytes: List<u8>,
    transcriber: Transcriber,
    sender: Sender,
    /// The first damage, which is reported after the last event.
    flaw: Option<(Cause, u64)>,
}

impl Output {
    fn event<'a>(
        &mut self,
        (number, ticks, core): (u16, u64, u8),
        fields: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Result<(), Cause> {
        self.transcriber.event(&mut self.bytes, self.sender, (number, ticks, core), fields)
    }

    fn loss(&mut self, ticks: u64, count: u64, loss: Loss) -> Result<(), Cause> {
        self.event((LOST, ticks, 0), [Value::U64(count), Value::U8(loss as u8)].into_iter())
    }

    /// Readers know a self-describing trace by its first event, which was not received.
    fn stand_in_for_hello(&mut self, ticks: u64) -> Result<(), Cause> {
        let numbers = [vocabulary::VERSION, FIRST_RESERVED.into(), HELLO.into(), 0].map(Value::U32);
        self.event((HELLO, ticks, 0), numbers.into_iter().chain([vocabulary::MAGIC, b""].map(Value::Text)))
    }

    fn note(&mut self, cause: Cause, offset: u64) {
        self.flaw = self.flaw.or(Some((cause, offset)));
    }
}

impl Capture {
    /// `window` has the first bytes of the source.
    pub fn new(window: Window, heap: Heap) -> Self {
        let sender = Sender { id: 0, ticks_per_second: 0 };
        Self {
            input: Unread { window, offset: 0, at_end: false },
            phase: Phase::Search,
            output: Output { bytes: List::new(heap), transcriber: Transcriber::new(), sender, flaw: None },
            given: 0,
        }
    }

    /// The place in the source that an error is about.
    pub fn error_offset(&self) -> u64 {
        self.output.flaw.map_or(self.input.offset, |flaw| flaw.1)
    }

    /// Like [`Source::read`].
    pub fn read(&mut self, source: &mut impl Source, buffer: &mut [u8]) -> Result<usize, Cause> {
        while self.given == self.output.bytes.len() {
            self.output.bytes.truncate(0);
            self.given = 0;
            match &mut self.phase {
                Phase::Search => self.search(source)?,
                Phase::Packets(reader) => {
                    if !reader.next(&mut self.input, source, &mut self.output)? {
                        self.phase = Phase::Ended;
                    }
                }
                Phase::AfterRing => self.look_for_another_ring(source)?,
                Phase::Ended => return self.output.flaw.map_or(Ok(0), |flaw| Err(flaw.0)),
            }
        }
        let count = self.output.bytes.get(self.given..).unwrap_or_default().read(buffer)?;
        self.given += count;
        Ok(count)
    }

    fn search(&mut self, source: &mut impl Source) -> Result<(), Cause> {
        let bytes = self.input.fill(source, LOOKAHEAD_BYTES)?;
        if let Some((at, dump)) = Dump::find(bytes) {
            self.input.skip(at);
            let (dump, offset) = (dump?, self.input.offset);
            dump.read(self.input.fill(source, dump.len())?, offset, &mut self.output)?;
            self.input.skip(dump.len());
            self.phase = Phase::AfterRing;
        } else if let Some(reader) = PacketReader::join(bytes, &mut self.output)? {
            self.phase = Phase::Packets(reader);
        } else if !self.input.move_on() {
            self.output.note(Cause::NotRastro, 0);
            self.phase = Phase::Ended;
        }
        Ok(())
    }

    fn look_for_another_ring(&mut self, source: &mut impl Source) -> Result<(), Cause> {
        let found = Dump::find(self.input.fill(source, LOOKAHEAD_BYTES)?);
        if let Some((at, _)) = found {
            self.output.note(Cause::SecondRing, self.input.offset + at as u64);
        }
        if found.is_some() || !self.input.move_on() {
            self.phase = Phase::Ended;
        }
        Ok(())
    }
}
