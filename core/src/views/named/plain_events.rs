//! The short way from a plain event to its record. It writes what `Converter::declared` would.

use super::converter::{Converter, Handles, Named};
use super::tracks::Site;
use crate::dictionary::{Name, PlainEvent, unsigned};
use crate::rastro::Origin;
use crate::recorder::{EventKind, FieldKind, MAX_FIELDS};
use crate::timeline::{ContainerId, Extras, Timeline, TimelineWriter, ValueId, ValueKind};
use crate::{Cause, Value};

/// What it takes to make a `Site`, which the usual event does without.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub time: u64,
    pub stream: usize,
    pub origin: &'a Origin,
}

impl Converter {
    /// Whether `plain` can show it.
    #[inline(always)]
    pub(super) fn is_short(&self, event: &PlainEvent) -> bool {
        !event.has_given_time && (event.name != self.lock_wait || self.lock_inputs.get(event.input).is_none())
    }

    #[inline(always)]
    pub(super) fn plain<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        Source { time, stream, origin }: Source<'_>,
        event: PlainEvent,
        values: &[Value<'_>],
    ) -> Result<(), Cause> {
        let PlainEvent { input, type_number, name, kind, is_end, .. } = event;
        let recent = match kind {
            EventKind::Span if is_end => self.tracks.end_recent_span(input, (name, 0)),
            EventKind::Span => self.tracks.begin_recent_span(input, (name, 0), name)?,
            EventKind::Instant => self.tracks.recent(input),
            EventKind::Counter | EventKind::Flow => {
                let source = Source { time, stream, origin };
                return self.with_named_fields(timeline, source, (name, kind, is_end), type_number, values);
            }
        };
        let track = match recent {
            Some(track) => track,
            None => match self.find_track(timeline, Source { time, stream, origin }, (name, kind, is_end))? {
                Some(track) => track,
                None => return Ok(()),
            },
        };
        let (value, fields) = match self.plain_handles.get(type_number) {
            Some(&Some(handles)) => handles,
            _ => self.define_handles(timeline, (name, kind, is_end), type_number)?,
        };
        match kind {
            EventKind::Span if is_end => {
                timeline.pop_state(time, track, self.tracks.span_type, Extras { fields, values })
            }
            EventKind::Span => timeline.push_state(time, track, value, Extras { fields, values }),
            _ => timeline.event(time, track, value, Extras { fields, values }),
        }
    }

    fn site_of<'a>(&self, Source { time, stream, origin }: Source<'a>) -> Site<'a> {
        let emitter = self.dictionary.emitter_of(stream);
        Site { time, input: emitter.input, origin, emitter }
    }

    /// `None` for the end of no span.
    #[inline(never)]
    fn find_track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        source: Source<'_>,
        (name, kind, is_end): (Name, EventKind, bool),
    ) -> Result<Option<ContainerId>, Cause> {
        let (site, dictionary) = (&self.site_of(source), &self.dictionary);
        let track = match kind {
            EventKind::Span if is_end => self.tracks.end_span(timeline, dictionary, site, (name, 0))?,
            EventKind::Span => Some(self.tracks.begin_span(timeline, dictionary, site, (name, 0), name)?),
            _ => Some(self.tracks.current(timeline, dictionary, site)?),
        };
        self.tracks.remember_current(site).map(|()| track)
    }

    #[inline(never)]
    fn with_named_fields<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        source: Source<'_>,
        (name, kind, is_end): (Name, EventKind, bool),
        type_number: usize,
        values: &[Value<'_>],
    ) -> Result<(), Cause> {
        let (site, declared) = (&self.site_of(source), self.dictionary.plain_fields(type_number));
        let mut fields = heapless::Vec::<Named<'_>, MAX_FIELDS>::new();
        declared.iter().zip(values).for_each(|(field, &value)| _ = fields.push((field.0, value)));
        if kind == EventKind::Counter {
            return self.counter(timeline, site, name, &fields);
        }
        let id =
            declared.first().zip(values.first()).map_or(0, |(field, &value)| stored_bits(field.1, value));
        self.flow(timeline, site, (name, is_end, id), &fields)
    }

    #[cold]
    #[inline(never)]
    fn define_handles<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        (name, kind, is_end): (Name, EventKind, bool),
        type_number: usize,
    ) -> Result<Handles, Cause> {
        let of = if kind == EventKind::Span { self.tracks.span_type } else { self.event_type };
        let value = if is_end { ValueId(0) } else { self.value(timeline, of, (name, ValueKind::Plain))? };
        let (declared, mut names) = (self.dictionary.plain_fields(type_number), [None; MAX_FIELDS]);
        names.iter_mut().zip(declared).for_each(|(name, field)| *name = Some(field.0));
        let list =
            if declared.is_empty() { Extras::NONE.fields } else { self.field_list(timeline, names, None)? };
        while self.plain_handles.len() <= type_number {
            self.plain_handles.push(None)?;
        }
        self.plain_handles.get_mut(type_number).into_iter().for_each(|place| *place = Some((value, list)));
        Ok((value, list))
    }
}

/// A number as it was stored, before it got its sign. Anything else is 0.
fn stored_bits(kind: FieldKind, value: Value<'_>) -> u64 {
    match (kind, value) {
        (FieldKind::I8, Value::I64(number)) => (number as u8).into(),
        (FieldKind::I16, Value::I64(number)) => (number as u16).into(),
        (FieldKind::I32, Value::I64(number)) => (number as u32).into(),
        (_, Value::I64(number)) => number.cast_unsigned(),
        _ => unsigned(value).unwrap_or(0),
    }
}
