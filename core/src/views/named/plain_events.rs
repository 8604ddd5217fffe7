//! The short way from a plain event to its record. It writes what `Converter::declared` would.

use super::converter::{Converter, Named, Shortcut, amount_of};
use super::tracks::Site;
use crate::dictionary::{Name, PlainType, Values, unsigned};
use crate::io::Source;
use crate::merge::MergedRef;
use crate::rastro::Origin;
use crate::recorder::{EventKind, FieldKind, MAX_FIELDS};
use crate::timeline::{Extras, FieldsId, Timeline, TimelineWriter, ValueKind};
use crate::{Cause, Value};

impl Converter {
    /// `None`, with nothing done, for an event that is not plain.
    #[inline(always)]
    pub(super) fn plain<T: Timeline, S: Source>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: &MergedRef<'_, S>,
    ) -> Option<Result<(), Cause>> {
        let (emitter, of) = self.dictionary.plain_type(merged.stream, merged.kind)?;
        if emitter.has_given_time
            || (of.name == self.lock_wait && self.lock_inputs.get(emitter.input).is_some())
        {
            return None;
        }
        let mut values = Values::new();
        if !self.takes_plain_fields && matches!(of.kind, EventKind::Span | EventKind::Instant) {
            of.matches(&merged.event().fields).then_some(())?;
        } else if merged.has_fields() || !of.fields.is_empty() {
            of.read(&merged.event().fields, &mut values)?;
        }
        let (tracks, values) = (&mut self.tracks, &*values);
        // The type decides, since it is known sooner than its shortcut, and a wrong guess costs until then.
        let shortcut = self.shortcuts.get(of.number);
        if of.is_end {
            if let Some(&Shortcut::End(fields)) = shortcut
                && let Some(track) = tracks.end_recent_span(merged.stream, of.name)
            {
                return Some(timeline.pop_state(time, track, tracks.span_type, Extras { fields, values }));
            }
        } else if of.kind == EventKind::Span {
            if let Some(&Shortcut::Begin(value, fields)) = shortcut
                && let Some(track) = tracks.begin_recent_span(merged.stream, of.name).transpose()
            {
                let (of, extras) = (tracks.span_type, Extras { fields, values });
                return Some(match track {
                    Ok(track) => timeline.push_known_state(time, (track, of), value, extras),
                    Err(cause) => Err(cause),
                });
            }
        } else if let Some(&Shortcut::Instant(value, fields)) = shortcut
            && let Some(track) = tracks.recent(merged.stream)
        {
            return Some(timeline.event(time, track, value, Extras { fields, values }));
        } else if let Some(&Shortcut::Counter(variable)) = shortcut
            && let Some(process) = tracks.existing_process(emitter.process)
            && let Some(amount) = values.first().copied().and_then(amount_of)
        {
            return Some(Self::set_counter(timeline, time, (process, variable), amount));
        }
        Some(self.plain_with_lookups(timeline, (time, merged.origin), (merged.stream, merged.kind), values))
    }

    /// It leaves a shortcut for the next event of the type, and the track for the next of the stream.
    #[inline(never)]
    fn plain_with_lookups<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        (time, origin): (u64, &Origin),
        (stream, stored_kind): (usize, u16),
        values: &[Value<'_>],
    ) -> Result<(), Cause> {
        let (&emitter, of) = self.dictionary.plain_type(stream, stored_kind).ok_or(Cause::UnknownHandle)?;
        let (&PlainType { number, name, kind, is_end, .. }, dictionary) = (of, &self.dictionary);
        let (site, mut fields) =
            (&Site { time, input: emitter.input, origin, emitter }, heapless::Vec::new());
        of.fields.iter().zip(values).for_each(|(field, &value)| _ = fields.push((field.0, value)));
        let fields: &heapless::Vec<Named<'_>, MAX_FIELDS> = &fields;
        let track = match kind {
            EventKind::Span if is_end => self.tracks.end_span(timeline, dictionary, site, (name, 0))?,
            EventKind::Span => Some(self.tracks.begin_span(timeline, dictionary, site, (name, 0), name)?),
            EventKind::Instant => Some(self.tracks.current(timeline, dictionary, site)?),
            EventKind::Counter => {
                self.counter(timeline, site, name, fields)?;
                let variable = self.variables.get((name, None)).filter(|_| fields.len() == 1);
                return variable
                    .copied()
                    .map_or(Ok(()), |it| self.set_shortcut(number, Shortcut::Counter(it)));
            }
            EventKind::Flow => {
                let first = of.fields.first().zip(values.first());
                let id = first.map_or(0, |(field, &value)| stored_bits(field.1, value));
                return self.flow(timeline, site, (name, is_end, id), fields);
            }
        };
        self.tracks.remember_current(site, stream)?;
        let Some(track) = track else { return Ok(()) };
        let shortcut = match self.shortcuts.get(number) {
            Some(Shortcut::None) | None => self.new_shortcut(timeline, (name, kind, is_end), fields)?,
            Some(&known) => known,
        };
        self.set_shortcut(number, shortcut)?;
        match shortcut {
            Shortcut::Begin(value, fields) => {
                timeline.push_state(time, track, value, Extras { fields, values })
            }
            Shortcut::End(fields) => {
                timeline.pop_state(time, track, self.tracks.span_type, Extras { fields, values })
            }
            Shortcut::Instant(value, fields) => timeline.event(time, track, value, Extras { fields, values }),
            Shortcut::Counter(_) | Shortcut::None => Ok(()),
        }
    }

    /// For a span, its end or an instant.
    #[cold]
    fn new_shortcut<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        (name, kind, is_end): (Name, EventKind, bool),
        fields: &[Named<'_>],
    ) -> Result<Shortcut, Cause> {
        let of = if kind == EventKind::Span { self.tracks.span_type } else { self.event_type };
        let value = (!is_end).then(|| self.value(timeline, of, (name, ValueKind::Plain))).transpose()?;
        let mut names = [None; MAX_FIELDS];
        names.iter_mut().zip(fields).for_each(|(name, field)| *name = Some(field.0));
        let list = if fields.is_empty() { FieldsId(0) } else { self.field_list(timeline, names, None)? };
        Ok(match value {
            None => Shortcut::End(list),
            Some(value) if kind == EventKind::Span => Shortcut::Begin(value, list),
            Some(value) => Shortcut::Instant(value, list),
        })
    }

    fn set_shortcut(&mut self, number: usize, shortcut: Shortcut) -> Result<(), Cause> {
        *self.shortcuts.get_or_grow(number, || Shortcut::None)? = shortcut;
        Ok(())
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
