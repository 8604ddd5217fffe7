//! Reading a trace.

mod decoder;
mod event;
pub(crate) mod inputs;
mod trace;
mod value;

pub use event::{Event, EventKind};
pub use trace::Trace;
pub use value::Value;
