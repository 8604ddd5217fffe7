//! Timelines: containers in a tree, with states, events, variables and links on them.
//!
//! A program talks to a [`TimelineWriter`], which makes the handles and keeps the timeline valid.
//! An output format implements [`Timeline`], and is only ever given valid records.
//!
//! ```
//! use tracekit_core::memory::Heap;
//! use tracekit_core::timeline::{ContainerId, Extras, Paje, TimelineWriter, TypeId, TypeKind};
//!
//! let mut file = Vec::new();
//! let mut timeline = TimelineWriter::new(Paje::new(&mut file, 1000, Heap::GLOBAL)?, 0, Heap::GLOBAL)?;
//! let threads = timeline.define_type(TypeId::ROOT, TypeKind::Container, b"Thread")?;
//! let activity = timeline.define_type(threads, TypeKind::State, b"Activity")?;
//! let parsing = timeline.define_value(activity, b"parsing", None, Extras::NONE)?;
//! let main = timeline.create_container(0, ContainerId::ROOT, threads, b"main", Extras::NONE)?;
//! timeline.push_state(1500, main, parsing, Extras::NONE)?;
//! timeline.pop_state(1750, main, activity, Extras::NONE)?;
//! assert!(timeline.pop_state(1800, main, activity, Extras::NONE).is_err());
//! timeline.finish()?;
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod kinds;
mod output;
mod paje;
mod part;
mod types;
mod warnings;
mod writer;

pub use kinds::ValueKind;
#[doc(hidden)]
pub use kinds::{PAJE_KIND_FIELD, StackField, size_field};
pub use output::Timeline;
pub use paje::Paje;
#[doc(hidden)]
pub use paje::Rewrite;
#[doc(hidden)]
pub use part::{HALF_FIELDS, MessageHalf, PartDefinition};
pub use types::{
    At, Color, Extras, FieldsId, LinkHalf, MAX_EXTRA_FIELDS, StateChange, TypeId, TypeKind, ValueId,
    VariableChange,
};
pub use warnings::Warnings;
pub use writer::{ContainerId, LinkId, TimelineWriter};
