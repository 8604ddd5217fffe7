//! Records what a program does into a directory, reads such traces back, and converts them for viewers. For Linux.
//!
//! Whatever was recorded can be read however the program ends, even by `kill -9`. The traces are those of tracekit's
//! C library, so the `tracekit` command reads them, and this crate reads those of C programs and firmware.
//!
//! ```
//! use tracekit::{EventKind, Recorder, Trace};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let directory = scratch.path();
//! let recorder = Recorder::open(directory)?;
//! let request = recorder.span::<(&str, u32)>("request", ["path", "bytes"])?;
//! {
//!     let _span = request.enter(("/index.html", 512));
//!     // The span ends here.
//! }
//! recorder.close()?;
//!
//! for event in Trace::open(directory)? {
//!     let event = event?;
//!     if event.kind() == EventKind::Begin && event.name() == "request" {
//!         assert_eq!(event.field("path").and_then(|path| path.as_str()), Some("/index.html"));
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | record | [`Recorder`] |
//! | read | [`Trace`] |
//! | write Perfetto, SVG, CSV, Paje or a summary | `convert`, from the default feature of that name |

#![warn(missing_docs, missing_debug_implementations)]

#[cfg(feature = "convert")]
mod convert;
mod error;
mod read;
mod record;

#[cfg(all(doctest, feature = "convert"))]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;

#[cfg(feature = "convert")]
pub use convert::{Report, convert};
pub use error::{Error, Result};
pub use read::{Event, EventKind, Trace, Value};
pub use record::{EventType, Field, Fields, FlowType, Recorder, RecorderOptions, Span, SpanType};
