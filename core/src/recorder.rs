//! The writing side: events that describe themselves, recorded into a ring or a mapped file.
//!
//! A [`Layout`] is prepared once for each type of event, and writes it as a G2 rastro event with a
//! few stores. A [`Catalog`] keeps the declarations, a [`Ring`] the events, and a [`Drain`] turns both
//! into packets or rastro. `docs/formats.md` has the bytes.
//!
//! ```
//! use tracekit_core::recorder::*;
//!
//! let options = RingOptions { buffer_bytes: 1024, catalog_bytes: 512, ..RingOptions::new(1000) };
//! let memory: Vec<Word> = (0..options.words().unwrap()).map(|_| Word::new(0)).collect();
//! let ring = Ring::init(&memory, &options)?;
//! let fields = [Field { kind: FieldKind::U32, name: b"bytes" }];
//! let declaration = Declaration { kind: EventKind::Instant, name: b"read", number: 0, fields: [&fields, &[]] };
//! let read = Layout::of(ring.catalog().declare(&declaration)?, &fields);
//! assert!(ring.record(&read.draft(&[512], &mut []), || (40, 0)));
//!
//! let mut buffer = [0; Drain::SMALLEST_BUFFER];
//! assert!(Drain::new(0).packets(&ring, &mut buffer) > 0);
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod catalog;
mod drain;
mod encoding;
#[cfg(feature = "alloc")]
mod identity;
#[cfg(test)]
mod interleavings;
mod kinds;
pub(crate) mod layout;
mod long_texts;
pub(crate) mod packets;
pub(crate) mod record;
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
pub use ring::{MAX_CORES, Ring, RingOptions};
pub use stacks::{PIECE_FRAMES, StackPiece, stack_pieces};
pub use tail::{TAIL_EXTENSION, Tail, read_with_tail};
pub use word::Word;
