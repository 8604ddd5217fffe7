//! CSV.
//!
//! Readers guess the dialect and the types from the first rows, and pandas again for each further batch. So every
//! cell shows its column's type: none is empty, a value has a point or an exponent, and no name looks like anything else.

use super::row::{Encoder, Row};
use crate::text::digits::push_decimal;
use crate::timeline::destination::{Buffered, Destination};
use crate::timeline::model::Label;
use std::io::{self, Write};
use std::ops::Range;

const HEADING: &str = "kind,container_id,parent,container,type,name,start_ns,end_ns,duration_ns,depth,value,target_id,target,fields\n";

pub struct Csv {
    out: Buffered,
    has_heading: bool,
}

/// Its id, parent and name.
pub struct ContainerCells {
    text: Box<[u8]>,
    parent: Range<u32>,
}

#[inline(always)]
fn push_number(line: &mut Vec<u8>, number: u64) {
    line.push(b',');
    push_decimal(line, number);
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

impl Csv {
    pub fn new(destination: Destination) -> Self {
        Self { out: destination.buffered(), has_heading: false }
    }

    #[inline]
    fn write_heading(&mut self) {
        if !std::mem::replace(&mut self.has_heading, true) {
            self.out.bytes.extend_from_slice(HEADING.as_bytes());
        }
    }
}

impl Encoder for Csv {
    type ContainerCells = ContainerCells;
    type LabelCells = Vec<u8>;

    const DOUBLES_QUOTES: bool = true;

    fn container_cells(id: u64, parent: &str, name: &str) -> ContainerCells {
        let mut text = Vec::new();
        push_number(&mut text, id);
        let parent_start = text.len() as u32;
        push_text(&mut text, parent.as_bytes());
        let parent = parent_start..text.len() as u32;
        push_name(&mut text, name);
        ContainerCells { text: text[..].into(), parent }
    }

    fn label_cells(label: &Label) -> Vec<u8> {
        let mut cells = Vec::new();
        push_name(&mut cells, &label.type_name);
        push_name(&mut cells, &label.name);
        cells
    }

    #[inline(always)]
    fn write(&mut self, row: Row<'_, Self>) -> io::Result<()> {
        self.write_heading();
        let line = &mut self.out.bytes;
        line.extend_from_slice(row.kind.name().as_bytes());
        line.extend_from_slice(&row.container.text);
        line.extend_from_slice(row.label);
        push_number(line, row.span.start);
        push_number(line, row.span.end);
        push_number(line, row.span.end - row.span.start);
        if row.depth < 10 && row.value.to_bits() == 0 {
            line.extend_from_slice(&[b',', b'0' + row.depth as u8, b',', b'0', b'.', b'0']);
        } else {
            push_number(line, row.depth as u64);
            line.push(b',');
            serde_json::to_writer(&mut *line, &row.value)?;
        }
        let ContainerCells { text, parent } = row.target;
        line.extend_from_slice(&text[..parent.start as usize]);
        line.extend_from_slice(&text[parent.end as usize..]);
        if row.fields.is_empty() {
            line.extend_from_slice(b",\"{}\"\n");
        } else {
            line.extend_from_slice(b",\"");
            row.fields.push_to(line);
            line.extend_from_slice(b"\"\n");
        }
        self.out.write_if_full()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn finish(&mut self) -> io::Result<()> {
        self.write_heading();
        self.out.flush()
    }
}
