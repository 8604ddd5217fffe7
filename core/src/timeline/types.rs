//! The handles and records that a timeline is made of.

use crate::Value;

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
    /// Tracks, such as threads.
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
