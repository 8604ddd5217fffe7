//! JRastro's event types and their fields, and those that tracekit's agent adds.

use crate::io::Source;
use crate::merge::is_hello;
use crate::rastro::{Generation, Merge, Origin};
use crate::recorder::Loss;
use crate::recorder::vocabulary::{FIRST_RESERVED, LOST};
use crate::views::picked::Picked;
use crate::{Event, Value};
use core::hint::select_unpredictable;

// The agent's agents/jvm/event_types.h is generated from these; tests/suites/jvm/event_types.rs says how.
const ENTER: u16 = 65;
const EXIT: u16 = 66;
const GC_START: u16 = 81;
const GC_END: u16 = 82;
const FREE: u16 = 83;
const ALLOC: u16 = 84;
const CLASS: u16 = 554;
const METHOD: u16 = 555;
const WAITED: u16 = 990;
const WAIT: u16 = 991;
const ENTER_NEW: u16 = 992;
const THROW: u16 = 993;
const UNBLOCK: u16 = 994;
const BLOCK: u16 = 995;
const UNWIND: u16 = 996;
const ENTER_STATIC: u16 = 997;
const THREAD_END: u16 = 998;
const THREAD_START: u16 = 999;
const JVM_START: u16 = 1000;
const JVM_END: u16 = 1001;
const THREAD_NAME: u16 = 1002;
const SWITCH: u16 = 1003;
const DETAIL: u16 = 1004;
const FRAME: u16 = 1005;
const PARK: u16 = 1006;
const UNPARK: u16 = 1007;
const SAMPLE: u16 = 1008;
const LEFT_ALONE: u16 = 1009;
const NOTE: u16 = 1010;
const THREAD_IDS: u16 = 1011;
const SOURCE_FILE: u16 = 1012;
const WAIT_MODE: u16 = 1013;
const GAVE_UP: u16 = 1014;
const RELEASE: u16 = 1015;
const RELEASE_STACK: u16 = 1016;
const HOLDER: u16 = 1017;
const STATIC_FIELD: u16 = 1018;
const MISSED_WAITS: u16 = 1019;
const WAITER_STACK: u16 = 1020;

/// The kind of trace that tracekit's agent names at the start of each file.
const KIND: &[u8] = b"java";

const COLLECTOR_STREAM: u64 = 4321;
const ARRAY_STREAM: u64 = 5678;

/// Stands for any number of objects that the agent never numbered.
pub(super) const UNTAGGED: u32 = 0;

