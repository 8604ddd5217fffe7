//! Files and standard input as sources. A regular file is open only during each read, so any number
//! can be read side by side.

use crate::files::interrupts;
use crate::terminal::progress;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::io::{Source, TraceSource};
use tracekit_core::memory::Heap;
use tracekit_core::rastro;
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
        ending: Ending,
    },
    /// A second reading of a regular file, which is no progress.
    Again(InputFile),
    Stream(Box<dyn Read>),
}

/// What Ctrl-C does to the reading of a pipe or a device.
pub enum Ending {
    /// Nothing of its own: it ends the process, or `--follow` deals with it.
    Usual,
    /// The first bytes, until they tell a rastro file from a board's capture.
    Undecided(Vec<u8>),
    /// A board sends for ever, so Ctrl-C is the end of the capture.
    AtInterrupt,
}

impl Ending {
    fn see(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        let Self::Undecided(first) = self else { return Ok(()) };
        first.extend(bytes.iter().take(4));
        match first.first_chunk() {
            Some(&first) if rastro::begins_a_file(first) => *self = Self::Usual,
            Some(_) => {
                interrupts::catch().map_err(read_failure)?;
                *self = Self::AtInterrupt;
            }
            None => {}
        }
        Ok(())
    }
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
            File::options().read(true).custom_flags(nix::libc::O_NOCTTY).open(path)?.into()
        };
        Ok(Self::Live {
            head: Default::default(),
            file: InputFile::stream(Descriptor(descriptor.into_raw_fd())),
            ending: Ending::Usual,
        })
    }

    /// See [`InputFile::for_merge`].
    pub fn for_merge(self, follows: bool) -> Self {
        match self {
            Self::Regular { path, file } => Self::Regular { path, file: file.for_merge(follows) },
            Self::Live { head, file, .. } => {
                let ending = if follows { Ending::Usual } else { Ending::Undecided(Vec::new()) };
                Self::Live { head, file: file.for_merge(follows), ending }
            }
            other => other,
        }
    }

    /// Up to `limit` bytes from the start, which the first reads give again. A board may take long to send so many,
    /// so a pipe or a device is read only until it proves to be no text.
    pub fn peek(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Self::Regular { path, .. } = self {
            File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
        } else if let Self::Live { head, file, .. } = self {
            file.make_raw();
            let is_utf16 = |bytes: &[u8]| matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
            let mut buffer = vec![0; limit];
            while bytes.len() < limit
                && (is_utf16(&bytes) || !bytes.contains(&0))
                && let count @ 1.. = file.read(&mut buffer[bytes.len()..]).map_err(io_error)?
            {
                bytes.extend_from_slice(&buffer[bytes.len()..][..count]);
            }
            *head = io::Cursor::new(bytes.clone());
        }
        Ok(bytes)
    }
}

fn read_failure(error: io::Error) -> Cause {
    Cause::Read(error.raw_os_error().unwrap_or(0))
}

fn read_from(stream: &mut impl Read, buffer: &mut [u8]) -> Result<usize, Cause> {
    loop {
        match stream.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map_err(read_failure),
        }
    }
}

impl Source for Input {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        let count = match self {
            Self::Regular { file, .. } => file.read(buffer)?,
            Self::Live { head, file, ending } => {
                if matches!(ending, Ending::AtInterrupt) && interrupts::has_come() {
                    file.stop_growing();
                }
                let count = match read_from(head, buffer)? {
                    0 => file.read(buffer)?,
                    count => count,
                };
                ending.see(&buffer[..count]).map(|()| count)?
            }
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
