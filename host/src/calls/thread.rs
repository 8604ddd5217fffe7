//! One thread's open calls. They are kept here and not in the callers' frames, which a `longjmp` may have left.

use super::function::Function;
use super::memory::StablePages;
use super::plan::Plan;
use super::show::{Call, SHORT_STRING_BYTES};
use super::spans::Scratch;
use super::text::Line;
use crate::isolation::uninterrupted;
use crate::memory::Mapping;
use crate::reentry::ReentryGuard;
use core::cell::UnsafeCell;
use core::ffi::{c_char, c_void};
use core::mem::ManuallyDrop;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU32};
use tracekit_core::recorder::LONG_TEXT_LIMIT;

/// How deep signal handlers may interrupt the tracing itself, and still be traced.
const MAX_NESTING: usize = 3;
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
    function: &'static Function,
    frame: Frame,
    started_ns: u64,
    /// How many values the calls around it have kept.
    kept_before: usize,
    /// The function is about to call itself, and that call is this one.
    awaits_reentry: bool,
}

/// But for the stable pages, all zeros is a new one.
#[repr(C)]
pub struct Thread {
    guard: ReentryGuard,
    /// For the calls of a handler that finds this one in use.
    nested: AtomicPtr<Thread>,
    calls: UnsafeCell<Calls>,
}

#[repr(C)]
pub struct Calls {
    depth: usize,
    kept_count: usize,
    stable: StablePages,
    open: [Option<Open>; MAX_DEPTH],
    /// The values of the open calls that have outputs.
    kept: [u64; MAX_KEPT_VALUES],
    line: Line,
    /// Where a string is copied before it is escaped.
    string: [u8; LONG_TEXT_LIMIT],
    scratch: Scratch,
}

/// False if there is no key left.
pub fn start() -> bool {
    unsafe extern "C" fn at_thread_exit(thread: *mut c_void) {
        // SAFETY: only threads are stored under the key, and each has a mapping of its own. It is stored again for
        // a moment, so that a traced function which this calls does not make another.
        uninterrupted(|| unsafe {
            let (key, mut next) = (KEY.load(Relaxed), thread.cast::<Thread>());
            let newer = libc::pthread_getspecific(key);
            libc::pthread_setspecific(key, thread);
            (*next).with_calls(|calls| calls.abandon_down_to(0));
            libc::pthread_setspecific(key, newer);
            while !next.is_null() {
                let start = next;
                next = (*start).nested.load(Relaxed);
                drop(Mapping { start: start.cast(), len: size_of::<Thread>() });
            }
        });
    }
    extern "C" fn at_exit() {
        Thread::existing().and_then(|thread| {
            thread.with_calls(|calls| calls.top().map(|top| calls.line.delay(top.function.plan.settings)))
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
        uninterrupted(|| {
            if Self::existing().is_none() {
                let memory = Self::map()?;
                // SAFETY: it only stores the pointer.
                if unsafe { libc::pthread_setspecific(KEY.load(Relaxed), memory.start) } == 0 {
                    core::mem::forget(memory);
                }
            }
            Self::existing()
        })
    }

    fn map() -> Option<Mapping> {
        let memory = Mapping::private(size_of::<Self>()).ok()?;
        // SAFETY: the memory is ours, and has that size.
        unsafe {
            let calls = UnsafeCell::raw_get(&raw const (*memory.start.cast::<Self>()).calls);
            (&raw mut (*calls).stable).write(StablePages::of_this_thread());
        }
        Some(memory)
    }

    /// A signal handler that has interrupted the tracing itself gets calls of its own. `None` if that goes too deep.
    #[inline(always)]
    pub fn with_calls<R>(&self, work: impl FnOnce(&mut Calls) -> R) -> Option<R> {
        let thread = if self.guard.is_entered() { self.idle_nested()? } else { self };
        // SAFETY: only this thread has it, and the guard keeps its handlers out.
        thread.guard.enter(
            #[inline(always)]
            || work(unsafe { &mut *thread.calls.get() }),
        )
    }

    #[cold]
    #[inline(never)]
    fn idle_nested(&self) -> Option<&Self> {
        let mut thread = self;
        for _ in 0..MAX_NESTING {
            if thread.nested.load(Relaxed).is_null() {
                uninterrupted(|| {
                    let memory = Self::map().filter(|_| thread.nested.load(Relaxed).is_null());
                    memory.map(|memory| thread.nested.store(ManuallyDrop::new(memory).start.cast(), Relaxed))
                });
            }
            // SAFETY: it is null, or lasts as long as this one.
            thread = unsafe { thread.nested.load(Relaxed).as_ref() }?;
            if !thread.guard.is_entered() {
                return Some(thread);
            }
        }
        None
    }
}

impl Open {
    /// Whether it cannot be running any more, given that `plan` is called at `frame`. Stacks grow down.
    #[inline(always)]
    fn was_left(&self, plan: &Plan, frame: Frame) -> bool {
        let could_have_inlined = || {
            !self.function.plan.reenters
                && self.frame.caller == frame.caller
                && !core::ptr::eq(&self.function.plan, plan)
        };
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
    pub fn enter(&mut self, function: &'static Function, values: &[u64], frame: Frame) -> bool {
        if let Some(Some(top)) = self.open.get_mut(self.depth.wrapping_sub(1))
            && top.awaits_reentry
            && core::ptr::eq(top.function, function)
        {
            top.awaits_reentry = false;
            return false;
        }
        self.push(function, values, frame).is_some()
    }

    #[inline(never)]
    fn push(&mut self, function: &'static Function, values: &[u64], frame: Frame) -> Option<()> {
        let plan = &function.plan;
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
        let started_ns = if is_printed {
            self.line.begin(
                &mut Call::new(plan, values, &self.stable, &mut self.string[..SHORT_STRING_BYTES]),
                depth,
            )
        } else {
            0
        };
        *place = Some(Open { function, frame, started_ns, kept_before, awaits_reentry: plan.reenters });
        self.depth += 1;
        if let Some(spans) = &function.spans {
            spans.begin(
                values,
                || Call::new(plan, values, &self.stable, &mut self.string),
                &mut self.scratch,
            );
        }
        Some(())
    }

    #[inline(always)]
    pub fn leave(&mut self, function: *const c_char, stack: usize, result: Option<u64>) {
        let is_own = |open: &Option<Open>| {
            open.is_some_and(|open| open.function.plan.function == function && open.frame.stack == stack)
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
        let Some(Open { function, started_ns, kept_before, .. }) = self.top() else { return };
        let plan = &function.plan;
        let only_result = [result.unwrap_or(0)];
        let values = match self.kept.get_mut(kept_before..self.kept_count) {
            Some(kept @ [_, ..]) => {
                kept.iter_mut().zip(only_result).for_each(|(place, result)| *place = result);
                kept
            }
            _ => &only_result[..],
        };
        (self.depth, self.kept_count) = (self.depth - 1, kept_before);
        match (&function.spans, result) {
            (Some(spans), Some(_)) => spans.end(
                values,
                || Call::new(plan, values, &self.stable, &mut self.string),
                &mut self.scratch,
            ),
            (Some(spans), None) => spans.end_without_result(plan),
            (None, _) => {}
        }
        if plan.settings.descriptor.is_some() {
            self.line.end(
                &mut Call::new(plan, values, &self.stable, &mut self.string[..SHORT_STRING_BYTES]),
                self.depth,
                started_ns,
                result,
            );
        }
    }
}
