//! Errors are small copyable values: a kind, and a position in the input.

use core::fmt;

/// Why an operation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`message` describes each one")]
pub enum Cause {
    NoMemory,
    /// Holds the system's error number, or 0.
    Read(i32),
    /// Holds the system's error number, or 0.
    Write(i32),
    LineTooLong,
    TooManyItems,
    BadBlock,
    BlockTooSmall,

    UnknownMapFormat,
    EmptySource,
    DamagedElf,
    UnlinkedElf,
    NoElfSymbols,
    ReplacedFile,
    RangeWraps,
    NameTooLong,
    NotANameTable,
    DamagedNameTable,
    LaterVersion,

    NoTraceFiles,
    EmptyTrace,
    NotRastro,
    InterimLayout,
    UnknownGeneration,
    CutInInit,
    CutInEvent,
    BadFieldKinds,
    BadTime,
    SecondInit,
    EventTooLarge,
    BadEventType,
    BadHostName,
    BadRate,
    NulInText,
    TimeOutOfRange,

    BadDeclaration,
    CatalogFull,
    BadFolderLimits,
    DamagedTail,
    DamagedPackets,
    DamagedRing,
    CutRing,
    SecondRing,
    SecondSender,
    DamagedHex,

    BadSyncLine,
    BadSyncTime,
    SyncWithoutProgress,
    SyncOutOfRange,

    UnknownHandle,
    WrongType,
    EmptyStack,
    DeepStack,
    NotFinite,
    BadExtras,

    LockTableFull,
    InconsistentLock,
    NotALockTable,
    UnknownKey,

    JitTableFull,
    BadJitLimits,
    EmptyRange,

    BareCarriageReturns,
    AmbiguousRadix,
    AmbiguousThreadLocals,
    CorruptJitdump,
    UnknownJitdumpVersion,
    NotAJitdump,

    Pending,

    StackTableFull,
    EmptyProfile,
}

