//! Many inputs as one stream of events in time order. Users reach it through `rastro`.

mod events;
mod hello;
mod host_names;
mod input;
mod runs;
mod stream;
mod sync;
mod tournament;

pub use events::{Damage, Merge, Merged, MergedRef};
pub(crate) use hello::is_hello;
pub use hello::is_ring;
pub use runs::{Run, Runs};
pub use sync::ClockSync;
