//! A stream's two files, and the room that all of them may take. No descriptor is kept between flushes,
//! so the program may close or use up its own as it likes.

use super::{DirectoryOptions, write_failure};
use crate::files::{Descriptor, Path};
use crate::memory::Mapping;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicUsize};
use tracekit_core::Cause;
use tracekit_core::rastro::Origin;
use tracekit_core::recorder::{Loss, TAIL_EXTENSION, Tail};
use tracekit_core::text::TextBuilder;

pub(super) const SMALLEST_BUFFER_BYTES: usize = 1 << 13;
const DEFAULT_BUFFER_BYTES: usize = 1 << 17;
const LARGEST_BUFFER_BYTES: usize = 1 << 30;
const SMALLEST_CAP_BYTES: u64 = 1 << 16;
/// The cap is counted in these, so that 32 bits go far.
const UNIT_BYTES: usize = 64;
const LONGEST_NAME: usize = 80;

/// A file's path, with a NUL and room for the ending of its buffer's.
pub(super) type PathRoom = [u8; libc::PATH_MAX as usize];

/// What a process shares with its forks.
struct Family {
    units_left: AtomicUsize,
    orphaned_losses: AtomicUsize,
}

pub struct Disk {
    directory: Path,
    pub buffer_bytes: usize,
    mode: libc::mode_t,
    has_cap: bool,
    family: Mapping,
    first_error: AtomicI32,
}

impl Disk {
    pub fn new(
        directory: Path,
        &DirectoryOptions { buffer_bytes, max_bytes, is_private, .. }: &DirectoryOptions<'_>,
    ) -> Result<Self, Cause> {
        let mut buffer_bytes = if buffer_bytes == 0 { DEFAULT_BUFFER_BYTES } else { buffer_bytes };
        if !(SMALLEST_BUFFER_BYTES..=LARGEST_BUFFER_BYTES).contains(&buffer_bytes)
            || (1..SMALLEST_CAP_BYTES).contains(&max_bytes)
        {
            return Err(Cause::BadFolderLimits);
        }
        directory.make_directories()?;
        let directory = directory.absolute()?;
        if directory.bytes().len() + LONGEST_NAME > size_of::<PathRoom>() {
            return Err(Cause::Write(libc::ENAMETOOLONG));
        }
        if max_bytes > 0 {
            buffer_bytes =
                (max_bytes / 16).min(buffer_bytes as u64).max(SMALLEST_BUFFER_BYTES as u64) as usize;
        }
        let (buffer_bytes, family) =
            (buffer_bytes & !(UNIT_BYTES - 1), Mapping::shared(size_of::<Family>(), -1)?);
        let disk = Self {
            directory,
            buffer_bytes,
            mode: if is_private { 0o600 } else { 0o666 },
            has_cap: max_bytes > 0,
            family,
            first_error: 0.into(),
        };
        disk.family()
            .units_left
            .store(usize::try_from(max_bytes / UNIT_BYTES as u64).unwrap_or(usize::MAX), Relaxed);
        Ok(disk)
    }

    pub fn path(&self) -> &[u8] {
        self.directory.bytes()
    }

    pub fn failure(&self) -> Result<(), Cause> {
        Some(self.first_error.load(Relaxed))
            .filter(|&number| number != 0)
            .map_or(Ok(()), |number| Err(Cause::Write(number)))
    }

    fn fail(&self, cause: Cause) -> Loss {
        let number = if let Cause::Write(number @ 1..) = cause { number } else { libc::EIO };
        _ = self.first_error.compare_exchange(0, number, Relaxed, Relaxed);
        Loss::Unwritable
    }

    fn family(&self) -> &Family {
        // SAFETY: the mapping is aligned, large enough, and lives as long as `self`.
        unsafe { &*self.family.start.cast() }
    }

    fn units(&self) -> Option<&AtomicUsize> {
        self.has_cap.then(|| &self.family().units_left)
    }

    /// Events that were lost by forked children who could make no file to say so.
    pub fn orphaned_losses(&self) -> &AtomicUsize {
        &self.family().orphaned_losses
    }

    /// Why those were lost.
    pub fn likely_loss(&self) -> Loss {
        let is_spent = |left: &AtomicUsize| left.load(Relaxed) < self.buffer_bytes / UNIT_BYTES;
        if self.units().is_some_and(is_spent) { Loss::Capped } else { Loss::Unwritable }
    }

    fn take(&self, bytes: usize) -> Result<(), Loss> {
        let less = |left: usize| left.checked_sub(bytes.div_ceil(UNIT_BYTES));
        self.units()
            .map_or(Ok(0), |left| left.fetch_update(Relaxed, Relaxed, less))
            .map(drop)
            .map_err(|_| Loss::Capped)
    }

    fn give_back(&self, bytes: usize) {
        self.units().inspect(|left| _ = left.fetch_add(bytes / UNIT_BYTES, Relaxed));
    }
}

/// A rastro file and its buffer. Dropping it leaves both as they are.
pub struct File {
    pub tail: Tail<'static>,
    buffer_bytes: usize,
    path_len: usize,
    _memory: Mapping,
}

