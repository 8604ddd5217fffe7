//! A table with a row per state, event, variable's value and link, in any encoding.

mod csv;
mod json;
mod parquet;
mod part;
mod row;

use crate::diagnostics::write_failure;
use crate::timeline::model::{
    Container, Event, Fields, Interval, Label, Model, entry_for, forward_definitions, path_of,
};
use crate::timeline::options::Options;
use foldhash::HashMap;
use json::{FieldsJson, JsonKeys};
use part::Part;
use row::{Encoder, Kind, Row};
use std::io;
use std::ops::Range;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, HALF_FIELDS, LinkHalf, MessageHalf, PartDefinition, StateChange, Timeline,
    TypeId, TypeKind, ValueId, ValueKind, VariableChange, Warnings,
};

pub use {csv::Csv, parquet::Parquet};

pub struct Table<E: Encoder> {
    model: Model<Start>,
    rows: Rows<E>,
    /// The fields of starts, as JSON. The first is for links, and those that are free are empty.
    start_texts: Vec<Vec<u8>>,
    free_texts: Vec<u32>,
}

/// The fields that a state began with: their list, and the position of their text. Both are 0 for none.
#[derive(Clone, Copy, Default)]
struct Start {
    list: u32,
    text: u32,
}

struct Rows<E: Encoder> {
    encoder: E,
    part: Option<Part>,
    /// The finished cells of the containers that are alive, of those in other parts, and of labels.
    containers: HashMap<u32, E::ContainerCells>,
    peers: HashMap<u64, E::ContainerCells>,
    labels: Vec<Option<E::LabelCells>>,
    keys: JsonKeys,
}

/// A row, as the model has it.
struct Record<'a> {
    kind: Kind,
    container: &'a Container,
    label: &'a Label,
    span: Range<u64>,
    depth: usize,
    value: f64,
    target: Option<&'a Container>,
    /// For an end, the list and the text of its start's.
    start_fields: (u32, &'a [u8]),
    fields: Fields<'a>,
}

impl<'a> Record<'a> {
    fn new(
        kind: Kind,
        container: &'a Container,
        label: &'a Label,
        span: Range<u64>,
        fields: Fields<'a>,
    ) -> Self {
        Self {
            kind,
            container,
            label,
            span,
            depth: 0,
            value: 0.0,
            target: None,
            start_fields: (0, &[]),
            fields,
        }
    }
}

fn cells_of<E: Encoder>(container: &Container, part: Option<&Part>) -> E::ContainerCells {
    let id = part.map_or(container.id.into(), |part| part.id_of(container));
    E::container_cells(id, &path_of(container.parent.as_deref()), &container.name)
}

impl<E: Encoder> Rows<E> {
    #[inline(always)]
    fn write(&mut self, record: Record<'_>) -> io::Result<()> {
        let Record { kind, label, span, depth, value, .. } = record;
        let (mut of_ended, mut of_ended_target) = (None, None);
        let cells = |container: &Container, of_ended| match self.containers.get(&container.id) {
            Some(cells) => cells,
            None => &*Option::insert(of_ended, cells_of::<E>(container, self.part.as_ref())),
        };
        let container = cells(record.container, &mut of_ended);
        let target = record.target.map_or(container, |target| cells(target, &mut of_ended_target));
        let label = entry_for(&mut self.labels, label).get_or_insert_with(|| E::label_cells(label));
        let fields = FieldsJson {
            of_start: record.start_fields.1,
            own: self.keys.members(record.start_fields.0, record.fields),
        };
        self.encoder.write(Row { kind, container, label, span, depth, value, target, fields })
    }

    fn write_interval(&mut self, interval: &Interval) -> io::Result<()> {
        let Interval { container, label, span, value, fields, .. } = interval;
        fields.with(|fields| {
            let record = Record::new(Kind::Variable, container, label, span.clone(), fields);
            self.write(Record { value: *value, ..record })
        })
    }

