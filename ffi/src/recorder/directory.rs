//! A recorder that writes a file for each thread.

use super::handle::{Target, tk_event_type, tk_recorder};
use super::paths::{any_at, new_type};
use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice};
use crate::memory::{heap_from, tk_allocator};
use crate::status::{
    Failure, Status, TK_BAD_ARGUMENT, TK_DROPPED, TK_OK, TK_UNSUPPORTED, reported, status_of, tk_error,
    tk_status,
};
use core::ffi::c_char;
use tracekit_core::recorder::Declared;
use tracekit_core::recorder::vocabulary::JIT_CODE_LAYOUT;
use tracekit_host::memory::permanent;
use tracekit_host::recorder::{Directory, DirectoryOptions};

/// In `tk_folder_options.flags`: use clock_gettime even where the cycle counter is trustworthy.
pub const TK_FOLDER_SYSTEM_CLOCK: u32 = 1;
/// Likewise: use `id` even if it is 0, as a rank may be.
pub const TK_FOLDER_ANY_ID: u32 = 2;
/// Likewise: only the user may read the files, whatever the umask. That is the default, and overrides the next.
pub const TK_FOLDER_PRIVATE: u32 = 4;
/// Likewise: the umask alone decides who may read the files, and the directories that are made for them.
pub const TK_FOLDER_SHARED: u32 = 8;

const DROPPED: Status = Status(TK_DROPPED);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_folder_options {
    pub size: usize,
    /// For the list of modules, until the close. The rest comes from mmap.
    pub allocator: *const tk_allocator,
    /// A word for the kind of trace, for its readers; or NULL.
    pub trace_kind: *const c_char,
    /// Each thread's buffer, 8 KB to 1 GB. By default 128 KB; at most a sixteenth of `max_bytes`.
    pub buffer_bytes: usize,
    /// Events are dropped once the files of this process and its forks have reached this size, which is at
    /// least 64 KB. By default there is no cap.
    pub max_bytes: u64,
    /// The files' first id, such as a rank. By default, and after a fork, the process id.
    pub id: u64,
    /// Any of TK_FOLDER_SYSTEM_CLOCK, TK_FOLDER_ANY_ID, TK_FOLDER_PRIVATE and TK_FOLDER_SHARED.
    pub flags: u32,
    /// The version of that kind's events.
    pub trace_kind_version: u32,
}

/// Makes the directory if need be, and a recorder that adds files to it. Whatever is recorded can be read however
/// the process ends, with or without tk_recorder_close. A forked child goes on in files of its own.
/// Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_open_folder(
    path: *const c_char,
    options: *const tk_folder_options,
    recorder: *mut *mut tk_recorder,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract. The directory is started only once it is where it will stay.
    unsafe {
        reported(error, || {
            let (path, options, handle) =
                (arguments::text(path)?, arguments::options(options)?, output(recorder)?);
            if options.flags
                & !(TK_FOLDER_SYSTEM_CLOCK | TK_FOLDER_ANY_ID | TK_FOLDER_PRIVATE | TK_FOLDER_SHARED)
                != 0
            {
                return Err(Status(TK_UNSUPPORTED).into());
            }
            let heap = heap_from(options.allocator)?;
            let options = DirectoryOptions {
                kind: (arguments::text(options.trace_kind).unwrap_or_default(), options.trace_kind_version),
                buffer_bytes: options.buffer_bytes,
                max_bytes: options.max_bytes,
                id: Some(options.id).filter(|&id| id != 0 || options.flags & TK_FOLDER_ANY_ID != 0),
                is_shared: options.flags & (TK_FOLDER_SHARED | TK_FOLDER_PRIVATE) == TK_FOLDER_SHARED,
                uses_system_clock: options.flags & TK_FOLDER_SYSTEM_CLOCK != 0,
            };
            let named = |cause| Failure::named(cause, path);
            let place = permanent(1).ok().and_then(<[_]>::first_mut).ok_or(tracekit_core::Cause::NoMemory)?;
            let made = place
                .write(tk_recorder(Target::Directory(Directory::new(path, &options, heap).map_err(named)?)));
            directory_of(made)?.start().map_err(named)?;
            handle.write(made);
            Ok(TK_OK)
        })
    }
}

unsafe fn directory_of<'a>(recorder: *mut tk_recorder) -> Result<&'a Directory, Status> {
    // SAFETY: the header's contract.
    match &unsafe { shared(recorder) }?.0 {
        Target::Directory(directory) => Ok(directory),
        Target::Ring(_) => Err(BAD_ARGUMENT),
    }
}

