//! The directory on disk, and the room that its files may take.

use super::options::DirectoryOptions;
use crate::files::Path;
use crate::memory::Mapping;
use crate::system::{retry, up_to_nul};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use tracekit_core::Cause;
use tracekit_core::recorder::Loss;
use tracekit_core::text::TextBuilder;

pub const SMALLEST_BUFFER_BYTES: usize = 1 << 13;
const DEFAULT_BUFFER_BYTES: usize = 1 << 17;
const LARGEST_BUFFER_BYTES: usize = 1 << 30;
const SMALLEST_CAP_BYTES: u64 = 1 << 16;
/// The cap is counted in these, so that 32 bits go far.
const UNIT_BYTES: usize = 64;
const LONGEST_NAME: usize = 80;
pub const PATH_BYTES: usize = libc::PATH_MAX as usize;

/// Btrfs, ZFS, bcachefs and NILFS, and an overlay, which may lie on any of them.
const COPY_ON_WRITE: [u32; 5] = [0x9123_683e, 0x2fc1_2fc1, 0xca45_1a4e, 0x3434, 0x794c_7630];
/// More than a disk takes in the 100 ms for which a look at its free space holds.
const LOW_SPACE_BYTES: u64 = 1 << 28;

/// Why a directory drops an event.
pub const LOSSES: [Loss; 3] = [Loss::Unwritable, Loss::Capped, Loss::Interrupted];

/// A value for each of those.
#[derive(Default)]
pub struct PerLoss<T>(pub [T; LOSSES.len()]);

impl<T> PerLoss<T> {
    pub fn of(&self, loss: Loss) -> &T {
        let [unwritable, capped, interrupted] = &self.0;
        match loss {
            Loss::Capped => capped,
            Loss::Interrupted => interrupted,
            _ => unwritable,
        }
    }
}

/// What a process shares with its forks.
struct Family {
    units_left: AtomicUsize,
    unfiled: PerLoss<AtomicUsize>,
}

pub struct Disk {
    /// Absolute, and padded with NULs.
    directory: [u8; PATH_BYTES],
    buffer_bytes: AtomicUsize,
    pub file_mode: libc::mode_t,
    has_cap: bool,
    is_copy_on_write: bool,
    was_low: AtomicBool,
    family: Mapping,
    first_error: AtomicI32,
}

impl Disk {
    pub fn new(directory: Path, options: &DirectoryOptions<'_>) -> Result<Self, Cause> {
        let &DirectoryOptions { buffer_bytes, max_bytes, is_shared, .. } = options;
        let mut buffer_bytes = if buffer_bytes == 0 { DEFAULT_BUFFER_BYTES } else { buffer_bytes };
        if !(SMALLEST_BUFFER_BYTES..=LARGEST_BUFFER_BYTES).contains(&buffer_bytes)
            || (1..SMALLEST_CAP_BYTES).contains(&max_bytes)
        {
            return Err(Cause::BadFolderLimits);
        }
        make_directories(&directory, if is_shared { 0o777 } else { 0o700 })?;
        let directory = directory.absolute()?;
        if directory.bytes().len() + LONGEST_NAME > PATH_BYTES {
            return Err(Cause::Write(libc::ENAMETOOLONG));
        }
        if max_bytes > 0 {
            buffer_bytes =
                (max_bytes / 16).min(buffer_bytes as u64).max(SMALLEST_BUFFER_BYTES as u64) as usize;
        }
        let mut disk = Self {
            directory: [0; PATH_BYTES],
            buffer_bytes: (buffer_bytes & !(UNIT_BYTES - 1)).into(),
            file_mode: if is_shared { 0o666 } else { 0o600 },
            has_cap: max_bytes > 0,
            is_copy_on_write: false,
            was_low: false.into(),
            family: Mapping::shared(size_of::<Family>(), -1)?,
            first_error: 0.into(),
        };
        TextBuilder::new(&mut disk.directory).text(directory.bytes());
        disk.is_copy_on_write =
            disk.status().is_some_and(|status| COPY_ON_WRITE.contains(&(status.f_type as u32)));
        disk.family()
            .units_left
            .store(usize::try_from(max_bytes / UNIT_BYTES as u64).unwrap_or(usize::MAX), Relaxed);
        Ok(disk)
    }

