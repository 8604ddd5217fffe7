//! The reserved events that a program records, into a ring or a file.

use super::kinds::FieldKind::{self, Text, U8, U32, U64};
#[cfg(not(target_os = "none"))]
use super::layout::Layout;
use super::ring::Format;
use super::vocabulary::{INTERRUPT, LOST, NAME, OBJECT, RETURN, SWITCH, TASK};

/// A reserved event of a few numbers, as a ring stores it and as a file does.
#[allow(missing_docs, reason = "the types say it")]
pub struct Reserved {
    pub format: Format,
    #[cfg(not(target_os = "none"))]
    pub layout: Layout,
}

impl Reserved {
    const fn of<const COUNT: usize>(number: u16, kinds: [FieldKind; COUNT]) -> Self {
        Self {
            format: Format::of(number, &kinds),
            #[cfg(not(target_os = "none"))]
            layout: super::vocabulary::reserved(number, kinds),
        }
    }
}

/// The count, and a [`Loss`](super::Loss).
pub const LOST_EVENT: Reserved = Reserved::of(LOST, [U64, U8]);
/// The task that runs from now on.
pub const SWITCH_EVENT: Reserved = Reserved::of(SWITCH, [U64]);
/// The same, with its priority.
pub const PRIORITY_SWITCH_EVENT: Reserved = Reserved::of(SWITCH, [U32, U32]);
/// The interrupt whose handler begins.
pub const INTERRUPT_EVENT: Reserved = Reserved::of(INTERRUPT, [U32]);
/// The newest handler ends.
pub const RETURN_EVENT: Reserved = Reserved::of(RETURN, []);
/// An id, a kind, a name and a number in hex.
pub const NAME_FORMAT: Format = Format::of(NAME, &[U64, U8, Text, Text]);
/// See [`TASK`].
pub const TASK_EVENT: Reserved = Reserved::of(TASK, [U32, U32, U32]);
/// See [`OBJECT`].
pub const OBJECT_EVENT: Reserved = Reserved::of(OBJECT, [U32, U32, U32, U32]);
