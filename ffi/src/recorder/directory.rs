//! A recorder that writes a file for each thread.

use super::{DROPPED, Target, tk_recorder};
use crate::arguments::{self, BAD_ARGUMENT, output, shared};
use crate::memory::{close_handle, heap_from, into_handle, tk_allocator};
use crate::status::{Failure, Status, TK_OK, TK_UNSUPPORTED, reported, status_of, tk_error, tk_status};
use core::ffi::c_char;
use tracekit_host::recorder::{Directory, DirectoryOptions};

/// In `tk_folder_options.flags`: use clock_gettime even where the cycle counter is trustworthy.
pub const TK_FOLDER_SYSTEM_CLOCK: u32 = 1;
/// Likewise: use `id` even if it is 0, as a rank may be.
pub const TK_FOLDER_ANY_ID: u32 = 2;
/// Likewise: only the user may read the files, whatever the umask.
pub const TK_FOLDER_PRIVATE: u32 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_folder_options {
    pub size: usize,
    /// For the handle and the list of modules. What threads need comes from mmap.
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
    /// Any of TK_FOLDER_SYSTEM_CLOCK, TK_FOLDER_ANY_ID and TK_FOLDER_PRIVATE.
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
            if options.flags & !(TK_FOLDER_SYSTEM_CLOCK | TK_FOLDER_ANY_ID | TK_FOLDER_PRIVATE) != 0 {
                return Err(Status(TK_UNSUPPORTED).into());
            }
            let heap = heap_from(options.allocator)?;
            let options = DirectoryOptions {
                kind: (arguments::text(options.trace_kind).unwrap_or_default(), options.trace_kind_version),
                buffer_bytes: options.buffer_bytes,
                max_bytes: options.max_bytes,
                id: Some(options.id).filter(|&id| id != 0 || options.flags & TK_FOLDER_ANY_ID != 0),
                is_private: options.flags & TK_FOLDER_PRIVATE != 0,
                uses_system_clock: options.flags & TK_FOLDER_SYSTEM_CLOCK != 0,
            };
            let named = |cause| Failure::named(cause, path);
            let made = into_handle(
                tk_recorder(Target::Directory(Directory::new(path, &options, heap).map_err(named)?)),
                heap,
            )?;
            if let Err(cause) = directory_of(made)?.start() {
                close_handle(made);
                return Err(named(cause));
            }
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

/// Starts the calling thread's file, which its first event would do. Call it on a thread whose first event
/// may come from a signal handler, or to give the file a second id other than the thread's; that is
/// TK_BAD_ARGUMENT once it has one. With `id` 0, any will do. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_attach_thread(recorder: *mut tk_recorder, id: u64) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let given = unsafe { directory_of(recorder) }?.attach(id).ok_or(DROPPED)?;
        if id == 0 || id == given { Ok(()) } else { Err(BAD_ARGUMENT) }
    })
}

/// Records the modules that dlopen has added since a directory was opened. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_refresh_modules(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { directory_of(recorder) }?.record_modules()?))
}

/// Ends a directory's files and frees the recorder and its types, also on failure; NULL and a ring are ignored.
/// TK_IO reports the first write that failed.
/// Threads: no other may be recording, though they may be alive or exiting; if
/// that is not certain, leave it open. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_close(recorder: *mut tk_recorder, error: *mut tk_error) -> tk_status {
    // SAFETY: the header's contract.
    if recorder.is_null() || matches!(unsafe { shared(recorder) }, Ok(tk_recorder(Target::Ring(_)))) {
        return TK_OK;
    }
    // SAFETY: the header's contract; the handle is freed only after the report has used its path.
    unsafe {
        let directory = directory_of(recorder);
        let status = reported(error, || {
            let directory = directory?;
            directory.finish().map(|()| TK_OK).map_err(|cause| Failure::named(cause, directory.path()))
        });
        if directory.is_ok() {
            close_handle(recorder);
        }
        status
    }
}
