//! Reads through the traced program's pointers, which may lead anywhere.

use crate::hosted::errno;

/// No system has smaller pages.
const PAGE_BYTES: usize = 4096;

/// Remembers the last page that was readable, so it lives no longer than one end of a call.
#[derive(Default)]
pub struct Memory {
    readable_page: Option<usize>,
}

impl Memory {
    pub fn byte(&mut self, address: u64) -> Option<u8> {
        let address = usize::try_from(address).ok()?;
        let page = address / PAGE_BYTES;
        if self.readable_page != Some(page) {
            self.readable_page = Some(Some(page).filter(|_| page != 0 && is_readable(address & !3))?);
        }
        // SAFETY: the kernel has just read this page. Being volatile, it is not turned into a `memcpy` that a
        // sanitizer would check.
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

/// Has the kernel compare the word, and wake nobody. Unlike `process_vm_readv`, this is quick and no sandbox
/// forbids it.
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
