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
    /// What else a ring's name events describe. The numbers follow those of [`TrackKind`].
    NameKind {
        /// A mutex, a queue or another object of an RTOS.
        Object = 5,
        /// The task that runs when no other is ready.
        IdleTask = 6,
        /// The address of the function that made the ring, which tells most builds apart.
        Anchor = 7,
        /// An address in flash, with the size and the CRC-32 of the bytes there.
        Checksum = 8,
        /// The address of the descriptions that stay in flash, with their size.
        Constants = 9,
    }
}

numbered! {
    /// What happens to a task of an RTOS.
    TaskChange {
        /// The value is its priority. A higher one is more urgent.
        Created = 1,
        Deleted = 2,
        /// The value is its priority, inherited or not.
        Ready = 3,
        /// The value is its own new priority.
        Priority = 4,
        /// The value is the priority that it gets from a waiter.
        Inherited = 5,
        /// The value is the priority that it goes back to.
        Disinherited = 6,
        Delayed = 7,
        Suspended = 8,
        /// For this and the rest, the value is the notification's index.
        Notified = 9,
        AwaitsNotification = 10,
        TookNotification = 11,
        NotificationTimedOut = 12,
    }
}

numbered! {
    /// What the tasks of an RTOS wait on.
    ObjectKind {
        Mutex = 1,
        /// A binary one.
        Semaphore = 2,
        CountingSemaphore = 3,
        Queue = 4,
        EventGroup = 5,
        StreamBuffer = 6,
    }
}

numbered! {
    /// What is done to such an object. The value is what it holds afterwards, unless another is given here.
    ObjectAction {
        /// The value is its capacity.
        Created = 1,
        Deleted = 2,
        Took = 3,
        Gave = 4,
        /// For a mutex, the value is the task that holds it.
        BlockedTaking = 5,
        BlockedGiving = 6,
        TakeFailed = 7,
        GiveFailed = 8,
        TookFromInterrupt = 9,
        GaveFromInterrupt = 10,
        /// Ends a wait, but takes nothing.
        Peeked = 11,
        /// As `BlockedTaking`, for a wait that cannot last for ever.
        BlockedWithTimeout = 12,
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
        /// Their type's declaration had found no room.
        Undeclared = 10,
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
            Self::Undeclared => "no room to declare their type",
        }
    }
}
