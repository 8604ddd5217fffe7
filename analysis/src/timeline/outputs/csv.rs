//! CSV: a row per state, event, variable's value and link.
//!
//! Readers guess the dialect and the types from the first rows, and pandas again for each further batch. So every
//! cell shows its column's type: none is empty, a value has a point or an exponent, and no name looks like anything else.

use crate::diagnostics::{Warn, write_failure};
use crate::timeline::destination::{Buffered, Destination};
use crate::timeline::model::{
    Container, Fields, Interval, Label, Model, OwnedFields, entry_for, forward_definitions, path_of,
};
use foldhash::HashMap;
use serde::Serializer;
use std::io::{self, Write};
use std::ops::Range;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange, Warnings,
};

const HEADING: &str = "kind,container_id,parent,container,type,name,start_ns,end_ns,duration_ns,depth,value,target_id,target,fields\n";

pub struct Csv {
    /// A state keeps the fields of its beginning.
    model: Model<Option<OwnedFields>>,
    table: Table,
}

struct Table {
    out: Buffered,
    has_heading: bool,
    /// The finished cells of the containers that are alive, and of labels.
    containers: HashMap<u32, ContainerCells>,
    labels: Vec<Option<Vec<u8>>>,
    /// The names of an end's fields, by the lists of the start and the end.
    end_names: HashMap<(u32, u32), Vec<String>>,
    line: Vec<u8>,
    json: Vec<u8>,
}

/// Its id, parent and name.
struct ContainerCells {
    text: Box<[u8]>,
    parent: Range<u32>,
}

struct Row<'a> {
    kind: &'static str,
    container: &'a Container,
    label: &'a Label,
    span: Range<u64>,
    depth: usize,
    value: f64,
    target: &'a Container,
    /// Of the start and of the end.
    fields: (Fields<'a>, Option<Fields<'a>>),
}

impl<'a> Row<'a> {
    fn new(
        kind: &'static str,
        container: &'a Container,
        label: &'a Label,
        span: Range<u64>,
        fields: Fields<'a>,
    ) -> Self {
        Self { kind, container, label, span, depth: 0, value: 0.0, target: container, fields: (fields, None) }
    }
}

fn push_number(line: &mut Vec<u8>, number: u64) {
    line.push(b',');
    line.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Whether a reader would take it for a formula, a number, a date, a truth value or a missing one, quoted or not.
/// Names have no control characters.
fn is_mistakable(name: &str) -> bool {
    const WORDS: [&str; 21] = [
        "", "true", "false", "t", "f", "yes", "no", "inf", "infinity", "epoch", "nan", "na", "n/a", "null",
        "none", "<na>", "#na", "#n/a", "#n/a n/a", "1.#ind", "1.#qnan",
    ];
    let name = name.trim_ascii();
    let is_of_numbers = |byte: u8| byte.is_ascii_hexdigit() || b"xXTZ+-:/._ ".contains(&byte);
    match name.as_bytes() {
        [b'=' | b'+' | b'-' | b'@', ..] => true,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] if name.bytes().all(is_of_numbers) => true,
        _ => WORDS.iter().any(|word| word.eq_ignore_ascii_case(name)),
    }
}

/// An apostrophe keeps it text. One that has its own gets another, so that this can be undone.
fn push_name(line: &mut Vec<u8>, name: &str) {
    let guard = if is_mistakable(name) || name.starts_with('\'') { "'" } else { "" };
    push_text(line, [guard, name].concat().as_bytes());
}

fn push_text(line: &mut Vec<u8>, text: &[u8]) {
    line.extend_from_slice(b",\"");
    for &byte in text {
        if byte == b'"' {
            line.push(byte);
        }
        line.push(byte);
    }
    line.push(b'"');
}

impl ContainerCells {
    fn of(container: &Container) -> Self {
        let mut text = Vec::new();
        push_number(&mut text, container.id.into());
        let parent_start = text.len() as u32;
        push_text(&mut text, path_of(container.parent.as_deref()).as_bytes());
        let parent = parent_start..text.len() as u32;
        push_name(&mut text, &container.name);
        Self { text: text[..].into(), parent }
    }

