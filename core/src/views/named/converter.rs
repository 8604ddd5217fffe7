//! From a decoded event to its records.

use super::schedule::{Scene, Schedule};
use super::tracks::{Site, Tracks};
use crate::dictionary::{CodeNames, Declared, Dictionary, Emitter, Name, StackKey};
use crate::memory::{List, Map};
use crate::rastro::Merged;
use crate::recorder::{EventKind, FieldKind, MAX_FIELDS};
use crate::text::TextBuilder;
use crate::timeline::{
    ContainerId, Extras, FieldsId, LinkId, StackField, Timeline, TimelineWriter, TypeId, TypeKind, ValueId,
    ValueKind, VariableChange, size_field,
};
use crate::views::plain;
use crate::{Cause, Value};

/// The lock agent's span for a thread that waits for a lock.
const LOCK_WAIT: &[u8] = b"wait";

pub(super) struct Converter {
    pub dictionary: Dictionary,
    pub tracks: Tracks,
    schedule: Schedule,
    pub event_type: TypeId,
    flow_type: TypeId,
    /// The inputs that are from the lock agent.
    pub lock_inputs: Map<usize, ()>,
    pub lock_wait: Name,
    values: Map<(TypeId, Name, ValueKind), ValueId>,
    field_lists: Map<([Option<Name>; MAX_FIELDS], StackAt), FieldsId>,
    /// By the number of the plain type.
    pub shortcuts: List<Shortcut>,
    pub takes_plain_fields: bool,
    takes_stacks: bool,
    /// By the counter's name, and the field's if it has several.
    pub variables: Map<(Name, Option<Name>), TypeId>,
    flows: Map<FlowKey, LinkId>,
    /// The last end that had no start: when, and on which track.
    early_end: Option<(FlowKey, u64, ContainerId)>,
}

/// The process, the name and the id.
type FlowKey = (u32, Name, u64);

pub(super) type Named<'a> = (Name, Value<'a>);

/// The position of the field that is the number of a stack.
type StackAt = Option<(u8, StackField)>;

