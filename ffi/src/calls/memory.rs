//! Reads through the traced program's pointers, which may lead anywhere. The kernel is asked about each page,
//! unless it is one that cannot go away.

use super::thread::Thread;
use core::cell::Cell;
use core::ops::Range;
use tracekit_host::system::errno;

/// No system has smaller pages.
const PAGE_BYTES: usize = 4096;
/// Further from the top of a thread's stack, the code may well be running on another.
const MAX_STACK_PAGES: usize = 256;

#[cfg(target_pointer_width = "64")]
type Segment = libc::Elf64_Phdr;
#[cfg(target_pointer_width = "32")]
type Segment = libc::Elf32_Phdr;

/// Pages that stay readable for as long as one thread lives: the program's constants, and the thread's stack.
pub struct Lasting {
    constants: [Range<usize>; 3],
    /// The stack is known from here to its top. It is readable throughout, and a guard page lies below it.
    stack_start: Cell<usize>,
    stack_end: usize,
}

impl Lasting {
    pub fn of_this_thread() -> Self {
        let (here, mut constants) = (0u8, [0..0, 0..0, 0..0]);
        // SAFETY: the kernel has left the program's headers there. Its random bytes are at the top of the first
        // thread's stack, as the C library's record is at the top of any other's.
        let (segments, tops) = unsafe {
            let (start, count) = (libc::getauxval(libc::AT_PHDR), libc::getauxval(libc::AT_PHNUM));
            let segments =
                crate::arguments::slice(start as *const Segment, count as usize).unwrap_or_default();
            (segments, [libc::getauxval(libc::AT_RANDOM) as usize, libc::pthread_self() as usize])
        };
        if let Some(own) = segments.iter().find(|segment| segment.p_type == libc::PT_PHDR) {
            let bias = segments.as_ptr().addr().wrapping_sub(own.p_vaddr as usize);
            let is_constant = |segment: &&Segment| {
                segment.p_type == libc::PT_LOAD && segment.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R
            };
            for (pages, segment) in constants.iter_mut().zip(segments.iter().filter(is_constant)) {
                let start = bias.wrapping_add(segment.p_vaddr as usize);
                *pages = start / PAGE_BYTES..(start + segment.p_filesz as usize).div_ceil(PAGE_BYTES);
            }
        }
        let top = tops.into_iter().filter(|&top| top > (&raw const here).addr()).min();
        let stack_end = top.map_or(0, |top| top / PAGE_BYTES + 1);
        Self { constants, stack_start: Cell::new(stack_end), stack_end }
    }

    fn has(&self, page: usize) -> bool {
        let here = (&raw const page).addr() / PAGE_BYTES;
        if !(here..self.stack_end).contains(&page) || self.stack_end - here > MAX_STACK_PAGES {
            return self.constants.iter().any(|pages| pages.contains(&page));
        }
        while self.stack_start.get() > page && is_readable((self.stack_start.get() - 1) * PAGE_BYTES) {
            self.stack_start.set(self.stack_start.get() - 1);
        }
        self.stack_start.get() <= page
    }
}

/// Remembers the last page that was readable, so it lives no longer than one end of a call.
#[derive(Default)]
pub struct Memory {
    readable_page: Option<usize>,
}

impl Memory {
    #[inline(always)]
    pub fn byte(&mut self, address: u64) -> Option<u8> {
        let address = usize::try_from(address).ok()?;
        if self.readable_page != Some(address / PAGE_BYTES) {
            self.readable_page = Some(readable_page(address)?);
        }
        // SAFETY: the page is readable. Being volatile, this is not turned into a `memcpy` that a sanitizer
        // would check.
        Some(unsafe { core::ptr::with_exposed_provenance::<u8>(address).read_volatile() })
    }

    /// An unsigned number of up to 8 bytes.
    pub fn bits(&mut self, address: u64, size: u32) -> Option<u64> {
        (0..u64::from(size)).try_fold(0, |bits, step| {
            let offset = if cfg!(target_endian = "big") { step } else { u64::from(size) - 1 - step };
            Some(bits << 8 | u64::from(self.byte(address.checked_add(offset)?)?))
        })
    }
}

#[inline(never)]
fn readable_page(address: usize) -> Option<usize> {
    let page = address / PAGE_BYTES;
    let is_lasting = || Thread::own().is_some_and(|thread| thread.lasting.has(page));
    (page != 0 && (is_lasting() || is_readable(address & !3))).then_some(page)
}

/// Has the kernel compare the word, and wake nobody. Unlike `process_vm_readv`, no sandbox forbids this.
#[inline(never)]
fn is_readable(word: usize) -> bool {
    const COMPARE: libc::c_int = libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG;
    let (saved, other) = (errno(), 0u32);
    // SAFETY: the call only reads, and reports a bad address.
    unsafe {
        let outcome = libc::syscall(libc::SYS_futex, word, COMPARE, 0usize, 0usize, &raw const other, 0usize);
        let was_read = outcome >= 0 || errno() == libc::EAGAIN;
        *libc::__errno_location() = saved;
        was_read
    }
}
