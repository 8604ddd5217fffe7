//! The rastro file that a capture is turned into.

use crate::memory::{Heap, List};
use crate::recorder::Loss;
use crate::recorder::transcriber::{Sender, Transcriber};
use crate::recorder::vocabulary::{self, FIRST_RESERVED, HELLO, LOST};
use crate::{Cause, Error, Place, Value};

pub(super) struct Output {
    pub bytes: List<u8>,
    pub transcriber: Transcriber,
    pub sender: Sender,
    /// The first corruption and its place. It is reported after the last event.
    pub first_error: Option<Error>,
}

impl Output {
    pub fn new(heap: Heap) -> Self {
        let sender = Sender { id: 0, ticks_per_second: 0 };
        Self { bytes: List::new(heap), transcriber: Transcriber::new(), sender, first_error: None }
    }

    pub fn event<'a>(
        &mut self,
        (number, ticks, core): (u16, u64, u8),
        fields: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Result<(), Cause> {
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
