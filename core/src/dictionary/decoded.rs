//! An event, as its declaration explains it.

use crate::Value;
use crate::recorder::{
    EventKind, FieldKind, Loss, MAX_FIELDS, ObjectAction, ObjectKind, TaskChange, TrackKind,
};

/// Stands for a name, which the dictionary can spell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub(super) u32);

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
    /// The task, and its priority if the RTOS gave that.
    Switch(u64, Option<u32>),
    /// The task that was already running.
    Running(u64),
    /// What it means, and how it is shown.
    Kernel(KernelEvent, Declared<'a>),
    Interrupt(u64),
    Return,
    Restart,
    End,
}

/// What an RTOS did. The change or the action says what the value is.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum KernelEvent {
    Task { task: u64, change: TaskChange, value: u32 },
    Object { object: u64, kind: ObjectKind, action: ObjectAction, value: u32 },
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
    /// In declared order. Signed numbers are `I64`, and addresses are text unless the labels keep them.
    pub fields: heapless::Vec<(Name, FieldKind, Value<'a>), MAX_FIELDS>,
    /// Its first stack or else its first code address, and that field's position.
    pub stack: Option<(usize, StackKey)>,
}

/// Stands for the stack that an event has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackKey {
    /// The value of a stack field.
    Stored(u64),
    /// A code address, as a stack of one frame.
    Code(u64),
}

/// Where an event happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Emitter {
    /// Numbers the processes, which differ in host, first id or identity.
    pub process: u32,
    /// Counts from 1 the processes with one host name and first id, as in containers.
    pub ordinal: u32,
    /// The same for all of a thread's files: the position of the first among the inputs.
    pub input: usize,
    /// The file's first id, or the ring's.
    pub id: u64,
    /// The file's second id or, in a ring, the core.
    pub thread: u64,
    /// Whether the program gave the event's time.
    pub has_given_time: bool,
}
