//! An event as a line for people, with the names that its trace has declared.

use super::locations::Locations;
use super::prefix::Prefix;
use super::tsv::write_number;
use std::io::{self, Write};
use tracekit_analysis::symbolizer::TraceSymbolizer;
use tracekit_analysis::text::escape::Printable;
use tracekit_core::dictionary::{Declared, Decoded, Dictionary, Labels, Values};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merged;
use tracekit_core::recorder::{EventKind, FieldKind, Loss, TrackKind};
use tracekit_core::text::TextBuilder;
use tracekit_core::{Cause, Value};

pub struct Printer {
    dictionary: Dictionary,
    labels: Labels,
    code: Locations,
    prefix: Prefix,
    /// By the number of a plain type: its title, and what comes before each value.
    wordings: Vec<Option<Wording>>,
}

struct Wording {
    title: Vec<u8>,
    fields: Vec<Vec<u8>>,
}

impl Printer {
    pub fn new(code: TraceSymbolizer) -> Result<Self, Cause> {
        Ok(Self {
            dictionary: Dictionary::new(Heap::GLOBAL),
            labels: Labels::new(Heap::GLOBAL)?,
            code: Locations::new(code),
            prefix: Prefix::default(),
            wordings: Vec::new(),
        })
    }

    #[inline]
    pub fn print(&mut self, out: &mut Vec<u8>, merged: &Merged<'_>) -> io::Result<()> {
        let (dictionary, mut values) = (&self.dictionary, Values::new());
        let plain = dictionary.plain_type(merged.stream, merged.event.kind);
        let Some((&emitter, of)) =
            plain.filter(|(_, of)| of.read(&merged.event.fields, &mut values).is_some())
        else {
            return self.print_any(out, merged);
        };
        if self.wordings.len() <= of.number {
            self.wordings.resize_with(of.number + 1, || None);
        }
        let wording = self.wordings[of.number].get_or_insert_with(|| Wording {
            title: title_of(of.kind, of.is_end, dictionary.text(of.name)).into(),
            fields: (of.fields.iter())
                .map(|field| format!("  {}=", Printable(dictionary.text(field.0))).into())
                .collect(),
        });
        self.prefix.write(out, merged, emitter);
        out.extend_from_slice(&wording.title);
        for (name, &value) in wording.fields.iter().zip(&values) {
            out.extend_from_slice(name);
            match value {
                Value::U32(number) => write_number(out, "", number.into()),
                _ => write_value(out, "", value),
            }?;
        }
        out.write_all(b"\n")
    }

    #[inline(never)]
    fn print_any(&mut self, out: &mut Vec<u8>, merged: &Merged<'_>) -> io::Result<()> {
        let (emitter, decoded) =
            self.dictionary.read(merged, &mut self.code, &mut self.labels).map_err(io::Error::other)?;
        if matches!(decoded, Decoded::Description) {
            return Ok(());
        }
        let (dictionary, event) = (&self.dictionary, &merged.event);
        self.prefix.write(out, merged, emitter);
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

fn title_of(kind: EventKind, is_end: bool, name: &[u8]) -> String {
    let verb = match (kind, is_end) {
        (EventKind::Span, false) => "begin ",
        (EventKind::Span, true) => "end ",
        (EventKind::Flow, false) => "send ",
        (EventKind::Flow, true) => "receive ",
        _ => "",
    };
    format!("{verb}{}", Printable(name)).trim_ascii_end().into()
}

fn write_declared(out: &mut Vec<u8>, dictionary: &Dictionary, event: &Declared<'_>) -> io::Result<()> {
    out.write_all(title_of(event.kind, event.is_end, dictionary.text(event.name)).as_bytes())?;
    for &(name, kind, value) in &event.fields {
        write!(out, "  {}=", Printable(dictionary.text(name)))?;
        match value {
            Value::Text(label) if kind != FieldKind::Text => write!(out, "{}", Printable(label)),
            _ => write_value(out, "", value),
        }?;
    }
    Ok(())
}

fn write_value(out: &mut Vec<u8>, prefix: &str, value: Value<'_>) -> io::Result<()> {
    match value {
        Value::U8(number) => write_number(out, prefix, number.into()),
        Value::U16(number) => write_number(out, prefix, number.into()),
        Value::U32(number) => write_number(out, prefix, number.into()),
        Value::U64(number) => write_number(out, prefix, number),
        Value::I64(number) => write!(out, "{prefix}{number}"),
        Value::F32(number) => write!(out, "{prefix}{number:?}"),
        Value::F64(number) => write!(out, "{prefix}{number:?}"),
        Value::Text(text) => [prefix, "\"", &Printable(text).text(), "\""]
            .iter()
            .try_for_each(|piece| out.write_all(piece.as_bytes())),
    }
}
