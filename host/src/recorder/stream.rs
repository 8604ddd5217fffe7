//! A writer that belongs to one thread, and that another may take over to close it.
//!
//! The thread's fast path takes no lock: it enters the guard, and then checks its permit. The other thread
//! withdraws the permit, has the kernel run a memory barrier on every core, and waits for the guard to be left.
//! Everything else takes the stream's lock, for which only those two ever compete.
//!
//! A stream's memory is used again but never freed, so a pointer to one is always valid.

use super::context::Context;
use super::writer::{Owner, Writer};
use crate::fork;
use crate::lock::Lock;
use crate::memory::{leak, replace_with_zeros};
use crate::reentry::ReentryGuard;
use crate::system::sleep_a_millisecond;
use core::cell::{Cell, UnsafeCell};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize};

/// A thread that is not out of its fast path by then is held in a signal handler.
const TAKEOVER_TIMEOUT_MS: u32 = 1000;

/// Stands for a recorder, and one of the files that a thread may have in it. It is never 0.
pub type Key = usize;

#[repr(C, align(64))]
pub struct Stream {
    guard: ReentryGuard,
    /// The key while the fast path may run, and otherwise 0.
    permit: AtomicUsize,
    /// 0 while it serves no recorder. It changes under the lock.
    key: AtomicUsize,
    /// The next of its thread's streams, or of the free ones.
    next: AtomicPtr<Stream>,
    writer: UnsafeCell<Writer>,
    /// Valid while it has a key.
    context: Lock<*const Context>,
    /// The process in which it got its key.
    epoch: AtomicU32,
    /// Only its thread uses this.
    pub owner: Cell<Owner>,
    /// The start and length of the buffer that the fast path stores to. Only its thread uses this.
    buffer: Cell<(usize, usize)>,
    /// How often the thread's destructor has run.
    pub exit_rounds: AtomicU32,
    /// The thread that is still storing it as its first, or 0.
    pub storing_thread: AtomicUsize,
    /// In the list of all streams.
    older: AtomicPtr<Stream>,
}

static NEWEST: AtomicPtr<Stream> = AtomicPtr::new(null_mut());
static FREE: Lock<AtomicPtr<Stream>> = Lock::new(AtomicPtr::new(null_mut()));

