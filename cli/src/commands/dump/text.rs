//! An event as a line for people, with the names that its trace has declared.

use super::write_number;
use crate::code_names::Sources;
use crate::escape::Printable;
use std::io::{self, Write};
use tracekit_core::dictionary::{Declared, Dictionary, Labels, Reading};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merged;
use tracekit_core::recorder::{FieldKind, Loss, Meaning, Row};
use tracekit_core::text::TextBuilder;
use tracekit_core::{Cause, Value};

pub struct Printer {
    dictionary: Dictionary,
    labels: Labels,
    code: Sources,
}

impl Printer {
    pub fn new(code: Sources) -> Result<Self, Cause> {
        Ok(Self { dictionary: Dictionary::new(Heap::GLOBAL), labels: Labels::new(Heap::GLOBAL)?, code })
    }

    pub fn print(&mut self, out: &mut impl Write, merged: &Merged<'_>) -> io::Result<()> {
        let (place, reading) =
            self.dictionary.read(merged, &mut self.code, &mut self.labels).map_err(io::Error::other)?;
        if matches!(reading, Reading::Description) {
            return Ok(());
        }
        let (dictionary, event) = (&self.dictionary, &merged.event);
        let (ticks, rate) = (event.ticks, event.ticks_per_second);
        let decimals = if 1_000_000 % rate == 0 { 6 } else { 9 };
        let fraction = u128::from(ticks % rate) * 10u128.pow(decimals) / u128::from(rate);
        let (seconds, width) = (ticks / rate, decimals as usize);
        write!(out, "{seconds}.{fraction:0width$}  {}-{}  ", merged.origin.id1, place.thread)?;

        let mut write_row = |verb: &str, row: Row, id: u64| {
            let mut buffer = [0; 128];
            let mut name = TextBuilder::new(&mut buffer);
            dictionary.write_row(place.process, (row, id), &mut name);
            write!(out, "{verb} {}", Printable(name.bytes()))
        };
        match reading {
            Reading::Switch(task) => write_row("switch to", Row::Task, task),
            Reading::Interrupt(number) => write_row("enter", Row::Interrupt, number),
            Reading::Named(Row::Process, ..) => write_row("process is named", Row::Process, 0),
            Reading::Named(row, id, _) => {
                write_row(&format!("{row:?} {id} is named").to_lowercase(), row, id)
            }
            Reading::Return => write!(out, "return from interrupt"),
            Reading::Restart => write!(out, "restart"),
            Reading::End => write!(out, "end of thread"),
            Reading::Lost(count, loss) => {
                let count = if count == 0 { "some".into() } else { count.to_string() };
                write!(out, "lost {count}: {}", loss.map_or("cause unknown", Loss::message))
            }
            Reading::Declared(declared) => write_declared(out, dictionary, &declared),
            _ => {
                write_number(out, "type ", event.kind.into())?;
                event.fields.clone().try_for_each(|value| write_value(out, "  ", value))
            }
        }?;
        out.write_all(b"\n")
    }
}

fn write_declared(out: &mut impl Write, dictionary: &Dictionary, event: &Declared<'_>) -> io::Result<()> {
    let verb = match (event.meaning, event.is_end) {
        (Meaning::Span, false) => "begin ",
        (Meaning::Span, true) => "end ",
        (Meaning::Flow, false) => "send ",
        (Meaning::Flow, true) => "receive ",
        _ => "",
    };
    let title = format!("{verb}{}", Printable(dictionary.text(event.name)));
    out.write_all(title.trim_ascii_end().as_bytes())?;
    for &(name, kind, value) in &event.fields {
        write!(out, "  {}=", Printable(dictionary.text(name)))?;
        match value {
            Value::Text(label) if kind != FieldKind::Text => write!(out, "{}", Printable(label)),
            _ => write_value(out, "", value),
        }?;
    }
    Ok(())
}

fn write_value(out: &mut impl Write, prefix: &str, value: Value<'_>) -> io::Result<()> {
    match value {
        Value::U8(number) => write_number(out, prefix, number.into()),
        Value::U16(number) => write_number(out, prefix, number.into()),
        Value::U32(number) => write_number(out, prefix, number.into()),
        Value::U64(number) => write_number(out, prefix, number),
        Value::I64(number) => write!(out, "{prefix}{number}"),
        Value::F32(number) => write!(out, "{prefix}{number:?}"),
        Value::F64(number) => write!(out, "{prefix}{number:?}"),
        Value::Text(text) => write!(out, "{prefix}\"{}\"", Printable(text)),
    }
}
