//! The files that the core reads by name.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use tracekit_core::Cause;
use tracekit_core::io::{ReadAt, Source};
use tracekit_core::memory::{Heap, List};
use tracekit_core::symbols::Files;

fn retry<T>(mut call: impl FnMut() -> io::Result<T>) -> Result<T, Cause> {
    loop {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map_err(|error| Cause::Read(error.raw_os_error().unwrap_or(0))),
        }
    }
}

/// The files that the core reads by name.
pub struct SystemFiles;

pub struct OpenFile(File);

impl Files for SystemFiles {
    type File = OpenFile;

    fn open(&mut self, path: &[u8]) -> Result<OpenFile, Cause> {
        retry(|| File::open(OsStr::from_bytes(path))).map(OpenFile)
    }

    fn real_path(&mut self, path: &[u8], heap: Heap) -> Result<List<u8>, Cause> {
        let mut bytes = List::new(heap);
        bytes.extend(retry(|| fs::canonicalize(OsStr::from_bytes(path)))?.as_os_str().as_bytes())?;
        Ok(bytes)
    }
}

impl Source for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        retry(|| self.0.read(buffer))
    }
}

impl ReadAt for OpenFile {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Cause> {
        if i64::try_from(offset).is_err() { Ok(0) } else { retry(|| self.0.read_at(buffer, offset)) }
    }
}
