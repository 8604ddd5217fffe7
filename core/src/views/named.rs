//! Self-describing traces: spans, instants, counters and flows, by the names that they were given.

mod rows;

use super::{Interpreter, plain};
use crate::dictionary::{CodeNames, Declared, Decoded, Dictionary, Emitter, Labels, Name};
use crate::memory::Map;
use crate::rastro::Merged;
use crate::recorder::vocabulary::{LOST, TIME, is_description};
use crate::recorder::{EventKind, Loss, MAX_FIELDS};
use crate::text::TextBuilder;
use crate::timeline::{
    ContainerId, Extras, FieldsId, LinkId, Timeline, TimelineWriter, TypeId, TypeKind, ValueId,
    VariableChange,
};
use crate::{Cause, Value};
use rows::{Rows, Site};

pub(super) struct NamedView<'a> {
    code: &'a mut dyn CodeNames,
    labels: Labels,
    drawing: Drawing,
}

struct Drawing {
    dictionary: Dictionary,
    rows: Rows,
    event_type: TypeId,
    flow_type: TypeId,
    values: Map<(TypeId, Name), ValueId>,
    field_lists: Map<[Option<Name>; MAX_FIELDS], FieldsId>,
    /// By the counter's name, and the field's if it has several.
    curves: Map<(Name, Option<Name>), TypeId>,
    flows: Map<FlowKey, LinkId>,
    /// The last end that had no start: when, and on which row.
    early_end: Option<(FlowKey, u64, ContainerId)>,
}

/// The process, the name and the id.
type FlowKey = (u32, Name, u64);

type Named<'a> = (Name, Value<'a>);

impl<'a> NamedView<'a> {
    pub fn new<T: Timeline>(
        timeline: &mut TimelineWriter<T>,
        code: &'a mut dyn CodeNames,
    ) -> Result<Self, Cause> {
        let (heap, rows) = (timeline.heap(), Rows::new(timeline)?);
        let arrows = TypeKind::Link { from: rows.row_type, to: rows.row_type };
        let drawing = Drawing {
            dictionary: Dictionary::new(heap),
            event_type: timeline.define_type(rows.row_type, TypeKind::Event, b"Event")?,
            flow_type: timeline.define_type(rows.process_type, arrows, b"Flow")?,
            rows,
            values: Map::new(heap),
            field_lists: Map::new(heap),
            curves: Map::new(heap),
            flows: Map::new(heap),
            early_end: None,
        };
        Ok(Self { code, labels: Labels::new(heap)?, drawing })
    }
}

impl Interpreter for NamedView<'_> {
    fn starts_the_clock(kind: u16) -> bool {
        !is_description(kind) && kind != LOST && kind != TIME
    }

    fn event<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: Merged<'_>,
    ) -> Result<(), Cause> {
        let drawing = &mut self.drawing;
        let (emitter, reading) = drawing.dictionary.read(&merged, self.code, &mut self.labels)?;
        let site = Site { time, input: merged.input, origin: merged.origin, emitter };
        let (rows, dictionary) = (&mut drawing.rows, &drawing.dictionary);
        match reading {
            Decoded::Description => Ok(()),
            Decoded::Unknown => drawing.unknown(timeline, &site, &merged),
            Decoded::Declared(declared) => drawing.declared(timeline, &site, merged.event.kind, &declared),
            Decoded::Named(row, id, name) => match rows.existing(emitter.process, row, id) {
                // A row's name is fixed once it is drawn.
                Some(container) => {
                    let value = drawing.value(timeline, drawing.event_type, name)?;
                    timeline.event(time, container, value, Extras::NONE)
                }
                None => Ok(()),
            },
            Decoded::Lost(count, loss) => {
                let lost = &mut timeline.warnings_mut().lost_events;
                *lost = lost.saturating_add(count);
                // One event, or a handler's, can be lost with the spans around them whole.
                if !matches!(loss, Some(Loss::Interrupted | Loss::TooLarge | Loss::Mismatched)) {
                    rows.forget(timeline, &site)?;
                }
                let cause = Value::Text(loss.map_or("unknown", Loss::message).as_bytes());
                let names = (drawing.dictionary.intern(b"count")?, drawing.dictionary.intern(b"cause")?);
                drawing.notice(
                    timeline,
                    &site,
                    b"lost events",
                    &[(names.0, Value::U64(count)), (names.1, cause)],
                )
            }
            Decoded::Restart => {
                rows.forget(timeline, &site)?;
                drawing.notice(timeline, &site, b"restart", &[])
            }
            Decoded::Switch(task) => rows.switch(timeline, dictionary, &site, task),
            Decoded::Interrupt(number) => rows.interrupt(timeline, dictionary, &site, number),
            Decoded::Return => rows.end_interrupt(timeline, &site),
            Decoded::End => rows.end_thread(timeline, &site),
        }
    }

    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        self.drawing.rows.finish(timeline, time)
    }
}

