//! A ring's memory in a stream of packets, as a board sends it after a fault or a reset.

use super::dump::Dump;
use super::output::Output;
use crate::memory::Heap;
use crate::rastro::{Decoder, Generation};
use crate::recorder::Loss;
use crate::recorder::transcriber::Sender;
use crate::recorder::vocabulary::{CORE, LOST, RUNNING, is_description};
use crate::{Cause, Error, Event, Value};

/// Tells one event of a run from the others.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mark {
    number: u16,
    pub ticks: u64,
    /// How many events just before it have its time.
    ties: u64,
}

impl Mark {
    /// Whether events of this type are the same in a ring and in its packets.
    pub fn fits(number: u16) -> bool {
        !is_description(number) && number != LOST && number != RUNNING
    }

    pub fn after(last: Option<Self>, number: u16, ticks: u64) -> Self {
        Self { number, ticks, ties: last.filter(|last| last.ticks == ticks).map_or(0, |last| last.ties + 1) }
    }
}

#[derive(Default)]
pub(super) struct Contents {
    /// The times of the first and the last event.
    pub start: Option<u64>,
    pub end: u64,
    pub overwritten: u64,
    /// All events of the run, lost ones included.
    pub total: u64,
}

pub(super) struct EmbeddedRing {
    output: Output,
    pub offset: u64,
}

type Visit<'a> = &'a mut dyn FnMut(Event<'_>, u8) -> Result<(), Cause>;

/// Calls `visit` with each event of a rastro file that a ring was read into, and its core.
fn for_each_event(output: &Output, visit: Visit<'_>) -> Result<(), Cause> {
    let (mut decoder, mut bytes) = (Decoder::new(Some(Generation::G2), output.bytes.heap())?, &*output.bytes);
    let mut core = 0;
    while let Some(event) = decoder.next_event(&mut bytes, true).map_err(|error| error.cause)? {
        match (event.kind, event.fields.clone().next()) {
            (CORE, Some(Value::U8(number))) => core = number,
            _ => visit(event, core)?,
        }
    }
    Ok(())
}

/// The count of a loss, and whether the events were overwritten.
fn loss_in(event: &Event<'_>) -> Option<(u64, bool)> {
    let mut fields = event.fields.clone();
    match (event.kind, fields.next()) {
        (LOST, Some(Value::U64(count))) => {
            Some((count, fields.next() == Some(Value::U8(Loss::Overwritten as u8))))
        }
        _ => None,
    }
}

impl Contents {
    pub fn of(ring: &Output) -> Result<Self, Cause> {
        let mut contents = Self::default();
        for_each_event(ring, &mut |event, _| {
            contents.end = event.ticks;
            if let Some((count, is_overwritten)) = loss_in(&event) {
                contents.total = contents.total.saturating_add(count);
                contents.overwritten = if is_overwritten { count } else { contents.overwritten };
            } else if Mark::fits(event.kind) {
                contents.total = contents.total.saturating_add(1);
                contents.start = contents.start.or(Some(event.ticks));
            }
            Ok(())
        })?;
        Ok(contents)
    }
}

impl EmbeddedRing {
    pub fn read(dump: Dump, memory: &[u8], offset: u64, heap: Heap) -> Result<Self, Cause> {
        let mut output = Output::new(heap);
        dump.read(memory, offset, &mut output)?;
        Ok(Self { output, offset })
    }

    pub fn sender(&self) -> Sender {
        self.output.sender
    }

    pub fn first_error(&self) -> Option<Error> {
        self.output.first_error
    }

    pub fn contents(&self) -> Result<Contents, Cause> {
        Contents::of(&self.output)
    }

    /// How many events it has up to the marked one, or `None` if it lacks that.
    pub fn count_through(&self, wanted: Option<Mark>) -> Result<Option<u64>, Cause> {
        let (mut last, mut count, mut found) = (None, 0, None);
        for_each_event(&self.output, &mut |event, _| {
            if Mark::fits(event.kind) {
                let mark = Mark::after(last, event.kind, event.ticks);
                (last, count) = (Some(mark), count + 1);
                // The first of the events that share its time may have been overwritten.
                if wanted.is_some_and(|wanted| {
                    mark.ties <= wanted.ties && Mark { ties: wanted.ties, ..mark } == wanted
                }) {
                    found = Some(count);
                }
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Visits its declarations, and all that follows its first `skipped` events.
    pub fn replay(&self, mut skipped: u64, visit: Visit<'_>) -> Result<(), Cause> {
        for_each_event(&self.output, &mut |event, core| match loss_in(&event) {
            None if is_description(event.kind) => visit(event, core),
            None if skipped > 0 => {
                skipped -= u64::from(Mark::fits(event.kind));
                Ok(())
            }
            Some((_, is_overwritten)) if is_overwritten || skipped > 0 => Ok(()),
            _ => visit(event, core),
        })
    }
}
