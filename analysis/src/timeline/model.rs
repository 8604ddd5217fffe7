//! What outputs need alike. A `Timeline` gets numbers and halves; the [`Model`] that an output holds turns them into
//! named containers, states, events, values and links. All its times are in nanoseconds.

mod containers;
mod fields;
mod names;
mod records;
mod stacks;
mod tracker;

pub use containers::{Container, path_of};
pub use fields::{Field, Fields, OwnedFields, distinct_names};
pub use names::{Label, entry_for};
pub use records::{Event, Interval, Totals};
pub use stacks::{OpenState, Transition};
pub use tracker::Model;
pub(crate) use tracker::forward_definitions;
