//! A trace as an iterator.

use super::decoder::Decoder;
use super::event::Event;
use super::inputs::{Inputs, error_of};
use crate::error::{Error, Result};
use std::fmt;
use std::io::Read;
use std::path::Path;

/// The events of a trace, from all its threads and processes, in order of time.
///
/// It reads as it goes, so the trace may be larger than memory. A file that is cut or corrupt gives one error after its
/// good events, and the iteration goes on with the other files.
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let directory = scratch.path();
/// # tracekit::Recorder::open(directory)?.instant::<u32>("retry", ["attempt"])?.record(3);
/// for event in tracekit::Trace::open(directory)? {
///     let event = event?;
///     print!("{:?} {} {}", event.time(), event.thread(), event.name());
///     event.fields().for_each(|(name, value)| print!(" {name}={value}"));
///     println!();
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Trace {
    inputs: Inputs,
    decoder: Decoder,
}

#[allow(unsafe_code)]
// SAFETY: its pointers lead only to memory that it alone owns, from the global allocator, and a stream is `Send`.
unsafe impl Send for Trace {}

impl Trace {
    /// Opens a directory of rastro files, one such file, a capture of a ring's packets, or a dump of memory that has a
    /// ring. Events that a running or killed program has only in its `.tail` files are read too.
    ///
    /// # Errors
    /// If a file cannot be opened, or none holds a trace.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Inputs::of_path(path.as_ref())?)
    }

    /// Reads one file's bytes from anywhere, such as a pipe or a decompressor. It needs no `BufReader`.
    ///
    /// # Errors
    /// If the reader fails, or does not give a trace.
    pub fn from_reader(reader: impl Read + Send + 'static) -> Result<Self> {
        Self::new(Inputs::of_stream(Box::new(reader))?)
    }

    fn new(inputs: Inputs) -> Result<Self> {
        Ok(Self { inputs, decoder: Decoder::new().map_err(Error::of_core)? })
    }
}

impl Iterator for Trace {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        let Inputs { merge, paths, early_errors } = &mut self.inputs;
        if let Some(error) = early_errors.pop_front() {
            return Some(Err(error));
        }
        loop {
            let decoded = match merge.next_event() {
                Ok(merged) => self.decoder.decode(&merged?).map_err(Error::of_core),
                Err(damage) => Err(error_of(damage, paths)),
            };
            if let Some(outcome) = decoded.transpose() {
                return Some(outcome);
            }
        }
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("files", &self.inputs.paths).finish_non_exhaustive()
    }
}
