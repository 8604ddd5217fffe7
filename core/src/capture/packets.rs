//! Reads packets from any point of a stream. What lies between them, such as console text, is skipped.

use super::input::{Input, OVERLAP_BYTES};
use super::output::Output;
use crate::io::Source;
use crate::memory::{Heap, List};
use crate::rastro::wire;
use crate::recorder::packets::{KIND_BITS, VERSION, crc_with};
use crate::recorder::transcriber::Sender;
use crate::recorder::vocabulary::{HELLO, LOST, RESTART, is_description};
use crate::recorder::{Loss, MAX_CORES, MAX_FIELDS};
use crate::ticks::rescale;
use crate::{Cause, Value};

const READ_BYTES: usize = 1 << 16;

pub(super) struct PacketReader {
    payload: List<u8>,
    /// That of the next packet, if none is missing; `None` before the first.
    sequence: Option<u64>,
    /// Of the last event.
    ticks: u64,
    /// Added to times, so that a run after a restart follows the one before.
    shift: u64,
    /// Of the ring that is sending.
    id: u32,
}

struct Packet<'a> {
    sender: Sender,
    sequence: u64,
    events: Events<'a>,
}

#[derive(Clone)]
struct Events<'a> {
    bytes: &'a [u8],
    ticks: u64,
}

struct Event<'a> {
    number: u16,
    ticks: u64,
    core: u8,
    values: heapless::Vec<Value<'a>, MAX_FIELDS>,
}

impl PacketReader {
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
        Ok(first.map(|ticks| Self { payload, sequence: None, ticks, shift: 0, id: out.sender.id }))
    }

    /// The sequence number of the first whole packet in `bytes`.
    pub fn first_sequence(bytes: &[u8], heap: Heap) -> Option<u64> {
        let mut payload = List::new(heap);
        bytes
            .split(|&byte| byte == 0)
            .find_map(|frame| Some(Packet::decode(frame, &mut payload).ok()?.sequence))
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
        let frame = memchr::memchr(0, bytes).and_then(|end| bytes.get(..end)).unwrap_or(bytes);
        let (len, is_over) = (frame.len(), bytes.is_empty());
        let mut payload = core::mem::replace(&mut self.payload, List::new(out.bytes.heap()));
        match Packet::decode(frame, &mut payload) {
            // A boot loader's ring may give way to the application's.
            Ok(packet) if packet.sender.id == self.id || packet.sequence == 0 => {
                self.deliver(packet, offset, out)?
            }
            Ok(_) => out.note(Cause::SecondSender, offset),
            Err(Cause::NoMemory) => return Err(Cause::NoMemory),
            // A capture may begin inside a packet.
            Err(_) if offset == 0 || is_console_text(frame) => {}
            Err(_) if input.may_be_cut && input.at_end && len == bytes.len() => {}
            Err(cause) => out.note(cause, offset),
        }
        self.payload = payload;
        input.skip(len + 1);
        Ok(!is_over)
    }

    fn deliver(&mut self, packet: Packet<'_>, offset: u64, out: &mut Output) -> Result<(), Cause> {
        let rates = (packet.sender.ticks_per_second, out.sender.ticks_per_second);
        let start = packet.events.clone().next().map_or(0, |event| rescale(event.ticks, rates.0, rates.1));
        let is_same_ring = core::mem::replace(&mut self.id, packet.sender.id) == packet.sender.id;
        let is_later = start.saturating_add(self.shift) >= self.ticks;
        let goes_on =
            |&expected: &u64| expected == packet.sequence || (expected < packet.sequence && is_later);
        let expected = self.sequence.filter(|expected| is_same_ring && goes_on(expected));
        if expected != self.sequence {
            self.shift = self.ticks.saturating_sub(start);
            out.event((RESTART, self.ticks, 0), core::iter::empty())?;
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
            self.ticks = rescale(event.ticks, rates.0, rates.1).saturating_add(self.shift);
            out.event((event.number, self.ticks, event.core), event.values.iter().copied())?;
        }
        self.sequence = Some(sequence);
        Ok(())
    }
}

/// A packet's second byte is its version, which no console prints.
fn is_console_text(frame: &[u8]) -> bool {
    frame.iter().all(|&byte| byte >= b' ' || b"\x07\x08\t\n\x0c\r\x1b".contains(&byte))
}

impl<'a> Packet<'a> {
    /// Undoes COBS into `payload`, and checks all of it.
    fn decode(mut frame: &[u8], payload: &'a mut List<u8>) -> Result<Self, Cause> {
        const SHORTEST_FRAME: usize = 12;
        const DAMAGED: Cause = Cause::DamagedPackets;
        if !(SHORTEST_FRAME..OVERLAP_BYTES).contains(&frame.len()) {
            return Err(DAMAGED);
        }
        payload.truncate(0);
        while let Some(&code) = frame.split_off_first() {
            payload.extend(frame.split_off(..usize::from(code).wrapping_sub(1)).ok_or(DAMAGED)?)?;
            if code != 255 && !frame.is_empty() {
                payload.push(0)?;
            }
        }
        let (body, crc) = payload.split_last_chunk().ok_or(DAMAGED)?;
        match body
            .split_first()
            .filter(|_| !body.iter().copied().fold(!0, crc_with) == u32::from_le_bytes(*crc))
        {
            Some((&VERSION, bytes)) => Self::parse(Events { bytes, ticks: 0 }).ok_or(DAMAGED),
            Some(_) => Err(Cause::LaterVersion),
            None => Err(DAMAGED),
        }
    }

    fn parse(mut events: Events<'a>) -> Option<Self> {
        let sender = Sender { id: events.narrow()?, ticks_per_second: events.number()? };
        let (sequence, mut trial) = (events.number()?, events.clone());
        while !trial.bytes.is_empty() {
            trial.next()?;
        }
        (sender.ticks_per_second > 0).then_some(Self { sender, sequence, events })
    }
}

impl<'a> Events<'a> {
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..10).map(|position| 7 * position) {
            let byte = *self.bytes.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn narrow<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.number()?.try_into().ok()
    }

    fn value(&mut self, kind: u32) -> Option<Value<'a>> {
        Some(match kind {
            wire::U8 => Value::U8(self.narrow()?),
            wire::U16 => Value::U16(self.narrow()?),
            wire::U32 => Value::U32(self.narrow()?),
            wire::U64 => Value::U64(self.number()?),
            wire::F32 => Value::F32(f32::from_bits(self.narrow()?)),
            wire::F64 => Value::F64(f64::from_bits(self.number()?)),
            wire::TEXT => {
                let text = self.bytes.split_off(..wire::text_len(self.bytes)?)?;
                self.bytes.split_off_first()?;
                Value::Text(text)
            }
            _ => return None,
        })
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        let (number, shape) = (self.narrow().filter(|&number| number < wire::STOP)?, self.number()?);
        let core =
            if shape & 1 == 0 { 0 } else { self.narrow().filter(|&core| u32::from(core) < MAX_CORES)? };
        let step = self.number()?;
        self.ticks = self.ticks.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
        let (mut kinds, mut values) = (shape >> 1, heapless::Vec::new());
        while kinds != 0 {
            values.push(self.value(kinds as u32 & 7)?).ok()?;
            kinds >>= KIND_BITS;
        }
        Some(Event { number, ticks: self.ticks, core, values })
    }
}
