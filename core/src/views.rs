//! A view interprets the events of one kind of trace, and writes them to a timeline.
//!
//! ```
//! use tracekit_core::timeline::{Paje, TimelineWriter};
//! use tracekit_core::{memory::Heap, rastro::Merge, views};
//! # use tracekit_core::rastro::{Encoder, Generation, Origin};
//! # let mut file = Vec::new();
//! # let mut encoder = Encoder::begin(&mut file, &Origin::new(Generation::G1, 1, 2, b"host")?, 0)?;
//! # (1..=3).try_for_each(|time| encoder.event(&mut file, time, 7, [].into_iter()))?;
//! # encoder.end(&mut file, 3)?;
//!
//! let mut merge = Merge::<&[u8]>::new(None, Heap::GLOBAL);
//! merge.add_slice(&file)?;
//! let mut paje = Vec::new();
//! let mut timeline = TimelineWriter::new(Paje::new(&mut paje, 1_000_000, Heap::GLOBAL)?, 0, Heap::GLOBAL)?;
//! let outcome = views::convert(&mut merge, &mut timeline, None, |damage| eprintln!("{}", damage.error))?;
//! timeline.finish()?;
//! assert_eq!((outcome.view, outcome.events), (views::View::Plain, 3));
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod clock;
mod conversion;
mod hosts;
mod inputs;
mod interpreter;
#[doc(hidden)]
pub mod java;
mod mpi;
mod named;
mod picked;
mod plain;

pub use conversion::{Outcome, View, convert};
#[doc(hidden)]
pub use {conversion::convert_naming, inputs::Inputs};
