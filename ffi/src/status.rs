//! Status codes and error reports.

use core::ffi::{CStr, c_char, c_void};
use tracekit_core::text::TextBuilder;
use tracekit_core::{Cause, Error, Place};

/// This header's release, as major * 10000 + minor * 100 + patch.
pub const TK_VERSION: u32 = 10100;

/// What a call came to. Later versions may add codes.
pub type tk_status = i32;

/// Success.
pub const TK_OK: tk_status = 0;
/// There are no more events.
pub const TK_END_OF_INPUT: tk_status = 1;
/// The decoder has used up its chunk, or a reader that follows has no event yet.
pub const TK_NEED_INPUT: tk_status = 2;
/// No symbol covers the address, or has the name or index.
pub const TK_NOT_FOUND: tk_status = 3;
/// A pointer is NULL or misaligned, a number is out of range, or a handle is stale or of the wrong type.
pub const TK_BAD_ARGUMENT: tk_status = 4;
/// A block of memory, or the `size` of an options struct, is too small.
pub const TK_TOO_SMALL: tk_status = 5;
/// The allocator refused.
pub const TK_NO_MEMORY: tk_status = 6;
/// A table is full, or a stated limit was passed.
pub const TK_FULL: tk_status = 7;
/// An option of a later version, or a variant of a format that is not read.
pub const TK_UNSUPPORTED: tk_status = 8;
/// The input is not of the expected format.
pub const TK_UNKNOWN_FORMAT: tk_status = 9;
/// The input ends too early.
pub const TK_TRUNCATED: tk_status = 10;
/// The input breaks its format's rules.
pub const TK_CORRUPT: tk_status = 11;
/// A file, source or sink failed.
pub const TK_IO: tk_status = 12;
/// There is no state to pop.
pub const TK_EMPTY_STACK: tk_status = 13;
/// A lock was used against its recorded state. The call was counted.
pub const TK_INCONSISTENT: tk_status = 14;
/// The work was done, but some input was damaged.
pub const TK_DAMAGED: tk_status = 15;
/// The history no longer reaches back to that time.
pub const TK_FORGOTTEN: tk_status = 16;
/// The event was not recorded, and was counted as lost.
pub const TK_DROPPED: tk_status = 17;
/// Success: a hold began or ended, and there is waiting for tk_lock_row_take_waiting.
pub const TK_AWAITED: tk_status = 18;
/// The row's lifetime has ended, so nothing was counted. Find the lock again.
pub const TK_STALE: tk_status = 19;

/// The details of a failure.
#[repr(C)]
pub struct tk_error {
    /// The byte offset in a binary input, else 0.
    pub offset: u64,
    /// The line of a text input, from 1; else 0.
    pub line: u64,
    /// Which of a reader's inputs, from 0.
    pub input: u64,
    /// Zero.
    pub reserved: [u64; 4],
    /// What the call returned.
    pub status: tk_status,
    /// The `errno` of a failed system call, else 0.
    pub os_error: i32,
    /// The input's name, the place and the cause, ready to print.
    pub message: [c_char; 512],
}

/// Is told of one damaged input. Must not call back into the handles that are in use.
pub type tk_damage_fn = Option<unsafe extern "C" fn(user: *mut c_void, error: *const tk_error)>;

/// The TK_VERSION of the library that is running. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub extern "C" fn tk_version() -> u32 {
    TK_VERSION
}

/// Static text, never NULL, even for an unknown code. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub extern "C" fn tk_status_message(status: tk_status) -> *const c_char {
    message_of(status).as_ptr()
}

fn message_of(status: tk_status) -> &'static CStr {
    match status {
        TK_OK => c"success",
        TK_END_OF_INPUT => c"no more events",
        TK_NEED_INPUT => c"more input is needed",
        TK_NOT_FOUND => c"not found",
        TK_BAD_ARGUMENT => c"bad argument",
        TK_TOO_SMALL => c"memory block or options struct is too small",
        TK_NO_MEMORY => c"out of memory",
        TK_FULL => c"table is full, or a limit was passed",
        TK_UNSUPPORTED => c"not supported by this version",
        TK_UNKNOWN_FORMAT => c"unknown format",
        TK_TRUNCATED => c"input is cut short",
        TK_CORRUPT => c"input is corrupt",
        TK_IO => c"reading or writing failed",
        TK_EMPTY_STACK => c"pop of an empty state stack",
        TK_INCONSISTENT => c"lock used against its recorded state",
        TK_DAMAGED => c"some input was damaged",
        TK_FORGOTTEN => c"history no longer reaches that time",
        TK_DROPPED => c"event was dropped",
        TK_AWAITED => c"threads have waited for the lock",
        TK_STALE => c"the lock's lifetime has ended",
        _ => c"unknown status",
    }
}

/// A status other than success.
#[derive(Clone, Copy)]
pub(crate) struct Status(pub tk_status);

impl Status {
    /// Like `from` for the few causes that a ring has, with no table for the others to take up flash.
    pub fn of_recorder(cause: Cause) -> Self {
        Self(if cause == Cause::CatalogFull { TK_FULL } else { TK_BAD_ARGUMENT })
    }
}

