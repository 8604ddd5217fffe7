//! Who owns which writer. A stream's memory is used again but never freed, so a thread that exits while
//! its recorder is being closed can still find out that it has nothing left to do.

use super::Directory;
use super::guest::{self, Guest, Locked};
use super::writer::Writer;
use crate::memory::Mapping;
use core::cell::{Cell, UnsafeCell};
use core::ffi::c_void;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize, compiler_fence};

/// Other keys' destructors may still record, so this one waits out some of libc's rounds.
const ROUNDS_TO_WAIT: u32 = 2;

/// glibc keeps this many keys in the thread itself, and allocates room for the rest.
const KEYS_IN_THREAD: libc::pthread_key_t = 32;

pub struct Stream {
    is_busy: AtomicBool,
    is_being_stored: AtomicBool,
    /// Events from handlers that found it busy, not yet in the file.
    interrupted: AtomicU32,
    lost: AtomicUsize,
    writer: UnsafeCell<Writer>,
    // The rest is behind the lock.
    directory: Cell<*const Directory>,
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
    pub fn take(directory: &Directory, guest: &Guest) -> Option<&'static Self> {
        // SAFETY: it has no preconditions.
        let (locked, own) = (guest.lock(), unsafe { libc::pthread_self() });
        // Storing it may call calloc, whose hook may record and come here again.
        let is_on_its_way =
            |stream: &&Self| stream.is_being_stored.load(Relaxed) && stream.owner.get() == own;
        if let Some(stream) = Self::all_of(directory, &locked)
            .take_while(|_| directory.key >= KEYS_IN_THREAD)
            .find(is_on_its_way)
        {
            return Some(stream);
        }
        let stream = Self::spare(&locked)?;
        stream.directory.set(directory);
        stream.owner.set(own);
        stream.is_being_stored.store(true, Relaxed);
        drop(locked);
        let is_stored = stream.store_under(directory);
        stream.is_being_stored.store(false, Relaxed);
        if is_stored {
            return Some(stream);
        }
        stream.end(directory, &mut guest.lock());
        None
    }

    fn store_under(&'static self, directory: &Directory) -> bool {
        // SAFETY: the key lives as long as the directory.
        unsafe { libc::pthread_setspecific(directory.key, core::ptr::from_ref(self).cast()) == 0 }
    }

    fn give_back(&'static self, _: &Locked<'_>) {
        self.directory.set(core::ptr::null());
        self.exit_rounds.set(0);
        self.next_free.set(FREE.load(Relaxed));
        FREE.store(core::ptr::from_ref(self).cast_mut(), Release);
    }

    pub fn all_of(directory: &Directory, _: &Locked<'_>) -> impl Iterator<Item = &'static Self> + use<> {
        let directory = core::ptr::from_ref(directory);
        core::iter::successors(at(NEWEST.load(Relaxed)), |stream| at(stream.older))
            .filter(move |stream| stream.directory.get() == directory)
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
    pub fn end(&'static self, directory: &Directory, locked: &mut Locked<'_>) {
        let was_cut_off = self.is_busy.swap(false, Relaxed);
        let interrupted = self.take_interrupted();
        self.alone(|writer| {
            if was_cut_off && !guest::is_current(writer.epoch()) {
                writer.abandon();
            }
            writer.finish(directory, locked, interrupted);
        });
        directory.lost.fetch_add(self.lost.swap(0, Relaxed), Relaxed);
        self.give_back(locked);
    }
}

/// The destructor of a directory's key.
pub unsafe extern "C" fn end_thread(stream: *mut c_void) {
    let guest = Guest::enter();
    let mut locked = guest.lock();
    // SAFETY: it has no preconditions.
    let stream = at(stream.cast()).filter(|stream| stream.owner.get() == unsafe { libc::pthread_self() });
    // SAFETY: a directory takes its streams back, under the lock, before it is freed.
    let Some((stream, Some(directory))) =
        stream.map(|stream| (stream, unsafe { stream.directory.get().as_ref() }))
    else {
        return;
    };
    let rounds = stream.exit_rounds.replace(stream.exit_rounds.get() + 1);
    if rounds >= ROUNDS_TO_WAIT || !stream.store_under(directory) {
        stream.end(directory, &mut locked);
    }
}
