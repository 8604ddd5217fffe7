//! Keeps what each input has declared, and decodes its events with that.

use super::code_names::{BuildMark, CodeNames};
use super::decoded::{Declared, Decoded, Emitter, KernelEvent, Name, StackKey};
use super::long_texts::Pieces;
use super::plain::{Numbers, PlainType, PlainTypes};
use super::processes::{Process, Processes};
use super::schema::{self, Schema};
use super::stacks::{CallStack, StoredStacks};
use super::strings::Strings;
use crate::memory::{Heap, List, Map};
use crate::merge::is_hello;
use crate::rastro::Merged;
use crate::recorder::layout::CUT_MARK;
use crate::recorder::vocabulary::{self, Module};
use crate::recorder::{
    EventKind, FieldKind, FileRole, Identity, Loss, MAX_FIELDS, NameKind, ObjectKind, TrackKind,
};
use crate::text::{TextBuilder, parse_hex};
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};
use crate::{Cause, Event, Value};

/// The names for an address or a stack are cut to this.
const LABEL_BYTES: usize = 4096;

struct Input {
    emitter: Emitter,
    /// `None` unless it describes itself.
    schemas: Option<Map<u16, Schema>>,
    plain: Numbers,
    pieces: Pieces,
}

/// What the inputs of one merge have declared.
pub struct Dictionary {
    inputs: List<Option<Input>>,
    names: Strings,
    processes: Processes,
    /// By process and second id: the thread's first input, and whether its main file has begun.
    threads: Map<(u32, u64), (usize, bool)>,
    track_names: Map<(u32, TrackKind, u64), Name>,
    /// By process, kind and id: the objects of an RTOS, and its idle tasks.
    kernel_names: Map<(u32, NameKind, u64), Name>,
    stacks: StoredStacks,
    plain_types: PlainTypes,
}

/// Room for one event's long texts, and for the texts that stand for its addresses.
pub struct Labels {
    addresses: List<u8>,
    long_texts: List<u8>,
    /// Whether a stack stays its id.
    pub keeps_stacks: bool,
}

impl Labels {
    /// It takes 48 KB.
    pub fn new(heap: Heap) -> Result<Self, Cause> {
        Ok(Self {
            addresses: List::filled(heap, MAX_FIELDS * LABEL_BYTES, 0)?,
            long_texts: List::new(heap),
            keeps_stacks: false,
        })
    }

    /// With no room for addresses, which stay numbers.
    pub(super) fn keeping_addresses(heap: Heap) -> Self {
        Self { addresses: List::new(heap), long_texts: List::new(heap), keeps_stacks: true }
    }
}

impl Dictionary {
    /// An empty one.
    pub fn new(heap: Heap) -> Self {
        Self {
            inputs: List::new(heap),
            names: Strings::new(heap),
            processes: Processes::new(heap),
            threads: Map::new(heap),
            track_names: Map::new(heap),
            kernel_names: Map::new(heap),
            stacks: StoredStacks::new(heap),
            plain_types: PlainTypes::new(heap),
        }
    }

    /// A name's bytes. A NUL follows them in memory.
    pub fn text(&self, name: Name) -> &[u8] {
        self.names.get(name.0)
    }

