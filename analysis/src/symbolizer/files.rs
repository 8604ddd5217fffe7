//! The files that symbols are read from.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use tracekit_core::Cause;
use tracekit_core::memory::{Heap, List};
use tracekit_core::symbols::Files;
use tracekit_host::files::{Descriptor, SystemFiles};

pub type Loader<'a> = tracekit_core::symbols::Loader<'a, FilesWithXz>;

/// The system's files, and a decoder that `libtracekit` does without.
pub struct FilesWithXz(SystemFiles);

impl Files for FilesWithXz {
    type File = Descriptor;

    fn open(&mut self, path: &[u8]) -> Result<Descriptor, Cause> {
        self.0.open(path)
    }

    fn real_path(&mut self, path: &[u8], heap: Heap) -> Result<List<u8>, Cause> {
        self.0.real_path(path, heap)
    }

    fn is_regular(&mut self, path: &[u8]) -> Result<bool, Cause> {
        self.0.is_regular(path)
    }

    fn unpack_xz(&mut self, packed: &[u8], heap: Heap) -> Option<List<u8>> {
        const MOST_BYTES: u32 = 1 << 28;
        let (mut bytes, mut copy) = (Vec::new(), List::new(heap));
        let decoder = lzma_rust2::XzReader::new_mem_limit(packed, false, MOST_BYTES / 1024);
        decoder.take(MOST_BYTES.into()).read_to_end(&mut bytes).ok()?;
        copy.extend(&bytes).ok().map(|()| copy)
    }
}

pub fn loader(debug_directory: Option<&Path>) -> Loader<'_> {
    let files = FilesWithXz(SystemFiles(Heap::GLOBAL));
    Loader { files, debug_directory: debug_directory.map(bytes_of), heap: Heap::GLOBAL }
}

pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn path_of(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}
