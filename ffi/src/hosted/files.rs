//! Files. A regular input file is open only during each read, so any number can be read side by side.

use super::{errno, up_to_nul};
use core::ffi::{c_char, c_int};
use tracekit_core::Cause;
use tracekit_core::io::{ReadAt, Source};
use tracekit_core::memory::{Heap, List};
use tracekit_core::recorder::{TAIL_EXTENSION, read_with_tail};
use tracekit_core::symbols::Files;

/// Bytes that end in a NUL.
pub struct Path(List<u8>);

impl Path {
    pub fn new(parts: &[&[u8]], heap: Heap) -> Result<Self, Cause> {
        let mut bytes = List::new(heap);
        bytes.reserve_exact(parts.iter().map(|part| part.len()).sum::<usize>() + 1)?;
        parts.iter().try_for_each(|part| bytes.extend(part))?;
        bytes.push(0)?;
        Ok(Self(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        up_to_nul(&self.0)
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }

    /// The `S_IFMT` bits of what it names.
    pub(super) fn file_type(&self) -> Result<libc::mode_t, Cause> {
        let mut status = core::mem::MaybeUninit::uninit();
        // SAFETY: the path ends in a NUL, and the status is read only after it was written.
        unsafe {
            retry(|| libc::stat64(self.as_ptr(), status.as_mut_ptr()) as isize).map_err(Cause::Read)?;
            Ok(status.assume_init().st_mode & libc::S_IFMT)
        }
    }

    /// Zeros where they cannot be read.
    pub(super) fn first_bytes(&self) -> [u8; 4] {
        let mut bytes = [0; 4];
        if let Ok(mut descriptor) = Descriptor::open(self, libc::O_RDONLY) {
            _ = descriptor.read(&mut bytes);
        }
        bytes
    }

    /// Makes it a directory, along with any that are missing above it.
    pub(super) fn make_directories(&self) -> Result<(), Cause> {
        let ends = self.0.iter().enumerate().skip(1).filter(|(_, byte)| b"/\0".contains(byte));
        for (end, _) in ends {
            let directory = Self::new(&[self.0.get(..end).unwrap_or_default()], self.0.heap())?;
            // SAFETY: the path ends in a NUL.
            let made = retry(|| unsafe { libc::mkdir(directory.as_ptr(), 0o777) } as isize);
            if let (Err(number), Err(_)) = (made, directory.file_type()) {
                return Err(Cause::Write(number));
            }
        }
        if self.bytes().is_empty() { Err(Cause::Write(libc::ENOENT)) } else { Ok(()) }
    }

    /// Without symbolic links, if that can be had.
    pub fn resolved(&self) -> Result<Self, Cause> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        // SAFETY: the path ends in a NUL, and the buffer has the size that the call assumes.
        let failed = unsafe { libc::realpath(self.as_ptr(), buffer.as_mut_ptr().cast()) }.is_null();
        Self::new(&[if failed { self.bytes() } else { up_to_nul(&buffer) }], self.0.heap())
    }

    /// The same file, whatever becomes of the working directory.
    pub fn absolute(&self) -> Result<Self, Cause> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        // SAFETY: it writes within the length given.
        let is_relative = !self.0.starts_with(b"/")
            && !unsafe { libc::getcwd(buffer.as_mut_ptr().cast(), buffer.len()) }.is_null();
        let parts = [up_to_nul(&buffer), b"/", self.bytes()];
        Self::new(if is_relative { &parts } else { &parts[2..] }, self.0.heap())
    }
}

/// Repeats a system call that a signal interrupts. The error is `errno`.
fn retry(mut call: impl FnMut() -> isize) -> Result<usize, i32> {
    loop {
        match usize::try_from(call()).map_err(|_| errno()) {
            Err(libc::EINTR) => {}
            outcome => return outcome,
        }
    }
}

pub struct Descriptor(pub(super) c_int);

impl Descriptor {
    fn open(path: &Path, flags: c_int) -> Result<Self, i32> {
        // SAFETY: the path ends in a NUL.
        unsafe { Self::open_raw(path.as_ptr(), flags, 0o666) }
    }

    pub(super) unsafe fn open_raw(
        path: *const c_char,
        flags: c_int,
        mode: libc::mode_t,
    ) -> Result<Self, i32> {
        // SAFETY: the caller's promise that the path ends in a NUL.
        let opened = retry(|| unsafe { libc::open64(path, flags | libc::O_CLOEXEC, mode) } as isize);
        opened.map(|number| Self(number as c_int))
    }

    fn close(&mut self) -> Result<(), i32> {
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

pub struct InputFile(Reading);

enum Reading {
    Regular { path: Path, tail_path: Path, offset: u64 },
    Stream(Descriptor),
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let descriptor = Descriptor::open(path, libc::O_RDONLY).map_err(Cause::Read)?;
        Ok(Self(match path.file_type()? {
            libc::S_IFREG => {
                let path = path.absolute()?;
                Reading::Regular {
                    tail_path: Path::new(&[path.bytes(), TAIL_EXTENSION], path.0.heap())?,
                    path,
                    offset: 0,
                }
            }
            _ => Reading::Stream(descriptor),
        }))
    }
}

impl Source for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        match &mut self.0 {
            Reading::Stream(file) => file.read(buffer),
            Reading::Regular { path, tail_path, offset } => {
                let open = |path| Descriptor::open(path, libc::O_RDONLY).map_err(Cause::Read);
                let count = read_with_tail(open(path)?, || open(tail_path).ok(), *offset, buffer)?;
                *offset += count as u64;
                Ok(count)
            }
        }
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

pub struct SystemFiles(pub Heap);

impl Files for SystemFiles {
    type File = Descriptor;

    fn open(&mut self, path: &[u8]) -> Result<Descriptor, Cause> {
        Descriptor::open(&Path::new(&[path], self.0)?, libc::O_RDONLY).map_err(Cause::Read)
    }

    fn real_path(&mut self, path: &[u8], heap: Heap) -> Result<List<u8>, Cause> {
        let Path(mut bytes) = Path::new(&[path], heap)?.resolved()?;
        bytes.pop();
        Ok(bytes)
    }
}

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
