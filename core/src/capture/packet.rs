//! One packet, and the events in it.

use super::input::OVERLAP_BYTES;
use crate::Cause;
use crate::memory::List;
use crate::recorder::packets::events::Events;
use crate::recorder::packets::{VERSION, crc_with};
use crate::recorder::transcriber::Sender;

pub(super) struct Packet<'a> {
    pub sender: Sender,
    pub sequence: u64,
    pub events: Events<'a>,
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
            Some((&VERSION, bytes)) => Self::parse(Events::new(bytes)).ok_or(DAMAGED),
            Some(_) => Err(Cause::LaterVersion),
            None => Err(DAMAGED),
        }
    }

    fn parse(mut events: Events<'a>) -> Option<Self> {
        let sender = Sender { id: events.narrow()?, ticks_per_second: events.number()? };
        let (sequence, mut trial) = (events.number()?, events.clone());
        while !trial.is_empty() {
            trial.next()?;
        }
        (sender.ticks_per_second > 0).then_some(Self { sender, sequence, events })
    }
}
