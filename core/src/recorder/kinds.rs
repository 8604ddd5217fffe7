//! The kinds of field, event, track, file and loss, with the numbers that traces and C use for them.

use crate::rastro::wire;

/// A field of a declared event.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Field<'a> {
    pub kind: FieldKind,
    pub name: &'a [u8],
}

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$own:meta])* $variant:ident = $number:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "the names say it")]
        pub enum $name { $($(#[$own])* $variant = $number,)* }

        impl $name {
            /// From its number in a trace, which is also C's.
            pub fn from_number(number: u32) -> Option<Self> {
                match number { $($number => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

numbered! {
    /// What a declared field holds.
    FieldKind {
        U8 = 1,
        U16 = 2,
        U32 = 4,
        U64 = 8,
        I64 = 16,
        F32 = 17,
        F64 = 18,
        Text = 19,
        I8 = 20,
        I16 = 21,
        I32 = 22,
        /// An address that is shown in hex.
        Pointer = 23,
        /// An address that symbols can name.
        Code = 24,
        /// The id of a call stack that the trace has stored.
        Stack = 25,
    }
}

impl FieldKind {
    /// The rastro kind that carries it.
    #[inline(always)]
    pub(crate) const fn stored(self) -> u32 {
        self.stored_byte() as u32
    }

    /// The match becomes a table in flash, and bytes keep that small.
    const fn stored_byte(self) -> u8 {
        let kind = match self {
            Self::U8 | Self::I8 => wire::U8,
            Self::U16 | Self::I16 => wire::U16,
            Self::U32 | Self::I32 => wire::U32,
            Self::U64 | Self::I64 | Self::Pointer | Self::Code | Self::Stack => wire::U64,
            Self::F32 => wire::F32,
            Self::F64 => wire::F64,
            Self::Text => wire::TEXT,
        };
        kind as u8
    }
}

numbered! {
    /// How a declared event is drawn.
    EventKind {
        Instant = 1,
        /// Has an end, whose type is the next number.
        Span = 2,
        /// Each number in it is a curve.
        Counter = 3,
        /// An arrow to the end with the same first field. The end's type is the next number.
        Flow = 4,
    }
}

impl EventKind {
    /// Whether it takes a second type.
    pub const fn has_end(self) -> bool {
        matches!(self, Self::Span | Self::Flow)
    }
}

numbered! {
    /// What a name is for.
    TrackKind {
        Process = 1,
        /// In a ring, a core.
        Thread = 2,
        Task = 3,
        Interrupt = 4,
    }
}

numbered! {
    /// Which of a thread's events a file has. All of the thread's files have its two ids.
    FileRole {
        /// The usual ones, and the end of the thread.
        Main = 0,
        /// Those of signal handlers that interrupted a recording call.
        Nested = 1,
        /// Those whose time was given by the caller.
        Timed = 2,
    }
}

numbered! {
    /// Why events are missing.
    Loss {
        Full = 1,
        Overwritten = 2,
        /// They came from a handler that had interrupted the recorder.
        Interrupted = 3,
        TooLarge = 4,
        Unwritable = 5,
        Capped = 6,
        Damaged = 7,
        Missed = 8,
        /// A macro was given values of the wrong number or types.
        Mismatched = 9,
    }
}

impl Loss {
    /// A few words for people.
    pub const fn message(self) -> &'static str {
        match self {
            Self::Full => "the ring was full",
            Self::Overwritten => "overwritten",
            Self::Interrupted => "a handler interrupted the recorder",
            Self::TooLarge => "larger than the drain's buffer",
            Self::Unwritable => "the file could not be written",
            Self::Capped => "the size cap was reached",
            Self::Damaged => "damaged",
            Self::Missed => "sent before the capture began",
            Self::Mismatched => "the values do not fit the declared fields",
        }
    }
}
