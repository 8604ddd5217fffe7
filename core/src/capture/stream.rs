//! Reads packets from any point of a stream. What lies between them, such as console text, is skipped.

use super::dump::Dump;
use super::embedded::{EmbeddedRing, Mark};
use super::input::{Input, OVERLAP_BYTES};
use super::output::Output;
use super::packet::{Packet, is_console_text};
use super::survey::first_packet;
use crate::io::Source;
use crate::memory::{List, hash_of};
use crate::recorder::Loss;
use crate::recorder::transcriber::Sender;
use crate::recorder::vocabulary::{HELLO, LOST, RESTART, is_description};
use crate::{Cause, Value};

const READ_BYTES: usize = 1 << 16;
/// So many zeros between two packets are memory.
const MEMORY_ZEROS: usize = 16;

pub(super) struct PacketReader {
    payload: List<u8>,
    /// That of the next packet, if none is missing; `None` before the first.
    sequence: Option<u64>,
    /// Of the last event.
    ticks: u64,
    sender: Sender,
    /// The last event of this run.
    last: Option<Mark>,
    /// It waits for the next packet, which tells whether its events are still to be streamed.
    ring: Option<EmbeddedRing>,
    /// What has come since the last packet.
    interlude: Interlude,
    /// Hashes of the last packets, which a drain's buffer may still hold.
    recent: [u64; 4],
}

#[derive(Default)]
struct Interlude {
    /// The first thing that is no packet, and its offset. It is no damage if it turns out to lie around a ring.
    flaw: Option<(Cause, u64)>,
    has_ring: bool,
    empty_frames: usize,
}

impl PacketReader {
    /// For packets that follow what `out` has, which ends at these ticks and this sequence number.
    pub fn new(out: &Output, ticks: u64, sequence: Option<u64>) -> Self {
        let payload = List::new(out.bytes.heap());
        Self {
            payload,
            sequence,
            ticks,
            sender: out.sender,
            last: None,
            ring: None,
            interlude: Interlude::default(),
            recent: [0; 4],
        }
    }

    /// `None` if there is no packet in `bytes`. If the start of the stream is missing, the declarations
    /// that were sent again are written first.
    pub fn join(bytes: &[u8], out: &mut Output) -> Result<Option<Self>, Cause> {
        let (mut payload, mut first, mut sequence) = (List::new(out.bytes.heap()), None, 0);
        let mut has_later_version = false;
        for frame in bytes.split(|&byte| byte == 0).filter(|frame| !frame.is_empty()) {
            let packet = match Packet::decode(frame, &mut payload) {
                Ok(packet) => packet,
                Err(Cause::NoMemory) => return Err(Cause::NoMemory),
                Err(cause) => {
                    has_later_version |= cause == Cause::LaterVersion;
                    continue;
                }
            };
            let Some(event) = packet.events.clone().next() else { continue };
            if first.is_none() {
                (first, out.sender) = (Some(event.ticks), packet.sender);
                match (event.number, packet.sequence) {
                    (HELLO, 0) => break,
                    (HELLO, _) => {}
                    _ => out.stand_in_for_hello(event.ticks)?,
                }
            }
            if packet.sequence < core::mem::replace(&mut sequence, packet.sequence) {
                break;
            }
            for event in packet.events.filter(|event| is_description(event.number)) {
                out.event((event.number, first.unwrap_or(0), 0), event.values.iter().copied())?;
            }
        }
        if first.is_none() && has_later_version {
            return Err(Cause::LaterVersion);
        }
        Ok(first.map(|ticks| Self::new(out, ticks, None)))
    }

