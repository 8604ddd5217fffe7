//! Files and standard input as sources. A regular file is open only during each read, so any number
//! can be read side by side.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::io::Source;

pub enum Input {
    Regular { path: PathBuf, offset: u64 },
    Stream(Box<dyn Read>),
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// How messages refer to an input.
pub fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".into() } else { path.display().to_string() }
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self::Stream(Box::new(io::stdin())));
        }
        let file = File::open(path)?;
        Ok(match file.metadata()?.is_file() {
            true => Self::Regular { path: path.into(), offset: 0 },
            false => Self::Stream(Box::new(file)),
        })
    }

    fn read_once(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Stream(stream) => stream.read(buffer),
            Self::Regular { path, offset } => {
                File::open(path)?.read_at(buffer, *offset).inspect(|&count| *offset += count as u64)
            }
        }
    }
}

impl Source for Input {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        loop {
            match self.read_once(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome.map_err(|error| Cause::Read(error.raw_os_error().unwrap_or(0))),
            }
        }
    }
}
