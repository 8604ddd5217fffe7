//! Lists the files of a trace.

use super::descriptor::Descriptor;
use super::path::Path;
use crate::system::{c_string, errno};
use tracekit_core::Cause;
use tracekit_core::io::Source;
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::belongs_to_trace;

/// The path itself or, for a directory, its trace files in byte order of their names.
pub fn trace_files_in(path: &[u8], heap: Heap) -> Result<List<Path>, Cause> {
    let own_path = Path::new(&[path], heap)?;
    if own_path.file_type()? != libc::S_IFDIR {
        let mut files = List::new(heap);
        return files.push(own_path).map(|()| files);
    }
    let files = list_trace_files(&own_path, |_| true)?;
    if files.is_empty() { Err(Cause::NoTraceFiles) } else { Ok(files) }
}

/// The trace files whose paths are wanted, in byte order.
pub(super) fn list_trace_files(
    directory: &Path,
    mut is_wanted: impl FnMut(&Path) -> bool,
) -> Result<List<Path>, Cause> {
    let (path, mut files) = (directory.bytes(), List::new(directory.heap()));
    for_each_name(directory, |name| {
        let file = Path::new(&[path, if path.ends_with(b"/") { b"" } else { b"/" }, name], files.heap())?;
        let is_taken = is_wanted(&file)
            && file.file_type() == Ok(libc::S_IFREG)
            && belongs_to_trace(name, || first_bytes(&file));
        if is_taken { files.push(file) } else { Ok(()) }
    })?;
    files.sort_by(|a, b| a.bytes() < b.bytes());
    Ok(files)
}

/// Zeros where they cannot be read.
fn first_bytes(path: &Path) -> [u8; 4] {
    let mut bytes = [0; 4];
    if let Ok(mut descriptor) = Descriptor::open(path, libc::O_RDONLY) {
        _ = descriptor.read(&mut bytes);
    }
    bytes
}

fn for_each_name(directory: &Path, mut each: impl FnMut(&[u8]) -> Result<(), Cause>) -> Result<(), Cause> {
    // SAFETY: the path ends in a NUL; an entry is used only until the next is read, and the listing
    // is closed once.
    unsafe {
        let listing = libc::opendir(directory.as_ptr());
        if listing.is_null() {
            return Err(Cause::Read(errno()));
        }
        let entries =
            core::iter::repeat_with(|| libc::readdir64(listing)).take_while(|entry| !entry.is_null());
        let mut names =
            entries.map(|entry| c_string((&raw const (*entry).d_name).cast()).unwrap_or_default());
        let outcome = names.try_for_each(&mut each);
        libc::closedir(listing);
        outcome
    }
}
