//! Paje trace files, written so that both pj_dump and ViTE read them as meant.
//!
//! Every type, value and container goes by a generated alias, `$` and its number in hex, so names
//! need not be unique. A value's kind is a last field on the line that has its name.

mod clock;
mod definitions;
mod header;
mod late;
mod line;

use super::kinds::ValueKind;
use super::output::Timeline;
use super::types::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, TypeId, TypeKind, ValueId, VariableChange,
};
use super::warnings::Warnings;
use crate::Cause;
use crate::io::Sink;
use crate::memory::{Heap, List, Names};
use clock::Clock;
use definitions::Record;
use line::Line;

pub use late::Rewrite;

const DEFAULT_BUFFER_BYTES: usize = 1 << 16;

/// A value that is spelled out: its name in `spelled_names`, and its kind.
type Spelling = (u32, ValueKind);

/// Writes Paje to a sink. Lines never allocate.
pub struct Paje<S> {
    output: header::Output<S>,
    clock: Clock,
    /// ViTE knows defined values for states alone, so events and links spell their values out.
    spelled_names: Names,
    /// By value number. Those with none go by their alias.
    spellings: List<Option<Spelling>>,
    shortened_texts: u64,
}

impl<S: Sink> Paje<S> {
    /// With a buffer of 64 KiB.
    pub fn new(sink: S, ticks_per_second: u64, heap: Heap) -> Result<Self, Cause> {
        Self::with_buffer(sink, ticks_per_second, DEFAULT_BUFFER_BYTES, heap)
    }

    /// The buffer is made at least large enough for the longest line.
    pub fn with_buffer(
        sink: S,
        ticks_per_second: u64,
        buffer_bytes: usize,
        heap: Heap,
    ) -> Result<Self, Cause> {
        Ok(Self {
            clock: Clock::new(ticks_per_second)?,
            output: header::open(sink, buffer_bytes.max(line::ROOM), heap)?,
            spelled_names: Names::new(heap),
            spellings: List::new(heap),
            shortened_texts: 0,
        })
    }

    /// The sink. Flush first to have it see everything.
    pub fn sink_mut(&mut self) -> &mut S {
        &mut self.output.sink_mut().counted.sink
    }

    /// Has `finish` move late definitions to the top. The sink must hold this timeline alone, from its start.
    #[doc(hidden)]
    pub fn move_late_definitions(&mut self)
    where
        S: Rewrite,
    {
        self.output.sink_mut().move_to_top = Some(late::move_to_top);
    }

    /// Writes one line: the event's number, its time if any, the fields from `body`, and the extras.
    #[inline(always)]
    fn write(
        &mut self,
        record: Record,
        time: Option<u64>,
        extras: Extras<'_>,
        body: impl FnOnce(&mut Line<'_>, Spellings<'_>),
    ) -> Result<(), Cause> {
        self.write_of_kind(record, time, extras, ValueKind::Plain, body)
    }

    /// The same, ending in `kind` unless that is plain.
    #[inline(always)]
    fn write_of_kind(
        &mut self,
        record: Record,
        time: Option<u64>,
        extras: Extras<'_>,
        kind: ValueKind,
        body: impl FnOnce(&mut Line<'_>, Spellings<'_>),
    ) -> Result<(), Cause> {
        header::define(&mut self.output, record, extras.fields)?;
        let mut line = Line::new(self.output.room()?, record.number(extras.fields));
        if let Some(time) = time {
            self.clock.write(time, &mut line);
        }
        body(&mut line, Spellings { names: &self.spelled_names, by_value: &self.spellings });
        line.extras(extras.values);
        if kind != ValueKind::Plain {
            line.kind(kind);
        }
        let (len, shortened_texts) = line.finish();
        self.shortened_texts += shortened_texts;
        self.output.commit(len);
        Ok(())
    }
}

struct Spellings<'a> {
    names: &'a Names,
    by_value: &'a [Option<Spelling>],
}

impl Spellings<'_> {
    #[inline]
    fn write(&self, value: ValueId, line: &mut Line<'_>) {
        match self.by_value.get(value.0 as usize) {
            Some(&Some((name, _))) => line.value_name(self.names.get(name)),
            _ => line.alias(value.0),
        }
    }
}

impl<S: Sink> Timeline for Paje<S> {
    fn ticks_per_second(&self) -> u64 {
        self.clock.rate()
    }

