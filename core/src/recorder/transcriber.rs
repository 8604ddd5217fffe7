//! Writes a ring's events as a rastro file, whether they come from the ring, a dump or packets.

use super::encoding::Encoding;
use super::layout::EVENT_LIMIT;
use super::record;
use super::ring::{Ring, at};
use super::vocabulary::{CORE, SWITCH};
use super::word::{Word, get_wide};
use crate::io::Sink;
use crate::rastro::{ByteOrder, Encoder, Fields, Generation, Origin};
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

#[derive(Clone, Copy)]
pub(crate) struct Transcriber {
    encoder: Option<Encoder>,
    core: u8,
}

impl Transcriber {
    pub const fn new() -> Self {
        Self { encoder: None, core: 0 }
    }

    /// Begins the file if need be, and says when the core has changed.
    pub fn event<'a>(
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
}

#[derive(Clone, Copy)]
pub(super) struct RastroWriter {
    pub transcriber: Transcriber,
    pub len: usize,
}

impl Encoding for RastroWriter {
    fn put(&mut self, out: &mut [u8], ring: &Ring<'_>, record: &[Word], ticks: u64, _: u64) -> bool {
        let mut copy = [0; EVENT_LIMIT];
        for (place, word) in copy.as_chunks_mut().0.iter_mut().zip(record.iter().skip(record::HEADER_AT)) {
            *place = word.get().to_ne_bytes();
        }
        let Some((number, _, fields)) = Fields::of_recorded(&copy, ByteOrder::NATIVE) else { return false };
        let sender =
            Sender { id: ring.header[at::ID].get(), ticks_per_second: get_wide(ring.header, at::RATE) };
        let (capacity, core) = (out.len(), record::core_of(record::word(record, 0)));
        let mut room = Room(out.get_mut(self.len..).unwrap_or_default());
        let fits = self.transcriber.event(&mut room, sender, (number, ticks, core), fields).is_ok();
        self.len = capacity - room.0.len();
        fits
    }

    fn is_empty(&self) -> bool {
        self.len == 0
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
