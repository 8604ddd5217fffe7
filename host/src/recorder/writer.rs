//! Writes one stream: its declarations as they are first needed, its events, and its losses.

use super::Directory;
use super::file::{File, PathRoom};
use super::guest::{self, Guest, Locked};
use super::streams::Stream;
use crate::clock::Segment;
use core::sync::atomic::Ordering::Relaxed;
use tracekit_core::recorder::vocabulary::{self, END_LAYOUT, FIRST_RESERVED, LOST_LAYOUT};
use tracekit_core::recorder::{Declared, Draft, Loss, TrackKind, Writable};

/// Kept free for the count of what is lost, and for the end of the file.
const RESERVED_WORDS: usize = 48;
/// A time base and a count of interrupted events may come before any event.
const PRELUDE_WORDS: usize = 16;

#[repr(C)]
pub struct Writer {
    state: State,
    /// A bit for each type that the file has declared.
    declared: [u32; FIRST_RESERVED as usize / 32 + 1],
    path: PathRoom,
}

#[derive(Default)]
struct State {
    /// Of the process that it belongs to; 0 for none yet.
    epoch: u32,
    segment: Segment,
    /// Events that end up to here need no more thought.
    limit: usize,
    file: Option<File>,
    id: u64,
    /// Why events are being dropped. The next try is when the segment ends.
    stall: Option<Loss>,
    /// Where the buffer has the count of those.
    gap_at: Option<usize>,
    /// Those that were dropped with no file to say so.
    unfiled: u64,
}

impl Writer {
    /// # Safety
    /// `place` is writable, and all zeros.
    pub unsafe fn init_in_zeros(place: *mut Self) {
        // SAFETY: the caller's promise.
        unsafe { (&raw mut (*place).state).write(State::default()) };
    }

    pub fn epoch(&self) -> u32 {
        self.state.epoch
    }

    pub fn id(&self) -> u64 {
        self.state.id
    }

    /// Forgets a state that may be half changed.
    pub fn abandon(&mut self) {
        core::mem::forget(core::mem::take(&mut self.state));
    }

    /// Starts afresh in this process. After a fork, the parent's file is left to the parent.
    pub fn reset(&mut self, id: u64) {
        self.state = State { epoch: guest::epoch(), id, ..State::default() };
        self.declared.fill(0);
    }

    /// Makes it the calling thread's, if it is not yet. With `id` 0, it gets the thread's.
    pub fn adopt(&mut self, directory: &Directory, guest: &Guest, id: u64) {
        if self.state.epoch != guest::epoch() {
            self.reset(if id == 0 { thread_id() } else { id });
            directory.with_process_file(&mut guest.lock(), |_| ());
        }
    }

    #[inline(always)]
    fn has_declared(&self, number: u16) -> bool {
        self.declared.get(usize::from(number) / 32).is_some_and(|bits| bits >> (number % 32) & 1 != 0)
    }

    /// False if it takes more than a few stores.
    #[inline(always)]
    pub fn record_quickly(&self, stream: &Stream, draft: &impl Writable, number: u16) -> bool {
        let State { epoch, segment, limit, file: Some(file), .. } = &self.state else { return false };
        let Some(now_ns) = segment.now_ns() else { return false };
        let is_ready = file.tail.len() + draft.words() <= *limit
            && self.has_declared(number)
            && !stream.was_interrupted()
            && guest::is_current(*epoch);
        if is_ready {
            file.tail.put(draft, now_ns);
        }
        is_ready
    }

    /// Counts an event as lost, with no system call, if it is too soon to try again.
    pub fn drop_quickly(&mut self) -> bool {
        let stall = self.state.stall.filter(|_| guest::is_current(self.state.epoch));
        let now_ns = stall.and_then(|_| self.state.segment.now_ns());
        stall.zip(now_ns).map(|(loss, now_ns)| self.count_loss(1, loss, now_ns)).is_some()
    }

