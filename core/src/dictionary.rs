//! Reads a self-describing trace: it learns the declarations and names, and labels the other events.

mod schema;

use crate::memory::{Heap, List, Map, Names};
use crate::rastro::Merged;
use crate::recorder::transcriber::HOST_PREFIX;
use crate::recorder::vocabulary::{self as words, Module};
use crate::recorder::{EventKind, FieldKind, Loss, MAX_FIELDS, TrackKind};
use crate::text::{TextBuilder, parse_hex};
use crate::{Cause, Event, Value};
use schema::Schema;

/// A name for an address is cut to this.
const LABEL_BYTES: usize = 1024;

/// Turns code addresses into names. Processes are numbered from 0.
pub trait CodeNames {
    /// An input begins, and says what kind of trace it is.
    fn begin(&mut self, _kind: &[u8]) {}
    /// The module is loaded from now on, in place of any that it overlaps.
    fn module(&mut self, process: u32, module: &Module<'_>);
    /// Writes the name, or returns false.
    fn name(&mut self, emitter: Emitter, address: u64, out: &mut TextBuilder<'_>) -> bool;
}

/// Leaves addresses in hex.
pub struct NoCodeNames;

impl CodeNames for NoCodeNames {
    fn module(&mut self, _: u32, _: &Module<'_>) {}

    fn name(&mut self, _: Emitter, _: u64, _: &mut TextBuilder<'_>) -> bool {
        false
    }
}

/// Stands for a name, which [`Dictionary::text`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

/// What an event says.
#[allow(missing_docs, reason = "the names say it")]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box it in")]
#[non_exhaustive]
pub enum Decoded<'a> {
    /// Its type was never declared.
    Unknown,
    /// It describes the trace, and the dictionary has taken note.
    Description,
    Named(TrackKind, u64, Name),
    Declared(Declared<'a>),
    /// A count of 0 is unknown, as is a cause from a later version.
    Lost(u64, Option<Loss>),
    Switch(u64),
    Interrupt(u64),
    Return,
    Restart,
    End,
}

/// An event of a declared type.
#[non_exhaustive]
pub struct Declared<'a> {
    /// Empty if the first field is to name it.
    pub name: Name,
    /// How it is drawn.
    pub kind: EventKind,
    /// Whether it is the end of a span or a flow.
    pub is_end: bool,
    /// The first field as a number, which for a flow is its id.
    pub id: u64,
    /// In declared order. Signed numbers are `I64`, and addresses are text.
    pub fields: heapless::Vec<(Name, FieldKind, Value<'a>), MAX_FIELDS>,
}

/// Where an event happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Emitter {
    /// Numbers the pairs of host and first id.
    pub process: u32,
    /// The file's first id, or the ring's.
    pub id: u64,
    /// The file's second id or, in a ring, the core.
    pub thread: u64,
}

struct Input {
    emitter: Emitter,
    /// `None` unless it describes itself.
    schemas: Option<Map<u16, Schema>>,
}

/// What the inputs of one merge have declared.
pub struct Dictionary {
    inputs: List<Option<Input>>,
    names: Names,
    processes: Map<(u32, u64, Option<usize>), u32>,
    process_count: u32,
    rows: Map<(u32, TrackKind, u64), Name>,
}

/// Room for the texts that stand for one event's addresses.
pub struct Labels(List<u8>);

impl Labels {
    /// It takes 12 KB.
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        List::filled(heap, MAX_FIELDS * LABEL_BYTES, 0).map(Self)
    }
}

/// Whether this is the first event of a self-describing trace that this version can read.
pub(crate) fn is_hello(event: &Event<'_>) -> bool {
    let mut texts = event.fields.clone().filter(|value| matches!(value, Value::Text(_)));
    event.kind == words::HELLO
        && event.fields.clone().next() == Some(Value::U32(words::VERSION))
        && texts.next() == Some(Value::Text(words::MAGIC))
}

impl Dictionary {
    /// An empty one.
    pub fn new(heap: Heap) -> Self {
        Self {
            inputs: List::new(heap),
            names: Names::new(heap),
            processes: Map::new(heap),
            process_count: 0,
            rows: Map::new(heap),
        }
    }

    /// A name's bytes.
    pub fn text(&self, name: Name) -> &[u8] {
        self.names.get(name.0)
    }

    pub(crate) fn intern(&mut self, text: &[u8]) -> Result<Name, Cause> {
        self.names.intern(text).map(Name)
    }

    /// Writes the name that a row was given, or else its kind and number.
    pub fn write_track_name(&self, process: u32, (row, id): (TrackKind, u64), out: &mut TextBuilder<'_>) {
        let named = self.rows.get((process, row, if row == TrackKind::Process { 0 } else { id }));
        match (named, row) {
            (Some(&name), _) => out.text(self.text(name)),
            (None, TrackKind::Process) => out.text("process ").decimal(id),
            (None, TrackKind::Thread) => out.text("thread ").decimal(id),
            (None, TrackKind::Task) => out.text("task ").decimal(id),
            (None, TrackKind::Interrupt) => out.text("interrupt ").decimal(id),
        };
    }