/// Starts the calling thread's file, which its first event would do. Call it to spare that event the time,
/// or to give the file a second id other than the thread's; that is
/// TK_BAD_ARGUMENT once it has one. With `id` 0, any will do. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_attach_thread(recorder: *mut tk_recorder, id: u64) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let given = unsafe { directory_of(recorder) }?.attach(id).ok_or(DROPPED)?;
        if id == 0 || id == given { Ok(()) } else { Err(BAD_ARGUMENT) }
    })
}

/// Leaves the calling thread's file to the next thread that has none, which spares a program with many short threads
/// a file for each. Readers show all who wrote to one file as one thread. From then on, a new file's second id has a
/// count before the seven digits of its thread's id. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_detach_thread(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { directory_of(recorder) }.map(|directory| directory.detach()))
}

/// Records the modules that dlopen has added since a directory was opened. TK_CODE values need this only before
/// glibc 2.35. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_refresh_modules(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { directory_of(recorder) }?.record_modules()?))
}

/// Sets `time_ns` to the time that a directory would give an event now, in nanoseconds since 1970.
/// TK_DROPPED once it is closed. Threads and signals: as for recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_now(recorder: *mut tk_recorder, time_ns: *mut u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let (directory, time_ns) = (directory_of(recorder)?, output(time_ns)?);
        directory.now_ns().map(|now_ns| _ = time_ns.write(now_ns)).ok_or(DROPPED)
    })
}

/// Like tk_record, for a directory, with a time on the scale of tk_recorder_now. Readers put these events among
/// the thread's others by their times. Among themselves they stay in the order of the calls: a time that goes back is
/// stored as given, and a timeline moves it up to the one before, with a warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_at(
    r#type: *const tk_event_type,
    values: *const u64,
    count: usize,
    time_ns: u64,
) -> tk_status {
    // SAFETY: the header's contract, and the count is checked.
    unsafe {
        match (shared(r#type), slice(values, count)) {
            (Ok(known), Ok(values))
                if known.layout.field_count() == count
                    && matches!(known.recorder.0, Target::Directory(_)) =>
            {
                any_at(known, values.as_ptr(), Some(time_ns))
            }
            _ => TK_BAD_ARGUMENT,
        }
    }
}

/// Likewise for tk_record_end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_end_at(
    r#type: *const tk_event_type,
    values: *const u64,
    count: usize,
    time_ns: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { shared(r#type).map_or(TK_BAD_ARGUMENT, |known| tk_record_at(known.end, values, count, time_ns)) }
}

/// Records that a JIT's method is at these addresses, in place of any that it overlaps. With a NULL `name`, the code
/// there is freed. Readers name TK_CODE values and stacks as things were at each event. `time_ns` is as for tk_record_at,
/// or 0 for now. A name keeps about 950 bytes. Threads and signals: as for recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_jit_code(
    recorder: *mut tk_recorder,
    start: u64,
    size: u64,
    name: *const c_char,
    time_ns: u64,
) -> tk_status {
    let values = [start, size, (if name.is_null() { c"".as_ptr() } else { name }).expose_provenance() as u64];
    // SAFETY: the header's contract, and that layout has these three fields.
    unsafe {
        let (Ok(recorder), Ok(_)) = (shared(recorder), directory_of(recorder)) else {
            return TK_BAD_ARGUMENT;
        };
        let known = new_type(recorder, &JIT_CODE_LAYOUT, Declared::NOWHERE);
        any_at(&known, values.as_ptr(), Some(time_ns).filter(|&time_ns| time_ns != 0))
    }
}

/// Ends a directory's files and frees its buffers, also on failure; NULL, a ring and a closed recorder are ignored.
/// TK_IO reports the first write that failed. The recorder and its types stay valid, and from now on recording
/// gives TK_DROPPED. Threads: any, and others may be recording. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_close(recorder: *mut tk_recorder, error: *mut tk_error) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        match shared(recorder) {
            Ok(tk_recorder(Target::Directory(directory))) => {
                let report = |outcome: Result<(), _>, path: &[u8]| {
                    reported(error, || outcome.map(|()| TK_OK).map_err(|cause| Failure::named(cause, path)))
                };
                directory.close(report).unwrap_or(TK_OK)
            }
            Err(status) if !recorder.is_null() => reported(error, || Err(status.into())),
            _ => TK_OK,
        }
    }
}