impl Cause {
    /// A sentence fragment for people.
    pub const fn message(self) -> &'static str {
        match self {
            Self::NoMemory => "out of memory",
            Self::Read(_) => "cannot read",
            Self::Write(_) => "cannot write",
            Self::LineTooLong => "line longer than the limit of 16 MiB",
            Self::TooManyItems => "past the limit of 2^32 items or bytes of names",
            Self::BadBlock => "memory is not aligned to 8 bytes",
            Self::BlockTooSmall => "the block of memory is too small",

            Self::UnknownMapFormat => {
                "unknown map format: expected ELF, jitdump, a perf map, a mono -v log, an nm listing, or a map \
                 with symbols from GNU ld, gold, lld, mold, armlink or IAR; UTF-16 needs a byte order mark"
            }
            Self::EmptySource => "unknown map format: the file is empty",
            Self::DamagedElf => "ELF file is cut or corrupt",
            Self::UnlinkedElf => "ELF file is not a linked program or shared library, so it has no addresses",
            Self::NoElfSymbols => "ELF file has no symbols, and no debug file was found",
            Self::ReplacedFile => "file has been replaced since it was loaded: its build id differs",
            Self::RangeWraps => "range runs past the end of the address space",
            Self::NameTooLong => "name longer than the limit of 16 MiB",
            Self::NotANameTable => "not a table of names from symbolize --emit-table",
            Self::DamagedNameTable => "table of names is cut or corrupt",
            Self::LaterVersion => "written by a later version of tracekit",

            Self::NoTraceFiles => "no rastro files in this directory",
            Self::EmptyTrace => "empty file: nothing has been written to it",
            Self::NotRastro => "not a rastro file, and no packet or ring was found in it",
            Self::InterimLayout => "written in an interim rastro layout (X1 or X2), which is not supported",
            Self::UnknownGeneration => "the INIT event fits neither rastro generation",
            Self::CutInInit => "file is cut inside its INIT event, so it holds no events",
            Self::CutInEvent => "file is cut inside an event",
            Self::BadFieldKinds => "corrupt event: its list of field kinds is not valid",
            Self::BadTime => "corrupt event: its time is not valid",
            Self::SecondInit => "corrupt event: a second INIT",
            Self::EventTooLarge => "event larger than the limit of 1 MiB",
            Self::BadEventType => "event types go up to 16381",
            Self::BadHostName => "a host name is 1 to 64 printable ASCII characters",
            Self::BadRate => "clock rate is zero, or not 1000000 for G1",
            Self::NulInText => "a rastro string cannot hold a NUL",
            Self::TimeOutOfRange => "time does not fit the file's time words",

            Self::BadDeclaration => "declaration breaks the rules of its meaning, or its type is taken",
            Self::CatalogFull => "no room for more declarations",
            Self::BadFolderLimits => "buffer_bytes must be 8 KB to 1 GB, and max_bytes at least 64 KB",
            Self::DamagedTail => "its .tail file is damaged, or does not continue from here",
            Self::DamagedPackets => {
                "damaged or missing packets, of which this is the first; the rest were read"
            }
            Self::DamagedRing => "part of the ring has been overwritten; the rest was read",
            Self::DamagedHex => "not a whole Intel HEX record or S-record; the other lines were read",
            Self::CutRing => "the dump ends inside the ring; the rest was read",
            Self::SecondSender => {
                "packets of a second ring start here, and were not read: a link carries one ring"
            }
            Self::SecondRing => "a ring's memory starts here, and was not read: give it as a file of its own",

            Self::BadSyncLine => "expected four words: reference host, its time, other host, its time",
            Self::BadSyncTime => "a time must be a whole number of ticks, below 2^64",
            Self::SyncWithoutProgress => {
                "against this host's first measurement, one of the clocks stood still or ran backwards"
            }
            Self::SyncOutOfRange => "the sync file moves this event's time below zero or past 2^64",

            Self::UnknownHandle => "handle was never made, or what it named has ended",
            Self::WrongType => "type does not belong to that container or call",
            Self::EmptyStack => "pop of an empty state stack",
            Self::DeepStack => "states are nested deeper than the limit of 524,288",
            Self::StackTableFull => "no room for another stack",
            Self::EmptyProfile => "nothing to draw: there are no stacks, samples or spans with any weight",
            Self::NotFinite => "a variable's value must be finite",
            Self::BadExtras => "extra fields: 1 to 12 names, and one value for each",

            Self::LockTableFull => "lock table is full",
            Self::InconsistentLock => "lock used against its recorded state",
            Self::NotALockTable => "memory does not hold a lock table of this version",
            Self::UnknownKey => "unknown counter name",

            Self::JitTableFull => "JIT table is full",
            Self::BadJitLimits => "a JIT table's limits are zero or too large",
            Self::EmptyRange => "range is empty",

            Self::BareCarriageReturns => "lines end in a bare carriage return: save the file with LF or CRLF",
            Self::AmbiguousRadix => {
                "cannot tell the radix of this nm listing, which could be hex, decimal or octal: \
                 give the whole output of nm -S, or the ELF file"
            }
            Self::AmbiguousThreadLocals => {
                "cannot tell thread-local offsets from addresses in this nm listing, \
                 since it has RAM at address 0: give the ELF file or a map"
            }
            Self::CorruptJitdump => "jitdump file is corrupt, or cut inside its header",
            Self::UnknownJitdumpVersion => "jitdump file has a version other than 1 or 2",
            Self::NotAJitdump => "a time was given, but only a jitdump file has times",

            Self::Pending => "no more bytes have arrived yet",
        }
    }

    pub(crate) const fn at(self, place: Place) -> Error {
        Error { cause: self, place }
    }
}

/// Where in its input an error was met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The input as a whole.
    Whole,
    /// An offset in bytes from the start.
    Byte(u64),
    /// A line, counted from 1.
    Line(u64),
}

/// An error's kind and position. Whoever opened the input adds its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// What went wrong.
    pub cause: Cause,
    /// Where.
    pub place: Place,
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        cause.at(Place::Whole)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::Whole => write!(f, "{}", self.cause),
            Place::Byte(offset) => write!(f, "byte {offset}: {}", self.cause),
            Place::Line(line) => write!(f, "line {line}: {}", self.cause),
        }
    }
}

impl core::error::Error for Cause {}
impl core::error::Error for Error {}
