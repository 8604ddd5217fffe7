//! The types that a self-describing trace reserves.

use super::kinds::FieldKind::{Text, U8, U16, U32, U64};
use super::kinds::{Field, FieldKind, TrackKind};
use super::layout::{Draft, Layout};

pub(crate) const MAGIC: &[u8] = b"tracekit";
pub(crate) const VERSION: u32 = 1;

/// The application's own types are below this.
pub const FIRST_RESERVED: u16 = 16352;
pub(crate) const HELLO: u16 = 16381;
pub(crate) const DECLARE: u16 = 16380;
pub(crate) const FIELD: u16 = 16379;
pub(crate) const NAME: u16 = 16378;
#[cfg(feature = "alloc")]
pub(crate) const MODULE: u16 = 16377;
pub(crate) const LOST: u16 = 16376;
pub(crate) const CORE: u16 = 16375;
pub(crate) const TIME: u16 = 16374;
#[cfg(feature = "alloc")]
pub(crate) const RESTART: u16 = 16373;
pub(crate) const END: u16 = 16372;
pub(crate) const SWITCH: u16 = 16371;
pub(crate) const INTERRUPT: u16 = 16370;
pub(crate) const RETURN: u16 = 16369;
pub(crate) const MORE_TEXT: u16 = 16368;
pub(crate) const STACK: u16 = 16367;
pub(crate) const JIT_CODE: u16 = 16366;
pub(crate) const CLOCK: u16 = 16365;
/// Restates which task runs, where its switch may be missing.
pub const RUNNING: u16 = 16364;
/// A task, a value and a [`TaskChange`](super::TaskChange).
pub const TASK: u16 = 16363;
/// An object, a value, an [`ObjectAction`](super::ObjectAction) and an [`ObjectKind`](super::ObjectKind).
pub const OBJECT: u16 = 16362;

/// Whether events of this type describe the trace, rather than tell what happened.
#[cfg(feature = "alloc")]
pub(crate) fn is_description(number: u16) -> bool {
    number >= MODULE || matches!(number, CLOCK..=STACK)
}

#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
pub(super) const fn reserved<const COUNT: usize>(number: u16, kinds: [FieldKind; COUNT]) -> Layout {
    let (mut fields, mut position) = ([Field { kind: U8, name: b"" }; COUNT], 0);
    while position < COUNT {
        fields[position].kind = kinds[position];
        position += 1;
    }
    Layout::of(number, &fields)
}

pub(super) const DECLARE_LAYOUT: Layout = reserved(DECLARE, [U16, U8, U8, U8, Text]);
pub(super) const FIELD_LAYOUT: Layout = reserved(FIELD, [U16, U8, U8, Text]);
/// The count, and a [`Loss`].
pub const LOST_LAYOUT: Layout = reserved(LOST, [U64, U8]);
/// The thread is over.
pub const END_LAYOUT: Layout = reserved(END, []);
/// The start, size and name of a JIT's method.
pub const JIT_CODE_LAYOUT: Layout = reserved(JIT_CODE, [U64, U64, Text]);
/// What `CLOCK_MONOTONIC` read at the event's time.
pub const CLOCK_LAYOUT: Layout = reserved(CLOCK, [U64]);

/// Calls `then` with a trace's first event.
#[inline(always)]
pub fn hello<R>(kind: &[u8], kind_version: u32, then: impl FnOnce(&Draft<'_>) -> R) -> R {
    const LAYOUT: Layout = reserved(HELLO, [U32, U32, U32, U32, Text, Text]);
    let numbers = [VERSION.into(), FIRST_RESERVED.into(), HELLO.into(), kind_version.into()];
    then(&LAYOUT.draft_of_names(&numbers, &mut [MAGIC, kind]))
}

/// Calls `then` with the event that names a track.
pub fn name<R>(track: TrackKind, id: u64, name: &[u8], then: impl FnOnce(&Draft<'_>) -> R) -> R {
    const LAYOUT: Layout = reserved(NAME, [U64, U8, Text]);
    then(&LAYOUT.draft_of_names(&[id, track as u64], &mut [name]))
}

/// A program or shared library, where it was loaded.
#[derive(Clone, Copy, Debug)]
pub struct Module<'a> {
    /// Its first address.
    pub start: u64,
    /// Its last.
    pub last: u64,
    /// What was added to the file's addresses.
    pub bias: u64,
    /// False for a library.
    pub is_program: bool,
    /// Empty if it has none.
    pub build_id: &'a [u8],
    /// Its file. Empty says that nothing is known to be at these addresses any more.
    pub path: &'a [u8],
}

#[cfg(feature = "alloc")]
impl Module<'_> {
    /// Calls `then` with its event. The path goes in pieces that the original readers take.
    pub fn draft<R>(&self, then: impl FnOnce(&Draft<'_>) -> R) -> R {
        use super::layout::TEXT_LIMIT;
        const LAYOUT: Layout =
            reserved(MODULE, [U64, U64, U64, U8, Text, Text, Text, Text, Text, Text, Text, Text]);
        let mut buffer = [0; TEXT_LIMIT];
        let mut hex = crate::text::TextBuilder::new(&mut buffer);
        if 2 * self.build_id.len() <= TEXT_LIMIT {
            self.build_id.iter().for_each(|&byte| _ = hex.text(crate::text::hex_pair(byte)));
        }
        let (mut texts, mut rest) = ([hex.bytes(); super::layout::MAX_TEXTS], self.path);
        let [_, pieces @ .., last] = &mut texts;
        for piece in pieces {
            (*piece, rest) = rest.split_at_checked(rest.len().min(TEXT_LIMIT)).unwrap_or_default();
        }
        *last = rest;
        then(&LAYOUT.draft(&[self.start, self.last, self.bias, self.is_program.into()], &mut texts))
    }
}