    /// The stack of an event that has been read.
    pub fn stack(&self, key: StackKey) -> CallStack<'_> {
        self.stacks.get(key)
    }

    pub(crate) fn intern(&mut self, text: &[u8]) -> Result<Name, Cause> {
        self.names.intern(text).map(Name)
    }

    pub(crate) fn track_name(&self, process: u32, (track, id): (TrackKind, u64)) -> Option<Name> {
        self.track_names.get((process, track, if track == TrackKind::Process { 0 } else { id })).copied()
    }

    /// Like `write_track_name`, and tells processes with one pid apart.
    pub(crate) fn write_process_name(&self, emitter: Emitter, out: &mut TextBuilder<'_>) {
        self.write_track_name(emitter.process, (TrackKind::Process, emitter.id), out);
        if emitter.ordinal > 1 {
            out.text(" (").decimal(emitter.ordinal.into()).text(")");
        }
    }

    /// Whether the merge's next event only describes the trace, or names a track.
    pub(super) fn is_description(&self, next: &Merged<'_>) -> bool {
        use vocabulary::{END, FIRST_RESERVED, INTERRUPT, LOST, RESTART, RETURN, RUNNING, SWITCH};
        let describes_itself = || match self.inputs.get(next.stream) {
            Some(Some(input)) => input.schemas.is_some(),
            _ => is_hello(&next.event),
        };
        let is_event = match next.event.kind {
            // The process's own file is no thread's.
            END => next.origin.id2 != 0,
            vocabulary::TASK | vocabulary::OBJECT => kernel_event(&next.event).is_some(),
            kind => {
                matches!(kind, 0..FIRST_RESERVED | INTERRUPT | LOST | RESTART | RETURN | RUNNING | SWITCH)
            }
        };
        !is_event && describes_itself()
    }

    /// Writes the name that a track was given, or else its kind and number.
    pub fn write_track_name(&self, process: u32, (track, id): (TrackKind, u64), out: &mut TextBuilder<'_>) {
        match (self.track_name(process, (track, id)), track) {
            (Some(name), _) => out.text(self.text(name)),
            (None, TrackKind::Process) => out.text("process ").decimal(id),
            (None, TrackKind::Thread) => out.text("thread ").decimal(id),
            (None, TrackKind::Task) => out.text("task ").decimal(id),
            (None, TrackKind::Interrupt) => out.text("interrupt ").decimal(id),
        };
    }

    /// Writes the name that an object of an RTOS was given, or else its kind and number.
    pub fn write_object_name(&self, process: u32, (kind, id): (ObjectKind, u64), out: &mut TextBuilder<'_>) {
        match self.kernel_names.get((process, NameKind::Object, id)) {
            Some(&name) => out.text(self.text(name)),
            None => out.text(kind.noun()).text(" ").decimal(id),
        };
    }

    /// Whether this task runs only when no other is ready.
    pub fn is_idle(&self, process: u32, task: u64) -> bool {
        self.kernel_names.get((process, NameKind::IdleTask, task)).is_some()
    }

    /// The short way. An event that has no such type, or whose fields that cannot read, must be given to
    /// [`read`](Self::read).
    #[inline(always)]
    pub fn plain_type(&self, stream: usize, kind: u16) -> Option<(&Emitter, &PlainType)> {
        let input = self.inputs.get(stream)?.as_ref().filter(|input| input.pieces.is_empty())?;
        Some((&input.emitter, self.plain_types.get(input.plain.get(kind))?))
    }

    /// Must be given each event of the merge in turn, except those that were read as plain.
    #[inline(never)]
    pub fn read<'a>(
        &mut self,
        merged: &Merged<'a>,
        code: &mut dyn CodeNames,
        labels: &'a mut Labels,
    ) -> Result<(Emitter, Decoded<'a>), Cause> {
        if self.inputs.get(merged.stream).is_none_or(Option::is_none) {
            self.add_input(merged)?;
        }
        let heap = self.inputs.heap();
        let input =
            self.inputs.get_mut(merged.stream).and_then(Option::as_mut).ok_or(Cause::UnknownHandle)?;
        let (emitter, event) = (input.emitter, &merged.event);
        let time_ns = || rescale(event.ticks, event.ticks_per_second, NANOSECONDS_PER_SECOND);
        let Some(schemas) = &mut input.schemas else { return Ok((emitter, Decoded::Unknown)) };
        if event.kind < vocabulary::FIRST_RESERVED {
            let mut rooms = labels.addresses.as_chunks_mut::<LABEL_BYTES>().0.iter_mut();
            let label = |kind: FieldKind, address: u64| {
                if kind != FieldKind::Pointer {
                    code.set_time(time_ns());
                }
                let room = rooms.next().filter(|_| kind != FieldKind::Stack || !labels.keeps_stacks)?;
                let mut text = TextBuilder::new(room);
                if kind == FieldKind::Stack {
                    write_stack(self.stacks.get(StackKey::Stored(address)), emitter, code, &mut text);
                } else if kind != FieldKind::Code || !code.name(emitter, address, &mut text) {
                    text.text("0x").wide_hex(address);
                }
                let len = text.bytes().len();
                if len == LABEL_BYTES {
                    room.iter_mut().rev().zip(CUT_MARK).for_each(|(place, &byte)| *place = byte);
                }
                room.get(..len)
            };
            let mut declared =
                schemas.get(event.kind).and_then(|schema| schema.apply(event.fields.clone(), label));
            if let Some(Declared { name, kind, is_end, fields, .. }) = &declared
                && !input.plain.is_known(event.kind)
            {
                let number = self.plain_types.number_of((*name, *kind, *is_end), fields)?;
                input.plain.set(event.kind, number.filter(|_| !self.names.get(name.0).is_empty()))?;
            }
            if !input.pieces.is_empty() {
                if let Some(declared) = &mut declared {
                    input.pieces.complete(&mut declared.fields, &mut labels.long_texts)?;
                }
                input.pieces.clear();
            }
            return Ok((emitter, declared.map_or(Decoded::Unknown, Decoded::Declared)));
        }

        let Reserved { numbers: [first, second, third, fourth], text } = Reserved::of(event);
        let decoded = match event.kind {
            vocabulary::DECLARE | vocabulary::FIELD => {
                input.plain.forget(first as u16);
                schema::describe(
                    schemas,
                    event.kind,
                    [first, second, third, fourth],
                    Name(self.names.intern(text)?),
                )?;
                Decoded::Description
            }
            vocabulary::NAME => match TrackKind::from_number(second as u32) {
                Some(track) => {
                    let (id, name) =
                        (if track == TrackKind::Process { 0 } else { first }, self.intern(text)?);
                    let is_news = self.track_names.get((emitter.process, track, id)) != Some(&name);
                    self.track_names.set((emitter.process, track, id), name)?;
                    if is_news { Decoded::Named(track, id, name) } else { Decoded::Description }
                }
                None => {
                    let number = texts_of(event).nth(1).and_then(parse_hex);
                    match (NameKind::from_number(second as u32), number) {
                        (Some(kind @ (NameKind::Object | NameKind::IdleTask)), _) => {
                            let name = self.intern(text)?;
                            self.kernel_names.set((emitter.process, kind, first), name)?;
                        }
                        (Some(NameKind::Constants), Some(len)) => {
                            let bytes = code.flash(emitter, first, len as usize).unwrap_or_default();
                            input.plain = Numbers::new(heap);
                            schema::declare_constants(schemas, bytes, |name| {
                                self.names.intern(name).map(Name)
                            })?
                        }
                        (Some(NameKind::Anchor), _) => {
                            code.build_mark(emitter, Some(BuildMark::Anchor(first)))
                        }
                        (Some(NameKind::Checksum), Some(number)) => {
                            let (size, crc) = ((number >> 32) as u32, number as u32);
                            code.build_mark(emitter, Some(BuildMark::Checksum { address: first, size, crc }));
                        }
                        _ => {}
                    }
                    Decoded::Description
                }
            },
            vocabulary::MODULE => {
                with_module(event, [first, second, third, fourth], |module| {
                    code.module(emitter.process, module)
                });
                Decoded::Description
            }
            vocabulary::HELLO => {
                code.begin(texts_of(event).nth(1).unwrap_or_default());
                Decoded::Description
            }
            vocabulary::MORE_TEXT => {
                input.pieces.add(first, text)?;
                Decoded::Description
            }
            vocabulary::STACK => self.stacks.add(event).map(|()| Decoded::Description)?,
            vocabulary::JIT_CODE => {
                input.pieces.clear();
                code.jit_code(emitter.process, first, second, text);
                Decoded::Description
            }
            vocabulary::CLOCK => {
                code.clock(emitter, time_ns(), first);
                Decoded::Description
            }
            vocabulary::CORE => {
                input.emitter.thread = first;
                Decoded::Description
            }
            vocabulary::RESTART => {
                (*schemas, input.plain) = (Map::new(heap), Numbers::new(heap));
                code.build_mark(emitter, None);
                Decoded::Restart
            }
            vocabulary::END => {
                (input.schemas, input.plain) = (None, Numbers::new(heap));
                self.track_names.remove((emitter.process, TrackKind::Thread, emitter.thread));
                self.threads.remove((emitter.process, emitter.thread));
                Decoded::End
            }
            vocabulary::LOST => Decoded::Lost(first, Loss::from_number(second as u32)),
            vocabulary::SWITCH => Decoded::Switch(first, event.fields.clone().nth(1).map(|_| second as u32)),
            vocabulary::RUNNING => Decoded::Running(first),
            vocabulary::TASK | vocabulary::OBJECT => match kernel_event(event) {
                Some(kernel) => Decoded::Kernel(kernel, self.spell(emitter.process, kernel)?),
                None => Decoded::Description,
            },
            vocabulary::INTERRUPT => Decoded::Interrupt(first),
            vocabulary::RETURN => Decoded::Return,
            _ => Decoded::Description,
        };
        Ok((emitter, decoded))
    }

    #[inline(never)]
    fn spell<'a>(&mut self, process: u32, event: KernelEvent) -> Result<Declared<'a>, Cause> {
        let (wording, mut buffer) = (event.wording(), [0; 160]);
        let mut title = TextBuilder::new(&mut buffer);
        title.text(wording.around[0]);
        let (id, value) = match event {
            KernelEvent::Task { task, value, .. } => {
                self.write_track_name(process, (TrackKind::Task, task), &mut title);
                (task, value)
            }
            KernelEvent::Object { object, kind, value, .. } => {
                self.write_object_name(process, (kind, object), &mut title);
                (object, value)
            }
        };
        let (name, mut fields) = (self.intern(title.text(wording.around[1]).bytes())?, heapless::Vec::new());
        _ = fields.push((self.intern(wording.id.as_bytes())?, FieldKind::U64, Value::U64(id)));
        if let Some(field) = wording.value {
            _ = fields.push((self.intern(field.as_bytes())?, FieldKind::U32, Value::U32(value)));
        }
        Ok(Declared { name, kind: EventKind::Instant, is_end: false, id, fields, stack: None })
    }

    #[cold]
    fn add_input(&mut self, merged: &Merged<'_>) -> Result<(), Cause> {
        let (origin, heap, identity) = (merged.origin, self.inputs.heap(), Identity::of(&merged.event));
        let Process { number: process, ordinal } = self.processes.of(merged)?;
        let first_input = match identity {
            Some(identity) => self.join_thread((process, origin.id2), identity.role, merged.stream)?,
            None => merged.stream,
        };
        *self.inputs.get_or_grow(merged.stream, || None)? = Some(Input {
            emitter: Emitter {
                process,
                ordinal,
                input: first_input,
                id: origin.id1,
                thread: origin.id2,
                has_given_time: identity.is_some_and(|identity| identity.role == FileRole::Timed),
            },
            schemas: is_hello(&merged.event).then(|| Map::new(heap)),
            plain: Numbers::new(heap),
            pieces: Pieces::new(heap),
        });
        Ok(())
    }

    /// Returns the thread's first input. A second main file is that of a new thread with the same id.
    fn join_thread(&mut self, ids: (u32, u64), role: FileRole, input: usize) -> Result<usize, Cause> {
        let is_main = role == FileRole::Main;
        let known = self.threads.get(ids).filter(|&&(_, has_main)| !(has_main && is_main));
        let thread = known.map_or((input, is_main), |&(first, has_main)| (first, has_main || is_main));
        self.threads.set(ids, thread).map(|()| thread.0)
    }
}