    pub fn path(&self) -> &[u8] {
        up_to_nul(&self.directory)
    }

    /// For a thread's next buffer.
    pub fn buffer_bytes(&self) -> usize {
        self.buffer_bytes.load(Relaxed)
    }

    /// For when the process is exiting, and will leave any further buffers behind.
    pub fn use_small_buffers(&self) {
        self.buffer_bytes.store(SMALLEST_BUFFER_BYTES, Relaxed);
    }

    fn status(&self) -> Option<libc::statfs64> {
        let mut status = core::mem::MaybeUninit::uninit();
        // SAFETY: the path ends in a NUL, and the status is read only after it was written.
        unsafe {
            (libc::statfs64(self.directory.as_ptr().cast(), status.as_mut_ptr()) == 0)
                .then(|| status.assume_init())
        }
    }

    /// Whether a store to a mapped file might soon need a block that is not there, and so raise SIGBUS.
    /// Other file systems keep the blocks that a buffer has reserved.
    #[allow(clippy::unnecessary_cast, reason = "the types differ between targets")]
    pub fn is_low(&self) -> bool {
        if self.is_copy_on_write
            && let Some(status) = self.status()
        {
            self.was_low.store(
                (status.f_bavail as u64).saturating_mul(status.f_bsize as u64) < LOW_SPACE_BYTES,
                Relaxed,
            );
        }
        self.was_low()
    }

    /// The last answer to that, with no system call.
    pub fn was_low(&self) -> bool {
        self.was_low.load(Relaxed)
    }

    /// The first failure to write.
    pub fn failure(&self) -> Result<(), Cause> {
        match self.first_error.load(Relaxed) {
            0 => Ok(()),
            number => Err(Cause::Write(number)),
        }
    }

    pub fn fail(&self, cause: Cause) -> Loss {
        let number = if let Cause::Write(number @ 1..) = cause { number } else { libc::EIO };
        _ = self.first_error.compare_exchange(0, number, Relaxed, Relaxed);
        Loss::Unwritable
    }

    fn family(&self) -> &Family {
        // SAFETY: the mapping is aligned, large enough, and lives as long as `self`.
        unsafe { &*self.family.start.cast() }
    }

    /// Lost events that are not counted in any file yet. Any process of the family may take them into its own.
    pub fn unfiled(&self) -> &PerLoss<AtomicUsize> {
        &self.family().unfiled
    }

    /// Counts these bytes against the cap.
    pub fn take(&self, bytes: usize) -> Result<(), Loss> {
        let less = |left: usize| left.checked_sub(bytes.div_ceil(UNIT_BYTES));
        let is_refused =
            self.has_cap && self.family().units_left.fetch_update(Relaxed, Relaxed, less).is_err();
        if is_refused { Err(Loss::Capped) } else { Ok(()) }
    }

    pub fn give_back(&self, bytes: usize) {
        if self.has_cap {
            self.family().units_left.fetch_add(bytes / UNIT_BYTES, Relaxed);
        }
    }
}

/// Makes the directory and any that are missing above it. Those that exist keep their mode.
fn make_directories(path: &Path, mode: libc::mode_t) -> Result<(), Cause> {
    let bytes = path.bytes();
    for end in (1..=bytes.len()).filter(|&end| bytes.get(end).is_none_or(|&byte| byte == b'/')) {
        let directory = Path::new(&[bytes.get(..end).unwrap_or_default()], path.heap())?;
        // SAFETY: the path ends in a NUL.
        let made = retry(|| unsafe { libc::mkdir(directory.as_ptr(), mode) } as isize);
        if let (Err(number), Err(_)) = (made, directory.file_type()) {
            return Err(Cause::Write(number));
        }
    }
    if bytes.is_empty() { Err(Cause::Write(libc::ENOENT)) } else { Ok(()) }
}