    /// Does whatever it takes, for an event and where the catalog has its declaration, or for none.
    pub fn record(
        &mut self,
        directory: &Directory,
        guest: &Guest,
        stream: &Stream,
        event: Option<(&Draft<'_>, &Declared)>,
    ) -> bool {
        self.adopt(directory, guest, 0);
        let now_ns = self.state.segment.now_ns().unwrap_or_else(|| {
            let now_ns;
            (self.state.segment, now_ns) = directory.clock.now();
            now_ns
        });
        let (interrupted, is_new) = (stream.take_interrupted(), self.state.file.is_none());
        let words = event.map_or(0, |(draft, declaration)| draft.words() + declaration.range.len());
        let outcome = self.make_room(directory, directory.disk.buffer_bytes, words, now_ns);
        match outcome {
            Ok(()) => {
                if is_new {
                    self.name_thread(directory, now_ns);
                }
                self.put_interrupted(interrupted, now_ns);
                if let Some((draft, declaration)) = event {
                    self.put_declared(directory, draft, declaration, now_ns);
                }
            }
            Err(loss) => self.count_loss(interrupted + u64::from(event.is_some()), loss, now_ns),
        }
        if self.state.unfiled > 0 {
            self.hand_over_unfiled(directory, &mut guest.lock(), now_ns);
        }
        if directory.disk.orphaned_losses().load(Relaxed) > 0 {
            directory.collect_orphaned_losses(&mut guest.lock());
        }
        outcome.is_ok()
    }

    /// Makes or flushes the file, so that `words` and their prelude can be put.
    pub fn make_room(
        &mut self,
        directory: &Directory,
        buffer_bytes: usize,
        words: usize,
        now_ns: u64,
    ) -> Result<(), Loss> {
        let Self { state, path, .. } = self;
        let mut prepare = || {
            let (file, is_new) = match &mut state.file {
                Some(file) => (file, false),
                none => {
                    let mut origin = directory.origin;
                    if !directory.is_opener() {
                        origin.id1 = process_id();
                    }
                    origin.id2 = state.id;
                    (none.insert(File::create(&directory.disk, path, &origin, buffer_bytes, now_ns)?), true)
                }
            };
            let limit = file.tail.capacity() - RESERVED_WORDS;
            if is_new {
                file.tail.copy(&directory.catalog, directory.hello.clone(), now_ns);
            } else if state.stall.is_some() || file.tail.len() + PRELUDE_WORDS + words > limit {
                file.flush(&directory.disk, path)?;
                state.gap_at = None;
            }
            file.tail.keep_time(now_ns);
            Ok(limit)
        };
        let outcome = prepare();
        (state.limit, state.stall) = (outcome.unwrap_or(0), outcome.err());
        outcome.map(drop)
    }

    #[inline(never)]
    pub fn put(&self, draft: &Draft<'_>, now_ns: u64) {
        self.state.file.as_ref().inspect(|file| file.tail.put(draft, now_ns));
    }

    fn put_declared(
        &mut self,
        directory: &Directory,
        draft: &Draft<'_>,
        declaration: &Declared,
        now_ns: u64,
    ) {
        let Declared { number, range } = declaration;
        if let Some(file) = self.state.file.as_ref().filter(|_| !self.has_declared(*number)) {
            file.tail.copy(&directory.catalog, range.clone(), now_ns);
            if let Some(bits) = self.declared.get_mut(usize::from(*number) / 32) {
                *bits |= 1 << (number % 32);
            }
        }
        self.put(draft, now_ns);
    }

    fn put_interrupted(&self, count: u64, now_ns: u64) {
        if count > 0 {
            self.put(&LOST_LAYOUT.draft(&[count, Loss::Interrupted as u64], &mut []), now_ns);
        }
    }

    fn name_thread(&self, directory: &Directory, now_ns: u64) {
        let own = own_name();
        let name = match own == directory.inherited_name {
            true if thread_id() == process_id() => b"main",
            true => return,
            false => crate::system::up_to_nul(&own),
        };
        vocabulary::name(TrackKind::Thread, self.state.id, name, |draft| self.put(draft, now_ns));
    }

    /// The count is kept up to date in the buffer, so it too outlives the process.
    fn count_loss(&mut self, count: u64, loss: Loss, now_ns: u64) {
        let State { file, gap_at, unfiled, .. } = &mut self.state;
        match (file, *gap_at) {
            _ if count == 0 => {}
            (None, _) => *unfiled += count,
            (Some(file), Some(at)) => file.tail.add_to_loss(at, count),
            (Some(file), None) => {
                file.tail.keep_time(now_ns);
                *gap_at = Some(file.tail.len());
                self.put(&LOST_LAYOUT.draft(&[count, loss as u64], &mut []), now_ns);
            }
        }
    }

    fn hand_over_unfiled(&mut self, directory: &Directory, locked: &mut Locked<'_>, now_ns: u64) {
        let (count, loss) =
            (core::mem::take(&mut self.state.unfiled), self.state.stall.unwrap_or(Loss::Unwritable));
        directory.with_process_file(locked, |writer| writer.count_for_others(directory, count, loss, now_ns));
    }

    /// For the process's file. A forked child that has none leaves the count to the process that opened.
    pub fn count_for_others(&mut self, directory: &Directory, count: u64, loss: Loss, now_ns: u64) {
        match (&mut self.state.file, self.state.gap_at) {
            (None, _) => {
                directory.disk.orphaned_losses().fetch_add(count as usize, Relaxed);
                return;
            }
            (Some(file), None) => {
                file.tail.keep_time(now_ns);
                vocabulary::name(TrackKind::Thread, 0, b"(threads with no file)", |draft| {
                    file.tail.put(draft, now_ns)
                });
            }
            _ => {}
        }
        self.count_loss(count, loss, now_ns);
    }

    /// Ends the file, and leaves the writer blank.
    pub fn finish(&mut self, directory: &Directory, locked: &mut Locked<'_>, interrupted: u64) {
        if self.state.epoch == guest::epoch() {
            let now_ns = directory.clock.now().1;
            self.state.unfiled += if self.state.file.is_none() { interrupted } else { 0 };
            if self.state.unfiled > 0 {
                self.hand_over_unfiled(directory, locked, now_ns);
            }
            self.state.file.iter_mut().for_each(|file| file.tail.keep_time(now_ns));
            self.put_interrupted(interrupted, now_ns);
            self.put(&END_LAYOUT.draft(&[], &mut []), now_ns);
            if let Some(file) = self.state.file.take() {
                file.tail.stop(now_ns);
                file.close(&directory.disk, &mut self.path);
            }
        }
        self.state = State::default();
    }
}

pub fn own_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: it writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    name
}

pub fn process_id() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::getpid() as u64 }
}

fn thread_id() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}