    fn push_as_target(&self, line: &mut Vec<u8>) {
        line.extend_from_slice(&self.text[..self.parent.start as usize]);
        line.extend_from_slice(&self.text[self.parent.end as usize..]);
    }
}

impl Table {
    fn write_heading(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.has_heading, true) {
            Ok(())
        } else {
            self.out.write_all(HEADING.as_bytes())
        }
    }

    fn write(&mut self, row: Row<'_>) -> io::Result<()> {
        self.write_heading()?;
        let line = &mut self.line;
        line.clear();
        line.extend_from_slice(row.kind.as_bytes());
        match self.containers.get(&row.container.id) {
            Some(cells) => line.extend_from_slice(&cells.text),
            None => line.extend_from_slice(&ContainerCells::of(row.container).text),
        }
        line.extend_from_slice(entry_for(&mut self.labels, row.label).get_or_insert_with(|| {
            let mut cells = Vec::new();
            push_name(&mut cells, &row.label.type_name);
            push_name(&mut cells, &row.label.name);
            cells
        }));
        for number in [row.span.start, row.span.end, row.span.end - row.span.start, row.depth as u64] {
            push_number(line, number);
        }
        line.push(b',');
        serde_json::to_writer(&mut *line, &row.value)?;
        match self.containers.get(&row.target.id) {
            Some(cells) => cells.push_as_target(line),
            None => ContainerCells::of(row.target).push_as_target(line),
        }
        match (row.fields.0, row.fields.1.filter(|end| !end.is_empty())) {
            (start, None) if start.is_empty() => line.extend_from_slice(b",\"{}\""),
            (start, end) => {
                let of_end = end.map(|end| {
                    let names = self.end_names.entry((start.list.id.0, end.list.id.0));
                    let names =
                        names.or_insert_with(|| end.list.names_after(&start.list.names, str::to_owned));
                    names.iter().zip(end.iter()).map(|(name, (_, field))| (&**name, field))
                });
                self.json.clear();
                serde_json::Serializer::new(&mut self.json)
                    .collect_map(start.iter().chain(of_end.into_iter().flatten()))?;
                push_text(line, &self.json);
            }
        }
        line.push(b'\n');
        self.out.write_all(line)
    }

    fn write_interval(
        &mut self,
        Interval { container, label, span, value, fields, .. }: &Interval,
    ) -> io::Result<()> {
        fields.with(|fields| {
            self.write(Row { value: *value, ..Row::new("variable", container, label, span.clone(), fields) })
        })
    }
}

impl Csv {
    pub fn new(destination: Destination, ticks_per_second: u64, warn: &Warn) -> Result<Self, Cause> {
        let (containers, labels, end_names, line, json) = Default::default();
        let table = Table {
            out: destination.buffered(),
            has_heading: false,
            containers,
            labels,
            end_names,
            line,
            json,
        };
        Ok(Self { model: Model::new(ticks_per_second, warn)?, table })
    }
}

impl Timeline for Csv {
    forward_definitions!();

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let container = self.model.create_container(at, parent, name, extras)?;
        self.table.containers.insert(container.id, ContainerCells::of(container));
        Ok(())
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        for interval in self.model.destroy_container(at)? {
            self.table.write_interval(&interval).map_err(write_failure)?;
        }
        self.table.containers.remove(&at.container);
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
            let row = Row::new("state", state.container, &own.label, own.start..state.time, fields);
            self.table
                .write(Row { depth: state.around.len(), fields: (fields, Some(state.fields)), ..row })
                .map_err(write_failure)
        })
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        let event = self.model.event(at, value, extras)?;
        self.table
            .write(Row::new("event", event.container, event.label, event.time..event.time, event.fields))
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
        self.table.write_interval(&interval).map_err(write_failure)
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(link) = self.model.link(at, half, extras)? else { return Ok(()) };
        link.with(|start, end| {
            let row = Row::new("link", start.container, start.label, start.time..end.time, start.fields);
            self.table
                .write(Row { target: end.container, fields: (start.fields, Some(end.fields)), ..row })
                .map_err(write_failure)
        })
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.table.out.flush().map_err(write_failure)
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.table.write_heading().map_err(write_failure)?;
        self.flush(warnings)
    }
}
