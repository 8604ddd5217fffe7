//! How errors and warnings reach the caller.

use std::fmt::Arguments;
use std::io;
use std::sync::Arc;
use tracekit_core::{Cause, Error};

/// Takes each problem that does not stop the work, as a sentence.
pub type Warn = Arc<dyn Fn(Arguments<'_>) + Send + Sync>;

/// The core's error, with the system's words for a failed read or write.
pub fn explain(error: impl Into<Error>) -> anyhow::Error {
    let error = error.into();
    match error.cause {
        Cause::Read(number) | Cause::Write(number) if number != 0 => {
            anyhow::Error::new(io::Error::from_raw_os_error(number)).context(error)
        }
        _ => error.into(),
    }
}

pub fn write_failure(error: io::Error) -> Cause {
    Cause::Write(error.raw_os_error().unwrap_or(0))
}
