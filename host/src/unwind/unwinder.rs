//! The unwinder of one process.

use super::images::Images;
use super::memory::Process;
use super::other_process::Mappings;
use super::own_stack::OwnStacks;
use super::places;
use super::registers::{CallerRegisters, Start};
use super::stack::Stack;
use super::walk::{Shared, Walk};
use crate::memory::Mapping;
use crate::probe;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;
use tracekit_core::Cause;

/// It lives in a mapping of its own, so that a hook on `malloc` can open one. Pages are touched only as they are needed.
#[repr(C)]
pub struct Unwinder {
    process: Process,
    own_stacks: OwnStacks,
    images: Images,
    shared: Shared,
}

impl Unwinder {
    /// For the calling process if there is no `pid`.
    pub fn open(pid: Option<libc::pid_t>) -> Result<NonNull<Self>, Cause> {
        let other = pid.map(|pid| Mappings::open(pid).map(|mappings| (pid, mappings))).transpose()?;
        if let Some((pid, mappings)) = &other {
            let address = mappings.any_address().ok_or(Cause::Read(libc::ESRCH))?;
            probe::copy_from_process(*pid, address, &mut [0]).map_err(Cause::Read)?;
        }
        let unwinder = ManuallyDrop::new(Mapping::private(size_of::<Self>())?).start.cast::<Self>();
        // SAFETY: the mapping is new and has that size, and zeros are valid for the rest.
        unsafe {
            (&raw mut (*unwinder).own_stacks).write(OwnStacks::new());
            (&raw mut (*unwinder).process).write(pid.map_or_else(Process::own, Process::Other));
            match other {
                Some((_, mappings)) => (&raw mut (*unwinder).images).write(Images::Other(mappings)),
                None => (&raw mut (*unwinder).images).write(Images::own()),
            }
            (*unwinder).images.list_permanent();
        }
        NonNull::new(unwinder).ok_or(Cause::NoMemory)
    }

    /// # Safety
    /// It is from `open`, and nobody uses it any more.
    pub unsafe fn close(unwinder: NonNull<Self>) {
        // SAFETY: the caller's promise.
        unsafe { unwinder.drop_in_place() };
        drop(Mapping { start: unwinder.as_ptr().cast(), len: size_of::<Self>() });
    }

    /// The calling thread's stack, from a call that has not returned or from a signal's context. Returns its depth.
    ///
    /// # Safety
    /// A `Start::Call` is such a call.
    #[inline(always)]
    pub unsafe fn unwind(&self, start: Start<'_>, out: &mut [u64]) -> usize {
        let [_, sp, _] = start.frame();
        if let Process::Other(_) = self.process {
            return 0;
        }
        // SAFETY: the caller's promise. A context may say anything.
        let stack = unsafe {
            Stack::of_thread(self.process, &self.own_stacks, matches!(start, Start::Call(_)).then_some(sp))
        };
        Walk::new(&self.shared, &self.images, start, stack).run(out)
    }

    /// For the frames that `unwind` has just given for this call: where each frame pointer and return address lies, or 0.
    ///
    /// # Safety
    /// The call has not returned.
    pub unsafe fn find_places(&self, call: &CallerRegisters, frames: &[u64], out: &mut [[usize; 2]]) {
        let [_, sp, fp] = Start::Call(call).frame();
        out.iter_mut().take(frames.len()).for_each(|places| *places = [0; 2]);
        // SAFETY: the caller's promise.
        let stack = unsafe { Stack::of_thread(self.process, &self.own_stacks, Some(sp)) };
        places::find(&self.shared.cache, &stack, [sp, fp], frames, out);
    }

    /// Any stack of the process: from a copy of the bytes at its stack pointer, or else where it is.
    pub fn unwind_saved(&self, start: Start<'_>, copy: Option<&[u8]>, out: &mut [u64]) -> usize {
        let [_, sp, _] = start.frame();
        Walk::new(&self.shared, &self.images, start, Stack::at(self.process, sp, copy)).run(out)
    }
}
