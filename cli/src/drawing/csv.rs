//! CSV: a row per state, event, variable's value and link.
//!
//! Readers guess the dialect and the types from the first rows, and pandas again for each further batch. So every
//! cell shows its column's type: none is empty, a value has a point or an exponent, and no name looks like anything else.

use super::{Container, Drawing, Event, Fields, Label, Level, State, Totals, entry_for, path_of};
use foldhash::HashMap;
use serde::Serializer;
use std::io::{self, Write};
use std::ops::Range;

const HEADING: &str = "kind,container_id,parent,container,type,name,start_ns,end_ns,duration_ns,depth,value,target_id,target,fields\n";

#[derive(Default)]
pub struct Csv {
    has_heading: bool,
    /// The finished cells of the containers that are alive, and of labels.
    containers: HashMap<u32, ContainerCells>,
    labels: Vec<Option<Vec<u8>>>,
    line: Vec<u8>,
    json: Vec<u8>,
}

struct ContainerCells {
    as_start: Vec<u8>,
    as_target: Vec<u8>,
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
        let mut as_start = Vec::new();
        push_number(&mut as_start, container.id.into());
        let mut as_target = as_start.clone();
        push_text(&mut as_start, path_of(container.parent.as_deref()).as_bytes());
        push_name(&mut as_start, &container.name);
        push_name(&mut as_target, &container.name);
        Self { as_start, as_target }
    }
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
            Some(cells) => line.extend_from_slice(&cells.as_start),
            None => line.extend(ContainerCells::of(row.container).as_start),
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
            Some(cells) => line.extend_from_slice(&cells.as_target),
            None => line.extend(ContainerCells::of(row.target).as_target),
        }
        match row.fields {
            (start, end) if start.is_empty() && end.is_none_or(Fields::is_empty) => push_text(line, b"{}"),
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
        self.containers.insert(container.id, ContainerCells::of(container));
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
        self.write(out, Row { value: level.value, ..row })
    }

    fn link(&mut self, out: &mut dyn Write, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        let row = Row::new("link", start.container, start.label, start.time..end.time, &start.fields);
        self.write(out, Row { target: end.container, fields: (&start.fields, Some(&end.fields)), ..row })
    }

    fn finish(&mut self, out: &mut dyn Write, _: &Totals) -> io::Result<()> {
        self.write_heading(out)
    }
}