    /// Reads up to the next zero. False at the end.
    pub fn next(
        &mut self,
        input: &mut Input,
        source: &mut impl Source,
        out: &mut Output,
    ) -> Result<bool, Cause> {
        // A whole packet is given out without waiting for the bytes after it.
        while input.window.bytes().len() < OVERLAP_BYTES
            && !input.at_end
            && !input.window.bytes().contains(&0)
        {
            input.at_end = input.window.refill(source, READ_BYTES)? == 0;
        }
        let (bytes, offset) = (input.window.bytes(), input.offset);
        if bytes.is_empty() {
            self.end_interlude(out);
            return self.settle_ring(out).map(|()| false);
        }
        let frame = memchr::memchr(0, bytes).and_then(|end| bytes.get(..end)).unwrap_or(bytes);
        let (len, is_cut) = (frame.len(), input.at_end && frame.len() == bytes.len());
        let mut payload = core::mem::replace(&mut self.payload, List::new(out.bytes.heap()));
        match Packet::decode(frame, &mut payload) {
            Ok(packet) if self.is_left_in_buffer(&packet, frame) => {}
            // A boot loader's ring may give way to the application's.
            Ok(packet) if packet.sender.id == self.sender.id || packet.sequence == 0 => {
                let [newest, second, third, _] = self.recent;
                self.recent = [hash_of(frame), newest, second, third];
                self.end_interlude(out);
                self.deliver(packet, offset, out)?
            }
            Ok(_) => out.note(Cause::SecondSender, offset),
            Err(Cause::NoMemory) => return Err(Cause::NoMemory),
            Err(_) if len == 0 => self.interlude.empty_frames += 1,
            // A capture may begin and end inside a packet.
            Err(_) if offset == 0 || is_cut || is_console_text(frame) => {}
            Err(cause) => self.interlude.flaw = self.interlude.flaw.or(Some((cause, offset))),
        }
        self.payload = payload;
        match Dump::start_in_frame(frame) {
            Some(start) if self.take_ring(input, source, start, out)? => self.interlude.has_ring = true,
            _ => input.skip(len + 1),
        }
        Ok(true)
    }

    fn end_interlude(&mut self, out: &mut Output) {
        if let Interlude { flaw: Some((cause, offset)), has_ring: false, .. } =
            core::mem::take(&mut self.interlude)
        {
            out.note(cause, offset);
        }
    }

    /// A board that sends all its RAM also sends its last packets again.
    fn is_left_in_buffer(&self, packet: &Packet<'_>, frame: &[u8]) -> bool {
        self.interlude.empty_frames >= MEMORY_ZEROS
            && self.recent.contains(&hash_of(frame))
            && packet.events.clone().next().is_none_or(|event| event.number != HELLO)
    }

    /// Reads the ring's memory that starts this far into the input. False if it is none.
    #[cold]
    fn take_ring(
        &mut self,
        input: &mut Input,
        source: &mut impl Source,
        start: usize,
        out: &mut Output,
    ) -> Result<bool, Cause> {
        let header = input.fill(source, start + Dump::HEADER_BYTES)?.get(start..).unwrap_or_default();
        let Some((0, Ok(dump))) = Dump::find(header.get(..Dump::HEADER_BYTES).unwrap_or(header)) else {
            return Ok(false);
        };
        let (offset, heap) = (input.offset + start as u64, out.bytes.heap());
        let memory = input.fill(source, start + dump.len())?.get(start..).unwrap_or_default();
        let memory = memory.get(..dump.len()).unwrap_or(memory);
        // A board that resets while it sends a ring goes on with packets.
        let len = first_packet(memory, heap)?.map_or(memory.len(), |(at, _)| at);
        let ring = EmbeddedRing::read(dump, memory.get(..len).unwrap_or_default(), offset, heap)?;
        input.skip(start + len);
        if ring.sender() == self.sender {
            self.settle_ring(out)?;
            self.ring = Some(ring);
        } else {
            out.note(Cause::SecondRing, offset);
        }
        Ok(true)
    }

