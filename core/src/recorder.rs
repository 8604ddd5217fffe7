//! The writing side: events that describe themselves, recorded into a ring or a mapped file.
//!
//! For a file, a [`Layout`] is prepared once for each type of event, and writes it as a G2 rastro event with a
//! few stores; a [`Catalog`] keeps the declarations. For a [`Ring`], a [`Format`] does that job, and a [`Drain`] makes
//! packets. `docs/formats.md` has the bytes.

mod catalog;
mod drain;
#[cfg(feature = "alloc")]
mod identity;
#[cfg(test)]
mod interleavings;
mod kinds;
pub(crate) mod layout;
mod long_texts;
pub(crate) mod packets;
pub(crate) mod record;
pub mod reserved;
pub(crate) mod ring;
mod stacks;
mod tail;
pub(crate) mod transcriber;
pub mod vocabulary;
pub(crate) mod word;

pub use catalog::{Catalog, Declaration, Declared};
pub use drain::Drain;
#[cfg(feature = "alloc")]
pub use identity::Identity;
pub use kinds::{
    EventKind, Field, FieldKind, FileRole, Loss, NameKind, ObjectAction, ObjectKind, TaskChange, TrackKind,
};
pub use layout::{Draft, Layout, MAX_FIELDS, MAX_TEXTS, TEXT_SCAN_LIMIT, Writable};
pub use long_texts::{LONG_TEXT_LIMIT, for_each_text_piece};
pub use packets::checksum;
pub use ring::{
    Description, Format, MAX_CORES, Numbers, Packed, Pair, Ring, RingOptions, Switch, Values, WithTexts,
};
pub use stacks::{PIECE_FRAMES, StackPiece, stack_pieces};
pub use tail::{TAIL_EXTENSION, Tail, read_with_tail};
pub use transcriber::Transcriber;
pub use word::Word;
