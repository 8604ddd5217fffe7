//! Where a command's result goes. A file appears whole or not at all.

use crate::files::input::is_standard_stream;
use crate::terminal::messages::exit_for_usage;
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tracekit_analysis::diagnostics::write_failure;
use tracekit_analysis::timeline::is_known_extension;
use tracekit_core::Cause;
use tracekit_core::io::Sink;

pub enum Output {
    Replacement(AtomicWriteFile),
    /// Standard output, a pipe or a device, none of which can be replaced.
    Stream(File),
}

/// Standard output without Rust's line buffering.
pub fn standard_output() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// How messages refer to an output.
pub fn name_of_output(path: &Path) -> String {
    if is_standard_stream(path) { "standard output".into() } else { path.display().to_string() }
}

/// What follows the last dot, in lower case. It picks a format.
pub fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// For an extension that is none of a command's `own`: whoever asks for a known format does not want another by that name.
pub fn refuse_foreign(extension: &str, own: &str) {
    if is_known_extension(extension) {
        exit_for_usage(format_args!(
            "cannot write a .{extension} file; end its name in {own}, or give --format"
        ));
    }
}

/// Names such as /dev/stdout stand for a descriptor, even one that leads to a regular file.
pub fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
}

fn names_a_directory(path: &Path) -> bool {
    ["/", "/."].iter().any(|end| path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()))
}

impl Output {
    /// `-` is standard output.
    pub fn create(path: &Path) -> io::Result<Self> {
        if is_standard_stream(path) {
            return standard_output().map(Self::Stream);
        }
        match fs::metadata(path) {
            Ok(found) if is_descriptor(path) || !found.is_file() => {
                File::options().append(true).open(path).map(Self::Stream)
            }
            // A symbolic link stays, and its target is replaced.
            Ok(_) => Self::replace(&fs::canonicalize(path)?),
            // The replacement would drop the slash, and so mean a file.
            Err(_) if names_a_directory(path) => Err(io::Error::other("this names a folder; give a file")),
            Err(_) => Self::replace(path),
        }
    }

    fn replace(path: &Path) -> io::Result<Self> {
        AtomicWriteFile::options().read(true).open(path).map(Self::Replacement)
    }

    /// A replacement has a name before it is committed only on file systems that have no unnamed files.
    pub fn temporary_path(&self) -> Option<PathBuf> {
        let Self::Replacement(file) = self else { return None };
        file.metadata().ok().filter(|found| found.nlink() > 0)?;
        fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()
    }

    pub fn file(&self) -> &File {
        match self {
            Self::Replacement(file) => file.as_file(),
            Self::Stream(file) => file,
        }
    }

    /// Without this, a replacement is discarded.
    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::Replacement(file) => file.commit(),
            Self::Stream(_) => Ok(()),
        }
    }
}

impl Sink for Output {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.file().write_all(bytes).map_err(write_failure)
    }
}