    /// Must be given each event of the merge in turn.
    pub fn read<'a>(
        &mut self,
        merged: &Merged<'a>,
        code: &mut dyn CodeNames,
        labels: &'a mut Labels,
    ) -> Result<(Emitter, Decoded<'a>), Cause> {
        if self.inputs.get(merged.input).is_none_or(Option::is_none) {
            self.add_input(merged)?;
        }
        let heap = self.inputs.heap();
        let input = self.inputs.get_mut(merged.input).and_then(Option::as_mut).ok_or(Cause::UnknownHandle)?;
        let (emitter, event) = (input.emitter, &merged.event);
        let Some(schemas) = &mut input.schemas else { return Ok((emitter, Decoded::Unknown)) };
        if event.kind < words::FIRST_RESERVED {
            let mut rooms = labels.0.as_chunks_mut::<LABEL_BYTES>().0.iter_mut();
            let label = |kind: FieldKind, address: u64| {
                let room = rooms.next()?;
                let mut text = TextBuilder::new(room);
                if kind != FieldKind::Code || !code.name(emitter, address, &mut text) {
                    text.text("0x").wide_hex(address);
                }
                let len = text.bytes().len();
                room.get(..len)
            };
            let declared =
                schemas.get(event.kind).and_then(|schema| schema.apply(event.fields.clone(), label));
            return Ok((emitter, declared.map_or(Decoded::Unknown, Decoded::Declared)));
        }

        let Notice { numbers: [first, second, third, fourth], text } = Notice::of(event);
        let reading = match event.kind {
            words::DECLARE | words::FIELD => {
                let (number, name) = (first as u16, Name(self.names.intern(text)?));
                match event.kind {
                    words::DECLARE => schema::declare(schemas, number, second, [third, fourth], name)?,
                    _ => schema::add_field(schemas, number, second, third, name),
                }
                Decoded::Description
            }
            words::NAME => match TrackKind::from_number(second as u32) {
                Some(row) => {
                    let (id, name) = (if row == TrackKind::Process { 0 } else { first }, self.intern(text)?);
                    let is_news = self.rows.get((emitter.process, row, id)) != Some(&name);
                    self.rows.set((emitter.process, row, id), name)?;
                    if is_news { Decoded::Named(row, id, name) } else { Decoded::Description }
                }
                None => Decoded::Description,
            },
            words::MODULE => {
                tell_of_module(event, [first, second, third, fourth], |module| {
                    code.module(emitter.process, module)
                });
                Decoded::Description
            }
            words::HELLO => {
                code.begin(texts_of(event).nth(1).unwrap_or_default());
                Decoded::Description
            }
            words::CORE => {
                input.emitter.thread = first;
                Decoded::Description
            }
            words::RESTART => {
                *schemas = Map::new(heap);
                Decoded::Restart
            }
            words::END => {
                input.schemas = None;
                self.rows.remove((emitter.process, TrackKind::Thread, emitter.thread));
                Decoded::End
            }
            words::LOST => Decoded::Lost(first, Loss::from_number(second as u32)),
            words::SWITCH => Decoded::Switch(first),
            words::INTERRUPT => Decoded::Interrupt(first),
            words::RETURN => Decoded::Return,
            _ => Decoded::Description,
        };
        Ok((emitter, reading))
    }

    #[cold]
    fn add_input(&mut self, merged: &Merged<'_>) -> Result<(), Cause> {
        // Boards are often left with the same id, and no two rings are one process.
        let ring =
            (merged.origin.id2 == 0 && merged.origin.host().starts_with(HOST_PREFIX)).then_some(merged.input);
        let (key, count) =
            ((self.names.intern(merged.origin.host())?, merged.origin.id1, ring), &mut self.process_count);
        let process = self.processes.get_or_try(key, || Ok(core::mem::replace(count, *count + 1)))?;
        let schemas = is_hello(&merged.event).then(|| Map::new(self.inputs.heap()));
        while self.inputs.len() <= merged.input {
            self.inputs.push(None)?;
        }
        if let Some(input) = self.inputs.get_mut(merged.input) {
            *input = Some(Input {
                emitter: Emitter { process, id: merged.origin.id1, thread: merged.origin.id2 },
                schemas,
            });
        }
        Ok(())
    }
}

/// The first numbers and the first text of a reserved event. Later versions may add to them.
struct Notice<'a> {
    numbers: [u64; 4],
    text: &'a [u8],
}

impl<'a> Notice<'a> {
    fn of(event: &Event<'a>) -> Self {
        let mut numbers = [0; 4];
        let values = event.fields.clone().filter_map(schema::unsigned);
        numbers.iter_mut().zip(values).for_each(|(slot, number)| *slot = number);
        Self { numbers, text: texts_of(event).next().unwrap_or_default() }
    }
}

fn texts_of<'a>(event: &Event<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    event.fields.clone().filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None })
}

fn tell_of_module(
    event: &Event<'_>,
    [start, last, bias, is_program]: [u64; 4],
    tell: impl FnOnce(&Module<'_>),
) {
    let (mut texts, mut buffer) = (texts_of(event), [0; 1024]);
    let mut build_id = crate::symbols::BuildId::new();
    for pair in texts.next().unwrap_or_default().as_chunks::<2>().0 {
        _ = build_id.push(parse_hex(pair).unwrap_or(0) as u8);
    }
    let mut path = TextBuilder::new(&mut buffer);
    texts.for_each(|piece| _ = path.text(piece));
    tell(&Module { start, last, bias, is_program: is_program != 0, build_id: &build_id, path: path.bytes() });
}
