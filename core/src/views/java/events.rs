//! JRastro's event types and their fields.

use crate::rastro::Origin;
use crate::views::Picked;
use crate::{Event, rastro::Generation};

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

const COLLECTOR_STREAM: u64 = 4321;
const ARRAY_STREAM: u64 = 5678;

/// Stands for any number of objects that the agent never numbered.
pub(super) const UNTAGGED: u32 = 0;

pub(super) enum JavaEvent<'a> {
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
}

pub(super) struct ThreadStart<'a> {
    pub name: &'a [u8],
    pub priority: u32,
    pub is_daemon: u32,
}

pub(super) struct MethodDefinition<'a> {
    pub method: u32,
    pub class: u32,
    pub flags: u32,
    pub name: &'a [u8],
}

pub(super) struct Call<'a> {
    pub method: u32,
    /// `None` for a static method.
    pub receiver: Option<u32>,
    /// The receiver's size and class, the first time that it is seen.
    pub first_sight: Option<(u64, &'a [u8])>,
}

impl Call<'_> {
    /// The number and size of a receiver seen for the first time.
    #[inline(always)]
    pub fn new_receiver(&self) -> Option<(u32, u64)> {
        Some((self.receiver?, self.first_sight?.0))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    /// For a monitor that another thread holds.
    ToEnter,
    /// In `Object.wait`.
    ForNotify,
}

impl<'a> JavaEvent<'a> {
    /// `None` for another type, or if a field is missing.
    #[inline(always)]
    pub fn from(event: Event<'a>) -> Option<Self> {
        if event.kind == EXIT {
            return Some(Self::Exit { by_exception: false });
        }
        let picked = Picked::from(event.fields);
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
            ALLOC => Self::Allocate { object: int(0)?, bytes: picked.long?, class: text? },
            FREE => Self::Free { object: int(0)? },
            GC_START | GC_END => Self::Collection { starts: event.kind == GC_START },
            BLOCK => Self::BeginWait { wait: Wait::ToEnter, object: int(0)? },
            WAIT => Self::BeginWait { wait: Wait::ForNotify, object: int(0)? },
            UNBLOCK => Self::EndWait(Wait::ToEnter),
            WAITED => Self::EndWait(Wait::ForNotify),
            _ => return None,
        })
    }
}

pub(super) fn is_definition(kind: u16) -> bool {
    matches!(kind, CLASS | METHOD)
}

/// Whether a JRastro file may have this as its first event.
pub(in crate::views) fn begins_a_file(origin: &Origin, event: &Event<'_>) -> bool {
    let is_in_its_stream = match event.kind {
        THREAD_START | CLASS | METHOD => true,
        GC_START | GC_END | FREE => origin.generation == Generation::G1 && origin.id2 == COLLECTOR_STREAM,
        ALLOC => origin.generation == Generation::G1 && origin.id2 == ARRAY_STREAM,
        _ => false,
    };
    is_in_its_stream && JavaEvent::from(event.clone()).is_some()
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
