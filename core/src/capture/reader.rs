//! Finds out whether a capture is packets or a dump, and reads it.

use super::dump::Dump;
use super::input::{Input, SEARCH_LIMIT};
use super::output::Output;
use super::packets::PacketReader;
use crate::Cause;
use crate::io::{Source, Window};
use crate::memory::{Heap, List};
use crate::recorder::transcriber::{Sender, Transcriber};

/// This much is read before any is given out: to tell a dump from packets, and to find the
/// declarations of a stream that was joined late.
const LOOKAHEAD_BYTES: usize = 1 << 22;
/// A live stream that was joined late is given this many pauses, of about 100 ms, to repeat its declarations.
const LATE_JOIN_PAUSES: u32 = 20;

pub(crate) struct Capture {
    input: Input,
    phase: Phase,
    output: Output,
    /// How much of the output has been given out.
    given: usize,
    pauses: u32,
}

enum Phase {
    /// How much to look at.
    Search(usize),
    Packets(PacketReader),
    AfterRing,
    Ended,
}

/// A serial line gives no long run of zeros.
fn looks_like_memory(bytes: &[u8]) -> bool {
    bytes.as_chunks().0.contains(&[0; 64])
}

impl Capture {
    /// `window` has the first bytes of the source.
    pub fn new(window: Window, heap: Heap) -> Self {
        let sender = Sender { id: 0, ticks_per_second: 0 };
        Self {
            input: Input { window, offset: 0, at_end: false, may_be_cut: false },
            phase: Phase::Search(LOOKAHEAD_BYTES),
            output: Output {
                bytes: List::new(heap),
                transcriber: Transcriber::new(),
                sender,
                first_error: None,
            },
            given: 0,
            pauses: 0,
        }
    }

    /// The place in the source that an error is about.
    pub fn error_offset(&self) -> u64 {
        self.output.first_error.map_or(self.input.offset, |(_, offset)| offset)
    }

    pub fn allow_cut_end(&mut self) {
        self.input.may_be_cut = true;
    }

    /// Like [`Source::read`].
    pub fn read(&mut self, source: &mut impl Source, buffer: &mut [u8]) -> Result<usize, Cause> {
        while self.given == self.output.bytes.len() {
            self.output.bytes.truncate(0);
            self.given = 0;
            match &mut self.phase {
                &mut Phase::Search(len) => self.search(source, len)?,
                Phase::Packets(reader) => {
                    if !reader.next(&mut self.input, source, &mut self.output)? {
                        self.phase = Phase::Ended;
                    }
                }
                Phase::AfterRing => self.look_for_another_ring(source)?,
                Phase::Ended => return self.output.first_error.map_or(Ok(0), |(cause, _)| Err(cause)),
            }
        }
        let count = self.output.bytes.get(self.given..).unwrap_or_default().read(buffer)?;
        self.given += count;
        Ok(count)
    }

    fn search(&mut self, source: &mut impl Source, len: usize) -> Result<(), Cause> {
        if let Err(cause) = self.input.fill(source, len).map(drop)
            && (cause != Cause::Pending || !self.has_seen_enough())
        {
            return Err(cause);
        }
        let bytes = self.input.window.bytes();
        let may_look_further = bytes.len() >= len && (len as u64) < SEARCH_LIMIT;
        if let Some((at, dump)) = Dump::find(bytes) {
            self.input.skip(at);
            let (dump, offset) = (dump?, self.input.offset);
            dump.read(self.input.fill(source, dump.len())?, offset, &mut self.output)?;
            self.input.skip(dump.len());
            self.phase = Phase::AfterRing;
        } else if may_look_further
            && looks_like_memory(bytes)
            && PacketReader::first_sequence(bytes, self.output.bytes.heap()).is_some()
        {
            // They may be what was left in the drain's buffer, with the ring yet to come.
            self.phase = Phase::Search(2 * len);
        } else if let Some(reader) = PacketReader::join(bytes, &mut self.output)? {
            self.input.window.reserve(1 << 16)?;
            self.phase = Phase::Packets(reader);
        } else if !self.input.move_on() {
            self.output.note(Cause::NotRastro, 0);
            self.phase = Phase::Ended;
        }
        Ok(())
    }

    /// Whether what has arrived of a live source can be read without the rest of the lookahead.
    fn has_seen_enough(&mut self) -> bool {
        let bytes = self.input.window.bytes();
        if looks_like_memory(bytes) {
            return Dump::find(bytes).is_some_and(|(_, dump)| dump.is_ok());
        }
        let Some(sequence) = PacketReader::first_sequence(bytes, self.output.bytes.heap()) else {
            return false;
        };
        self.pauses += 1;
        sequence == 0 || self.pauses > LATE_JOIN_PAUSES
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
