//! Reading many rastro files in time order.

mod queue;

use crate::arguments::{self, BAD_ARGUMENT, exclusive, output, slice};
use crate::event::{read_options, tk_event, tk_read_options};
use crate::io::{Input, tk_source_fn};
use crate::memory::{close_handle, into_handle};
use crate::status::{Failure, TK_END_OF_INPUT, TK_OK, reported, status_of, tk_error, tk_status};
use core::ffi::{c_char, c_void};
use queue::Queue;
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::{ClockSync, Damage, Merge};
use tracekit_core::{Cause, Error};

/// Merges any number of files in order of corrected time; among equal times, in the order they were added.
/// Each is rastro, or a ring's packets, or a dump of memory that has a ring; those two are read as rastro.
/// Threads: one at a time. Signals: safe if its allocator and sources are, and no path is used.
pub struct tk_reader {
    /// Its slices really live until it is closed, which the header asks of the caller.
    merge: Merge<'static, Input>,
    names: InputNames,
    queue: Queue,
}

pub(crate) struct InputNames(List<List<u8>>);

impl InputNames {
    pub fn failure(&self, Damage { input, error }: Damage) -> Failure<'_> {
        Failure::Input { error, name: self.0.get(input).map_or(&[], |name| name), input, referrer: (b"", 0) }
    }
}

impl tk_reader {
    fn heap(&self) -> Heap {
        self.names.0.heap()
    }

    /// The merge, at the first event that the caller has not had.
    pub(crate) fn parts(&mut self) -> (&mut Merge<'static, Input>, &InputNames) {
        self.queue.put_back(&mut self.merge);
        (&mut self.merge, &self.names)
    }

    fn add(
        &mut self,
        name: &[u8],
        add: impl FnOnce(&mut Merge<'static, Input>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let mut copy = List::new(self.heap());
        copy.extend(name)?;
        self.names.0.reserve(1)?;
        add(self.parts().0)?;
        self.names.0.push(copy)
    }

    fn set_sync<'a>(
        &mut self,
        name: &'a [u8],
        read: impl FnOnce(Heap) -> Result<ClockSync, Error>,
    ) -> Result<tk_status, Failure<'a>> {
        if self.merge.origins().next().is_some() {
            return Err(BAD_ARGUMENT.into());
        }
        self.merge.set_sync(read(self.heap()).map_err(|error| Failure::named(error, name))?);
        Ok(TK_OK)
    }
}

/// Makes a reader with no inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_open(
    options: *const tk_read_options,
    reader: *mut *mut tk_reader,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let ((generation, heap), handle) = unsafe { (read_options(options)?, output(reader)?) };
        let (merge, names) = (Merge::new(generation, heap), InputNames(List::new(heap)));
        handle.write(into_handle(tk_reader { merge, names, queue: Queue::new(heap)? }, heap)?);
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
                    reader.add(file.bytes(), |merge| merge.add_source(Input::File(InputFile::open(file)?)));
                added.map_err(|cause| Failure::named(cause, file.bytes()))?;
            }
            Ok(TK_OK)
        })
    }
}

/// Corrects times by the text of a clock-sync file. Call it before the first event is read.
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

/// The earliest event not yet given, or TK_END_OF_INPUT. Any other status reports one damaged input, after every
/// event before the damage; call again to go on with the others.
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
        let (tk_reader { merge, names, queue }, place) = unsafe { (exclusive(reader)?, output(event)?) };
        queue.refill(merge).map_err(|damage| names.failure(damage))?;
        let Some(queued) = queue.pop() else { return Ok(TK_END_OF_INPUT) };
        place.write(queued);
        Ok(TK_OK)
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
