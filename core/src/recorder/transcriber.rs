//! Writes a ring's events as a rastro file, whether they come from the ring, a dump or packets.

use super::drain::{Batch, Drain, RETRIES, SHORT_BYTES};
use super::packets::Cursor;
use super::packets::events::Events;
use super::ring::{Ring, at};
use super::vocabulary::{CORE, SWITCH};
use crate::io::Sink;
use crate::rastro::{Encoder, Generation, Origin};
use crate::text::TextBuilder;
use crate::{Cause, Value};

/// A ring's host is this and its id.
pub(crate) const HOST_PREFIX: &[u8] = b"target-";

/// Which ring it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sender {
    pub id: u32,
    pub ticks_per_second: u64,
}

/// The state of one such file.
#[derive(Clone, Copy, Default)]
pub struct Transcriber {
    encoder: Option<Encoder>,
    core: u8,
}

impl Transcriber {
    /// For a file that has not begun.
    pub const fn new() -> Self {
        Self { encoder: None, core: 0 }
    }

    /// Begins the file if need be, and says when the core has changed.
    pub(crate) fn event<'a>(
        &mut self,
        sink: &mut impl Sink,
        sender: Sender,
        (number, ticks, core): (u16, u64, u8),
        fields: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Result<(), Cause> {
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            none => {
                let mut buffer = [0; 24];
                let mut host = TextBuilder::new(&mut buffer);
                host.text(HOST_PREFIX).decimal(sender.id.into());
                let mut origin = Origin::new(Generation::G2, sender.id.into(), 0, host.bytes())?;
                origin.ticks_per_second = sender.ticks_per_second;
                none.insert(Encoder::begin(sink, &origin, ticks)?)
            }
        };
        let is_on_a_core = number <= SWITCH;
        if is_on_a_core && core::mem::replace(&mut self.core, core) != core {
            encoder.event(sink, ticks, CORE, [Value::U8(core)].into_iter())?;
        }
        encoder.event(sink, ticks, number, fields)
    }

    /// Fills the front of `out` with the file's next events, and returns their length.
    pub fn drain(&mut self, drain: &mut Drain, ring: &Ring, out: &mut [u8]) -> usize {
        /// As a packet has them, any event fits the first. Nothing fits the second that is too large for `out`.
        const SCRATCH_BYTES: [usize; 2] = [1120, SHORT_BYTES + 1];
        let sender = Sender { id: ring.header[at::ID].get(), ticks_per_second: ring.counter(at::RATE) };
        let (capacity, mut scratch) = (out.len(), [0; SCRATCH_BYTES[0]]);
        let (mut len, mut is_too_large, mut retries) = (0, false, RETRIES);
        while retries > 0 {
            let limit = if is_too_large { SCRATCH_BYTES[1] } else { SCRATCH_BYTES[0] };
            let (start, _) = Cursor::ends_of(&mut scratch);
            #[allow(unsafe_code)]
            // SAFETY: a short event fits after the first byte.
            let mut batch = unsafe { Batch::new([start, start.skip(1), start.skip(limit)], true) };
            if !batch.fill(drain, ring) {
                retries -= 1;
                continue;
            }
            let (next, used, mut transcriber) = (batch.drain, start.to(batch.out), *self);
            let Some(event) = Events::new(scratch.get(..used).unwrap_or_default()).next() else { break };
            let (which, values) = ((event.number, event.ticks, event.core), event.values.iter().copied());
            let mut room = Room(out.get_mut(len..).unwrap_or_default());
            if transcriber.event(&mut room, sender, which, values).is_ok() {
                (*self, len, is_too_large) = (transcriber, capacity - room.0.len(), false);
                drain.commit(&next, ring);
            } else if len > 0 || core::mem::replace(&mut is_too_large, true) {
                break;
            }
        }
        len
    }
}

/// What is left of a buffer.
struct Room<'a>(&'a mut [u8]);

impl Sink for Room<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        let front = self.0.split_off_mut(..bytes.len()).ok_or(Cause::BlockTooSmall)?;
        crate::io::copy_front(front, bytes);
        Ok(())
    }
}
