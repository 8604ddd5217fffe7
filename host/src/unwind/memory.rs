//! Reads memory that may be gone at any moment, or is another process's.

use crate::probe;
use core::ops::Range;

pub const WORD: usize = size_of::<usize>();
/// No system has smaller pages.
pub const PAGE: usize = 4096;
const WINDOW_BYTES: usize = 1024;

/// Whose memory it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Process {
    Own,
    /// A seccomp filter may kill it for an unusual system call.
    OwnInSandbox,
    Other(libc::pid_t),
}

impl Process {
    pub fn own() -> Self {
        // SAFETY: it takes only numbers.
        if unsafe { libc::prctl(libc::PR_GET_SECCOMP) } == 0 { Self::Own } else { Self::OwnInSandbox }
    }

    pub fn copy(self, address: usize, buffer: &mut [u8]) -> Option<()> {
        match self {
            Self::Other(pid) => probe::copy_from_process(pid, address, buffer).ok(),
            Self::Own => match probe::copy_from_process(crate::system::process_id() as _, address, buffer) {
                Err(libc::ENOSYS | libc::EPERM) => probe::copy(address, buffer),
                outcome => outcome.ok(),
            },
            Self::OwnInSandbox => probe::copy(address, buffer),
        }
    }

    pub fn read<const N: usize>(self, address: usize) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.copy(address, &mut bytes).map(|()| bytes)
    }

    /// Whether the aligned word has this value; `None` if it cannot be read.
    #[inline(never)]
    pub fn word_equals(self, address: usize, expected: u32) -> Option<bool> {
        let quickly =
            if matches!(self, Self::Other(_)) { None } else { probe::word_equals(address, expected) };
        // Protection keys hide a JIT's code from a signal handler, but not from the copy.
        quickly.or_else(|| self.read(address).map(|bytes| u32::from_ne_bytes(bytes) == expected))
    }
}

/// Addresses that can be read with a plain load, perhaps from a copy.
#[derive(Clone, Copy, Default)]
pub struct Direct {
    start: usize,
    len: usize,
    /// Where the first byte really is.
    place: usize,
}

impl Direct {
    /// # Safety
    /// The addresses stay readable while this is used.
    pub unsafe fn mapped(addresses: Range<usize>) -> Self {
        Self { start: addresses.start, len: addresses.len(), place: addresses.start }
    }

    /// # Safety
    /// The copy lives while this is used.
    pub unsafe fn copied(start: usize, copy: &[u8]) -> Self {
        Self { start, len: copy.len(), place: copy.as_ptr().expose_provenance() }
    }

    #[inline(always)]
    pub fn read<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        let offset = address.wrapping_sub(self.start);
        let place = core::ptr::with_exposed_provenance::<[u8; N]>(self.place.wrapping_add(offset));
        // SAFETY: the bytes are within the range that its maker vouched for.
        (offset < self.len.saturating_sub(N - 1)).then(|| unsafe { place.read() })
    }
}

/// What the kernel copied last. Zeros are an empty one.
pub struct Window {
    start: usize,
    len: usize,
    bytes: [u8; WINDOW_BYTES],
}

impl Window {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn read<const N: usize>(&mut self, process: Process, address: usize) -> Option<[u8; N]> {
        self.bytes_at(process, address, N)?.first_chunk().copied()
    }

    #[inline(never)]
    fn bytes_at(&mut self, process: Process, address: usize, len: usize) -> Option<&[u8]> {
        if address.wrapping_sub(self.start) >= self.len.saturating_sub(len - 1) {
            // A little behind as well, since saved registers lie below a return address.
            let (page, end) = (address & !(PAGE - 1), address.checked_add(len)?);
            let start = address.saturating_sub(WINDOW_BYTES / 8).max(page);
            let len = (end.checked_next_multiple_of(PAGE)? - start).min(WINDOW_BYTES);
            self.len = 0;
            process.copy(start, self.bytes.get_mut(..len)?)?;
            (self.start, self.len) = (start, len);
        }
        self.bytes.get(address - self.start..self.len)
    }
}

/// A module's bytes.
pub struct Memory<'a> {
    pub process: Process,
    pub direct: Direct,
    pub window: &'a mut Window,
}

impl Memory<'_> {
    #[inline(always)]
    pub fn read<const N: usize>(&mut self, address: usize) -> Option<[u8; N]> {
        self.direct.read(address).or_else(|| self.window.read(self.process, address))
    }

    pub fn u32(&mut self, address: usize) -> Option<u32> {
        self.read(address).map(u32::from_ne_bytes)
    }
}
