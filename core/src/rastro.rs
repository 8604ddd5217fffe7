//! Rastro event files: one writer's events, from an INIT event to an optional STOP.
//!
//! ```text
//! u32 header      type << 18 | LAST << 17 | TIME_SET << 16 | four field kinds
//!     time base   only if TIME_SET. G1: u32 seconds. G2: u64 seconds, u64 ticks per second
//!     offset      ticks since the base. G1: u32. G2: u64
//! u32 ...         until one has LAST (1 << 29): seven more field kinds each
//!     values      unaligned; strings end in NUL and are padded to 4, as is the event
//! ```
//!
//! ```
//! use tracekit_core::rastro::{Decoder, Encoder, Generation, Origin};
//! use tracekit_core::{Value, memory::Heap};
//!
//! let mut file = Vec::new();
//! let origin = Origin::new(Generation::G2, 1, 0, b"node-a")?;
//! let mut encoder = Encoder::begin(&mut file, &origin, 1000)?;
//! encoder.event(&mut file, 1250, 7, [Value::Text(b"hi"), Value::U32(42)].into_iter())?;
//! encoder.end(&mut file, 2000)?;
//!
//! let mut decoder = Decoder::new(None, Heap::GLOBAL)?;
//! let event = decoder.next_event(&mut &file[..], true)?.unwrap();
//! assert_eq!((event.kind, event.ticks), (7, 1250));
//! assert!(event.fields.eq([Value::U32(42), Value::Text(b"hi")]));
//! # Ok::<(), tracekit_core::Error>(())
//! ```

mod encoder;
pub(crate) mod event;
mod fields;
mod origin;
pub(crate) mod wire;

#[cfg(feature = "alloc")]
mod decoder;
#[cfg(feature = "alloc")]
mod detect;
#[cfg(feature = "alloc")]
pub(crate) mod framer;
#[cfg(feature = "alloc")]
pub(crate) mod parser;

pub use encoder::Encoder;
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub use event::EventSink;
pub use fields::Fields;
#[cfg(feature = "alloc")]
pub(crate) use fields::signature_of;
pub use origin::{Generation, Origin};
pub use wire::ByteOrder;

#[cfg(feature = "alloc")]
pub use {
    crate::merge::{ClockSync, Damage, Merge, Merged},
    decoder::Decoder,
};

#[cfg(feature = "alloc")]
#[doc(hidden)]
pub use crate::merge::{Run, Runs, is_ring};

/// Whether a file in a trace directory is one of the trace's, by its name or its first four bytes.
/// The name counts so that an empty or ruined file is reported rather than passed over.
#[doc(hidden)]
pub fn belongs_to_trace(name: &[u8], first_bytes: impl FnOnce() -> [u8; 4]) -> bool {
    name.ends_with(b".rst") || begins_a_file(first_bytes())
}

/// Whether these can be the first four bytes of a rastro file.
#[doc(hidden)]
pub fn begins_a_file(first_bytes: [u8; 4]) -> bool {
    wire::order_of_init(first_bytes).is_some()
}
