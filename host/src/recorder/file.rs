//! A rastro file and its buffer. No descriptor is kept between flushes, so the program may close or use up
//! its own as it likes.
//!
//! The buffer is usually a mapped `.tail` file, whose events outlive the process. Where that is not safe it is
//! private memory, and the writer flushes after every event.

use super::disk::{Disk, PATH_BYTES};
use crate::files::Descriptor;
use crate::memory::Mapping;
use crate::system::errno;
use tracekit_core::Cause;
use tracekit_core::rastro::Origin;
use tracekit_core::recorder::{Loss, TAIL_EXTENSION, Tail};
use tracekit_core::text::TextBuilder;

const NEW_FILE: i32 = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL;

/// Dropping it leaves both files as they are.
pub struct File {
    pub tail: Tail<'static>,
    memory: Mapping,
    name: FileName,
    is_mapped: bool,
    /// It stays until its events are in the rastro file, even once it is no longer mapped.
    has_tail_file: bool,
    /// What the buffer counts for under the cap.
    reserved_bytes: usize,
}

#[derive(Clone, Copy)]
struct FileName {
    ids: (u64, u64),
    /// Above 0 if an earlier file has the same ids.
    copy: u64,
}

impl File {
    pub fn create(disk: &Disk, origin: &Origin, buffer_bytes: usize, time_ns: u64) -> Result<Self, Loss> {
        disk.take(buffer_bytes)?;
        let name = |copy| FileName { ids: (origin.id1, origin.id2), copy };
        let names = (first_unused(|copy| name(copy).exists(disk))..u64::MAX).map(name);
        let mut tries = names.map(|name| Self::create_as(name, disk, origin, buffer_bytes, time_ns));
        let created = tries.find(|created| !matches!(created, Err(Cause::Write(libc::EEXIST))));
        created.unwrap_or(Err(Cause::Write(0))).map_err(|cause| {
            disk.give_back(buffer_bytes);
            disk.fail(cause)
        })
    }

    /// With a mapped buffer, the rastro file is never without its INIT, which is in the buffer first.
    fn create_as(
        name: FileName,
        disk: &Disk,
        origin: &Origin,
        buffer_bytes: usize,
        time_ns: u64,
    ) -> Result<Self, Cause> {
        if name.exists(disk) {
            return Err(Cause::Write(libc::EEXIST));
        }
        let is_mapped = !disk.is_low();
        let memory =
            if is_mapped { name.map_tail_file(disk, buffer_bytes) } else { Mapping::private(buffer_bytes) }?;
        // SAFETY: the mapping is kept beside the tail.
        let tail = Tail::begin(unsafe { memory.words() }, origin, time_ns);
        let begun = tail.and_then(|tail| name.open(disk, b"", NEW_FILE).map(|_| tail));
        if begun.is_err() && is_mapped {
            name.remove(disk, TAIL_EXTENSION);
        }
        let mut file = Self {
            tail: begun?,
            memory,
            name,
            is_mapped,
            has_tail_file: is_mapped,
            reserved_bytes: buffer_bytes,
        };
        if !is_mapped {
            file.write(disk).inspect_err(|_| name.remove(disk, b""))?;
        }
        Ok(file)
    }

    pub fn buffer_start(&self) -> usize {
        self.memory.start as usize
    }

    pub fn buffer_bytes(&self) -> usize {
        self.memory.len
    }

    /// Whether an event in the buffer outlives the process.
    pub fn is_mapped(&self) -> bool {
        self.is_mapped
    }

    /// Stops storing to the `.tail` file if the disk is nearly full. Call it before any store, in every 100 ms.
    pub fn unmap_if_unsafe(&mut self, disk: &Disk) {
        if disk.is_low() {
            self.unmap();
        }
    }

    fn unmap(&mut self) {
        if self.is_mapped
            && let Ok(memory) = Mapping::private(self.memory.len)
        {
            self.move_to(memory, false);
        }
    }

    /// Makes a `.tail` file again, if it has none and can have one.
    pub fn map_if_safe(&mut self, disk: &Disk, buffer_bytes: usize) {
        if self.has_tail_file || !self.tail.is_empty() || disk.was_low() {
            return;
        }
        let more_bytes = buffer_bytes.saturating_sub(self.reserved_bytes);
        if disk.take(more_bytes).is_ok() {
            self.reserved_bytes += more_bytes;
            if let Ok(memory) = self.name.map_tail_file(disk, buffer_bytes) {
                self.has_tail_file = true;
                self.move_to(memory, true);
            }
        }
    }

    fn move_to(&mut self, memory: Mapping, is_mapped: bool) {
        // SAFETY: the mapping is kept beside the tail.
        self.tail.move_to(unsafe { memory.words() });
        (self.memory, self.is_mapped) = (memory, is_mapped);
    }

