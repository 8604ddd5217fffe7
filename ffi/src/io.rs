//! The caller's callbacks, and hosted files, as sources and sinks.

use crate::arguments::{BAD_ARGUMENT, exclusive};
use crate::memory::close_handle;
use crate::status::{Failure, Status, TK_OK, reported, tk_error, tk_status};
use core::ffi::c_void;
use tracekit_core::Cause;
use tracekit_core::io::{Sink, Source, TraceSource};
#[cfg(feature = "hosted")]
use {
    tracekit_core::io::ReadAt,
    tracekit_core::timeline::Rewrite,
    tracekit_host::files::{Descriptor, InputFile, OutputFile, Path},
    tracekit_host::system::retry,
};

/// Fills the front of `buffer` and returns the count: 0 at the end, negative on failure.
/// Must not call back into its reader.
pub type tk_source_fn =
    Option<unsafe extern "C" fn(user: *mut c_void, buffer: *mut u8, capacity: usize) -> isize>;

/// Returns how many bytes it took; the rest is offered again. 0 is a failure, after which the sink is
/// not called again. Must not call back into its writer.
pub type tk_sink_fn = Option<unsafe extern "C" fn(user: *mut c_void, bytes: *const u8, len: usize) -> usize>;

pub(crate) enum Input {
    Callback(unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> isize, *mut c_void),
    #[cfg(feature = "hosted")]
    File(InputFile),
}

impl Source for Input {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        match self {
            Self::Callback(source, user) => {
                // SAFETY: the header's contract for sources.
                let count = unsafe { source(*user, buffer.as_mut_ptr(), buffer.len()) };
                usize::try_from(count).map_err(|_| Cause::Read(0))
            }
            #[cfg(feature = "hosted")]
            Self::File(file) => file.read(buffer),
        }
    }
}

impl TraceSource for Input {
    fn reopen(&self) -> Result<Option<Self>, Cause> {
        match self {
            Self::Callback(..) => Ok(None),
            #[cfg(feature = "hosted")]
            Self::File(file) => Ok(file.reopen()?.map(Self::File)),
        }
    }

    fn stop_growing(&mut self) -> bool {
        match self {
            Self::Callback(..) => false,
            #[cfg(feature = "hosted")]
            Self::File(file) => file.stop_growing(),
        }
    }
}

pub(crate) enum Output {
    Callback(unsafe extern "C" fn(*mut c_void, *const u8, usize) -> usize, *mut c_void),
    #[cfg(feature = "hosted")]
    /// With a second descriptor once it is made rewritable.
    File(OutputFile, Option<Descriptor>),
}

impl Output {
    pub fn callback(sink: tk_sink_fn, user: *mut c_void) -> Result<Self, Status> {
        Ok(Self::Callback(sink.ok_or(BAD_ARGUMENT)?, user))
    }

    #[cfg(feature = "hosted")]
    pub fn create(path: &[u8], heap: tracekit_core::memory::Heap) -> Result<Self, Failure<'_>> {
        OutputFile::create(path, heap)
            .map(|file| Self::File(file, None))
            .map_err(|cause| Failure::named(cause, path))
    }

    /// False unless it is a regular file that can be read too.
    #[cfg(feature = "hosted")]
    pub fn make_rewritable(&mut self, heap: tracekit_core::memory::Heap) -> Result<bool, Cause> {
        let Self::File(file, second) = self else { return Ok(false) };
        let path = Path::new(&[file.path()], heap)?;
        if path.file_type() == Ok(libc::S_IFREG) {
            *second = Descriptor::open(&path, libc::O_RDWR).ok();
        }
        Ok(second.is_some())
    }

    /// For error messages.
    pub fn name(&self) -> &[u8] {
        match self {
            Self::Callback(..) => b"",
            #[cfg(feature = "hosted")]
            Self::File(file, _) => file.path(),
        }
    }

    /// Some file systems report a failed write only now.
    pub fn close(&mut self) -> Result<(), Cause> {
        match self {
            Self::Callback(..) => Ok(()),
            #[cfg(feature = "hosted")]
            Self::File(file, second) => {
                file.close().and(second.as_mut().map_or(Ok(()), Descriptor::close).map_err(Cause::Write))
            }
        }
    }
}

impl Sink for Output {
    fn write(&mut self, mut bytes: &[u8]) -> Result<(), Cause> {
        while !bytes.is_empty() {
            let taken = match self {
                // SAFETY: the header's contract for sinks.
                Self::Callback(sink, user) => unsafe { sink(*user, bytes.as_ptr(), bytes.len()) },
                #[cfg(feature = "hosted")]
                Self::File(file, _) => file.write_some(bytes)?,
            };
            bytes = bytes.get(taken..).filter(|_| taken > 0).ok_or(Cause::Write(0))?;
        }
        Ok(())
    }
}

#[cfg(feature = "hosted")]
impl Rewrite for Output {
    fn read_back(&mut self, mut offset: u64, mut buffer: &mut [u8]) -> Result<(), Cause> {
        let Self::File(_, Some(file)) = self else { return Err(Cause::Write(0)) };
        while !buffer.is_empty() {
            let count = file.read_at(offset, buffer)?;
            buffer = buffer.get_mut(count..).filter(|_| count > 0).ok_or(Cause::Read(0))?;
            offset += count as u64;
        }
        Ok(())
    }

    fn overwrite(&mut self, mut offset: u64, mut bytes: &[u8]) -> Result<(), Cause> {
        let Self::File(_, Some(file)) = self else { return Err(Cause::Write(0)) };
        while !bytes.is_empty() {
            // SAFETY: it reads within the slice.
            let count =
                retry(|| unsafe { libc::pwrite64(file.0, bytes.as_ptr().cast(), bytes.len(), offset as _) })
                    .map_err(Cause::Write)?;
            bytes = bytes.get(count..).filter(|_| count > 0).ok_or(Cause::Write(0))?;
            offset += count as u64;
        }
        Ok(())
    }
}

/// The size of a writer's buffer, given the option.
pub(crate) fn buffer_bytes(option: usize) -> usize {
    if option == 0 { 1 << 16 } else { option }
}

/// Runs `finish`, closes the output that it returns, reports the first failure, and frees the handle.
pub(crate) unsafe fn close_writer<T>(
    handle: *mut T,
    error: *mut tk_error,
    finish: impl FnOnce(&mut T) -> (Result<(), Cause>, &mut Output),
) -> tk_status {
    if handle.is_null() {
        return TK_OK;
    }
    // SAFETY: the header's contract; the handle is freed only after the report has used its name.
    unsafe {
        let finished = exclusive(handle).map(finish);
        let status = reported(error, || {
            let (finished, output) = finished?;
            finished.and(output.close()).map(|()| TK_OK).map_err(|cause| Failure::named(cause, output.name()))
        });
        close_handle(handle);
        status
    }
}
