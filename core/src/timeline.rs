//! Timelines: containers in a tree, with states, events, variables and links on them.
//!
//! A program talks to a [`TimelineWriter`], which makes the handles and keeps the timeline valid.
//! An output format implements [`Timeline`], and is only ever given valid records.
//!
//! ```
//! use tracekit_core::memory::Heap;
//! use tracekit_core::timeline::{ContainerId, Extras, Paje, TimelineWriter, TypeId, TypeKind};
//!
//! let mut file = Vec::new();
//! let mut timeline = TimelineWriter::new(Paje::new(&mut file, 1000, Heap::GLOBAL)?, 0, Heap::GLOBAL)?;
//! let threads = timeline.define_type(TypeId::ROOT, TypeKind::Container, b"Thread")?;
//! let activity = timeline.define_type(threads, TypeKind::State, b"Activity")?;
//! let parsing = timeline.define_value(activity, b"parsing", None, Extras::NONE)?;
//! let main = timeline.create_container(0, ContainerId::ROOT, threads, b"main", Extras::NONE)?;
//! timeline.push_state(1500, main, parsing, Extras::NONE)?;
//! timeline.pop_state(1750, main, activity, Extras::NONE)?;
//! assert!(timeline.pop_state(1800, main, activity, Extras::NONE).is_err());
//! timeline.finish()?;
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod paje;
mod warnings;
mod writer;

pub use paje::Paje;
pub use warnings::Warnings;
pub use writer::{ContainerId, LinkId, TimelineWriter};

use crate::{Cause, Value};

/// A record has at most this many extra fields; pj_dump aborts on longer lines.
pub const MAX_EXTRA_FIELDS: usize = 12;

/// Names a type. Numbers count up from the root's 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub u32);

impl TypeId {
    /// The type of the root container.
    pub const ROOT: Self = Self(0);
}

/// Names a value of a state, event or link type. Numbers count up from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueId(pub u32);

/// Names a list of extra fields. Numbers count up from the empty list's 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldsId(pub u32);

/// Red, green and blue.
pub type Color = [u8; 3];

/// What a type's instances are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// Rows, such as threads.
    Container,
    /// Spans, which nest as a stack.
    State,
    /// Instants.
    Event,
    /// A number that changes.
    Variable(Option<Color>),
    /// Arrows between containers of these two types.
    #[allow(missing_docs, reason = "the names say it")]
    Link { from: TypeId, to: TypeId },
}

/// The extra fields of one record: a value for each name in the list.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the type's comment says it")]
pub struct Extras<'a> {
    pub fields: FieldsId,
    pub values: &'a [Value<'a>],
}

impl Extras<'_> {
    /// No extra fields.
    pub const NONE: Self = Self { fields: FieldsId(0), values: &[] };
}

/// When and where a record applies.
#[derive(Clone, Copy, Debug)]
pub struct At {
    /// Ticks since the timeline's start. Never less than before for one container and type, except
    /// at the start of a link, and at its end unless [`Timeline::needs_ordered_link_ends`].
    pub time: u64,
    /// The container's number. These count up from the root's 0, and are not used again.
    pub container: u32,
    /// The type of the record, or of the container when that is what the record is about.
    pub of: TypeId,
}

/// A change to a stack of states.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum StateChange {
    Push(ValueId),
    Pop,
    /// Pushes on a stack that is empty.
    Set(ValueId),
    /// Marks that the stack was just emptied.
    Reset,
}

/// A change to a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum VariableChange {
    Set,
    Add,
    Subtract,
}

/// One half of a link.
#[derive(Clone, Copy, Debug)]
pub struct LinkHalf {
    /// False for the start.
    pub is_end: bool,
    /// The same on both halves.
    pub value: ValueId,
    /// The number of the container at this end.
    pub endpoint: u32,
    /// The same on both halves, and on no other link.
    pub key: u32,
}

/// An output format. Everything is defined before its use, every state is popped, every link ends,
/// and containers are destroyed before their parents. Names are any bytes.
pub trait Timeline {
    /// The rate of all times.
    fn ticks_per_second(&self) -> u64;
    /// Whether the links of one container and type must end in order of time, as in Paje.
    fn needs_ordered_link_ends(&self) -> bool {
        true
    }
    /// A list of extra fields.
    fn define_fields(&mut self, id: FieldsId, names: &[&[u8]]) -> Result<(), Cause>;
    /// A type whose instances live in containers of type `parent`.
    fn define_type(&mut self, id: TypeId, parent: TypeId, kind: TypeKind, name: &[u8]) -> Result<(), Cause>;
    /// A value of the type `of.0`, whose kind is `of.1`.
    fn define_value(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
    ) -> Result<(), Cause>;
    /// A container inside the one numbered `parent`.
    fn create_container(&mut self, at: At, parent: u32, name: &[u8], extras: Extras<'_>)
    -> Result<(), Cause>;
    /// The end of a container.
    fn destroy_container(&mut self, at: At) -> Result<(), Cause>;
    /// A change of state.
    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause>;
    /// An instant.
    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause>;
    /// A change by a finite amount. The first for a container and type is a `Set`.
    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause>;
    /// Half a link, which lives in the container of `at`.
    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause>;
    /// Writes out what is held back, and counts what the format could not carry.
    fn flush(&mut self, warnings: &mut Warnings) -> Result<(), Cause>;
}
