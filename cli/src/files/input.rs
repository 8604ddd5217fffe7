//! Files and standard input as sources. A regular file is open only during each read, so any number
//! can be read side by side.

use crate::terminal::progress;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::io::{Source, TraceSource};
use tracekit_core::memory::Heap;
use tracekit_host::files::{Descriptor, InputFile, Path as HostPath};

pub enum Input {
    Regular {
        path: PathBuf,
        file: InputFile,
    },
    /// A pipe or a device, and what `peek` took from it.
    Live {
        head: io::Cursor<Vec<u8>>,
        file: InputFile,
    },
    /// A second reading of a regular file, which is no progress.
    Again(InputFile),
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

pub fn host_path(path: &Path) -> Result<HostPath, Cause> {
    HostPath::new(&[path.as_os_str().as_bytes()], Heap::GLOBAL)
}

fn io_error(cause: Cause) -> io::Error {
    match cause {
        Cause::Read(number) => io::Error::from_raw_os_error(number),
        other => io::Error::other(other),
    }
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        if regular_file(path).is_some() {
            let file = host_path(path).and_then(|path| InputFile::open(&path)).map_err(io_error)?;
            return Ok(Self::Regular { path: path.into(), file });
        }
        let descriptor: OwnedFd = if is_standard_stream(path) {
            io::stdin().as_fd().try_clone_to_owned()?
        } else {
            File::open(path)?.into()
        };
        Ok(Self::Live {
            head: Default::default(),
            file: InputFile::stream(Descriptor(descriptor.into_raw_fd())),
        })
    }

    /// See [`InputFile::for_merge`].
    pub fn for_merge(self, follows: bool) -> Self {
        match self {
            Self::Regular { path, file } => Self::Regular { path, file: file.for_merge(follows) },
            Self::Live { head, file } => Self::Live { head, file: file.for_merge(follows) },
            other => other,
        }
    }

    /// Up to `limit` bytes from the start, which the first reads give again.
    pub fn peek(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Self::Regular { path, .. } = self {
            File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
        } else if let Self::Live { head, file } = self {
            let mut buffer = vec![0; limit];
            while bytes.len() < limit
                && let count @ 1.. = file.read(&mut buffer[bytes.len()..]).map_err(io_error)?
            {
                bytes.extend_from_slice(&buffer[bytes.len()..][..count]);
            }
            *head = io::Cursor::new(bytes.clone());
        }
        Ok(bytes)
    }
}

fn read_from(stream: &mut impl Read, buffer: &mut [u8]) -> Result<usize, Cause> {
    loop {
        match stream.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map_err(|error| Cause::Read(error.raw_os_error().unwrap_or(0))),
        }
    }
}

impl Source for Input {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        let count = match self {
            Self::Regular { file, .. } => file.read(buffer)?,
            Self::Live { head, file } => match read_from(head, buffer)? {
                0 => file.read(buffer)?,
                count => count,
            },
            Self::Again(file) => return file.read(buffer),
            Self::Stream(stream) => read_from(stream, buffer)?,
        };
        progress::advance(count);
        Ok(count)
    }
}

impl TraceSource for Input {
    fn reopen(&self) -> Result<Option<Self>, Cause> {
        if let Self::Regular { file, .. } = self { Ok(file.reopen()?.map(Self::Again)) } else { Ok(None) }
    }

    fn stop_growing(&mut self) -> bool {
        match self {
            Self::Regular { file, .. } | Self::Live { file, .. } => file.stop_growing(),
            Self::Again(_) | Self::Stream(_) => false,
        }
    }
}
