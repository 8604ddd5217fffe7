//! Reads a merge's events with everything that the trace says about them.

use super::decoded::{Decoded, Emitter, Name, StackKey};
use super::modules::{ModuleTables, Modules};
use super::reader::{Dictionary, Labels};
use crate::io::Source;
use crate::memory::{Heap, Map};
use crate::rastro::{Damage, Merge, Merged, Origin};
use crate::recorder::{EventKind, FieldKind, Loss, MAX_FIELDS, TrackKind};
use crate::text::TextBuilder;
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};
use crate::{Cause, Event, Value};
use core::ffi::CStr;

/// More than any name of a track.
const NAME_BYTES: usize = 128;

/// What a named event stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NamedKind {
    /// Its type has no declaration, so it has only its stored fields.
    Undeclared,
    /// One that the program declared.
    Declared(EventKind),
    /// Events are missing here. It has the fields `count`, which is 0 if unknown, and `cause`.
    Lost,
    /// A task runs from now on. It has the task's name, and the field `task`.
    Switch,
    /// A handler begins, with the interrupt's name and the field `interrupt`; or the newest one ends.
    Interrupt,
    /// The firmware started again.
    Restart,
    /// The thread is over.
    ThreadEnd,
}

/// A field, as it was declared.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct NamedField<'a> {
    pub name: &'a [u8],
    pub kind: FieldKind,
    /// Signed numbers are `I64`, addresses `U64`, and texts whole.
    pub value: Value<'a>,
}

/// An event with its names. A NUL follows every name and text in memory.
#[non_exhaustive]
pub struct NamedEvent<'a> {
    /// Its corrected time, in nanoseconds.
    pub time_ns: u64,
    /// Empty if it has none, or if its first field is to name it.
    pub name: &'a [u8],
    /// What it stands for.
    pub kind: NamedKind,
    /// Whether it ends a span, a flow or a handler.
    pub is_end: bool,
    /// Whether the program gave its time. Such spans nest among themselves, apart from the thread's others.
    pub has_given_time: bool,
    /// In declared order.
    pub fields: heapless::Vec<NamedField<'a>, MAX_FIELDS>,
    /// Numbers the processes from 0.
    pub process: u32,
    /// Numbers the threads, and the cores of rings, from 0 over all processes.
    pub thread: u32,
    /// The file's second id or, in a ring, the core.
    pub thread_id: u64,
    /// As timelines show it.
    pub process_name: &'a [u8],
    /// Likewise.
    pub thread_name: &'a [u8],
    /// Its process's.
    pub modules: Modules<'a>,
    /// The event as it is stored.
    pub stored: Event<'a>,
    /// Its input's position in the merge.
    pub input: usize,
    /// What that input's INIT said.
    pub origin: &'a Origin,
}

impl<'a> NamedEvent<'a> {
    /// The value of the first field of this name.
    pub fn field(&self, name: &[u8]) -> Option<Value<'a>> {
        self.fields.iter().find(|field| field.name == name).map(|field| field.value)
    }
}

/// Keeps what the inputs of one merge have declared.
pub struct NamedReader {
    dictionary: Dictionary,
    labels: Labels,
    modules: ModuleTables,
    /// By first input and id: the thread's number, and the name that it was last seen with.
    threads: Map<(usize, u64), (u32, Option<Name>)>,
    thread_count: u32,
    rooms: [[u8; NAME_BYTES]; 3],
}

impl NamedReader {
    /// It allocates nothing yet.
    pub fn new(heap: Heap) -> Self {
        Self {
            dictionary: Dictionary::new(heap),
            labels: Labels::keeping_addresses(heap),
            modules: ModuleTables::new(heap),
            threads: Map::new(heap),
            thread_count: 0,
            rooms: [[0; NAME_BYTES]; 3],
        }
    }

