//! Reading what is still being written.

use super::handle::tk_reader;
use crate::arguments::{self, exclusive};
use crate::status::{Failure, TK_OK, reported, status_of, tk_error, tk_status};
use core::ffi::c_char;
use tracekit_core::Cause;
use tracekit_host::files::{Follower, InputFile, Path};

/// Like tk_reader_add_path, for a directory, file or pipe that is still being written. A directory may be empty, and
/// files that appear in it are added. When there is no event yet, reading gives TK_NEED_INPUT: sleep for some 100 ms,
/// and call again. An idle pipe makes that call wait up to 100 ms itself. TK_END_OF_INPUT comes once every input has
/// ended, which a directory does only after tk_reader_stop_following.
///
/// No event is missed or given twice. An event is held until it is half a second old by this host's clock, so all that
/// reach their files within that time come in order. Each file's own order is always kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_follow(
    reader: *mut tk_reader,
    path: *const c_char,
    error: *mut tk_error,
) -> tk_status {
    let body = || {
        // SAFETY: the header's contract.
        let (reader, path) = unsafe { (exclusive(reader)?, arguments::text(path)?) };
        follow(reader, path).map(|()| TK_OK).map_err(|cause| Failure::named(cause, path))
    };
    // SAFETY: the header's contract.
    unsafe { reported(error, body) }
}

/// Lets the reader give all that its inputs have now, and then TK_END_OF_INPUT. An event that is partly written is left
/// out, and is no error. tk_convert does this first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_stop_following(reader: *mut tk_reader) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { exclusive(reader) }?.stop_following()?))
}

fn follow(reader: &mut tk_reader, path: &[u8]) -> Result<(), Cause> {
    let path = Path::new(&[path], reader.heap())?;
    let is_directory = path.file_type()? == libc::S_IFDIR;
    let follower = reader.follower.get_or_insert_with(|| Follower::new(path.heap()));
    let added = if is_directory {
        let files = follower.watch(&path)?;
        files.iter().try_for_each(|file| reader.add_file(file, InputFile::regular(file)?.for_merge(true)))
    } else {
        reader.add_file(&path, InputFile::open(&path)?.for_merge(true))
    };
    reader.poll().and(added)
}