    /// The run is over, so what the ring has beyond its last packet will never be streamed.
    fn settle_ring(&mut self, out: &mut Output) -> Result<(), Cause> {
        let Some(ring) = self.ring.take() else { return Ok(()) };
        out.first_error = out.first_error.or(ring.first_error());
        let (sequence, contents) = (self.sequence.unwrap_or(0), ring.contents()?);
        let streamed = ring.count_through(self.last)?;
        let follows = contents.overwritten >= sequence
            && self.last.is_none_or(|last| contents.start.is_none_or(|start| start >= last.ticks));
        if streamed.is_none() && !follows {
            self.restart(contents.start.unwrap_or(0), out)?;
        }
        let unsent = contents.overwritten - if follows { sequence } else { 0 };
        if streamed.is_none() && unsent > 0 {
            out.loss(self.ticks, unsent, Loss::Overwritten)?;
        }
        self.sequence = Some(contents.total);
        ring.replay(streamed.unwrap_or(0), &mut |event, core| {
            self.pass((event.kind, event.ticks, core), event.fields, out)
        })
    }

    /// `start` is the new run's first time, in its own ticks.
    fn restart(&mut self, start: u64, out: &mut Output) -> Result<(), Cause> {
        (out.shift, self.last) = (0, None);
        out.shift = self.ticks.saturating_sub(out.time_of(start));
        out.event((RESTART, self.ticks, 0), core::iter::empty())
    }

    fn pass<'a>(
        &mut self,
        (number, ticks, core): (u16, u64, u8),
        fields: impl Iterator<Item = Value<'a>> + Clone,
        out: &mut Output,
    ) -> Result<(), Cause> {
        let time = out.time_of(ticks);
        if !Mark::fits(number) {
            self.ticks = self.ticks.max(time);
        } else {
            (self.ticks, self.last) = (time, Some(Mark::after(self.last, number, ticks)));
        }
        out.event((number, self.ticks, core), fields)
    }

    fn deliver(&mut self, packet: Packet<'_>, offset: u64, out: &mut Output) -> Result<(), Cause> {
        let first = packet.events.clone().next().map_or(0, |event| event.ticks);
        let is_later = out.time_of(first) >= self.ticks;
        let goes_on =
            |&expected: &u64| expected == packet.sequence || (expected < packet.sequence && is_later);
        let expected =
            self.sequence.filter(|expected| packet.sender.id == self.sender.id && goes_on(expected));
        let has_restarted = expected != self.sequence;
        if has_restarted {
            self.settle_ring(out)?;
        } else if self.ring.is_some() {
            self.drop_ring(&packet, out)?;
        }
        (self.sender, out.rate) = (packet.sender, Some(packet.sender.ticks_per_second));
        if has_restarted {
            self.restart(first, out)?;
        }
        let missing = packet.sequence - expected.unwrap_or(0);
        if missing > 0 {
            out.loss(self.ticks, missing, if expected.is_some() { Loss::Damaged } else { Loss::Missed })?;
            expected.inspect(|_| out.note(Cause::DamagedPackets, offset));
        }
        let mut sequence = packet.sequence;
        for event in packet.events {
            sequence = sequence.saturating_add(match (event.number, event.values.first()) {
                (LOST, Some(&Value::U64(count))) => count,
                (number, _) => u64::from(!is_description(number)),
            });
            self.pass((event.number, event.ticks, event.core), event.values.iter().copied(), out)?;
        }
        self.sequence = Some(sequence);
        Ok(())
    }

    /// The run goes on, so the stream has all of the ring's events, unless the ring is another run's.
    #[cold]
    fn drop_ring(&mut self, packet: &Packet<'_>, out: &mut Output) -> Result<(), Cause> {
        let next = packet.events.clone().find(|event| Mark::fits(event.number));
        let Some((next, ring)) = next.and_then(|next| Some((next, self.ring.take()?))) else { return Ok(()) };
        let is_of_this_run = ring.contents()?.start.is_none()
            || ring.count_through(self.last)?.is_some()
            || ring.count_through(Some(Mark::after(None, next.number, next.ticks)))?.is_some();
        if !is_of_this_run {
            out.note(Cause::SecondRing, ring.offset);
        }
        Ok(())
    }
}
