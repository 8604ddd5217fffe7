//! Tells a forked child from its parent with one load, however the fork was made.

use crate::memory::Mapping;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU32};
use tracekit_core::Cause;

/// Stands in until there is a page, which `watch_for_forks` makes.
static NO_EPOCH: AtomicU32 = AtomicU32::new(0);
/// A word that a fork sets to zero in the child.
static EPOCH: AtomicPtr<AtomicU32> = AtomicPtr::new((&raw const NO_EPOCH).cast_mut());
static LAST_EPOCH: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
fn epoch_word() -> &'static AtomicU32 {
    // SAFETY: it points to a static, or to a page that is never unmapped.
    unsafe { &*EPOCH.load(Acquire) }
}

/// A number for this process, other than 0 and than those of its ancestors.
pub fn epoch() -> u32 {
    if epoch_word().load(Relaxed) == 0 {
        _ = epoch_word().compare_exchange(0, LAST_EPOCH.fetch_add(1, Relaxed) + 1, Relaxed, Relaxed);
    }
    epoch_word().load(Relaxed)
}

#[inline(always)]
pub fn is_current(epoch: u32) -> bool {
    epoch_word().load(Relaxed) == epoch
}

/// The kernel's wiping covers `_Fork` and `clone`, and the handler covers kernels that do not wipe.
pub fn watch_for_forks() -> Result<(), Cause> {
    extern "C" fn in_child() {
        epoch_word().store(0, Relaxed);
    }
    let unset = (&raw const NO_EPOCH).cast_mut();
    if EPOCH.load(Acquire) != unset {
        return Ok(());
    }
    let page = Mapping::private(size_of::<AtomicU32>())?;
    // SAFETY: the page is ours, and the handler may run at any time.
    unsafe {
        libc::madvise(page.start, page.len, libc::MADV_WIPEONFORK);
        if libc::pthread_atfork(None, None, Some(in_child)) != 0 {
            return Err(Cause::NoMemory);
        }
    }
    if EPOCH.compare_exchange(unset, page.start.cast(), AcqRel, Acquire).is_ok() {
        core::mem::forget(page);
    }
    Ok(())
}