    /// Both halves have the container and the target that the link would have.
    fn write_half(&mut self, half: MessageHalf, event: &Event<'_>) -> io::Result<()> {
        let number =
            |position: usize| event.fields.get(position).and_then(|field| field.count()).unwrap_or(0);
        let peer = &*self.peers.entry(number(0)).or_insert_with(|| {
            let name = event.fields.get(1).map(|name| name.to_string()).unwrap_or_default();
            E::container_cells(number(0), &path_of(event.container.parent.as_deref()), &name)
        });
        let own = &self.containers[&event.container.id];
        let (kind, container, target) = match half {
            MessageHalf::Send => (Kind::Send, own, peer),
            MessageHalf::Receive => (Kind::Receive, peer, own),
        };
        let label =
            entry_for(&mut self.labels, event.label).get_or_insert_with(|| E::label_cells(event.label));
        let fields =
            FieldsJson { of_start: &[], own: self.keys.members(0, event.fields).skip(HALF_FIELDS.len()) };
        let (span, value) = (event.time..event.time, number(2) as f64);
        self.encoder.write(Row { kind, container, label, span, depth: 0, value, target, fields })
    }
}

impl<E: Encoder> Table<E> {
    pub fn new(encoder: E, options: &Options) -> Result<Self, Cause> {
        let (containers, peers, labels) = Default::default();
        let (part, keys) = (options.is_part.then(Part::default), JsonKeys::new(E::DOUBLES_QUOTES));
        let rows = Rows { encoder, part, containers, peers, labels, keys };
        Ok(Self {
            model: Model::new(options.ticks_per_second, &options.warn)?,
            rows,
            start_texts: vec![Vec::new()],
            free_texts: Vec::new(),
        })
    }
}

impl<E: Encoder> Timeline for Table<E> {
    forward_definitions!();

    fn is_part(&self) -> bool {
        self.rows.part.is_some()
    }

    fn define_part(&mut self, definition: PartDefinition) {
        self.rows.part.iter_mut().for_each(|part| part.define(definition));
    }

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let container = self.model.create_container(at, parent, name, extras)?;
        self.rows.containers.insert(container.id, cells_of::<E>(container, self.rows.part.as_ref()));
        Ok(())
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        for interval in self.model.destroy_container(at)? {
            self.rows.write_interval(&interval).map_err(write_failure)?;
        }
        self.rows.containers.remove(&at.container);
        Ok(())
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(state) = self.model.state(at, change, extras)? else { return Ok(()) };
        let own = state.own;
        if !state.is_end {
            if !state.fields.is_empty() {
                let text = self.free_texts.pop().unwrap_or_else(|| {
                    self.start_texts.push(Vec::new());
                    self.start_texts.len() as u32 - 1
                });
                self.rows.keys.members(0, state.fields).push_to(&mut self.start_texts[text as usize]);
                own.data = Start { list: extras.fields.0, text };
            }
            return Ok(());
        }
        let (Start { list, text }, span) = (own.data, own.start..state.time);
        let record = Record::new(Kind::State, state.container, &own.label, span, state.fields);
        let start_fields = (list, &*self.start_texts[text as usize]);
        let written = self.rows.write(Record { depth: state.around.len(), start_fields, ..record });
        if text != 0 {
            self.start_texts[text as usize].clear();
            self.free_texts.push(text);
        }
        written.map_err(write_failure)
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        let event = self.model.event(at, value, extras)?;
        let span = event.time..event.time;
        match self.rows.part.as_ref().and_then(|part| part.half_of(extras.fields)) {
            Some(half) => self.rows.write_half(half, &event),
            None => {
                self.rows.write(Record::new(Kind::Event, event.container, event.label, span, event.fields))
            }
        }
        .map_err(write_failure)
    }

    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let Some(interval) = self.model.variable(at, change, amount, extras)? else { return Ok(()) };
        self.rows.write_interval(&interval).map_err(write_failure)
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(link) = self.model.link(at, half, extras)? else { return Ok(()) };
        link.with(|start, end| {
            let text = &mut self.start_texts[0];
            self.rows.keys.members(0, start.fields).push_to(text);
            let record =
                Record::new(Kind::Link, start.container, start.label, start.time..end.time, end.fields);
            let start_fields = (start.fields.list.id.0, &**text);
            let written = self.rows.write(Record { target: Some(end.container), start_fields, ..record });
            text.clear();
            written.map_err(write_failure)
        })
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.rows.encoder.flush().map_err(write_failure)
    }

    fn finish(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.rows.encoder.finish().map_err(write_failure)
    }
}
