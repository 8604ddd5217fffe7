//! One thread's open calls. They are kept here and not in the callers' frames, which a `longjmp` may have left.

use super::memory::Lasting;
use super::plan::Plan;
use super::record::Texts;
use super::show::Call;
use super::text::Line;
use core::cell::UnsafeCell;
use core::ffi::{c_char, c_void};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, compiler_fence};
use tracekit_host::memory::Mapping;
use tracekit_host::recorder::guest::Guest;

/// Deeper calls are not traced. Only the pages that are used take memory.
const MAX_DEPTH: usize = 8192;
const MAX_KEPT_VALUES: usize = 8 * MAX_DEPTH;

/// Set before the first plan is made.
static KEY: AtomicU32 = AtomicU32::new(0);

/// Where on the stack a function runs, and where it will return to. One that was inlined has its caller's.
#[derive(Clone, Copy)]
pub struct Frame {
    pub stack: usize,
    pub caller: usize,
}

#[derive(Clone, Copy)]
struct Open {
    plan: &'static Plan,
    frame: Frame,
    started_ns: u64,
    /// How many values the calls around it have kept.
    kept_before: usize,
    /// The function is about to call itself, and that call is this one.
    awaits_reentry: bool,
}

/// But for `lasting`, all zeros is a new one.
#[repr(C)]
pub struct Thread {
    is_busy: AtomicBool,
    pub lasting: Lasting,
    calls: UnsafeCell<Calls>,
}

#[repr(C)]
pub struct Calls {
    depth: usize,
    kept_count: usize,
    open: [Option<Open>; MAX_DEPTH],
    /// The values of the open calls that have outputs.
    kept: [u64; MAX_KEPT_VALUES],
    line: Line,
    texts: Texts,
}

/// False if there is no key left.
pub fn start() -> bool {
    unsafe extern "C" fn at_thread_exit(thread: *mut c_void) {
        // SAFETY: only mappings of threads are stored under the key. It is stored again for a moment, so
        // that a handler finds it busy.
        unsafe {
            libc::pthread_setspecific(KEY.load(Relaxed), thread);
            (*thread.cast::<Thread>()).alone(|calls| calls.abandon_down_to(0));
            libc::pthread_setspecific(KEY.load(Relaxed), core::ptr::null());
            libc::munmap(thread, size_of::<Thread>());
        }
    }
    extern "C" fn at_exit() {
        Thread::existing().and_then(|thread| {
            thread.alone(|calls| calls.top().map(|top| calls.line.delay(top.plan.settings)))
        });
    }
    let mut key = 0;
    // SAFETY: the first writes the key, and both functions may run at any time after that.
    unsafe {
        if libc::pthread_key_create(&mut key, Some(at_thread_exit)) != 0 {
            return false;
        }
        KEY.store(key, Relaxed);
        libc::atexit(at_exit);
    }
    true
}

impl Thread {
    #[inline(always)]
    fn existing() -> Option<&'static Self> {
        // SAFETY: only threads are stored under the key, and each lasts as long as its owner.
        unsafe { libc::pthread_getspecific(KEY.load(Relaxed)).cast::<Self>().as_ref() }
    }

    #[inline(always)]
    pub fn own() -> Option<&'static Self> {
        Self::existing().or_else(Self::create)
    }

    #[cold]
    #[inline(never)]
    fn create() -> Option<&'static Self> {
        let _guest = Guest::enter();
        if Self::existing().is_none() {
            let memory = Mapping::private(size_of::<Self>()).ok()?;
            // SAFETY: the memory is ours, and has that size.
            unsafe { (&raw mut (*memory.start.cast::<Self>()).lasting).write(Lasting::of_this_thread()) };
            // SAFETY: it only stores the pointer.
            if unsafe { libc::pthread_setspecific(KEY.load(Relaxed), memory.start) } == 0 {
                core::mem::forget(memory);
            }
        }
        Self::existing()
    }

    /// `None` for a signal handler that has interrupted the tracing itself.
    #[inline(always)]
    pub fn alone<R>(&self, work: impl FnOnce(&mut Calls) -> R) -> Option<R> {
        if self.is_busy.load(Relaxed) {
            return None;
        }
        self.is_busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        // SAFETY: only this thread has it, and the flag keeps its handlers out.
        let outcome = work(unsafe { &mut *self.calls.get() });
        compiler_fence(SeqCst);
        self.is_busy.store(false, Relaxed);
        Some(outcome)
    }
}