    /// Like [`Merge::next_event`], but the events that only describe the trace are taken in and passed over.
    /// It must see all of the merge's events.
    pub fn next_event<'a, S: Source>(
        &'a mut self,
        merge: &'a mut Merge<'_, S>,
    ) -> Result<Option<NamedEvent<'a>>, Damage> {
        let in_input = |input| move |cause: Cause| Damage { input, error: cause.into() };
        while merge.peek()?.is_some_and(|next| self.dictionary.is_description(&next))
            && let Some(merged) = merge.next_event()?
        {
            let read = self.dictionary.read(&merged, &mut self.modules, &mut self.labels).map(drop);
            self.modules.failure.take().map_or(read, Err).map_err(in_input(merged.input))?;
        }
        let Some(merged) = merge.next_event()? else { return Ok(None) };
        self.name(&merged).map(Some).map_err(in_input(merged.input))
    }

    /// A process's modules, as of the last event.
    pub fn modules(&self, process: u32) -> Modules<'_> {
        self.modules.of(process)
    }

    /// The frames of the stack that a field has this value for.
    pub fn stack(&self, id: u64) -> impl Iterator<Item = u64> {
        self.dictionary.stack(StackKey::Stored(id)).frames()
    }

    fn name<'a>(&'a mut self, merged: &Merged<'a>) -> Result<NamedEvent<'a>, Cause> {
        let Self { dictionary, labels, modules, threads, thread_count, rooms } = self;
        let (emitter @ Emitter { process, .. }, decoded) = dictionary.read(merged, modules, labels)?;
        let cause = match decoded {
            Decoded::Lost(_, loss) => {
                Some(dictionary.intern(loss.map_or("unknown", Loss::message).as_bytes())?)
            }
            _ => None,
        };
        let (dictionary, [process_room, thread_room, name_room]) = (&*dictionary, rooms);

        // The dictionary forgets a thread's name at its end.
        let known = threads.get((emitter.input, emitter.thread)).copied();
        let (thread, old_name) = known.unwrap_or((*thread_count, None));
        let thread_name = dictionary.track_name(process, (TrackKind::Thread, emitter.thread)).or(old_name);
        if known != Some((thread, thread_name)) {
            threads.set((emitter.input, emitter.thread), (thread, thread_name))?;
            *thread_count += u32::from(known.is_none());
        }
        let track_name = |room, track| spelled(room, |out| dictionary.write_track_name(process, track, out));

        let mut fields = heapless::Vec::new();
        let mut add =
            |name: &'a CStr, kind, value| _ = fields.push(NamedField { name: name.to_bytes(), kind, value });
        let (kind, name, is_end) = match decoded {
            Decoded::Declared(declared) | Decoded::Kernel(_, declared) => {
                for &(name, kind, value) in &declared.fields {
                    _ = fields.push(NamedField { name: dictionary.text(name), kind, value });
                }
                (NamedKind::Declared(declared.kind), dictionary.text(declared.name), declared.is_end)
            }
            Decoded::Lost(count, _) => {
                add(c"count", FieldKind::U64, Value::U64(count));
                cause
                    .into_iter()
                    .for_each(|it| add(c"cause", FieldKind::Text, Value::Text(dictionary.text(it))));
                (NamedKind::Lost, c"lost events".to_bytes(), false)
            }
            Decoded::Switch(task, _) | Decoded::Running(task) => {
                add(c"task", FieldKind::U64, Value::U64(task));
                (NamedKind::Switch, track_name(name_room, (TrackKind::Task, task)), false)
            }
            Decoded::Interrupt(number) => {
                add(c"interrupt", FieldKind::U64, Value::U64(number));
                (NamedKind::Interrupt, track_name(name_room, (TrackKind::Interrupt, number)), false)
            }
            Decoded::Return => (NamedKind::Interrupt, c"".to_bytes(), true),
            Decoded::Restart => (NamedKind::Restart, c"restart".to_bytes(), false),
            Decoded::End => (NamedKind::ThreadEnd, c"end of thread".to_bytes(), false),
            _ => (NamedKind::Undeclared, c"".to_bytes(), false),
        };
        Ok(NamedEvent {
            time_ns: rescale(merged.event.ticks, merged.event.ticks_per_second, NANOSECONDS_PER_SECOND),
            name,
            kind,
            is_end,
            has_given_time: emitter.has_given_time,
            fields,
            process,
            thread,
            thread_id: emitter.thread,
            process_name: spelled(process_room, |out| dictionary.write_process_name(emitter, out)),
            thread_name: match thread_name {
                Some(name) => dictionary.text(name),
                None => track_name(thread_room, (TrackKind::Thread, emitter.thread)),
            },
            modules: modules.of(process),
            stored: merged.event.clone(),
            input: merged.input,
            origin: merged.origin,
        })
    }
}

/// What `write` makes, with a NUL after it.
fn spelled(room: &mut [u8; NAME_BYTES], write: impl FnOnce(&mut TextBuilder<'_>)) -> &[u8] {
    let [front @ .., _] = room;
    let mut text = TextBuilder::new(front);
    write(&mut text);
    let len = text.bytes().len();
    room.get_mut(len).into_iter().for_each(|end| *end = 0);
    room.get(..len).unwrap_or_default()
}