type Fields<'a> = (&'a [Named<'a>], StackAt);

/// The record that a plain type's events make, with the timeline's handles for it.
#[derive(Clone, Copy)]
pub(super) enum Shortcut {
    None,
    Begin(ValueId, FieldsId),
    End(FieldsId),
    Instant(ValueId, FieldsId),
    /// One with a single amount.
    Counter(TypeId),
}

impl Converter {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let (heap, tracks) = (timeline.heap(), Tracks::new(timeline)?);
        let arrows = TypeKind::Link { from: tracks.track_type, to: tracks.track_type };
        let mut dictionary = Dictionary::new(heap);
        Ok(Self {
            lock_inputs: Map::new(heap),
            lock_wait: dictionary.intern(LOCK_WAIT)?,
            dictionary,
            event_type: timeline.define_type(tracks.track_type, TypeKind::Event, b"Event")?,
            flow_type: timeline.define_type(tracks.process_type, arrows, b"Flow")?,
            tracks,
            schedule: Schedule::new(timeline),
            values: Map::new(heap),
            field_lists: Map::new(heap),
            shortcuts: List::new(heap),
            takes_plain_fields: timeline.output_mut().takes_plain_fields(),
            takes_stacks: timeline.output_mut().takes_stacks(),
            variables: Map::new(heap),
            flows: Map::new(heap),
            early_end: None,
        })
    }

    #[inline(never)]
    pub fn with_schedule<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: Site<'_>,
        change: impl FnOnce(&mut Schedule, &mut Scene<'_, T>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        change(
            &mut self.schedule,
            &mut Scene { timeline, tracks: &mut self.tracks, dictionary: &self.dictionary, site },
        )
    }

    pub fn forget<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: Site<'_>,
    ) -> Result<(), Cause> {
        self.with_schedule(timeline, site, Schedule::forget)?;
        self.tracks.forget(timeline, &site)
    }

    pub fn value<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        of: TypeId,
        (name, kind): (Name, ValueKind),
    ) -> Result<ValueId, Cause> {
        self.values.get_or_try((of, name, kind), || {
            timeline.define_value_of_kind(of, self.dictionary.text(name), None, Extras::NONE, kind)
        })
    }

    /// Calls `write` with the fields as extras.
    fn with_extras<T: Timeline, R>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        (fields, stack): Fields<'_>,
        write: impl FnOnce(&mut TimelineWriter<T>, Extras<'_>) -> Result<R, Cause>,
    ) -> Result<R, Cause> {
        if fields.is_empty() {
            return write(timeline, Extras::NONE);
        }
        let (mut names, mut values) = ([None; MAX_FIELDS], [Value::U8(0); MAX_FIELDS]);
        for ((name, value), field) in names.iter_mut().zip(&mut values).zip(fields) {
            (*name, *value) = (Some(field.0), field.1);
        }
        let list = self.field_list(timeline, names, stack)?;
        write(timeline, Extras { fields: list, values: values.get(..fields.len()).unwrap_or_default() })
    }

    pub fn field_list<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        names: [Option<Name>; MAX_FIELDS],
        stack: StackAt,
    ) -> Result<FieldsId, Cause> {
        self.field_lists.get_or_try((names, stack), || {
            let texts = names.map(|name| name.map_or(&[][..], |name| self.dictionary.text(name)));
            let list =
                timeline.define_fields(texts.get(..names.iter().flatten().count()).unwrap_or_default())?;
            size_field(&texts).map_or(Ok(()), |position| timeline.define_size_field(list, position))?;
            if let Some((position, kind)) = stack {
                timeline.output_mut().define_stack_field(list, position.into(), kind);
            }
            Ok(list)
        })
    }

    fn instant<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        value: (Name, ValueKind),
        fields: Fields<'_>,
    ) -> Result<(), Cause> {
        let track = self.tracks.current(timeline, &self.dictionary, site)?;
        let value = self.value(timeline, self.event_type, value)?;
        self.with_extras(timeline, fields, |timeline, extras| timeline.event(site.time, track, value, extras))
    }

    pub fn notice<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        (name, kind): (&[u8], ValueKind),
        fields: &[Named<'_>],
    ) -> Result<(), Cause> {
        let name = self.dictionary.intern(name)?;
        self.instant(timeline, site, (name, kind), (fields, None))
    }

    pub fn unknown<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        merged: &Merged<'_>,
    ) -> Result<(), Cause> {
        timeline.warnings_mut().undefined_names += 1;
        let mut fields = heapless::Vec::<_, MAX_FIELDS>::new();
        for (name, value) in plain::FIELD_NAMES.iter().zip(merged.event.fields.clone()) {
            _ = fields.push((self.dictionary.intern(name)?, value));
        }
        let mut buffer = [0; 16];
        let mut name = TextBuilder::new(&mut buffer);
        name.text("type ").decimal(merged.event.kind.into());
        self.notice(timeline, site, (name.bytes(), ValueKind::Plain), &fields)
    }

    pub fn declared<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        number: u16,
        event: &Declared<'_>,
        code: &mut dyn CodeNames,
    ) -> Result<(), Cause> {
        let mut fields = heapless::Vec::<_, MAX_FIELDS>::new();
        event.fields.iter().for_each(|field| _ = fields.push((field.0, field.2)));
        let is_nameless = self.dictionary.text(event.name).is_empty();
        let name = match fields.first() {
            Some(&(field, _)) if is_nameless && matches!(event.stack, Some((0, StackKey::Stored(_)))) => {
                field
            }
            Some(&(_, Value::Text(label))) if !event.is_end && is_nameless => {
                self.dictionary.intern(label)?
            }
            Some(&(_, label)) if !event.is_end && is_nameless => {
                self.dictionary.intern(TextBuilder::new(&mut [0; 32]).value(label).bytes())?
            }
            _ => event.name,
        };
        let span = (event.name, if is_nameless { number.wrapping_sub(event.is_end.into()) } else { 0 });
        let stack = event.stack.filter(|_| self.takes_stacks && !event.is_end).and_then(|(position, key)| {
            let kind = match (event.kind, key) {
                (EventKind::Instant | EventKind::Span, StackKey::Stored(_)) => StackField::Stack,
                (EventKind::Instant, _) if is_nameless && position == 0 => StackField::NamingCode,
                (EventKind::Instant, _) => StackField::Code,
                _ => return None,
            };
            fields.get_mut(position)?.1 =
                Value::U32(code.intern_stack(site.emitter, self.dictionary.stack(key)));
            Some((position as u8, kind))
        });
        match event.kind {
            EventKind::Instant => self.instant(timeline, site, (name, ValueKind::Plain), (&fields, stack)),
            EventKind::Counter => {
                let mut kinds = event.fields.iter().map(|field| field.1);
                fields.retain(|_| kinds.next() != Some(FieldKind::Stack));
                self.counter(timeline, site, name, &fields)
            }
            EventKind::Flow => self.flow(timeline, site, (event.name, event.is_end, event.id), &fields),
            EventKind::Span if event.is_end => {
                match self.tracks.end_span(timeline, &self.dictionary, site, span)? {
                    Some(track) => {
                        let of = self.tracks.span_type;
                        self.with_extras(timeline, (&fields, None), |timeline, extras| {
                            timeline.pop_state(site.time, track, of, extras)
                        })
                    }
                    None => Ok(()),
                }
            }
            EventKind::Span => {
                let track = self.tracks.begin_span(timeline, &self.dictionary, site, span, name)?;
                let is_lock_wait = name == self.lock_wait && self.lock_inputs.get(site.input).is_some();
                let kind = if is_lock_wait { ValueKind::LockWait } else { ValueKind::Plain };
                let value = self.value(timeline, self.tracks.span_type, (name, kind))?;
                self.with_extras(timeline, (&fields, stack), |timeline, extras| {
                    timeline.push_state(site.time, track, value, extras)
                })
            }
        }
    }

    pub fn counter<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        name: Name,
        fields: &[Named<'_>],
    ) -> Result<(), Cause> {
        let process = self.tracks.process(timeline, &self.dictionary, site)?;
        let amounts = fields.iter().filter_map(|&(field, value)| Some((field, amount_of(value)?)));
        let has_several = amounts.clone().count() > 1;
        for (field, amount) in amounts {
            let variable = self.variables.get_or_try((name, has_several.then_some(field)), || {
                let mut buffer = [0; 256];
                let mut title = TextBuilder::new(&mut buffer);
                title.text(self.dictionary.text(name));
                if has_several {
                    title.text(".").text(self.dictionary.text(field));
                }
                timeline.define_type(self.tracks.process_type, TypeKind::Variable(None), title.bytes())
            })?;
            Self::set_counter(timeline, site.time, (process, variable), amount)?;
        }
        Ok(())
    }

    pub fn set_counter<T: Timeline>(
        timeline: &mut TimelineWriter<T>,
        time: u64,
        variable: (ContainerId, TypeId),
        amount: f64,
    ) -> Result<(), Cause> {
        match timeline.variable(time, variable, VariableChange::Set, amount, Extras::NONE) {
            Err(Cause::NotFinite) => timeline.warnings_mut().skipped_events += 1,
            outcome => outcome?,
        }
        Ok(())
    }

    pub fn flow<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        (name, is_end, id): (Name, bool, u64),
        fields: &[Named<'_>],
    ) -> Result<(), Cause> {
        let (Site { time, emitter: Emitter { process, .. }, .. }, of) = (*site, self.flow_type);
        let (key, track) = ((process, name, id), self.tracks.current(timeline, &self.dictionary, site)?);
        if !is_end {
            let (within, value) = (
                self.tracks.process(timeline, &self.dictionary, site)?,
                self.value(timeline, of, (name, ValueKind::Plain))?,
            );
            let link = self.with_extras(timeline, (fields, None), |timeline, extras| {
                timeline.start_link(time, (within, track), value, extras)
            })?;
            // Two threads may read the clock in either order within a microsecond.
            let slack = timeline.ticks_per_second() / 1_000_000;
            let early_end =
                self.early_end.take_if(|&mut (early, ended, _)| early == key && time - ended <= slack);
            if early_end.is_some_and(|(.., to)| timeline.end_link(time, link, to, Extras::NONE).is_ok()) {
                timeline.warnings_mut().half_links -= 1;
                return Ok(());
            }
            return self.flows.set(key, link);
        }
        let Some(link) = self.flows.remove(key) else {
            timeline.warnings_mut().half_links += 1;
            self.early_end = Some((key, time, track));
            return Ok(());
        };
        // The start has shown the id.
        let rest = fields.get(1..).unwrap_or_default();
        self.with_extras(timeline, (rest, None), |timeline, extras| {
            timeline.end_link(time, link, track, extras)
        })
    }
}

#[inline]
pub(super) fn amount_of(value: Value<'_>) -> Option<f64> {
    Some(match value {
        Value::U8(number) => number.into(),
        Value::U16(number) => number.into(),
        Value::U32(number) => number.into(),
        Value::U64(number) => number as f64,
        Value::I64(number) => number as f64,
        Value::F32(number) => number.into(),
        Value::F64(number) => number,
        Value::Text(_) => return None,
    })
}
