//! Memory from `malloc` and from the kernel.

use crate::system::errno;
use core::ffi::{c_int, c_void};
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use tracekit_core::Cause;
use tracekit_core::memory::Heap;
use tracekit_core::recorder::Word;

// SAFETY: these are `realloc` and `free` themselves.
pub const MALLOC: Heap = unsafe { Heap::new(resize, null_mut()) };

unsafe extern "C" fn resize(_: *mut c_void, block: *mut c_void, _: usize, size: usize) -> *mut c_void {
    // SAFETY: a heap passes null or a live block of its own.
    unsafe {
        if size > 0 {
            return libc::realloc(block, size);
        }
        libc::free(block);
    }
    null_mut()
}

/// Memory from the kernel, which unlike malloc's may be asked for anywhere.
pub struct Mapping {
    pub start: *mut c_void,
    pub len: usize,
}

impl Mapping {
    pub fn private(len: usize) -> Result<Self, Cause> {
        Self::anonymous(len, libc::PROT_READ | libc::PROT_WRITE)
    }

    /// Addresses alone, which cannot be read or written yet.
    pub fn reserved(len: usize) -> Result<Self, Cause> {
        Self::anonymous(len, libc::PROT_NONE)
    }

    /// The call is raw: a hook on `mmap` may record, and recording needs such memory before it can guard itself.
    fn anonymous(len: usize, access: c_int) -> Result<Self, Cause> {
        #[cfg(target_pointer_width = "64")]
        use libc::SYS_mmap as MMAP;
        #[cfg(target_pointer_width = "32")]
        use libc::SYS_mmap2 as MMAP;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, wherever the kernel likes.
        let start =
            unsafe { libc::syscall(MMAP, 0usize, len, access as usize, flags as usize, -1isize, 0usize) }
                as *mut c_void;
        if start == libc::MAP_FAILED { Err(Cause::NoMemory) } else { Ok(Self { start, len }) }
    }

    /// Of a file or, for -1, of memory that forks share.
    pub fn shared(len: usize, descriptor: c_int) -> Result<Self, Cause> {
        let flags = libc::MAP_SHARED | if descriptor < 0 { libc::MAP_ANONYMOUS } else { 0 };
        // SAFETY: a new mapping, wherever the kernel likes.
        let start =
            unsafe { libc::mmap(null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, descriptor, 0) };
        if start == libc::MAP_FAILED { Err(Cause::Write(errno())) } else { Ok(Self { start, len }) }
    }

    /// # Safety
    /// The words must not be used once the mapping is dropped.
    pub unsafe fn words(&self) -> &'static [Word] {
        // SAFETY: the memory is mapped, and any bits make a word.
        unsafe { core::slice::from_raw_parts(self.start.cast(), self.len / size_of::<Word>()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        unsafe { libc::munmap(self.start, self.len) };
    }
}

/// Puts private memory in the place of a mapping, given as its start and length.
///
/// # Safety
/// The mapping is the caller's, and zeros are valid in it.
pub unsafe fn replace_with_zeros((start, len): (usize, usize)) {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the caller's promise. With a length of 0 it does nothing.
    unsafe { libc::mmap(start as *mut c_void, len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
}

/// Room for `count` values that is never given back. It takes no lock.
pub fn permanent<T>(count: usize) -> Result<&'static mut [MaybeUninit<T>], Cause> {
    let layout = core::alloc::Layout::array::<T>(count).map_err(|_| Cause::NoMemory)?;
    let start = allocate_permanently(layout.size(), layout.align())?;
    // SAFETY: the bytes are aligned, and are given out only once.
    Ok(unsafe { core::slice::from_raw_parts_mut(start.cast(), count) })
}

/// Moves a value to such room.
#[inline(always)]
pub fn leak<T>(value: T) -> Result<&'static mut T, Cause> {
    Ok(permanent(1)?.first_mut().ok_or(Cause::NoMemory)?.write(value))
}

#[inline(never)]
fn allocate_permanently(bytes: usize, alignment: usize) -> Result<*mut c_void, Cause> {
    const CHUNK_BYTES: usize = 1 << 16;
    /// A chunk starts with the count of its bytes that are in use.
    static CHUNK: AtomicPtr<AtomicUsize> = AtomicPtr::new(null_mut());
    if bytes > CHUNK_BYTES / 4 {
        return Mapping::private(bytes).map(|own| ManuallyDrop::new(own).start);
    }
    let start_after = |used: usize| (used.max(size_of::<AtomicUsize>()) + alignment - 1) & !(alignment - 1);
    let take = |used: usize| Some(start_after(used) + bytes).filter(|&end| end <= CHUNK_BYTES);
    loop {
        let chunk = CHUNK.load(Acquire);
        // SAFETY: chunks are never unmapped.
        let counter = unsafe { chunk.as_ref() };
        if let Some(Ok(used)) = counter.map(|used| used.fetch_update(Relaxed, Relaxed, take)) {
            return Ok(chunk.wrapping_byte_add(start_after(used)).cast());
        }
        let next = Mapping::private(CHUNK_BYTES)?;
        if CHUNK.compare_exchange(chunk, next.start.cast(), AcqRel, Acquire).is_ok() {
            core::mem::forget(next);
        }
    }
}
