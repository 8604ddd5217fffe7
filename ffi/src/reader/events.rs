//! Making a reader, giving it inputs, and reading their events as they are stored.

use super::batches::{Columns, tk_event_batch};
use super::handle::tk_reader;
use crate::arguments::{self, BAD_ARGUMENT, exclusive, output, slice};
use crate::event::{read_options, tk_event, tk_read_options};
use crate::io::{Input, tk_source_fn};
use crate::memory::{close_handle, into_handle};
use crate::status::{Status, TK_NOT_FOUND, TK_OK, reported, status_of, tk_error, tk_status};
use core::ffi::{c_char, c_void};
use tracekit_core::rastro::ClockSync;

/// Makes a reader with no inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_open(
    options: *const tk_read_options,
    reader: *mut *mut tk_reader,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let ((generation, heap), handle) = unsafe { (read_options(options)?, output(reader)?) };
        handle.write(into_handle(tk_reader::new(generation, heap)?, heap)?);
        Ok(())
    })
}

/// Adds a whole file that is in memory, and stays there until the reader is closed. Events point into
/// it. `name` is for error messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_add_bytes(
    reader: *mut tk_reader,
    name: *const c_char,
    bytes: *const c_void,
    len: usize,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (reader, name, bytes) =
            unsafe { (exclusive(reader)?, arguments::text(name)?, slice(bytes.cast(), len)?) };
        Ok(reader.add(name, |merge| merge.add_slice(bytes))?)
    })
}

/// Adds a file that `source` gives in chunks. Each such input gets a buffer of 4 to 64 KB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_add_source(
    reader: *mut tk_reader,
    name: *const c_char,
    source: tk_source_fn,
    user: *mut c_void,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (reader, name) = unsafe { (exclusive(reader)?, arguments::text(name)?) };
        let source = Input::Callback(source.ok_or(BAD_ARGUMENT)?, user);
        Ok(reader.add(name, |merge| merge.add_source(source))?)
    })
}

/// Adds a file, or the rastro files in a directory. A regular file holds no descriptor between reads.
#[cfg(feature = "hosted")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_add_path(
    reader: *mut tk_reader,
    path: *const c_char,
    error: *mut tk_error,
) -> tk_status {
    use crate::status::Failure;
    use tracekit_host::files::{InputFile, trace_files_in};
    // Outlives the report, which may name one of them.
    let mut files = None;
    let files = &mut files;
    // SAFETY: the header's contract.
    unsafe {
        reported(error, move || {
            let (reader, path, files) = (exclusive(reader)?, arguments::text(path)?, files);
            for file in files
                .insert(trace_files_in(path, reader.heap()).map_err(|cause| Failure::named(cause, path))?)
                .iter()
            {
                let added =
                    InputFile::open(file).and_then(|source| reader.add_file(file, source.for_merge(false)));
                added.map_err(|cause| Failure::named(cause, file.bytes()))?;
            }
            Ok(TK_OK)
        })
    }
}

/// Corrects times by the text of a clock-sync file. Call it before anything is read, runs included.
/// tk_reader_unsynced_host then gives the hosts that it does not cover.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_sync(
    reader: *mut tk_reader,
    text: *const c_void,
    len: usize,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(error, || {
            let mut text = slice(text.cast::<u8>(), len)?;
            exclusive(reader)?.set_sync(b"", |heap| ClockSync::read(&mut text, heap))
        })
    }
}

/// Like tk_reader_sync, from a file.
#[cfg(feature = "hosted")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_sync_file(
    reader: *mut tk_reader,
    path: *const c_char,
    error: *mut tk_error,
) -> tk_status {
    use tracekit_host::files::{InputFile, Path};
    // SAFETY: the header's contract.
    unsafe {
        reported(error, || {
            let path = arguments::text(path)?;
            exclusive(reader)?.set_sync(path, |heap| {
                ClockSync::read(&mut InputFile::open(&Path::new(&[path], heap)?)?, heap)
            })
        })
    }
}

/// The name of a host whose times the sync file does not correct, since no line is clearly about it. `index` counts
/// from 0 until TK_NOT_FOUND. It reads each input up to its first event. The name lasts until the next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_unsynced_host(
    reader: *mut tk_reader,
    index: usize,
    host: *mut *const c_char,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (merge, place) = unsafe { (&mut exclusive(reader)?.merge, output(host)?) };
        merge.read_first_events();
        let name = merge.sync().and_then(|sync| sync.unmatched_hosts().nth(index));
        place.write(name.ok_or(Status(TK_NOT_FOUND))?.as_ptr().cast());
        Ok(())
    })
}

/// The earliest event not yet given, or TK_END_OF_INPUT. Any other status reports one damaged input, after every
/// event before the damage; call again to go on with the others. See tk_reader_follow for TK_NEED_INPUT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_next(
    reader: *mut tk_reader,
    event: *mut *const tk_event,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        if let (Ok(reader), Ok(place), true) = (exclusive(reader), output(event), error.is_aligned())
            && let Some(queued) = reader.queue.pop()
        {
            place.write(queued);
            return TK_OK;
        }
        refill_and_take(reader, event, error)
    }
}

#[inline(never)]
unsafe extern "C" fn refill_and_take(
    reader: *mut tk_reader,
    event: *mut *const tk_event,
    error: *mut tk_error,
) -> tk_status {
    let body = || {
        // SAFETY: the header's contract.
        let (reader, place) = unsafe { (exclusive(reader)?, output(event)?) };
        let is_given = |reader: &mut tk_reader| {
            reader.queue.refill(&mut reader.merge)?;
            Ok(reader.queue.pop().map(|queued| place.write(queued)).is_some())
        };
        reader.deliver(is_given)
    };
    // SAFETY: the header's contract.
    unsafe { reported(error, body) }
}

/// Like tk_reader_next, for the next several events at once. It is the fastest way to read a trace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_next_batch(
    reader: *mut tk_reader,
    batch: *mut *const tk_event_batch,
    error: *mut tk_error,
) -> tk_status {
    let body = || {
        // SAFETY: the header's contract.
        let (reader, place) = unsafe { (exclusive(reader)?, output(batch)?) };
        if reader.columns.is_empty() {
            reader.columns.reserve_exact(1)?;
            reader.columns.push(Columns::new(reader.heap())?)?;
        }
        reader.deliver(|reader| {
            reader.rewound();
            let Some(columns) = reader.columns.first_mut() else { return Ok(false) };
            Ok(columns.fill(&mut reader.merge)?.map(|filled| place.write(filled)).is_some())
        })
    };
    // SAFETY: the header's contract.
    unsafe { reported(error, body) }
}

/// Frees a reader; NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_close(reader: *mut tk_reader) {
    // SAFETY: the header's contract.
    unsafe { close_handle(reader) }
}