pub enum JavaEvent<'a> {
    ThreadStart(ThreadStart<'a>),
    ThreadEnd,
    Class { class: u32, name: &'a [u8] },
    Method(MethodDefinition<'a>),
    Enter(Call<'a>),
    Exit { by_exception: bool },
    Throw { object: u32 },
    Allocate { object: u32, bytes: u64, class: &'a [u8] },
    Free { object: u32 },
    Collection { starts: bool },
    BeginWait { wait: Wait, object: u32 },
    EndWait(Wait),
    Rare(Rare<'a>),
}

/// What only tracekit's agent records, waits and samples aside.
pub enum Rare<'a> {
    JvmStart {
        pid: u32,
        program: &'a [u8],
    },
    JvmEnd,
    Renamed(&'a [u8]),
    /// Of the thread that starts next.
    ThreadIds {
        java_id: u64,
        is_virtual: bool,
    },
    /// The stream's events are now those of this thread or, for 0, its own.
    Switch(u32),
    /// Of the stream's next wait or throw.
    Detail {
        stack: u32,
        class: &'a [u8],
    },
    Frame {
        stack: u32,
        line: u32,
        method: &'a [u8],
    },
    Lock(LockEvent<'a>),
    Lost {
        count: u64,
        cause: Option<Loss>,
    },
    /// It is for `dump`, or for the recorder's own readers.
    Remark,
}

/// What only the lock report needs.
pub enum LockEvent<'a> {
    /// Of the stream's next frame.
    SourceFile(&'a [u8]),
    /// Of its next wait.
    Mode(WaitMode),
    /// The wait that ends next has not got its lock.
    GaveUp,
    /// The thread has released a lock of `java.util.concurrent`, and is about to wake a waiter.
    Release {
        object: u32,
    },
    /// Of the thread's last release.
    ReleaseStack(u32),
    /// What the agent found within the last `took_ns`. The thread is Java's id of it, or 0.
    Holder {
        object: u32,
        thread: u64,
        stack: u32,
        took_ns: u32,
    },
    StaticField {
        object: u32,
        name: &'a [u8],
        is_final: bool,
    },
    /// Of a long wait that began without one.
    WaiterStack {
        thread: u64,
        object: u32,
        stack: u32,
    },
    /// How many threads were waiting for a lock when the agent was attached.
    MissedWaits(u32),
}

#[derive(Clone, Copy, Default)]
pub struct WaitMode {
    pub is_shared: bool,
    pub is_timed: bool,
    pub is_join: bool,
    /// If its own stack was not taken, that of the thread's last wait for the lock that had one. Otherwise 0.
    pub like_stack: u32,
}

pub struct ThreadStart<'a> {
    pub name: &'a [u8],
    pub priority: u32,
    pub is_daemon: u32,
}

pub struct MethodDefinition<'a> {
    pub method: u32,
    pub class: u32,
    pub flags: u32,
    pub name: &'a [u8],
}

pub struct Call<'a> {
    pub method: u32,
    /// `None` for a static method.
    pub receiver: Option<u32>,
    /// The receiver's size and class, the first time that it is seen.
    pub first_sight: Option<(u64, &'a [u8])>,
}

impl Call<'_> {
    /// What [`JavaEvent::from`] finds in the two commonest calls. They come in no order, so no branch tells them apart.
    #[inline(always)]
    pub(super) fn usual(event: &Event<'_>) -> Option<Self> {
        let has_receiver = event.kind == ENTER;
        let is_call = select_unpredictable(has_receiver, ENTER, ENTER_STATIC) == event.kind;
        let [first, method] = event.fields.first_and_last_u32(has_receiver).filter(|_| is_call)?;
        Some(Self {
            method,
            receiver: select_unpredictable(has_receiver, Some(first), None),
            first_sight: None,
        })
    }

    /// The number and size of a receiver seen for the first time.
    #[inline(always)]
    pub fn new_receiver(&self) -> Option<(u32, u64)> {
        self.receiver.zip(Some(self.first_sight?.0))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// For a monitor that another thread holds.
    ToEnter,
    /// In `Object.wait`.
    ForNotify,
    /// Parked on a lock of `java.util.concurrent`.
    ToLock,
    /// Parked on anything else, such as a condition or a future.
    Parked,
}

impl Wait {
    pub fn is_contention(self) -> bool {
        matches!(self, Self::ToEnter | Self::ToLock)
    }

    /// Both kinds of park have one kind of end.
    pub fn is_ended_by(self, end: Self) -> bool {
        self == end || (self, end) == (Self::ToLock, Self::Parked)
    }
}

impl<'a> JavaEvent<'a> {
    /// `None` for another type, or if a field is missing.
    #[inline(always)]
    pub fn from(event: Event<'a>) -> Option<Self> {
        if is_return(event.kind) {
            return Some(Self::Exit { by_exception: false });
        }
        let picked = Picked::from(event.fields.clone());
        let (int, text) = (|position| picked.int(position), picked.text);
        Some(match event.kind {
            ENTER_STATIC => Self::Enter(Call { method: int(0)?, receiver: None, first_sight: None }),
            ENTER => Self::Enter(Call { method: int(1)?, receiver: int(0), first_sight: None }),
            ENTER_NEW => {
                Self::Enter(Call { method: int(1)?, receiver: int(0), first_sight: picked.long.zip(text) })
            }
            UNWIND => Self::Exit { by_exception: true },
            THROW => Self::Throw { object: int(0)? },
            THREAD_START => {
                Self::ThreadStart(ThreadStart { name: text?, priority: int(1)?, is_daemon: int(2)? })
            }
            THREAD_END => Self::ThreadEnd,
            CLASS => Self::Class { class: int(0)?, name: text? },
            METHOD => Self::Method(MethodDefinition {
                method: int(0)?,
                class: int(1)?,
                flags: int(2)?,
                name: text?,
            }),
            // A sample's first number is the memory that it stands for.
            ALLOC | SAMPLE => Self::Allocate { object: int(0)?, bytes: picked.long?, class: text? },
            FREE => Self::Free { object: int(0)? },
            GC_START | GC_END => Self::Collection { starts: event.kind == GC_START },
            BLOCK => Self::BeginWait { wait: Wait::ToEnter, object: int(0)? },
            WAIT => Self::BeginWait { wait: Wait::ForNotify, object: int(0)? },
            UNBLOCK => Self::EndWait(Wait::ToEnter),
            WAITED => Self::EndWait(Wait::ForNotify),
            PARK => Self::BeginWait {
                wait: if int(1)? == 0 { Wait::Parked } else { Wait::ToLock },
                object: int(0)?,
            },
            UNPARK => Self::EndWait(Wait::Parked),
            _ => Self::Rare(Rare::from(&event)?),
        })
    }
}

impl<'a> Rare<'a> {
    #[inline(never)]
    fn from(event: &Event<'a>) -> Option<Self> {
        let picked = Picked::from(event.fields.clone());
        let (int, text) = (|position| picked.int(position), picked.text);
        Some(match event.kind {
            JVM_START => Self::JvmStart { pid: int(0)?, program: text? },
            JVM_END => Self::JvmEnd,
            THREAD_NAME => Self::Renamed(text?),
            SWITCH => Self::Switch(int(0)?),
            DETAIL => Self::Detail { stack: int(0)?, class: text? },
            FRAME => Self::Frame { stack: int(0)?, line: int(1)?, method: text? },
            THREAD_IDS => Self::ThreadIds { java_id: picked.long?, is_virtual: int(0)? == 0 },
            SOURCE_FILE => Self::Lock(LockEvent::SourceFile(text?)),
            WAIT_MODE => Self::Lock(LockEvent::Mode(WaitMode {
                is_shared: int(0)? != 0,
                is_timed: int(1)? != 0,
                is_join: int(2)? != 0,
                like_stack: int(3)?,
            })),
            GAVE_UP => Self::Lock(LockEvent::GaveUp),
            RELEASE => Self::Lock(LockEvent::Release { object: int(0)? }),
            RELEASE_STACK => Self::Lock(LockEvent::ReleaseStack(int(0)?)),
            HOLDER => Self::Lock(LockEvent::Holder {
                thread: picked.long?,
                object: int(0)?,
                stack: int(1)?,
                took_ns: int(2)?,
            }),
            STATIC_FIELD => {
                Self::Lock(LockEvent::StaticField { object: int(0)?, is_final: int(1)? != 0, name: text? })
            }
            WAITER_STACK => {
                Self::Lock(LockEvent::WaiterStack { thread: picked.long?, object: int(0)?, stack: int(1)? })
            }
            MISSED_WAITS => Self::Lock(LockEvent::MissedWaits(int(0)?)),
            LOST => {
                let byte = |value| if let Value::U8(byte) = value { Some(byte.into()) } else { None };
                Self::Lost {
                    count: picked.long?,
                    cause: event.fields.clone().find_map(byte).and_then(Loss::from_number),
                }
            }
            LEFT_ALONE | NOTE | FIRST_RESERVED.. => Self::Remark,
            _ => return None,
        })
    }
}

#[inline(always)]
pub(super) fn is_return(kind: u16) -> bool {
    kind == EXIT
}

pub fn is_definition(kind: u16) -> bool {
    matches!(kind, CLASS | METHOD | FIRST_RESERVED..)
}

fn is_agents_hello(event: &Event<'_>) -> bool {
    let mut texts = event.fields.clone().filter(|value| matches!(value, Value::Text(_)));
    is_hello(event) && texts.nth(1) == Some(Value::Text(KIND))
}

/// Whether either agent's file may have this as its first event.
fn begins_a_file(origin: &Origin, event: &Event<'_>) -> bool {
    let is_in_its_stream = match event.kind {
        THREAD_START | CLASS | METHOD => true,
        GC_START | GC_END | FREE => origin.generation == Generation::G1 && origin.id2 == COLLECTOR_STREAM,
        ALLOC => origin.generation == Generation::G1 && origin.id2 == ARRAY_STREAM,
        _ => false,
    };
    is_in_its_stream && JavaEvent::from(event.clone()).is_some() || is_agents_hello(event)
}

/// Of a merge that has been started: whether most of its files begin as an agent's do.
pub fn is_java<S: Source>(merge: &Merge<'_, S>) -> bool {
    merge.upcoming().filter(|(origin, event)| begins_a_file(origin, event)).count() * 2
        > merge.upcoming().count()
}

/// Within one microsecond, files go in this order of their first events, so that a thing is defined
/// or allocated before its use, and freed after it.
pub(in crate::views) fn tie_rank(first: &Event<'_>) -> u8 {
    match first.kind {
        CLASS | METHOD => 0,
        ALLOC => 1,
        GC_START | GC_END | FREE => 3,
        _ => 2,
    }
}
