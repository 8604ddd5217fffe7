//! An event as a line for people, with the names that its trace has declared.

use super::locations::Locations;
use super::tsv::write_number;
use std::io::{self, Write};
use tracekit_analysis::symbolizer::TraceSymbolizer;
use tracekit_analysis::text::escape::Printable;
use tracekit_core::dictionary::{Declared, Decoded, Dictionary, Labels};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merged;
use tracekit_core::recorder::{EventKind, FieldKind, Loss, TrackKind};
use tracekit_core::text::TextBuilder;
use tracekit_core::{Cause, Value};

pub struct Printer {
    dictionary: Dictionary,
    labels: Labels,
    code: Locations,
}

impl Printer {
    pub fn new(code: TraceSymbolizer) -> Result<Self, Cause> {
        Ok(Self {
            dictionary: Dictionary::new(Heap::GLOBAL),
            labels: Labels::new(Heap::GLOBAL)?,
            code: Locations::new(code),
        })
    }

    pub fn print(&mut self, out: &mut impl Write, merged: &Merged<'_>) -> io::Result<()> {
        let (emitter, decoded) =
            self.dictionary.read(merged, &mut self.code, &mut self.labels).map_err(io::Error::other)?;
        if matches!(decoded, Decoded::Description) {
            return Ok(());
        }
        let (dictionary, event) = (&self.dictionary, &merged.event);
        let (ticks, rate) = (event.ticks, event.ticks_per_second);
        let decimals = if 1_000_000 % rate == 0 { 6 } else { 9 };
        let fraction = u128::from(ticks % rate) * 10u128.pow(decimals) / u128::from(rate);
        let (seconds, width) = (ticks / rate, decimals as usize);
        write!(out, "{seconds}.{fraction:0width$}  {}", merged.origin.id1)?;
        if emitter.ordinal > 1 {
            write!(out, "({})", emitter.ordinal)?;
        }
        write!(out, "-{}  ", emitter.thread)?;
        self.code.write(out)?;

        let mut write_track_name = |verb: &str, track: TrackKind, id: u64| {
            let mut buffer = [0; 128];
            let mut name = TextBuilder::new(&mut buffer);
            dictionary.write_track_name(emitter.process, (track, id), &mut name);
            write!(out, "{verb} {}", Printable(name.bytes()))
        };
        match decoded {
            Decoded::Switch(task, _) => write_track_name("switch to", TrackKind::Task, task),
            Decoded::Running(task) => write_track_name("still in", TrackKind::Task, task),
            Decoded::Interrupt(number) => write_track_name("enter", TrackKind::Interrupt, number),
            Decoded::Named(TrackKind::Process, ..) => {
                write_track_name("process is named", TrackKind::Process, 0)
            }
            Decoded::Named(track, id, _) => {
                write_track_name(&format!("{track:?} {id} is named").to_lowercase(), track, id)
            }
            Decoded::Return => write!(out, "return from interrupt"),
            Decoded::Restart => write!(out, "restart"),
            Decoded::End => write!(out, "end of thread"),
            Decoded::Lost(count, loss) => {
                let count = if count == 0 { "some".into() } else { count.to_string() };
                write!(out, "lost {count}: {}", loss.map_or("cause unknown", Loss::message))
            }
            Decoded::Declared(declared) | Decoded::Kernel(_, declared) => {
                write_declared(out, dictionary, &declared)
            }
            _ => {
                write_number(out, "type ", event.kind.into())?;
                event.fields.clone().try_for_each(|value| write_value(out, "  ", value))
            }
        }?;
        out.write_all(b"\n")
    }
}

fn write_declared(out: &mut impl Write, dictionary: &Dictionary, event: &Declared<'_>) -> io::Result<()> {
    let verb = match (event.kind, event.is_end) {
        (EventKind::Span, false) => "begin ",
        (EventKind::Span, true) => "end ",
        (EventKind::Flow, false) => "send ",
        (EventKind::Flow, true) => "receive ",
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