    fn define_fields(&mut self, _: FieldsId, names: &[&[u8]]) -> Result<(), Cause> {
        self.output.sink_mut().definitions.add_fields(names)
    }

    fn define_type(&mut self, id: TypeId, parent: TypeId, kind: TypeKind, name: &[u8]) -> Result<(), Cause> {
        let record = match kind {
            TypeKind::Container => Record::ContainerType,
            TypeKind::State => Record::StateType,
            TypeKind::Event => Record::EventType,
            TypeKind::Variable(None) => Record::VariableType,
            TypeKind::Variable(Some(_)) => Record::ColoredVariableType,
            TypeKind::Link { .. } => Record::LinkType,
        };
        self.write(record, None, Extras::NONE, |line, _| {
            line.alias(id.0);
            line.alias_or_root(parent.0);
            if let TypeKind::Link { from, to } = kind {
                line.alias_or_root(from.0);
                line.alias_or_root(to.0);
            }
            line.name(name);
            if let TypeKind::Variable(Some(color)) = kind {
                line.color(color);
            }
        })
    }

    fn define_value(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.define_value_of_kind(id, of, name, color, extras, ValueKind::Plain)
    }

    fn define_value_of_kind(
        &mut self,
        id: ValueId,
        (of, type_kind): (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
        kind: ValueKind,
    ) -> Result<(), Cause> {
        if type_kind != TypeKind::State && color.is_none() && extras.values.is_empty() {
            let spelling = self.spelled_names.intern(name)?;
            self.spellings.reserve(id.0 as usize + 1 - self.spellings.len())?;
            self.spellings.grow_to(id.0 as usize, None)?;
            return self.spellings.push(Some((spelling, kind)));
        }
        let record = match (kind, color) {
            (ValueKind::Plain, None) => Record::Value,
            (ValueKind::Plain, Some(_)) => Record::ColoredValue,
            (_, None) => Record::ValueOfKind,
            (_, Some(_)) => Record::ColoredValueOfKind,
        };
        self.write_of_kind(record, None, extras, kind, |line, _| {
            line.alias(id.0);
            line.alias(of.0);
            line.value_name(name);
            if let Some(color) = color {
                line.color(color);
            }
        })
    }

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.write(Record::CreateContainer, Some(at.time), extras, |line, _| {
            line.type_and_container(at);
            line.alias_or_root(parent);
            line.name(name);
        })
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        self.write(Record::DestroyContainer, Some(at.time), Extras::NONE, |line, _| {
            line.type_and_container(at)
        })
    }

    #[inline(always)]
    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let (record, value) = match change {
            StateChange::Push(value) => (Record::PushState, Some(value)),
            StateChange::Pop => (Record::PopState, None),
            StateChange::Set(value) => (Record::SetState, Some(value)),
            StateChange::Reset => (Record::ResetState, None),
        };
        self.write(
            record,
            Some(at.time),
            extras,
            #[inline(always)]
            |line, _| {
                line.type_and_container(at);
                if let Some(value) = value {
                    line.scattered_alias(value.0);
                }
            },
        )
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        let (record, kind) = match self.spellings.get(value.0 as usize) {
            Some(&Some((_, kind))) if kind != ValueKind::Plain => (Record::EventOfKind, kind),
            _ => (Record::NewEvent, ValueKind::Plain),
        };
        self.write_of_kind(record, Some(at.time), extras, kind, |line, spellings| {
            line.type_and_container(at);
            spellings.write(value, line);
        })
    }

    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let record = match change {
            VariableChange::Set => Record::SetVariable,
            VariableChange::Add => Record::AddVariable,
            VariableChange::Subtract => Record::SubVariable,
        };
        self.write(record, Some(at.time), extras, |line, _| {
            line.type_and_container(at);
            line.amount(amount);
        })
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        let record = if half.is_end { Record::EndLink } else { Record::StartLink };
        self.write(record, Some(at.time), extras, |line, spellings| {
            line.type_and_container(at);
            line.alias_or_root(half.endpoint);
            line.alias(half.key);
            spellings.write(half.value, line);
        })
    }

    fn flush(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        warnings.shortened_texts += core::mem::take(&mut self.shortened_texts);
        self.output.flush()
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        warnings.shortened_texts += core::mem::take(&mut self.shortened_texts);
        header::finish(&mut self.output)
    }
}
