//! Many inputs as one stream of events in time order. Users reach it through `rastro`.

mod events;
mod stream;
mod sync;
mod tournament;

pub use events::{Damage, Merge, Merged};
pub use sync::ClockSync;