impl Stream {
    #[inline(always)]
    pub fn at(pointer: *mut Self) -> Option<&'static Self> {
        // SAFETY: only streams are ever pointed to, and they are never freed.
        unsafe { pointer.as_ref() }
    }

    pub fn as_ptr(&self) -> *mut Self {
        core::ptr::from_ref(self).cast_mut()
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        core::iter::successors(Self::at(NEWEST.load(SeqCst)), |stream| Self::at(stream.older.load(Relaxed)))
    }

    /// One that no thread has. Signals must be blocked.
    pub fn allocate() -> Option<&'static Self> {
        let reused = FREE.with(|free| {
            Self::at(free.load(Relaxed)).inspect(|stream| free.store(stream.next.load(Relaxed), Release))
        });
        reused.inspect(|stream| stream.next.store(null_mut(), Relaxed)).or_else(Self::create)
    }

    fn create() -> Option<&'static Self> {
        let (guard, permit, key, next, epoch, exit_rounds, storing_thread, older) = Default::default();
        let (writer, context, owner) =
            (Writer::new(Owner::PROCESS).into(), Lock::new(core::ptr::null()), Owner::PROCESS.into());
        let stream: &Self = leak(Self {
            guard,
            permit,
            key,
            next,
            writer,
            context,
            epoch,
            owner,
            buffer: Cell::default(),
            exit_rounds,
            storing_thread,
            older,
        })
        .ok()?;
        _ = NEWEST.fetch_update(SeqCst, Relaxed, |newest| {
            stream.older.store(newest, Relaxed);
            Some(stream.as_ptr())
        });
        Some(stream)
    }

    /// Ends its file, and gives it up. Its thread is exiting, with signals blocked.
    pub fn free(&'static self) {
        self.guard.reset();
        self.take_over(true, |_| true, true, Writer::finish);
        self.exit_rounds.store(0, Relaxed);
        FREE.with(|free| {
            self.next.store(free.load(Relaxed), Relaxed);
            free.store(self.as_ptr(), Release);
        });
    }

    #[inline(always)]
    pub fn next(&self) -> Option<&'static Self> {
        Self::at(self.next.load(Relaxed))
    }

    pub fn set_next(&self, next: Option<&'static Self>) {
        self.next.store(next.map_or(null_mut(), Self::as_ptr), Relaxed);
    }

    #[inline(always)]
    pub fn key(&self) -> Key {
        self.key.load(SeqCst)
    }

    #[inline(always)]
    pub fn is_in_use(&self) -> bool {
        self.guard.is_entered()
    }

    /// False for one that was inherited over a fork.
    pub fn is_of_this_process(&self) -> bool {
        self.epoch.load(Relaxed) == fork::epoch()
    }

    /// The fast path of its thread. `None` if it is in use, or has no permit for this key.
    #[inline(always)]
    pub fn quickly<R>(&self, key: Key, work: impl FnOnce(&mut Writer) -> R) -> Option<R> {
        self.guard.enter(
            #[inline(always)]
            || {
                if self.permit.load(Relaxed) != key {
                    return None;
                }
                // SAFETY: the guard keeps out this thread's handlers, and the permit other threads.
                Some(work(unsafe { &mut *self.writer.get() }))
            },
        )?
    }

    /// The slow path of its thread. If it is not yet this key's in this process, it starts over with `owner`.
    /// `None` if it is in use, or unless the recorder `is_open`.
    pub fn slowly<R>(
        &self,
        (key, context): (Key, &Context),
        is_open: impl FnOnce() -> bool,
        owner: impl FnOnce() -> Owner,
        work: impl FnOnce(&mut Writer) -> R,
    ) -> Option<R> {
        let locked = |own_context: &mut *const Context| {
            // A closing thread either sees this key, or has already said that it is closing.
            let old_key = self.key.swap(key, SeqCst);
            if !is_open() {
                self.key.store(old_key, SeqCst);
                return None;
            }
            // SAFETY: the guard keeps out this thread's hooks, and the lock other threads.
            let writer = unsafe { &mut *self.writer.get() };
            if old_key != key || !self.is_of_this_process() {
                self.owner.set(owner());
                self.epoch.store(fork::epoch(), Relaxed);
                (*writer, *own_context) = (Writer::new(self.owner.get()), context);
            }
            self.permit.store(key, Relaxed);
            self.buffer.take();
            let result = work(writer);
            self.buffer.set(writer.buffer());
            Some(result)
        };
        self.guard.enter(|| self.context.with(locked))?
    }

    /// For a child that a signal handler has forked in the middle of an event. The rest of that event would be
    /// stored to the parent's file.
    pub fn leave_parents_buffer(&self) {
        if self.is_in_use() && self.permit.load(Relaxed) != 0 {
            // SAFETY: a stream with a permit still has this mapping, and any bits in it are valid.
            unsafe { replace_with_zeros(self.buffer.take()) };
        }
    }

    /// Runs `work` on the writer if the stream has a key that `is_wanted`, and with `unassigns` takes that key away.
    /// False if the stream is in the middle of an event that may never end. Signals must be blocked.
    pub fn take_over(
        &self,
        is_own: bool,
        is_wanted: impl Fn(Key) -> bool,
        unassigns: bool,
        work: impl FnOnce(&mut Writer, &Context),
    ) -> bool {
        let is_wanted = || Some(self.key()).is_some_and(|key| key != 0 && is_wanted(key));
        if !is_wanted() {
            return true;
        }
        let locked = |context: &mut *const Context| {
            if !is_wanted() {
                return true;
            }
            self.permit.store(0, SeqCst);
            if self.is_of_this_process() {
                if !is_own && !self.wait_until_idle() {
                    return false;
                }
                // SAFETY: the lock keeps out its thread's slow path, and the permit its fast path. It has a key.
                unsafe { work(&mut *self.writer.get(), &**context) };
            }
            if unassigns {
                self.key.store(0, SeqCst);
            }
            true
        };
        if !is_own {
            return self.context.with(locked);
        }
        self.guard.enter(|| self.context.with(locked)).unwrap_or_else(|| {
            self.permit.store(0, Relaxed);
            false
        })
    }

    fn wait_until_idle(&self) -> bool {
        barrier_on_all_cores();
        // The fast path is a few stores, so the first look nearly always finds it left.
        for _ in 0..TAKEOVER_TIMEOUT_MS {
            if !self.guard.is_entered() {
                return true;
            }
            sleep_a_millisecond();
        }
        false
    }
}

/// Afterwards every thread's earlier stores are seen here, and its later loads see the stores made here.
fn barrier_on_all_cores() {
    const BARRIER: libc::c_int = 1 << 3;
    const REGISTER: libc::c_int = 1 << 4;
    // SAFETY: it takes only numbers.
    let membarrier =
        |command: libc::c_int| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0;
    if !(membarrier(BARRIER) || (membarrier(REGISTER) && membarrier(BARRIER))) {
        // Before Linux 4.14. No processor holds a store back for so long.
        sleep_a_millisecond();
    }
}
