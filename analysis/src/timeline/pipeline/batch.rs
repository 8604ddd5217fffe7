//! Calls on a timeline, kept to be made later.

use tracekit_core::timeline::{
    At, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, ValueId, VariableChange,
};
use tracekit_core::{Cause, Value};

/// Large enough that threads seldom have to wake each other, and small enough for a core's cache.
const RECORDS: usize = 2048;
const TEXT_BYTES: usize = 1 << 16;

type Call = Box<dyn FnOnce(&mut dyn Timeline, Extras<'_>) -> Result<(), Cause> + Send>;

#[derive(Clone, Copy)]
pub enum Record {
    State(StateChange),
    Event(ValueId),
    DestroyContainer,
    /// Each of these takes the next of the batch's amounts, halves or calls.
    Variable(VariableChange),
    Link,
    Call,
}

/// The parts of an `At` are kept apart. A wide copy of one would wait for the narrow stores that had just made it.
#[repr(C)]
struct Entry {
    container: u32,
    record: Record,
    of: TypeId,
    time: u64,
    fields: FieldsId,
    value_count: u32,
}

#[derive(Clone, Copy)]
enum Stored {
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    I64(i64),
    F32(f32),
    F64(f64),
    /// The next so many of the batch's bytes.
    Text(usize),
}

#[derive(Default)]
pub struct Batch {
    entries: Vec<Entry>,
    values: Vec<Stored>,
    texts: Vec<u8>,
    pub amounts: Vec<f64>,
    pub halves: Vec<LinkHalf>,
    calls: Vec<Call>,
}

impl Batch {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.entries.len() >= RECORDS || self.texts.len() >= TEXT_BYTES
    }

    #[inline(always)]
    pub fn add(&mut self, at: At, record: Record, Extras { fields, values }: Extras<'_>) {
        let (At { time, container, of }, value_count) = (at, values.len() as u32);
        self.entries.push(Entry { container, record, of, time, fields, value_count });
        for value in values {
            match *value {
                Value::U32(number) => self.values.push(Stored::U32(number)),
                _ => self.add_value(value),
            }
        }
    }

    #[inline(never)]
    fn add_value(&mut self, value: &Value<'_>) {
        self.values.push(match *value {
            Value::U8(number) => Stored::U8(number),
            Value::U16(number) => Stored::U16(number),
            Value::U32(number) => Stored::U32(number),
            Value::U64(number) => Stored::U64(number),
            Value::I64(number) => Stored::I64(number),
            Value::F32(number) => Stored::F32(number),
            Value::F64(number) => Stored::F64(number),
            Value::Text(text) => {
                self.texts.extend_from_slice(text);
                Stored::Text(text.len())
            }
        });
    }

    pub fn add_call(&mut self, call: Call, extras: Extras<'_>) {
        self.calls.push(call);
        self.add(At { time: 0, container: 0, of: TypeId::ROOT }, Record::Call, extras);
    }

    pub fn drain_to(&mut self, output: &mut dyn Timeline) -> Result<(), Cause> {
        let mut texts = &*self.texts;
        let restore = |stored| match stored {
            Stored::U8(number) => Value::U8(number),
            Stored::U16(number) => Value::U16(number),
            Stored::U32(number) => Value::U32(number),
            Stored::U64(number) => Value::U64(number),
            Stored::I64(number) => Value::I64(number),
            Stored::F32(number) => Value::F32(number),
            Stored::F64(number) => Value::F64(number),
            Stored::Text(len) => Value::Text(texts.split_off(..len).unwrap_or_default()),
        };
        let values: Vec<Value<'_>> = self.values.drain(..).map(restore).collect();
        let (mut values, mut calls) = (&*values, self.calls.drain(..));
        let (mut amounts, mut halves) = (self.amounts.drain(..), self.halves.drain(..));
        for &Entry { container, record, of, time, fields, value_count } in &self.entries {
            let at = At { time, container, of };
            let extras =
                Extras { fields, values: values.split_off(..value_count as usize).unwrap_or_default() };
            match record {
                Record::State(change) => output.state(at, change, extras),
                Record::Event(value) => output.event(at, value, extras),
                Record::Variable(change) => {
                    output.variable(at, change, amounts.next().unwrap_or(0.0), extras)
                }
                Record::Link => halves.next().map_or(Ok(()), |half| output.link(at, half, extras)),
                Record::DestroyContainer => output.destroy_container(at),
                Record::Call => calls.next().map_or(Ok(()), |call| call(output, extras)),
            }?;
        }
        self.entries.clear();
        self.texts.clear();
        Ok(())
    }
}