fn kernel_event(event: &Event<'_>) -> Option<KernelEvent> {
    let numbers = Reserved::of(event).numbers;
    if event.kind == vocabulary::TASK {
        KernelEvent::of_task(numbers)
    } else {
        KernelEvent::of_object(numbers)
    }
}

fn write_stack(stack: CallStack<'_>, emitter: Emitter, code: &mut dyn CodeNames, out: &mut TextBuilder<'_>) {
    if !code.name_stack(emitter, stack, out) {
        for (position, frame) in stack.frames().enumerate() {
            out.text(if position == 0 { "0x" } else { " <- 0x" }).wide_hex(frame);
        }
    }
}

/// The first numbers and the first text of a reserved event. Later versions may add to them.
struct Reserved<'a> {
    numbers: [u64; 4],
    text: &'a [u8],
}

impl<'a> Reserved<'a> {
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

fn with_module(event: &Event<'_>, [start, last, bias, is_program]: [u64; 4], then: impl FnOnce(&Module<'_>)) {
    let (mut texts, mut buffer) = (texts_of(event), [0; 1024]);
    let mut build_id = crate::symbols::BuildId::new();
    for pair in texts.next().unwrap_or_default().as_chunks::<2>().0 {
        _ = build_id.push(parse_hex(pair).unwrap_or(0) as u8);
    }
    let mut path = TextBuilder::new(&mut buffer);
    texts.for_each(|piece| _ = path.text(piece));
    then(&Module { start, last, bias, is_program: is_program != 0, build_id: &build_id, path: path.bytes() });
}
