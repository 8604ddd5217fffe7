//! Keeps a thread's signal handlers, and hooks on what it calls, out of a value that it is using.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, compiler_fence};

/// Only one thread enters it. All zeros is an idle one.
#[derive(Default)]
pub struct ReentryGuard(AtomicBool);

impl ReentryGuard {
    /// `None` if this call has interrupted another.
    #[inline(always)]
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        // A handler that comes between the test and the store is over before the store.
        if self.0.load(Relaxed) {
            return None;
        }
        self.0.store(true, Relaxed);
        compiler_fence(SeqCst);
        let result = work();
        self.0.store(false, Release);
        Some(result)
    }

    pub fn is_entered(&self) -> bool {
        self.0.load(Acquire)
    }

    /// For a call that was left for good, as by `pthread_exit` in a handler.
    pub fn reset(&self) {
        self.0.store(false, Release);
    }
}
