//! Room for full steps, so that they take little of the caller's stack. A walk borrows one when it first needs it.

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "arm")))]
pub(super) use super::back_chain::{Workspace, step};
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use super::dwarf::{Workspace, step};
#[cfg(target_arch = "arm")]
pub(super) use super::exidx::{Workspace, step};
use super::image::Image;
use super::memory::Window;
use super::registers::Registers;
use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// So many threads may be stopped in the middle of a full step before another's stack is cut.
const COUNT: usize = 128;

/// Zeros are a valid one.
pub struct Scratch {
    pub registers: Registers,
    pub stack_window: Window,
    pub code_window: Window,
    pub image: MaybeUninit<Image>,
    pub workspace: Workspace,
}

/// Zeros are an unused one.
pub struct Pool {
    are_taken: [AtomicBool; COUNT],
    scratches: [UnsafeCell<Scratch>; COUNT],
}

pub struct Borrowed<'a> {
    is_taken: &'a AtomicBool,
    pub scratch: &'a mut Scratch,
}

impl Pool {
    #[inline(never)]
    pub fn borrow(&self) -> Option<Borrowed<'_>> {
        let mut all = self.are_taken.iter().zip(&self.scratches);
        let (is_taken, scratch) = all.find(|(flag, _)| !flag.load(Relaxed) && !flag.swap(true, Acquire))?;
        // SAFETY: the flag makes it ours.
        let scratch = unsafe { &mut *scratch.get() };
        scratch.stack_window.clear();
        scratch.code_window.clear();
        Some(Borrowed { is_taken, scratch })
    }
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        self.is_taken.store(false, Release);
    }
}
