//! From the core's events to owned ones, through its dictionary.

use super::event::{Event, EventKind};
use super::value::Value;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tracekit_core::Cause;
use tracekit_core::dictionary::{Declared, Decoded, Dictionary, Labels, Name, NoCodeNames, StackKey};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merged;
use tracekit_core::recorder::{self, FieldKind, TrackKind};
use tracekit_core::text::TextBuilder;

pub struct Decoder {
    dictionary: Dictionary,
    labels: Labels,
    names: HashMap<Name, Arc<str>>,
    /// By the dictionary's process and the thread's id.
    thread_names: HashMap<(u32, u64), Arc<str>>,
}

impl Decoder {
    pub fn new() -> Result<Self, Cause> {
        let (dictionary, mut labels) = (Dictionary::new(Heap::GLOBAL), Labels::new(Heap::GLOBAL)?);
        labels.keeps_stacks = true;
        Ok(Self { dictionary, labels, names: HashMap::new(), thread_names: HashMap::new() })
    }

    /// Nothing for an event that only describes the trace.
    pub fn decode(&mut self, merged: &Merged<'_>) -> Result<Option<Event>, Cause> {
        let Self { dictionary, labels, names, thread_names } = self;
        let (emitter, decoded) = dictionary.read(merged, &mut NoCodeNames, labels)?;
        let mut spell = |name| {
            names.entry(name).or_insert_with(|| String::from_utf8_lossy(dictionary.text(name)).into()).clone()
        };
        let track = |kind, track, id, field: &str| {
            let mut buffer = [0; 128];
            let mut name = TextBuilder::new(&mut buffer);
            dictionary.write_track_name(emitter.process, (track, id), &mut name);
            (kind, String::from_utf8_lossy(name.bytes()).into(), vec![(field.into(), Value::Unsigned(id))])
        };
        let (kind, name, fields) = match decoded {
            Decoded::Declared(event) | Decoded::Kernel(_, event) => {
                let fields = event
                    .fields
                    .iter()
                    .map(|&(name, kind, value)| (spell(name), declared(dictionary, kind, value)));
                let fields = fields.collect();
                (kind_of(&event), spell(event.name), fields)
            }
            Decoded::Unknown => {
                let fields = merged.event.fields.clone().map(|value| (Arc::default(), owned(value)));
                (EventKind::Undeclared(merged.event.kind), Arc::default(), fields.collect())
            }
            Decoded::Lost(count, loss) => {
                let count = (count > 0).then(|| ("count".into(), Value::Unsigned(count)));
                let cause = loss.map(|loss| ("cause".into(), Value::Text(loss.message().into())));
                (EventKind::Lost, "lost events".into(), count.into_iter().chain(cause).collect())
            }
            Decoded::Switch(task, _) | Decoded::Running(task) => {
                track(EventKind::TaskSwitch, TrackKind::Task, task, "task")
            }
            Decoded::Interrupt(id) => track(EventKind::InterruptEntry, TrackKind::Interrupt, id, "number"),
            Decoded::Return => (EventKind::InterruptReturn, Arc::default(), Vec::new()),
            Decoded::Restart => (EventKind::Restart, Arc::default(), Vec::new()),
            Decoded::Named(TrackKind::Thread, id, name) => {
                thread_names.insert((emitter.process, id), spell(name));
                return Ok(None);
            }
            Decoded::End => {
                thread_names.remove(&(emitter.process, emitter.thread));
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let time = duration(merged.event.ticks, merged.event.ticks_per_second);
        let thread_name = thread_names.get(&(emitter.process, emitter.thread)).cloned();
        Ok(Some(Event { time, process: emitter.id, thread: emitter.thread, thread_name, kind, name, fields }))
    }
}

fn duration(ticks: u64, rate: u64) -> Duration {
    let rate = rate.max(1);
    Duration::new(ticks / rate, (u128::from(ticks % rate) * 1_000_000_000 / u128::from(rate)) as u32)
}

fn kind_of(event: &Declared<'_>) -> EventKind {
    match (event.kind, event.is_end) {
        (recorder::EventKind::Span, false) => EventKind::Begin,
        (recorder::EventKind::Span, true) => EventKind::End,
        (recorder::EventKind::Flow, false) => EventKind::Send,
        (recorder::EventKind::Flow, true) => EventKind::Receive,
        (recorder::EventKind::Counter, _) => EventKind::Counter,
        _ => EventKind::Instant,
    }
}

/// The dictionary spells an address in hex.
fn declared(dictionary: &Dictionary, kind: FieldKind, value: tracekit_core::Value<'_>) -> Value {
    if let (FieldKind::Stack, tracekit_core::Value::U64(id)) = (kind, value) {
        return Value::Stack(dictionary.stack(StackKey::Stored(id)).frames().collect());
    }
    let value = owned(value);
    let digits = value.as_str().filter(|_| kind != FieldKind::Text).and_then(|text| text.strip_prefix("0x"));
    digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()).map_or(value, Value::Address)
}

fn owned(value: tracekit_core::Value<'_>) -> Value {
    use tracekit_core::Value::*;
    match value {
        U8(number) => Value::Unsigned(number.into()),
        U16(number) => Value::Unsigned(number.into()),
        U32(number) => Value::Unsigned(number.into()),
        U64(number) => Value::Unsigned(number),
        I64(number) => Value::Signed(number),
        F32(number) => Value::Float(number.into()),
        F64(number) => Value::Float(number),
        Text(text) => {
            String::from_utf8(text.into()).map_or_else(|error| Value::Bytes(error.into_bytes()), Value::Text)
        }
    }
}
