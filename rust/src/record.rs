//! Recording into a directory.

mod fields;
mod handle;
mod recorder;
mod types;

pub use fields::{Field, Fields};
pub use recorder::{Recorder, RecorderOptions};
pub use types::{EventType, FlowType, Span, SpanType};
