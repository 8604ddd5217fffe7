//! Files and standard input as sources. A regular file is open only during each read, so any number
//! can be read side by side.

use crate::terminal::progress;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;
use tracekit_host::files::{InputFile, Path as HostPath};

pub enum Input {
    Regular { path: PathBuf, file: InputFile },
    Stream(Box<dyn Read>),
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// How messages refer to an input.
pub fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".into() } else { path.display().to_string() }
}

/// Nothing for a pipe, a device or `-`.
pub fn regular_file(path: &Path) -> Option<Metadata> {
    fs::metadata(path).ok().filter(|found| found.is_file() && !is_standard_stream(path))
}

pub fn open_stream(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_standard_stream(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self::Stream(Box::new(io::stdin())));
        }
        if regular_file(path).is_none() {
            return Ok(Self::Stream(Box::new(File::open(path)?)));
        }
        let file = HostPath::new(&[path.as_os_str().as_bytes()], Heap::GLOBAL)
            .and_then(|path| InputFile::open(&path));
        let file = file.map_err(|cause| match cause {
            Cause::Read(number) => io::Error::from_raw_os_error(number),
            other => io::Error::other(other),
        })?;
        Ok(Self::Regular { path: path.into(), file })
    }

    /// Up to `limit` bytes from the start, which the first reads give again.
    pub fn peek(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        match self {
            Self::Regular { path, .. } => _ = File::open(path)?.take(limit as u64).read_to_end(&mut head)?,
            Self::Stream(stream) => {
                stream.take(limit as u64).read_to_end(&mut head)?;
                let rest = std::mem::replace(stream, Box::new(io::empty()));
                *stream = Box::new(io::Cursor::new(head.clone()).chain(rest));
            }
        }
        Ok(head)
    }
}

impl Source for Input {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        let count = match self {
            Self::Stream(stream) => loop {
                match stream.read(buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    outcome => break outcome.map_err(|error| Cause::Read(error.raw_os_error().unwrap_or(0))),
                }
            },
            Self::Regular { file, .. } => file.read(buffer),
        }?;
        progress::advance(count);
        Ok(count)
    }
}
