//! Reads through the traced program's pointers, which may lead anywhere. The kernel is asked about each page,
//! unless it is one that cannot go away.

use crate::probe;
use core::cell::Cell;
use core::ops::Range;

/// No system has smaller pages.
const PAGE_BYTES: usize = 4096;
/// Further from the top of a thread's stack, the code may well be running on another.
const MAX_STACK_PAGES: usize = 256;

#[cfg(target_pointer_width = "64")]
type Segment = libc::Elf64_Phdr;
#[cfg(target_pointer_width = "32")]
type Segment = libc::Elf32_Phdr;

/// Pages that stay readable for as long as one thread lives: the program's constants, and the thread's stack.
pub struct StablePages {
    constants: [Range<usize>; 3],
    /// The stack is known from here to its top. It is readable throughout, and a guard page lies below it.
    stack_start: Cell<usize>,
    stack_end: usize,
}

impl StablePages {
    pub fn of_this_thread() -> Self {
        let (here, mut constants) = (0u8, [0..0, 0..0, 0..0]);
        // SAFETY: the kernel has left the program's headers there. Its random bytes are at the top of the first
        // thread's stack, as the C library's record is at the top of any other's.
        let (segments, tops) = unsafe {
            let (start, count) = (libc::getauxval(libc::AT_PHDR), libc::getauxval(libc::AT_PHNUM));
            let first = (start as *const Segment).as_ref();
            let segments = first
                .map_or(&[][..], |_| core::slice::from_raw_parts(start as *const Segment, count as usize));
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
pub struct Memory<'a> {
    stable: &'a StablePages,
    readable_page: Option<usize>,
}

impl<'a> Memory<'a> {
    pub fn new(stable: &'a StablePages) -> Self {
        Self { stable, readable_page: None }
    }

    #[inline(always)]
    pub fn byte(&mut self, address: u64) -> Option<u8> {
        let address = usize::try_from(address).ok()?;
        if self.readable_page != Some(address / PAGE_BYTES) {
            self.readable_page = Some(readable_page(self.stable, address)?);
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
fn readable_page(stable: &StablePages, address: usize) -> Option<usize> {
    let page = address / PAGE_BYTES;
    (page != 0 && (stable.has(page) || is_readable(address & !3))).then_some(page)
}

fn is_readable(word: usize) -> bool {
    probe::word_equals(word, 0).is_some()
}
