//! Where the stacks of the calling thread and of the main thread are, found with no system call.
//!
//! `pthread_getattr_np` allocates. But glibc keeps a thread's block, its size and its guard's size side by side in the
//! thread's descriptor, which lies at the top of that very block, so the three words can be told by their values.

use super::memory::{PAGE, WORD};
use crate::system::thread_handle;
use core::ops::Range;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// No descriptor is shorter, and the three words are within this.
const DESCRIPTOR_BYTES: usize = if WORD == 8 { 1792 } else { 1024 };
const SMALLEST_STACK_BYTES: usize = 16384;
/// The descriptor and, on some processors, the thread's variables.
const MOST_BYTES_ABOVE_DESCRIPTOR: usize = 1 << 24;
/// The kernel places no mapping in this much room below the main stack.
const MAIN_GAP_BYTES: usize = 1 << 27;

pub struct OwnStacks {
    main: Range<usize>,
    main_thread: usize,
    /// Of the three words in a descriptor, or 0 until they have been found.
    offset: AtomicUsize,
}

impl OwnStacks {
    pub fn new() -> Self {
        let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: they write only the limit. The kernel leaves those random bytes above the first frame.
        let (top, is_main) = unsafe {
            libc::getrlimit64(libc::RLIMIT_STACK, &mut limit);
            (libc::getauxval(libc::AT_RANDOM) as usize, crate::system::thread_id() == libc::getpid() as u64)
        };
        let main = top.saturating_sub(limit.rlim_cur.min(MAIN_GAP_BYTES as u64) as usize)..top;
        let is_on_main = is_main && main.contains(&(&raw const limit).addr());
        Self { main, main_thread: if is_on_main { thread_handle() } else { 0 }, offset: 0.into() }
    }

    /// The one of the two that has this address. From any readable page on, it is readable to its end.
    #[inline]
    pub fn around(&self, address: usize) -> Option<Range<usize>> {
        if self.main.contains(&address) {
            return Some(self.main.clone());
        }
        self.of_thread().filter(|stack| stack.contains(&address))
    }

    fn of_thread(&self) -> Option<Range<usize>> {
        match (thread_handle(), self.offset.load(Relaxed)) {
            (descriptor, _) if descriptor == self.main_thread || !cfg!(target_env = "gnu") => None,
            (descriptor, 0) => self.search(descriptor),
            (descriptor, offset) => block_at(descriptor, offset),
        }
    }

    #[cold]
    fn search(&self, descriptor: usize) -> Option<Range<usize>> {
        let mut offsets = (1..DESCRIPTOR_BYTES / WORD - 2).rev().map(|index| index * WORD);
        offsets
            .find_map(|offset| block_at(descriptor, offset).inspect(|_| self.offset.store(offset, Relaxed)))
    }
}

fn block_at(descriptor: usize, offset: usize) -> Option<Range<usize>> {
    let words = core::ptr::with_exposed_provenance::<[usize; 3]>(descriptor + offset);
    // SAFETY: they are inside the calling thread's descriptor.
    let [start, size, guard] = unsafe { words.read_volatile() };
    let is_block = start >= PAGE
        && size >= SMALLEST_STACK_BYTES
        && guard.is_multiple_of(PAGE)
        && start.checked_add(guard)? < descriptor
        && start.checked_add(size)?.checked_sub(descriptor + DESCRIPTOR_BYTES)? < MOST_BYTES_ABOVE_DESCRIPTOR;
    is_block.then_some(start + guard..descriptor)
}
