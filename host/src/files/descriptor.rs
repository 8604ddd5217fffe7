//! An open file, closed when it is dropped.

use super::path::Path;
use crate::system::{errno, retry};
use core::ffi::{c_char, c_int};
use tracekit_core::Cause;
use tracekit_core::io::{ReadAt, Source};
use tracekit_core::memory::{Heap, List};
use tracekit_core::symbols::Files;

pub struct Descriptor(pub c_int);

impl Descriptor {
    pub fn open(path: &Path, flags: c_int) -> Result<Self, i32> {
        // SAFETY: the path ends in a NUL.
        unsafe { Self::open_raw(path.as_ptr(), flags, 0o666) }
    }

    /// # Safety
    /// The path ends in a NUL.
    pub unsafe fn open_raw(path: *const c_char, flags: c_int, mode: libc::mode_t) -> Result<Self, i32> {
        // SAFETY: the caller's promise that the path ends in a NUL.
        let opened =
            retry(|| unsafe { libc::open64(path, flags | libc::O_CLOEXEC | libc::O_NOCTTY, mode) } as isize);
        opened.map(|number| Self(number as c_int))
    }

    /// Whether a read would not block, or comes not to within the time. A signal ends the wait.
    pub(super) fn is_readable_within(&self, timeout_ms: c_int) -> bool {
        let mut request = libc::pollfd { fd: self.0, events: libc::POLLIN, revents: 0 };
        // SAFETY: it is given one request, and writes only to that.
        let count = unsafe { libc::poll(&mut request, 1, timeout_ms) };
        count > 0 || (count < 0 && errno() != libc::EINTR)
    }

    /// Keeps a serial line from changing or echoing the bytes that arrive. The process's own terminal is left alone.
    pub(super) fn make_raw(&self) {
        let mut settings = core::mem::MaybeUninit::uninit();
        // SAFETY: the settings are used only once the first call has filled them in.
        unsafe {
            if libc::tcgetattr(self.0, settings.as_mut_ptr()) == 0 && libc::tcgetpgrp(self.0) < 0 {
                libc::cfmakeraw(settings.as_mut_ptr());
                libc::tcsetattr(self.0, libc::TCSANOW, settings.as_ptr());
            }
        }
    }

    /// Like `read`, for a pipe or a device. A line that hangs up or is unplugged has ended.
    pub(super) fn read_stream(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        match self.read(buffer) {
            Err(Cause::Read(libc::EIO | libc::ENXIO | libc::ENODEV | libc::ECONNRESET))
                if !self.is_seekable() =>
            {
                Ok(0)
            }
            outcome => outcome,
        }
    }

    fn is_seekable(&self) -> bool {
        // SAFETY: it only asks for the position.
        unsafe { libc::lseek(self.0, 0, libc::SEEK_CUR) >= 0 }
    }

    pub fn close(&mut self) -> Result<(), i32> {
        let number = core::mem::replace(&mut self.0, -1);
        // SAFETY: it is ours, and is closed once.
        if number < 0 || unsafe { libc::close(number) } == 0 { Ok(()) } else { Err(errno()) }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        _ = self.close();
    }
}

impl Source for Descriptor {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        // SAFETY: it writes within the buffer.
        retry(|| unsafe { libc::read(self.0, buffer.as_mut_ptr().cast(), buffer.len()) }).map_err(Cause::Read)
    }
}

impl ReadAt for Descriptor {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Cause> {
        let Ok(offset) = offset.try_into() else { return Ok(0) };
        // SAFETY: it writes within the buffer.
        retry(|| unsafe { libc::pread64(self.0, buffer.as_mut_ptr().cast(), buffer.len(), offset) })
            .map_err(Cause::Read)
    }
}

/// The files that the core reads by name.
pub struct SystemFiles(pub Heap);

impl Files for SystemFiles {
    type File = Descriptor;

    fn open(&mut self, path: &[u8]) -> Result<Descriptor, Cause> {
        Descriptor::open(&Path::new(&[path], self.0)?, libc::O_RDONLY).map_err(Cause::Read)
    }

    fn is_regular(&mut self, path: &[u8]) -> Result<bool, Cause> {
        Ok(Path::new(&[path], self.0)?.file_type() == Ok(libc::S_IFREG))
    }

    fn real_path(&mut self, path: &[u8], heap: Heap) -> Result<List<u8>, Cause> {
        Ok(Path::new(&[path], heap)?.resolved()?.into_bytes())
    }
}