impl Open {
    /// Whether it cannot be running any more, given that `plan` is called at `frame`. Stacks grow down.
    #[inline(always)]
    fn was_left(&self, plan: &Plan, frame: Frame) -> bool {
        let could_have_inlined =
            || !self.plan.reenters && self.frame.caller == frame.caller && !core::ptr::eq(self.plan, plan);
        self.frame.stack < frame.stack || self.frame.stack == frame.stack && !could_have_inlined()
    }
}

impl Calls {
    #[inline(always)]
    fn top(&self) -> Option<Open> {
        *self.open.get(self.depth.wrapping_sub(1))?
    }

    /// False if the function is just to run.
    #[inline(always)]
    pub fn enter(&mut self, plan: &'static Plan, values: &[u64], frame: Frame) -> bool {
        if let Some(Some(top)) = self.open.get_mut(self.depth.wrapping_sub(1))
            && top.awaits_reentry
            && core::ptr::eq(top.plan, plan)
        {
            top.awaits_reentry = false;
            return false;
        }
        self.push(plan, values, frame).is_some()
    }

    #[inline(never)]
    fn push(&mut self, plan: &'static Plan, values: &[u64], frame: Frame) -> Option<()> {
        while self.top().is_some_and(|top| top.was_left(plan, frame)) {
            self.abandon_down_to(self.depth - 1);
        }
        let (depth, kept_before) = (self.depth, self.kept_count);
        let place = self.open.get_mut(depth).filter(|_| depth == 0 || !plan.settings.is_outermost_only)?;
        if plan.has_outputs || plan.result.is_input {
            let kept = self.kept.get_mut(kept_before..)?.get_mut(..=plan.parameters.len())?;
            kept.iter_mut().zip(values).for_each(|(place, &value)| *place = value);
            self.kept_count += kept.len();
        }
        let is_printed = plan.settings.descriptor.is_some();
        let started_ns = if is_printed { self.line.begin(&mut Call::new(plan, values), depth) } else { 0 };
        *place = Some(Open { plan, frame, started_ns, kept_before, awaits_reentry: plan.reenters });
        self.depth += 1;
        if let Some(recording) = &plan.recording {
            recording.begin(plan, values, &mut self.texts);
        }
        Some(())
    }

    #[inline(always)]
    pub fn leave(&mut self, function: *const c_char, stack: usize, result: Option<u64>) {
        let is_own = |open: &Option<Open>| {
            open.is_some_and(|open| open.plan.function == function && open.frame.stack == stack)
        };
        if let Some(index) = self.open.get(..self.depth).unwrap_or_default().iter().rposition(is_own) {
            if index + 1 < self.depth {
                self.abandon_down_to(index + 1);
            }
            self.pop(result);
        }
    }

    #[cold]
    #[inline(never)]
    fn abandon_down_to(&mut self, depth: usize) {
        (depth..self.depth).for_each(|_| self.pop(None));
    }

    #[inline(always)]
    fn pop(&mut self, result: Option<u64>) {
        let Some(Open { plan, started_ns, kept_before, .. }) = self.top() else { return };
        let only_result = [result.unwrap_or(0)];
        let values = match self.kept.get_mut(kept_before..self.kept_count) {
            Some(kept @ [_, ..]) => {
                kept.iter_mut().zip(only_result).for_each(|(place, result)| *place = result);
                kept
            }
            _ => &only_result[..],
        };
        (self.depth, self.kept_count) = (self.depth - 1, kept_before);
        match (&plan.recording, result) {
            (Some(recording), Some(_)) => recording.end(plan, values, &mut self.texts),
            (Some(recording), None) => recording.end_without_result(plan),
            (None, _) => {}
        }
        if plan.settings.descriptor.is_some() {
            self.line.end(&mut Call::new(plan, values), self.depth, started_ns, result);
        }
    }
}