    /// Empties the buffer into the rastro file, or leaves both as they were.
    pub fn flush(&mut self, disk: &Disk) -> Result<(), Loss> {
        let bytes = 4 * self.tail.len();
        disk.take(bytes)?;
        self.write(disk).map_err(|cause| {
            disk.give_back(bytes);
            disk.fail(cause)
        })
    }

    /// Flushes, and removes the `.tail` file, whose place under the cap the events take. If they cannot be
    /// written, it stays, and this returns false.
    pub fn release_buffer(&mut self, disk: &Disk) -> bool {
        let bytes = 4 * self.tail.len();
        if let Err(cause) = self.write(disk) {
            disk.fail(cause);
            return false;
        }
        self.unmap();
        self.remove_unmapped_tail_file(disk);
        disk.give_back(core::mem::take(&mut self.reserved_bytes).saturating_sub(bytes));
        true
    }

    fn remove_unmapped_tail_file(&mut self, disk: &Disk) {
        if self.has_tail_file && !self.is_mapped {
            self.name.remove(disk, TAIL_EXTENSION);
            self.has_tail_file = false;
        }
    }

    fn write(&mut self, disk: &Disk) -> Result<(), Cause> {
        let (words, offset) = self.tail.pending();
        let (mut done, len) = (0, size_of_val(words));
        check_size_limit(offset + len as u64)?;
        let file = self.name.open(disk, b"", libc::O_WRONLY)?;
        while done < len {
            let at = (offset + done as u64) as i64;
            // SAFETY: it reads within the words.
            let count =
                unsafe { libc::pwrite64(file.0, words.as_ptr().byte_add(done).cast(), len - done, at) };
            if count <= 0 {
                let cause = Cause::Write(errno());
                // The count of what is lost will change in the buffer, so no part of it may stay here.
                // SAFETY: it takes only numbers.
                unsafe { libc::ftruncate64(file.0, offset as i64) };
                return Err(cause);
            }
            done += count as usize;
        }
        // This write may be what has filled the disk.
        self.unmap_if_unsafe(disk);
        self.tail.flushed();
        self.remove_unmapped_tail_file(disk);
        Ok(())
    }
}

impl FileName {
    fn with_path<R>(
        self,
        disk: &Disk,
        extension: &[u8],
        work: impl FnOnce(*const core::ffi::c_char) -> R,
    ) -> R {
        let mut buffer = [0; PATH_BYTES];
        let mut path = TextBuilder::new(&mut buffer);
        path.text(disk.path()).text("/rastro-").decimal(self.ids.0).text("-").decimal(self.ids.1);
        if self.copy > 0 {
            path.text("-").decimal(self.copy);
        }
        work(path.text(".rst").text(extension).text([0]).bytes().as_ptr().cast())
    }

    fn exists(self, disk: &Disk) -> bool {
        // SAFETY: the path ends in a NUL.
        self.with_path(disk, b"", |path| unsafe { libc::access(path, libc::F_OK) }) == 0
    }

    fn open(self, disk: &Disk, extension: &[u8], flags: i32) -> Result<Descriptor, Cause> {
        // SAFETY: the path ends in a NUL.
        self.with_path(disk, extension, |path| unsafe { Descriptor::open_raw(path, flags, disk.file_mode) })
            .map_err(Cause::Write)
    }

    fn remove(self, disk: &Disk, extension: &[u8]) {
        // SAFETY: the path ends in a NUL.
        self.with_path(disk, extension, |path| unsafe { libc::unlink(path) });
    }

    fn map_tail_file(self, disk: &Disk, bytes: usize) -> Result<Mapping, Cause> {
        check_size_limit(bytes as u64)?;
        let file = self.open(disk, TAIL_EXTENSION, NEW_FILE)?;
        // Without its blocks, a store to the mapping would kill the program once the disk is full.
        // SAFETY: it takes only numbers.
        match unsafe { libc::posix_fallocate64(file.0, 0, bytes as i64) } {
            0 => Mapping::shared(bytes, file.0),
            number => Err(Cause::Write(number)),
        }
        .inspect_err(|_| self.remove(disk, TAIL_EXTENSION))
    }
}

/// Copies are numbered with no gaps, so a galloping search finds the next of thousands in a few looks.
fn first_unused(is_used: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, 0);
    while high < u64::from(u32::MAX) && is_used(high) {
        (low, high) = (high + 1, 2 * high + 1);
    }
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if is_used(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low
}

/// Going past `ulimit -f` would kill the program with SIGXFSZ.
fn check_size_limit(size: u64) -> Result<(), Cause> {
    let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: 0 };
    // SAFETY: it writes the limit.
    unsafe { libc::getrlimit64(libc::RLIMIT_FSIZE, &mut limit) };
    if size <= limit.rlim_cur { Ok(()) } else { Err(Cause::Write(libc::EFBIG)) }
}
