//! CSV: a row per state, event, variable's value and link.
//!
//! Readers guess the dialect and the types from the first rows. So text is always quoted, and a value always has a
//! point or an exponent.

use super::{Container, Drawing, Event, Fields, Label, Level, State, Totals, entry_for};
use foldhash::HashMap;
use serde::Serializer;
use std::io::{self, Write};
use std::ops::Range;

const HEADING: &str = "kind,container_id,parent,container,type,name,start_ns,end_ns,duration_ns,depth,value,target_id,target,fields\n";

#[derive(Default)]
pub struct Csv {
    has_heading: bool,
    /// The finished cells of the containers that are alive, and of labels.
    containers: HashMap<u32, Vec<u8>>,
    labels: Vec<Option<Vec<u8>>>,
    line: Vec<u8>,
    json: Vec<u8>,
}

struct Row<'a> {
    kind: &'static str,
    container: &'a Container,
    label: &'a Label,
    span: Range<u64>,
    depth: usize,
    value: Option<f64>,
    target: Option<&'a Container>,
    /// Of the start and of the end.
    fields: (&'a Fields, Option<&'a Fields>),
}

impl<'a> Row<'a> {
    fn new(
        kind: &'static str,
        container: &'a Container,
        label: &'a Label,
        span: Range<u64>,
        fields: &'a Fields,
    ) -> Self {
        Self { kind, container, label, span, depth: 0, value: None, target: None, fields: (fields, None) }
    }
}

fn push_number(line: &mut Vec<u8>, number: u64) {
    line.push(b',');
    line.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// What a spreadsheet would take for a formula gets an apostrophe before it. Names have no control characters.
fn push_text(line: &mut Vec<u8>, text: &[u8]) {
    line.extend_from_slice(b",\"");
    if matches!(text.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..]) {
        line.push(b'\'');
    }
    for &byte in text {
        if byte == b'"' {
            line.push(byte);
        }
        line.push(byte);
    }
    line.push(b'"');
}

fn cells_of(container: &Container) -> Vec<u8> {
    let mut cells = Vec::new();
    push_number(&mut cells, container.id.into());
    push_text(&mut cells, container.parent_path("/").as_bytes());
    push_text(&mut cells, container.name.as_bytes());
    cells
}

impl Csv {
    fn write_heading(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if std::mem::replace(&mut self.has_heading, true) {
            Ok(())
        } else {
            out.write_all(HEADING.as_bytes())
        }
    }

    fn write(&mut self, out: &mut dyn Write, row: Row<'_>) -> io::Result<()> {
        self.write_heading(out)?;
        let line = &mut self.line;
        line.clear();
        line.extend_from_slice(row.kind.as_bytes());
        match self.containers.get(&row.container.id) {
            Some(cells) => line.extend_from_slice(cells),
            None => line.extend(cells_of(row.container)),
        }
        line.extend_from_slice(entry_for(&mut self.labels, row.label).get_or_insert_with(|| {
            let mut cells = Vec::new();
            push_text(&mut cells, row.label.type_name.as_bytes());
            push_text(&mut cells, row.label.name.as_bytes());
            cells
        }));
        for number in [row.span.start, row.span.end, row.span.end - row.span.start, row.depth as u64] {
            push_number(line, number);
        }
        line.push(b',');
        if let Some(value) = row.value {
            serde_json::to_writer(&mut *line, &value)?;
        }
        match row.target {
            Some(target) => {
                push_number(line, target.id.into());
                push_text(line, target.name.as_bytes());
            }
            None => line.extend_from_slice(b",,"),
        }
        match row.fields {
            (start, end) if start.is_empty() && end.is_none_or(Fields::is_empty) => line.push(b','),
            (start, end) => {
                let first = start.iter().map(|(name, field)| (name.into(), field));
                self.json.clear();
                serde_json::Serializer::new(&mut self.json)
                    .collect_map(first.chain(end.into_iter().flat_map(|end| end.after(start))))?;
                push_text(line, &self.json);
            }
        }
        line.push(b'\n');
        out.write_all(line)
    }
}

impl Drawing for Csv {
    fn writes_as_it_goes(&self) -> bool {
        true
    }

    fn begin_container(&mut self, _: &mut dyn Write, container: &Container) -> io::Result<()> {
        self.containers.insert(container.id, cells_of(container));
        Ok(())
    }

    fn end_container(&mut self, container: &Container) {
        self.containers.remove(&container.id);
    }

    fn end_state(
        &mut self,
        out: &mut dyn Write,
        state: &State<'_>,
        end: u64,
        fields: &Fields,
    ) -> io::Result<()> {
        let own = state.own;
        let row = Row::new("state", state.container, &own.label, own.start..end, &own.fields);
        self.write(out, Row { depth: state.around.len(), fields: (&own.fields, Some(fields)), ..row })
    }

    fn event(&mut self, out: &mut dyn Write, event: &Event<'_>) -> io::Result<()> {
        self.write(
            out,
            Row::new("event", event.container, event.label, event.time..event.time, &event.fields),
        )
    }

    fn level(&mut self, out: &mut dyn Write, level: &Level<'_>) -> io::Result<()> {
        let row = Row::new("variable", level.container, level.label, level.span.clone(), level.fields);
        self.write(out, Row { value: Some(level.value), ..row })
    }

    fn link(&mut self, out: &mut dyn Write, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        let row = Row::new("link", start.container, start.label, start.time..end.time, &start.fields);
        self.write(
            out,
            Row { target: Some(end.container), fields: (&start.fields, Some(&end.fields)), ..row },
        )
    }

    fn finish(&mut self, out: &mut dyn Write, _: &Totals) -> io::Result<()> {
        self.write_heading(out)
    }
}
