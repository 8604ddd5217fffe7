//! The stack that a walk reads. A thread's own is read directly, a coroutine's or a handler's through the kernel.

use super::memory::{Direct, PAGE, Process, WORD, Window};
use super::own_stack::OwnStacks;
use crate::probe;

/// On a stack whose bounds are not known, a frame pointer that leads further than this is not believed.
const LARGEST_FOREIGN_FRAME: usize = 1 << 20;

pub struct Stack<'a> {
    pub direct: Direct,
    pub process: Process,
    rest: Rest<'a>,
}

/// What lies outside the direct range.
#[derive(Clone, Copy)]
enum Rest<'a> {
    OwnThreads(&'a OwnStacks),
    Foreign,
    /// The stack may have changed since its top was saved.
    Lost,
}

impl<'a> Stack<'a> {
    /// # Safety
    /// A `live_sp` is the calling thread's, so that what lies above it stays mapped during the walk.
    #[inline(always)]
    pub unsafe fn of_thread(process: Process, own: &'a OwnStacks, live_sp: Option<usize>) -> Self {
        let live = live_sp.map_or(0..0, |sp| sp..own.around(sp).map_or((sp | (PAGE - 1)) + 1, |own| own.end));
        // SAFETY: the caller's promise.
        Self { direct: unsafe { Direct::mapped(live) }, process, rest: Rest::OwnThreads(own) }
    }

    /// With no `copy`, the stack is read where it is.
    pub fn at(process: Process, sp: usize, copy: Option<&'a [u8]>) -> Self {
        // SAFETY: the copy outlives this.
        let direct = unsafe { Direct::copied(sp, copy.unwrap_or_default()) };
        Self { direct, process, rest: if copy.is_some() { Rest::Lost } else { Rest::Foreign } }
    }

    #[inline(always)]
    pub fn word(&mut self, address: usize, window: &mut Window) -> Option<usize> {
        self.direct.read(address).map(usize::from_ne_bytes).or_else(|| self.word_elsewhere(address, window))
    }

    #[inline(never)]
    fn word_elsewhere(&mut self, address: usize, window: &mut Window) -> Option<usize> {
        let bytes = match matches!(self.rest, Rest::Lost) {
            true => None,
            _ if self.enter_own(address) => self.direct.read(address),
            _ => window.read::<WORD>(self.process, address),
        };
        bytes.map(usize::from_ne_bytes)
    }

    /// Makes the direct range reach down to `address`, if that is on a stack of the thread's own.
    fn enter_own(&mut self, address: usize) -> bool {
        let Some(own) = self.own_around(address) else { return false };
        let start = own.start.max(address & !(PAGE - 1));
        // Runtimes put guard pages of their own at the bottom.
        probe::word_equals(address & !3, 0).is_some() && {
            // SAFETY: a stack of the thread's own is readable from a readable page on.
            self.direct = unsafe { Direct::mapped(start..own.end) };
            true
        }
    }

    fn own_around(&self, address: usize) -> Option<core::ops::Range<usize>> {
        if let Rest::OwnThreads(own) = self.rest { own.around(address) } else { None }
    }

    pub fn is_own(&self, address: usize) -> bool {
        self.own_around(address).is_some()
    }

    /// Whether a caller's frame can be at `next`: further up, or back on the thread's own stack.
    #[inline(never)]
    pub fn may_follow(&self, sp: usize, next: usize) -> bool {
        next > sp || (!self.is_own(sp) && self.is_own(next))
    }

    /// Likewise where only a frame pointer says so. A coroutine inherits one that leads into its creator's stack.
    #[cfg_attr(target_arch = "arm", expect(dead_code))]
    pub fn has_frame_at(&self, sp: usize, frame: usize) -> bool {
        let own = self.own_around(sp);
        frame >= sp
            && frame.is_multiple_of(WORD)
            && own == self.own_around(frame)
            && (own.is_some() || frame - sp < LARGEST_FOREIGN_FRAME)
    }
}
