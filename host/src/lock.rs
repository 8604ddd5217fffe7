//! A lock that sleeps in the kernel, and that a forked child finds free.
//!
//! It is no pthread mutex, which a profiler's hooks would see. Its holder must not be interrupted by a
//! handler that waits for it, so callers block signals or use `try_with`.

use crate::fork;
use crate::system::keeping_errno;
use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const HAS_WAITERS: u32 = 1;

/// A thread may hold it at a fork, so the child must cope with a value that is half changed.
pub struct Lock<T> {
    /// The holder's epoch, above `HAS_WAITERS`. Any other epoch means that it is free.
    state: AtomicU32,
    value: UnsafeCell<T>,
}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { state: AtomicU32::new(0), value: UnsafeCell::new(value) }
    }

    #[inline(always)]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        acquire(&self.state, true);
        self.run_and_release(work)
    }

    /// `None` if it is held.
    #[inline(always)]
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        acquire(&self.state, false).then(|| self.run_and_release(work))
    }

    #[inline(always)]
    fn run_and_release<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the lock is held.
        let result = work(unsafe { &mut *self.value.get() });
        if self.state.swap(0, Release) & HAS_WAITERS != 0 {
            futex(&self.state, libc::FUTEX_WAKE, 1);
        }
        result
    }
}

// SAFETY: one thread at a time has the value.
unsafe impl<T: Send> Sync for Lock<T> {}

#[inline(never)]
fn acquire(state: &AtomicU32, may_wait: bool) -> bool {
    let held = fork::epoch() << 1;
    let mut wanted = held;
    loop {
        let seen = state.load(Relaxed);
        if seen & !HAS_WAITERS != held {
            if state.compare_exchange(seen, wanted, Acquire, Relaxed).is_ok() {
                return true;
            }
        } else if !may_wait {
            return false;
        } else {
            // A thread that has slept cannot know that it was the only one.
            wanted = held | HAS_WAITERS;
            if state.compare_exchange(seen, wanted, Relaxed, Relaxed).is_ok() {
                futex(state, libc::FUTEX_WAIT, wanted);
            }
        }
    }
}

#[cold]
fn futex(state: &AtomicU32, operation: libc::c_int, value: u32) {
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: it only reads the word, and has no timeout.
    keeping_errno(|| unsafe { libc::syscall(libc::SYS_futex, state.as_ptr(), operation, value, 0usize) });
}
