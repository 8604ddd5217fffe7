//! A table with a row per state, event, variable's value and link, in any encoding.

mod csv;
mod json;
mod parquet;
mod part;
mod row;

use crate::diagnostics::write_failure;
use crate::timeline::model::{
    Container, Event, Fields, Interval, Label, Model, OwnedFields, entry_for, forward_definitions, path_of,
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
    /// A state keeps the fields of its beginning.
    model: Model<Option<OwnedFields>>,
    rows: Rows<E>,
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
    fields: Fields<'a>,
    end_fields: Option<Fields<'a>>,
}

impl<'a> Record<'a> {
    fn new(
        kind: Kind,
        container: &'a Container,
        label: &'a Label,
        span: Range<u64>,
        fields: Fields<'a>,
    ) -> Self {
        Self { kind, container, label, span, depth: 0, value: 0.0, target: None, fields, end_fields: None }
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
        let fields = FieldsJson::new(&mut self.keys, record.fields, record.end_fields);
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
        let fields = FieldsJson::new(&mut self.keys, event.fields, None).skip(HALF_FIELDS.len());
        let (span, value) = (event.time..event.time, number(2) as f64);
        self.encoder.write(Row { kind, container, label, span, depth: 0, value, target, fields })
    }
}

impl<E: Encoder> Table<E> {
    pub fn new(encoder: E, options: &Options) -> Result<Self, Cause> {
        let (containers, peers, labels) = Default::default();
        let (part, keys) = (options.is_part.then(Part::default), JsonKeys::new(E::DOUBLES_QUOTES));
        let rows = Rows { encoder, part, containers, peers, labels, keys };
        Ok(Self { model: Model::new(options.ticks_per_second, &options.warn)?, rows })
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
        let Some(start_fields) = &own.data else {
            own.data = Some(OwnedFields::new(state.fields));
            return Ok(());
        };
        start_fields.with(|fields| {
            let record = Record::new(Kind::State, state.container, &own.label, own.start..state.time, fields);
            self.rows
                .write(Record { depth: state.around.len(), end_fields: Some(state.fields), ..record })
                .map_err(write_failure)
        })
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
            let record =
                Record::new(Kind::Link, start.container, start.label, start.time..end.time, start.fields);
            self.rows
                .write(Record { target: Some(end.container), end_fields: Some(end.fields), ..record })
                .map_err(write_failure)
        })
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.rows.encoder.flush().map_err(write_failure)
    }

    fn finish(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.rows.encoder.finish().map_err(write_failure)
    }
}
