//! The files or the stream of a trace, merged.

use crate::error::{Error, Result, bytes_of};
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{Damage, Merge};
use tracekit_host::files::{InputFile, trace_files_in};

pub enum Input {
    File(InputFile),
    Stream(Box<dyn Read + Send>),
}

impl Source for Input {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Stream(stream) => loop {
                match stream.read(buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    outcome => break outcome.map_err(|error| Cause::Read(error.raw_os_error().unwrap_or(0))),
                }
            },
        }
    }
}

/// At least one of them is a trace.
pub struct Inputs {
    pub merge: Merge<'static, Input>,
    /// Empty for a stream.
    pub paths: Vec<PathBuf>,
    /// Of those that failed before their first event.
    pub early_errors: VecDeque<Error>,
}

impl Inputs {
    pub fn of_path(path: &Path) -> Result<Self> {
        let (mut merge, mut paths) = (Merge::new(None, Heap::GLOBAL), Vec::new());
        let files = trace_files_in(bytes_of(path)?, Heap::GLOBAL);
        for file in files.map_err(|cause| Error::of_core(cause).in_file(path))?.iter() {
            let path = Path::new(OsStr::from_bytes(file.bytes()));
            let added = InputFile::open(file).and_then(|file| merge.add_source(Input::File(file)));
            added.map_err(|cause| Error::of_core(cause).in_file(path))?;
            paths.push(path.into());
        }
        Self::start(merge, paths)
    }

    pub fn of_stream(stream: Box<dyn Read + Send>) -> Result<Self> {
        let mut merge = Merge::new(None, Heap::GLOBAL);
        merge.add_source(Input::Stream(stream)).map_err(Error::of_core)?;
        Self::start(merge, Vec::new())
    }

    fn start(mut merge: Merge<'static, Input>, paths: Vec<PathBuf>) -> Result<Self> {
        let mut early_errors = VecDeque::new();
        while let Err(damage) = merge.start() {
            early_errors.push_back(error_of(damage, &paths));
        }
        if merge.origins().next().is_none() {
            return Err(early_errors.pop_front().unwrap_or_else(|| Error::of_core(Cause::NoTraceFiles)));
        }
        Ok(Self { merge, paths, early_errors })
    }
}

pub fn error_of(damage: Damage, paths: &[PathBuf]) -> Error {
    paths.get(damage.input).into_iter().fold(Error::of_core(damage.error), |error, path| error.in_file(path))
}
