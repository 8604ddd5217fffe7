//! The rastro file that a capture is turned into.

use super::names::{HeldNames, TimedName};
use crate::memory::{Heap, List};
use crate::recorder::Loss;
use crate::recorder::transcriber::{Sender, Transcriber};
use crate::recorder::vocabulary::{self, FIRST_RESERVED, HELLO, LOST, NAME, RESTART};
use crate::ticks::rescale;
use crate::{Cause, Error, Place, Value};

pub(super) struct Output {
    pub bytes: List<u8>,
    pub transcriber: Transcriber,
    pub sender: Sender,
    /// The rate of the ring that is being read, if that has changed, and what is added to its times so that a run
    /// follows the one before.
    pub rate: Option<u64>,
    pub shift: u64,
    names: HeldNames,
    /// The first corruption and its place. It is reported after the last event.
    pub first_error: Option<Error>,
}

impl Output {
    pub fn new(heap: Heap) -> Self {
        let sender = Sender { id: 0, ticks_per_second: 0 };
        Self {
            bytes: List::new(heap),
            transcriber: Transcriber::new(),
            sender,
            rate: None,
            shift: 0,
            names: HeldNames::new(heap),
            first_error: None,
        }
    }

    /// A ring's own ticks, as a time of the output.
    pub fn time_of(&self, ticks: u64) -> u64 {
        let own = self.sender.ticks_per_second;
        rescale(ticks, self.rate.unwrap_or(own), own).saturating_add(self.shift)
    }

    pub fn event<'a>(
        &mut self,
        (number, ticks, core): (u16, u64, u8),
        fields: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Result<(), Cause> {
        let name = (number == NAME).then(|| TimedName::of(fields.clone())).flatten();
        let is_held = name.map(|name| self.names.hold(self.time_of(name.since), name)).transpose()?.is_some();
        while let Some(name) = self.names.release(ticks) {
            self.transcriber.event(&mut self.bytes, self.sender, (NAME, ticks, 0), name.fields())?;
        }
        if number == RESTART {
            self.names = HeldNames::new(self.bytes.heap());
        }
        if is_held {
            return Ok(());
        }
        self.transcriber.event(&mut self.bytes, self.sender, (number, ticks, core), fields)
    }

    pub fn loss(&mut self, ticks: u64, count: u64, loss: Loss) -> Result<(), Cause> {
        self.event((LOST, ticks, 0), [Value::U64(count), Value::U8(loss as u8)].into_iter())
    }

    /// Readers know a self-describing trace by its first event, which was not received.
    pub fn stand_in_for_hello(&mut self, ticks: u64) -> Result<(), Cause> {
        let numbers = [vocabulary::VERSION, FIRST_RESERVED.into(), HELLO.into(), 0].map(Value::U32);
        self.event((HELLO, ticks, 0), numbers.into_iter().chain([vocabulary::MAGIC, b""].map(Value::Text)))
    }

    pub fn note(&mut self, cause: Cause, offset: u64) {
        self.first_error = self.first_error.or(Some(cause.at(Place::Byte(offset))));
    }
}