impl Drawing {
    fn value<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        of: TypeId,
        name: Name,
    ) -> Result<ValueId, Cause> {
        self.values.get_or_try((of, name), || {
            timeline.define_value(of, self.dictionary.text(name), None, Extras::NONE)
        })
    }

    /// Lends the fields out as extras.
    fn with_extras<T: Timeline, R>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        fields: &[Named<'_>],
        draw: impl FnOnce(&mut TimelineWriter<T>, Extras<'_>) -> Result<R, Cause>,
    ) -> Result<R, Cause> {
        if fields.is_empty() {
            return draw(timeline, Extras::NONE);
        }
        let (mut names, mut values) = ([None; MAX_FIELDS], [Value::U8(0); MAX_FIELDS]);
        for ((name, value), field) in names.iter_mut().zip(&mut values).zip(fields) {
            (*name, *value) = (Some(field.0), field.1);
        }
        let list = self.field_lists.get_or_try(names, || {
            let texts = names.map(|name| name.map_or(&[][..], |name| self.dictionary.text(name)));
            timeline.define_fields(texts.get(..fields.len()).unwrap_or_default())
        })?;
        draw(timeline, Extras { fields: list, values: values.get(..fields.len()).unwrap_or_default() })
    }

    fn instant<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        name: Name,
        fields: &[Named<'_>],
    ) -> Result<(), Cause> {
        let row = self.rows.current(timeline, &self.dictionary, site)?.container;
        let value = self.value(timeline, self.event_type, name)?;
        self.with_extras(timeline, fields, |timeline, extras| timeline.event(site.time, row, value, extras))
    }

    fn notice<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        name: &[u8],
        fields: &[Named<'_>],
    ) -> Result<(), Cause> {
        let name = self.dictionary.intern(name)?;
        self.instant(timeline, site, name, fields)
    }

    fn unknown<T: Timeline>(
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
        self.notice(timeline, site, name.text("type ").decimal(merged.event.kind.into()).bytes(), &fields)
    }

    fn declared<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        number: u16,
        event: &Declared<'_>,
    ) -> Result<(), Cause> {
        let mut fields = heapless::Vec::<_, MAX_FIELDS>::new();
        event.fields.iter().for_each(|field| _ = fields.push((field.0, field.2)));
        let is_nameless = self.dictionary.text(event.name).is_empty();
        let name = match fields.first() {
            Some(&(_, label)) if !event.is_end && is_nameless => {
                self.dictionary.intern(TextBuilder::new(&mut [0; 1024]).value(label).bytes())?
            }
            _ => event.name,
        };
        let span = (event.name, if is_nameless { number.wrapping_sub(event.is_end.into()) } else { 0 });
        match event.kind {
            EventKind::Instant => self.instant(timeline, site, name, &fields),
            EventKind::Counter => self.counter(timeline, site, name, &fields),
            EventKind::Flow => self.flow(timeline, site, event, &fields),
            EventKind::Span if event.is_end => {
                match self.rows.unwind_to(timeline, &self.dictionary, site, span)? {
                    Some(row) => {
                        let of = self.rows.span_type;
                        self.with_extras(timeline, &fields, |timeline, extras| {
                            timeline.pop_state(site.time, row, of, extras)
                        })
                    }
                    None => Ok(()),
                }
            }
            EventKind::Span => {
                let row = self.rows.current(timeline, &self.dictionary, site)?;
                row.spans.push(span)?;
                let (row, value) = (row.container, self.value(timeline, self.rows.span_type, name)?);
                self.with_extras(timeline, &fields, |timeline, extras| {
                    timeline.push_state(site.time, row, value, extras)
                })
            }
        }
    }

    fn counter<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        name: Name,
        fields: &[Named<'_>],
    ) -> Result<(), Cause> {
        let process = self.rows.process(timeline, &self.dictionary, site)?;
        let amounts = fields.iter().filter_map(|&(field, value)| Some((field, amount_of(value)?)));
        let has_several = amounts.clone().count() > 1;
        for (field, amount) in amounts {
            let curve = self.curves.get_or_try((name, has_several.then_some(field)), || {
                let mut buffer = [0; 256];
                let mut title = TextBuilder::new(&mut buffer);
                title.text(self.dictionary.text(name));
                if has_several {
                    title.text(".").text(self.dictionary.text(field));
                }
                timeline.define_type(self.rows.process_type, TypeKind::Variable(None), title.bytes())
            })?;
            match timeline.variable(site.time, (process, curve), VariableChange::Set, amount, Extras::NONE) {
                Err(Cause::NotFinite) => timeline.warnings_mut().skipped_events += 1,
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn flow<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        event: &Declared<'_>,
        fields: &[Named<'_>],
    ) -> Result<(), Cause> {
        let (Site { time, emitter: Emitter { process, .. }, .. }, of) = (*site, self.flow_type);
        let (key, row) =
            ((process, event.name, event.id), self.rows.current(timeline, &self.dictionary, site)?.container);
        if !event.is_end {
            let (within, value) =
                (self.rows.process(timeline, &self.dictionary, site)?, self.value(timeline, of, event.name)?);
            let link = self.with_extras(timeline, fields, |timeline, extras| {
                timeline.start_link(time, (within, row), value, extras)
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
            self.early_end = Some((key, time, row));
            return Ok(());
        };
        // The start has shown the id.
        let rest = fields.get(1..).unwrap_or_default();
        self.with_extras(timeline, rest, |timeline, extras| timeline.end_link(time, link, row, extras))
    }
}

fn amount_of(value: Value<'_>) -> Option<f64> {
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