impl From<Cause> for Status {
    #[cold]
    fn from(cause: Cause) -> Self {
        use Cause::*;
        Self(match cause {
            NoMemory => TK_NO_MEMORY,
            Read(_) | Write(_) => TK_IO,
            LineTooLong | TooManyItems | NameTooLong | EventTooLarge | LockTableFull => TK_FULL,
            BlockTooSmall => TK_TOO_SMALL,
            UnknownMapFormat | EmptySource | NoTraceFiles | NotRastro | NotALockTable | NotANameTable => {
                TK_UNKNOWN_FORMAT
            }
            BareCarriageReturns | AmbiguousRadix | AmbiguousThreadLocals | NotAJitdump => TK_UNKNOWN_FORMAT,
            UnknownJitdumpVersion => TK_UNSUPPORTED,
            InterimLayout | UnlinkedElf | NoElfSymbols | LaterVersion | SecondRing | SecondSender => {
                TK_UNSUPPORTED
            }
            DamagedElf | ReplacedFile | DamagedHex | DamagedNameTable | CorruptJitdump => TK_CORRUPT,
            EmptyTrace | CutInInit | CutInEvent | CutRing => TK_TRUNCATED,
            UnknownGeneration | BadFieldKinds | BadTime | SecondInit | BadSyncLine | BadSyncTime
            | SyncWithoutProgress | SyncOutOfRange | DamagedTail | DamagedPackets | DamagedRing => TK_CORRUPT,
            EmptyStack => TK_EMPTY_STACK,
            InconsistentLock => TK_INCONSISTENT,
            JitTableFull | CatalogFull | DeepStack | StackTableFull => TK_FULL,
            EmptyProfile => TK_NOT_FOUND,
            _ => TK_BAD_ARGUMENT,
        })
    }
}

/// Runs a function's body.
#[inline(always)]
pub(crate) fn status_of(body: impl FnOnce() -> Result<(), Status>) -> tk_status {
    body().map_or_else(|status| status.0, |()| TK_OK)
}

/// A failure with what a `tk_error` says about it.
pub(crate) enum Failure<'a> {
    Call(Status),
    Input { error: Error, name: &'a [u8], input: usize, referrer: (&'a [u8], u64) },
}

impl<'a> Failure<'a> {
    pub fn named(error: impl Into<Error>, name: &'a [u8]) -> Self {
        Self::Input { error: error.into(), name, input: 0, referrer: (b"", 0) }
    }

    #[cfg(feature = "hosted")]
    pub fn referred(error: Error, name: &'a [u8], referrer: &'a [u8], line: u64) -> Self {
        Self::Input { error, name, input: 0, referrer: (referrer, line) }
    }

    fn status(&self) -> tk_status {
        match *self {
            Self::Call(status) => status.0,
            Self::Input { error, .. } => Status::from(error.cause).0,
        }
    }

    pub unsafe fn tell(&self, on_damage: tk_damage_fn, user: *mut c_void) {
        if let Some(on_damage) = on_damage {
            // SAFETY: the header's contract for callbacks.
            unsafe { on_damage(user, &self.describe()) };
        }
    }

    #[cold]
    fn describe(&self) -> tk_error {
        let mut report = tk_error {
            offset: 0,
            line: 0,
            input: 0,
            reserved: [0; 4],
            status: self.status(),
            os_error: 0,
            message: [0; 512],
        };
        let mut buffer = [0; 511];
        let mut text = TextBuilder::new(&mut buffer);
        match *self {
            Self::Call(Status(status)) => {
                text.text(message_of(status).to_bytes());
            }
            Self::Input { error, name, input, referrer: (referrer, line) } => {
                report.input = input as u64;
                match error.place {
                    Place::Whole => {}
                    Place::Byte(offset) => report.offset = offset,
                    Place::Line(line) => report.line = line,
                }
                if let Cause::Read(number) | Cause::Write(number) = error.cause {
                    report.os_error = number;
                }
                write_message(&mut text, name, error, report.os_error);
                if !referrer.is_empty() {
                    text.text("; referenced by ").text(referrer);
                }
                if line > 0 {
                    text.text(", line ").decimal(line);
                }
            }
        }
        report.message.iter_mut().zip(text.bytes()).for_each(|(slot, &byte)| *slot = byte as c_char);
        report
    }
}

fn write_message(text: &mut TextBuilder<'_>, name: &[u8], error: Error, os_error: i32) {
    // A long path loses its beginning, so that the cause always fits.
    const NAME_ROOM: usize = 320;
    let skipped = name.len().saturating_sub(NAME_ROOM);
    if !name.is_empty() {
        text.text(if skipped > 0 { "..." } else { "" })
            .text(name.get(skipped..).unwrap_or_default())
            .text(": ");
    }
    match error.place {
        Place::Whole => {}
        Place::Byte(offset) => _ = text.text("byte ").decimal(offset).text(": "),
        Place::Line(line) => _ = text.text("line ").decimal(line).text(": "),
    }
    text.text(error.cause.message());
    if os_error != 0 {
        #[cfg(feature = "hosted")]
        text.text(": ").text(tracekit_host::system::describe_errno(os_error, &mut [0; 96]));
    }
}

impl From<Status> for Failure<'_> {
    fn from(status: Status) -> Self {
        Self::Call(status)
    }
}

impl From<Cause> for Failure<'_> {
    fn from(cause: Cause) -> Self {
        Self::named(cause, b"")
    }
}

/// Runs a function's body, and describes its failure in `error` unless that is null.
#[inline(always)]
pub(crate) unsafe fn reported<'a>(
    error: *mut tk_error,
    body: impl FnOnce() -> Result<tk_status, Failure<'a>>,
) -> tk_status {
    if !error.is_aligned() {
        return TK_BAD_ARGUMENT;
    }
    // SAFETY: the header's contract.
    body().unwrap_or_else(|failure| unsafe { report(&failure, error) })
}

#[cold]
#[inline(never)]
unsafe fn report(failure: &Failure<'_>, error: *mut tk_error) -> tk_status {
    if !error.is_null() {
        // SAFETY: the header's contract, and `reported` has checked its alignment.
        unsafe { error.write(failure.describe()) };
    }
    failure.status()
}
