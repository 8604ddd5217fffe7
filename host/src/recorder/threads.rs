//! Each thread's list of streams, under one thread key for all recorders.
//!
//! A thread usually has one stream. A handler that finds it in use goes on to the next level, which has a
//! file of its own: its events are then as safe as any, and readers put them in order by time.

use super::stream::{Key, Stream};
use crate::isolation::isolated;
use crate::system::thread_handle;
use core::ffi::c_void;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use tracekit_core::Cause;

/// How deep recording calls may interrupt each other.
pub const LEVELS: usize = 4;
/// Other keys' destructors may still record, so ours waits out some of libc's rounds.
const ROUNDS_TO_WAIT: u32 = 2;
/// glibc keeps this many keys in the thread itself, and allocates room for the rest.
const KEYS_IN_THREAD: libc::pthread_key_t = 32;
const NO_KEY: libc::pthread_key_t = libc::pthread_key_t::MAX;

/// Made before the first recorder, and never deleted.
static THREAD_KEY: AtomicU32 = AtomicU32::new(NO_KEY);

/// Makes the key. True for the one call that has done so.
pub fn start() -> Result<bool, Cause> {
    let mut key = THREAD_KEY.load(Acquire);
    if key != NO_KEY {
        return Ok(false);
    }
    // SAFETY: the first call writes the key, under which only streams are stored. Nobody has seen one that is deleted.
    unsafe {
        if libc::pthread_key_create(&mut key, Some(end_thread)) != 0 {
            return Err(Cause::NoMemory);
        }
        Ok(THREAD_KEY
            .compare_exchange(NO_KEY, key, AcqRel, Acquire)
            .inspect_err(|_| _ = libc::pthread_key_delete(key))
            .is_ok())
    }
}

#[inline(always)]
pub fn first_stream() -> Option<&'static Stream> {
    // SAFETY: the key has been made.
    Stream::at(unsafe { libc::pthread_getspecific(THREAD_KEY.load(Relaxed)) }.cast())
}

fn store(first: Option<&'static Stream>) -> bool {
    let pointer = first.map_or(core::ptr::null_mut(), Stream::as_ptr);
    // SAFETY: the key has been made.
    unsafe { libc::pthread_setspecific(THREAD_KEY.load(Relaxed), pointer.cast()) == 0 }
}

#[inline(always)]
fn list_from(first: Option<&'static Stream>) -> impl Iterator<Item = &'static Stream> + Clone {
    core::iter::successors(first, |stream| stream.next())
}

/// The calling thread's.
#[inline(always)]
pub fn streams() -> impl Iterator<Item = &'static Stream> + Clone {
    list_from(first_stream())
}

/// The lowest level from `first_key` on that is not in use, and its stream if there is one yet.
#[inline(always)]
pub fn idle_level(first: Option<&'static Stream>, first_key: Key) -> Option<(Key, Option<&'static Stream>)> {
    let mut levels =
        (first_key..first_key + LEVELS).map(|key| (key, list_from(first).find(|stream| stream.key() == key)));
    levels.find(|(_, stream)| !stream.is_some_and(Stream::is_in_use))
}

/// Likewise, and gives the thread a further stream if need be: for `first_key` itself, a `spare` one if there is any.
/// Signals must be blocked.
pub fn claim_level(
    first_key: Key,
    spare: impl Fn() -> Option<&'static Stream>,
) -> Option<(Key, &'static Stream)> {
    let first = first_stream().or_else(|| start_list(&spare))?;
    let (key, stream) = idle_level(Some(first), first_key)?;
    let unassigned = || list_from(Some(first)).find(|stream| stream.key() == 0 && !stream.is_in_use());
    let append = |new: &&'static Stream| list_from(Some(first)).last().unwrap_or(first).set_next(Some(new));
    let adopted = || (key == first_key).then(&spare)?.inspect(append);
    Some((key, stream.or_else(adopted).or_else(unassigned).or_else(|| Stream::allocate().inspect(append))?))
}

/// Takes the stream with this key out of the calling thread's list. Signals must be blocked.
pub fn unlink(key: Key) -> Option<&'static Stream> {
    let stream =
        streams().find(|stream| stream.key() == key).filter(|_| !streams().any(Stream::is_in_use))?;
    match streams().find(|before| before.next().is_some_and(|next| core::ptr::eq(next, stream))) {
        Some(before) => before.set_next(stream.next()),
        None => store(stream.next()).then_some(())?,
    }
    stream.exit_rounds.store(0, Relaxed);
    Some(stream)
}

fn start_list(spare: impl Fn() -> Option<&'static Stream>) -> Option<&'static Stream> {
    // Storing it may call calloc, whose hook may record and come here again.
    let mut all = Stream::all().take_while(|_| THREAD_KEY.load(Relaxed) >= KEYS_IN_THREAD);
    if let Some(stream) = all.find(|stream| stream.storing_thread.load(Relaxed) == thread_handle()) {
        return Some(stream);
    }
    let stream = spare().or_else(Stream::allocate)?;
    stream.storing_thread.store(thread_handle(), Relaxed);
    let is_stored = store(Some(stream));
    stream.storing_thread.store(0, Relaxed);
    if !is_stored {
        free_list(stream);
    }
    is_stored.then_some(stream)
}

fn free_list(first: &'static Stream) {
    let mut next = Some(first);
    while let Some(stream) = next {
        next = stream.next();
        stream.free();
    }
}

/// The key's destructor.
unsafe extern "C" fn end_thread(first: *mut c_void) {
    let Some(first) = Stream::at(first.cast()) else { return };
    isolated(|| {
        // libc has cleared the key, so a handler may have started another list meanwhile.
        let may_wait = first.exit_rounds.fetch_add(1, Relaxed) < ROUNDS_TO_WAIT && first_stream().is_none();
        if !(may_wait && store(Some(first))) {
            free_list(first);
        }
    });
}
