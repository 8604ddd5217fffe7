//! The one type of error.

use std::path::{Path, PathBuf};
use std::{fmt, io};
use tracekit_core::{Cause, Place};

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the file and the place in it where those are known. It prints as one line that has them all.
///
/// ```
/// let error = tracekit::Trace::open("no/such/trace").unwrap_err();
/// assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
/// assert!(error.to_string().starts_with("no/such/trace: cannot read: "));
/// ```
#[derive(Debug)]
pub struct Error {
    kind: io::ErrorKind,
    path: Option<PathBuf>,
    offset: Option<u64>,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: io::ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, path: None, offset: None, message: message.to_string() }
    }

    pub(crate) fn of_core(error: impl Into<tracekit_core::Error>) -> Self {
        use io::ErrorKind::*;
        let error = error.into();
        let new = match error.cause {
            Cause::Read(number) | Cause::Write(number) if number != 0 => {
                let system = io::Error::from_raw_os_error(number);
                Self::new(system.kind(), format_args!("{error}: {system}"))
            }
            Cause::Read(_) | Cause::Write(_) => Self::new(Other, error),
            Cause::NoMemory => Self::new(OutOfMemory, error),
            Cause::NoTraceFiles => Self::new(NotFound, error),
            Cause::EmptyTrace | Cause::CutInInit | Cause::CutInEvent | Cause::CutRing => {
                Self::new(UnexpectedEof, error)
            }
            Cause::BadFolderLimits | Cause::CatalogFull => Self::new(InvalidInput, error),
            _ => Self::new(InvalidData, error),
        };
        Self { offset: if let Place::Byte(offset) = error.place { Some(offset) } else { None }, ..new }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// The system's kind for a failed read or write. Otherwise `UnexpectedEof` for a trace that is cut short,
    /// `InvalidData` for one that is corrupt, and `InvalidInput` for a mistake in the arguments.
    pub fn kind(&self) -> io::ErrorKind {
        self.kind
    }

    /// The file or directory that failed.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The byte of a trace's file at which it is cut or corrupt.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind, error)
    }
}

/// The path as the crates below take it. They would end it at a NUL, and so use another file.
pub(crate) fn bytes_of(path: &Path) -> Result<&[u8]> {
    let bytes = std::os::unix::ffi::OsStrExt::as_bytes(path.as_os_str());
    if bytes.contains(&0) {
        return Err(Error::new(io::ErrorKind::InvalidInput, "a path cannot hold a NUL").in_file(path));
    }
    Ok(bytes)
}
