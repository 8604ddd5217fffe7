//! One packet, and the events in it.

use super::input::OVERLAP_BYTES;
use crate::memory::List;
use crate::rastro::wire;
use crate::recorder::packets::{KIND_BITS, VERSION, crc_with};
use crate::recorder::transcriber::Sender;
use crate::recorder::{MAX_CORES, MAX_FIELDS};
use crate::{Cause, Value};

pub(super) struct Packet<'a> {
    pub sender: Sender,
    pub sequence: u64,
    pub events: Events<'a>,
}

#[derive(Clone)]
pub(super) struct Events<'a> {
    bytes: &'a [u8],
    ticks: u64,
}

pub(super) struct Event<'a> {
    pub number: u16,
    pub ticks: u64,
    pub core: u8,
    pub values: heapless::Vec<Value<'a>, MAX_FIELDS>,
}

/// A packet's second byte is its version, which no console prints.
pub(super) fn is_console_text(frame: &[u8]) -> bool {
    frame.iter().all(|&byte| byte >= b' ' || b"\x07\x08\t\n\x0c\r\x1b".contains(&byte))
}

impl<'a> Packet<'a> {
    /// Undoes COBS into `payload`, and checks all of it.
    pub fn decode(mut frame: &[u8], payload: &'a mut List<u8>) -> Result<Self, Cause> {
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
