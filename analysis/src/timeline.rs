//! Timelines: from a trace or a Paje file to any output.
//!
//! ```text
//! a view of core, or the `paje` reader -> TimelineWriter -> `window` -> `pipeline` -> one of `outputs` -> `destination`
//! ```
//!
//! Every output implements core's `Timeline`. A new one is a file in `outputs/` and a variant of [`Format`]. It holds a
//! `model::Model`, which keeps the names and pairs each end with its beginning.

mod conversion;
mod converter;
mod destination;
mod extras;
mod format;
mod load;
mod model;
mod options;
mod outputs;
pub mod paje;
mod pipeline;
mod sum;
mod window;

pub use conversion::{Conversion, Outcome};
pub use converter::Converter;
pub use destination::{Buffered, Destination};
pub use format::{Format, UnsupportedExtension, is_known_extension};
pub use load::SharedLoad;
pub use options::{Options, Selection};
pub use pipeline::OpenDestination;
pub use window::{ALL_TIME, Window};
