//! Who owns which writer. A stream's memory is used again but never freed, so a thread that exits while
//! its recorder is being closed can still find out that it has nothing left to do.

use super::Folder;
use super::guest::{self, Guest, Locked, Mapping};
use super::writer::Writer;
use core::cell::{Cell, UnsafeCell};
use core::ffi::c_void;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize, compiler_fence};

/// Other keys' destructors may still record, so this one waits out some of libc's rounds.
const ROUNDS_TO_WAIT: u32 = 2;

pub struct Stream {
    is_busy: AtomicBool,
    /// Events from handlers that found it busy, not yet in the file.
    interrupted: AtomicU32,
    lost: AtomicUsize,
    writer: UnsafeCell<Writer>,
    // The rest is behind the lock.
    folder: Cell<*const Folder>,
    owner: Cell<libc::pthread_t>,
    exit_rounds: Cell<u32>,
    older: *mut Stream,
    next_free: Cell<*mut Stream>,
}

static NEWEST: AtomicPtr<Stream> = AtomicPtr::new(null_mut());
static FREE: AtomicPtr<Stream> = AtomicPtr::new(null_mut());

fn at(pointer: *mut Stream) -> Option<&'static Stream> {
    // SAFETY: the lists hold only streams, which are never freed.
    unsafe { pointer.as_ref() }
}

impl Stream {
    /// One that belongs to no thread.
    pub fn spare(_: &Locked<'_>) -> Option<&'static Self> {
        if let Some(stream) = at(FREE.load(Relaxed)) {
            FREE.store(stream.next_free.get(), Release);
            return Some(stream);
        }
        let memory = core::mem::ManuallyDrop::new(Mapping::private(size_of::<Self>()).ok()?);
        let stream = memory.start.cast::<Self>();
        // SAFETY: the memory is new and zero, which suits all the other members. It is too large to be
        // built on a signal handler's stack.
        unsafe {
            (&raw mut (*stream).older).write(NEWEST.load(Relaxed));
            Writer::init_in_zeros(UnsafeCell::raw_get(&raw const (*stream).writer));
        }
        NEWEST.store(stream, Release);
        at(stream)
    }

    /// Gives the calling thread a stream.
    pub fn take(folder: &Folder, guest: &Guest) -> Option<&'static Self> {
        let locked = guest.lock();
        let stream = Self::spare(&locked)?;
        stream.folder.set(folder);
        // SAFETY: it has no preconditions.
        stream.owner.set(unsafe { libc::pthread_self() });
        drop(locked);
        if stream.store_under(folder) {
            return Some(stream);
        }
        stream.give_back(&guest.lock());
        None
    }

    fn store_under(&'static self, folder: &Folder) -> bool {
        // SAFETY: the key lives as long as the folder.
        unsafe { libc::pthread_setspecific(folder.key, core::ptr::from_ref(self).cast()) == 0 }
    }

    pub fn give_back(&'static self, _: &Locked<'_>) {
        self.folder.set(core::ptr::null());
        self.exit_rounds.set(0);
        self.next_free.set(FREE.load(Relaxed));
        FREE.store(core::ptr::from_ref(self).cast_mut(), Release);
    }

    pub fn all_of(folder: &Folder, _: &Locked<'_>) -> impl Iterator<Item = &'static Self> + use<> {
        let folder = core::ptr::from_ref(folder);
        core::iter::successors(at(NEWEST.load(Relaxed)), |stream| at(stream.older))
            .filter(move |stream| stream.folder.get() == folder)
    }

    /// Lends the writer to its thread, unless that has it already and this is a handler.
    #[inline(always)]
    pub fn alone<R>(&self, write: impl FnOnce(&mut Writer) -> R) -> Option<R> {
        if self.is_busy.load(Relaxed) {
            return None;
        }
        self.is_busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        // SAFETY: one thread at a time has the stream, and the flag keeps out its handlers.
        let outcome = write(unsafe { &mut *self.writer.get() });
        compiler_fence(SeqCst);
        self.is_busy.store(false, Relaxed);
        Some(outcome)
    }

    /// Returns false, for an event that was not kept.
    pub fn count_loss(&self, has_interrupted: bool) -> bool {
        if has_interrupted {
            self.interrupted.fetch_add(1, Relaxed);
        }
        self.lost.fetch_add(1, Relaxed);
        false
    }

    pub fn lost(&self) -> usize {
        self.lost.load(Relaxed)
    }

    #[inline(always)]
    pub fn was_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed) != 0
    }

    pub fn take_interrupted(&self) -> u64 {
        self.interrupted.swap(0, Relaxed).into()
    }

    /// Ends its file. No thread is recording to it, though one may have been cut off at it by a fork.
    pub fn end(&'static self, folder: &Folder, locked: &mut Locked<'_>) {
        let was_cut_off = self.is_busy.swap(false, Relaxed);
        let interrupted = self.take_interrupted();
        self.alone(|writer| {
            if was_cut_off && !guest::is_current(writer.epoch()) {
                writer.abandon();
            }
            writer.finish(folder, locked, interrupted);
        });
        folder.lost.fetch_add(self.lost.swap(0, Relaxed), Relaxed);
        self.give_back(locked);
    }
}

/// The destructor of a folder's key.
pub unsafe extern "C" fn end_thread(stream: *mut c_void) {
    let guest = Guest::enter();
    let mut locked = guest.lock();
    // SAFETY: it has no preconditions.
    let stream = at(stream.cast()).filter(|stream| stream.owner.get() == unsafe { libc::pthread_self() });
    // SAFETY: a folder takes its streams back, under the lock, before it is freed.
    let Some((stream, Some(folder))) = stream.map(|stream| (stream, unsafe { stream.folder.get().as_ref() }))
    else {
        return;
    };
    let rounds = stream.exit_rounds.replace(stream.exit_rounds.get() + 1);
    if rounds >= ROUNDS_TO_WAIT || !stream.store_under(folder) {
        stream.end(folder, &mut locked);
    }
}
