//! A new file to write to.

use super::descriptor::Descriptor;
use super::path::Path;
use crate::system::retry;
use tracekit_core::Cause;
use tracekit_core::memory::Heap;

pub struct OutputFile {
    descriptor: Descriptor,
    path: Path,
}

impl OutputFile {
    pub fn create(path: &[u8], heap: Heap) -> Result<Self, Cause> {
        let path = Path::new(&[path], heap)?;
        let descriptor =
            Descriptor::open(&path, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC).map_err(Cause::Write)?;
        Ok(Self { descriptor, path })
    }

    pub fn path(&self) -> &[u8] {
        self.path.bytes()
    }

    pub fn write_some(&mut self, bytes: &[u8]) -> Result<usize, Cause> {
        // SAFETY: it reads within the slice.
        retry(|| unsafe { libc::write(self.descriptor.0, bytes.as_ptr().cast(), bytes.len()) })
            .map_err(Cause::Write)
    }

    pub fn close(&mut self) -> Result<(), Cause> {
        self.descriptor.close().map_err(Cause::Write)
    }
}