impl File {
    /// The rastro file is never without its INIT, which is in the buffer before that file is made.
    pub fn create(
        disk: &Disk,
        path: &mut PathRoom,
        origin: &Origin,
        buffer_bytes: usize,
        now_ns: u64,
    ) -> Result<Self, Loss> {
        disk.take(buffer_bytes)?;
        // Ids come round again, and an earlier run may have left files.
        let mut tries = (0..).map(|copy| Self::create_copy(disk, path, origin, (copy, buffer_bytes), now_ns));
        let created = tries.find(|created| !matches!(created, Err(Cause::Write(libc::EEXIST))));
        created.unwrap_or(Err(Cause::Write(0))).map_err(|cause| {
            disk.give_back(buffer_bytes);
            disk.fail(cause)
        })
    }

    fn create_copy(
        disk: &Disk,
        path: &mut PathRoom,
        origin: &Origin,
        (copy, buffer_bytes): (u64, usize),
        now_ns: u64,
    ) -> Result<Self, Cause> {
        let as_new = (libc::O_RDWR | libc::O_CREAT | libc::O_EXCL, disk.mode);
        let mut name = TextBuilder::new(path);
        name.text(disk.path()).text("/rastro-").decimal(origin.id1).text("-").decimal(origin.id2);
        if copy > 0 {
            name.text("-").decimal(copy);
        }
        let path_len = name.text(".rst").bytes().len();
        check_size_limit(buffer_bytes as u64)?;
        // SAFETY: the path ends in a NUL.
        if unsafe { libc::access(with_ending(path, path_len, b""), libc::F_OK) } == 0 {
            return Err(Cause::Write(libc::EEXIST));
        }
        let buffer_file = open(path, path_len, TAIL_EXTENSION, as_new)?;
        let mut finish = || {
            // Without its blocks, a store to the mapping would kill the program once the disk is full.
            // SAFETY: it takes only numbers.
            match unsafe { libc::posix_fallocate64(buffer_file.0, 0, buffer_bytes as i64) } {
                0 => {}
                number => return Err(Cause::Write(number)),
            }
            let memory = Mapping::shared(buffer_bytes, buffer_file.0)?;
            // SAFETY: the mapping is kept beside the tail.
            let tail = Tail::begin(unsafe { memory.words() }, origin, now_ns)?;
            open(path, path_len, b"", as_new)?;
            Ok(Self { tail, buffer_bytes, path_len, _memory: memory })
        };
        finish().inspect_err(|_| remove_buffer(path, path_len))
    }

    /// Empties the buffer into the rastro file, or leaves both as they were.
    pub fn flush(&self, disk: &Disk, path: &mut PathRoom) -> Result<(), Loss> {
        let bytes = 4 * self.tail.len();
        disk.take(bytes)?;
        self.write(path).map_err(|cause| {
            disk.give_back(bytes);
            disk.fail(cause)
        })
    }

    /// The last events take the place of their buffer under the cap. If they cannot be written, it stays.
    pub fn close(self, disk: &Disk, path: &mut PathRoom) {
        let bytes = 4 * self.tail.len();
        match self.write(path) {
            Ok(()) => {
                remove_buffer(path, self.path_len);
                disk.give_back(self.buffer_bytes - bytes);
            }
            Err(cause) => _ = disk.fail(cause),
        }
    }

    fn write(&self, path: &mut PathRoom) -> Result<(), Cause> {
        let (words, offset) = self.tail.pending();
        let (mut done, len) = (0, size_of_val(words));
        check_size_limit(offset + len as u64)?;
        let file = open(path, self.path_len, b"", (libc::O_WRONLY, 0))?;
        while done < len {
            // SAFETY: it reads within the words.
            let count = unsafe {
                libc::pwrite64(
                    file.0,
                    words.as_ptr().byte_add(done).cast(),
                    len - done,
                    (offset + done as u64) as i64,
                )
            };
            if count <= 0 {
                let cause = write_failure();
                // The count of what is lost will change in the buffer, so no part of it may stay here.
                // SAFETY: it takes only numbers.
                unsafe { libc::ftruncate64(file.0, offset as i64) };
                return Err(cause);
            }
            done += count as usize;
        }
        self.tail.flushed();
        Ok(())
    }
}

fn with_ending(path: &mut PathRoom, len: usize, ending: &[u8]) -> *const core::ffi::c_char {
    TextBuilder::new(path.get_mut(len..).unwrap_or_default()).text(ending).text([0]);
    path.as_ptr().cast()
}

fn open(
    path: &mut PathRoom,
    len: usize,
    ending: &[u8],
    (flags, mode): (i32, libc::mode_t),
) -> Result<Descriptor, Cause> {
    // SAFETY: the path ends in a NUL.
    unsafe { Descriptor::open_raw(with_ending(path, len, ending), flags, mode) }.map_err(Cause::Write)
}

fn remove_buffer(path: &mut PathRoom, len: usize) {
    // SAFETY: the path ends in a NUL.
    unsafe { libc::unlink(with_ending(path, len, TAIL_EXTENSION)) };
}

/// Going past `ulimit -f` would kill the program with SIGXFSZ.
fn check_size_limit(size: u64) -> Result<(), Cause> {
    let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: 0 };
    // SAFETY: it writes the limit.
    unsafe { libc::getrlimit64(libc::RLIMIT_FSIZE, &mut limit) };
    if size <= limit.rlim_cur { Ok(()) } else { Err(Cause::Write(libc::EFBIG)) }
}
