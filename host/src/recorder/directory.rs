//! The recorder. Its handle is small and is never freed, so a call after the close finds out that it is closed.
//! All the rest is freed by the last call that was using it.

use super::context::Context;
use super::event::Event;
use super::names::Name;
use super::options::DirectoryOptions;
use super::process_file::ProcessFile;
use super::spares::Spares;
use super::stream::{Key, Stream};
use super::threads::{self, LEVELS};
use super::writer::{Outcome, Owner, Writer};
use crate::files::Path;
use crate::isolation::{isolated, uninterrupted};
use crate::lock::Lock;
use crate::memory::Mapping;
use crate::modules::loaded_modules;
use crate::side_stack::on_side_stack;
use crate::system::keeping_errno;
use crate::{fork, loader};
use core::mem::ManuallyDrop;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use tracekit_core::Cause;
use tracekit_core::memory::{Boxed, Heap};
use tracekit_core::recorder::{Declaration, Declared, FileRole, Loss, TrackKind, Writable, vocabulary};

/// A recorder has a key for each level of a thread's events, and then for each of those with a given time.
const KEY_COUNT: usize = 2 * LEVELS;
const CLOSED: usize = 1;
const ONE_USER: usize = 2;

static NEXT_KEY: AtomicUsize = AtomicUsize::new(KEY_COUNT);
static NEWEST: AtomicPtr<Directory> = AtomicPtr::new(null_mut());

pub struct Directory {
    first_key: Key,
    /// In a mapping of its own. Valid for a `User`, and in a stream's fast path.
    recording: *mut Recording,
    /// The count of `User`s, above `CLOSED`. Being open counts as one.
    users: AtomicUsize,
    lost: AtomicUsize,
    /// In the list of all that were started.
    older: AtomicPtr<Directory>,
}

struct Recording {
    context: Context,
    process_file: ProcessFile,
    /// Held to add to the catalog.
    declaring: Lock<()>,
    spares: Spares,
    heap: Heap,
}

impl Recording {
    /// Returns whether the event was kept.
    #[inline(always)]
    fn settle(&self, outcome: Outcome) -> bool {
        if let Outcome::Unfiled(loss) = outcome {
            self.process_file.count_unfiled(&self.context, loss);
        }
        outcome == Outcome::Kept
    }
}

/// Keeps the recording from being freed.
struct User<'a>(&'a Directory);

impl core::ops::Deref for User<'_> {
    type Target = Recording;

    fn deref(&self) -> &Recording {
        // SAFETY: it is freed only by the last user.
        unsafe { &*self.0.recording }
    }
}

impl Drop for User<'_> {
    fn drop(&mut self) {
        if self.0.users.fetch_sub(ONE_USER, AcqRel) == ONE_USER | CLOSED {
            // SAFETY: this was the last user, and there can be no new one. It holds nothing of the heap any more.
            unsafe { self.0.recording.drop_in_place() };
            drop(Mapping { start: self.0.recording.cast(), len: size_of::<Recording>() });
        }
    }
}

impl Directory {
    /// Makes the directory. Move the result to where it will stay, and `start` it.
    pub fn new(path: &[u8], options: &DirectoryOptions<'_>, heap: Heap) -> Result<Self, Cause> {
        fork::watch_for_forks()?;
        loader::stay_loaded();
        if threads::start()? {
            // SAFETY: the functions may run at any time, and stay loaded.
            unsafe {
                libc::atexit(release_all_buffers);
                libc::pthread_atfork(None, None, Some(leave_parents_buffers));
            }
        }
        let (path, modules) = (Path::new(&[path], heap)?, Boxed::new(loaded_modules(heap)?, heap)?);
        let memory = Mapping::private(size_of::<Recording>())?;
        isolated(|| {
            let context = Context::new(path, options, &modules)?;
            let process_file = ProcessFile::new(modules, context.clock.opened_ns())?;
            // SAFETY: the mapping is new, and has that size.
            unsafe {
                memory.start.cast::<Recording>().write(Recording {
                    context,
                    process_file,
                    declaring: Lock::new(()),
                    spares: Spares::new(),
                    heap,
                })
            };
            Ok::<_, Cause>(())
        })?;
        Ok(Self {
            first_key: NEXT_KEY.fetch_add(KEY_COUNT, Relaxed),
            recording: ManuallyDrop::new(memory).start.cast(),
            users: ONE_USER.into(),
            lost: 0.into(),
            older: AtomicPtr::default(),
        })
    }

    /// Writes the first file. If that fails, the recorder is closed.
    pub fn start(&'static self) -> Result<(), Cause> {
        _ = NEWEST.fetch_update(AcqRel, Acquire, |newest| {
            self.older.store(newest, Relaxed);
            Some(core::ptr::from_ref(self).cast_mut())
        });
        let started = self.with_recording(|recording| {
            recording.process_file.update(&recording.context);
            recording.context.disk.failure()
        });
        started.unwrap_or(Ok(())).inspect_err(|_| _ = self.close(|_, _| ()))
    }

    fn is_open(&self) -> bool {
        self.users.load(SeqCst) & CLOSED == 0
    }

    fn user(&self) -> Option<User<'_>> {
        let add = |users| (users & CLOSED == 0).then_some(users + ONE_USER);
        self.users.fetch_update(AcqRel, Acquire, add).ok().map(|_| User(self))
    }

    /// The slow path. `None` once it is closed.
    #[inline(always)]
    fn with_recording<R>(&self, work: impl FnOnce(&Recording) -> R) -> Option<R> {
        self.is_open().then(|| isolated(|| self.user().map(|recording| work(&recording))))?
    }

    /// Declares a type of event. `None` once it is closed.
    pub fn declare(&self, declaration: &Declaration<'_>) -> Option<Result<Declared, Cause>> {
        self.with_recording(|Recording { context, declaring, .. }| {
            declaring.with(|()| {
                let (start, number) = (context.catalog.end() as u32, context.catalog.declare(declaration)?);
                Ok(Declared { number, range: start..context.catalog.end() as u32, ..Declared::NOWHERE })
            })
        })
    }

    /// The quickest way, for an event with no text. `values` is needed only if it has code addresses.
    /// False, with nothing done, if it takes `record`.
    #[inline(always)]
    pub fn try_record(&self, event: &impl Writable, declared: &Declared, values: Option<&[u64]>) -> bool {
        let mut next = threads::first_stream();
        while let Some(stream) = next {
            let put = stream.quickly(
                self.first_key,
                #[inline(always)]
                |writer| {
                    // SAFETY: this is a stream's fast path.
                    let context = || unsafe { &(*self.recording).context };
                    values.is_none_or(|values| {
                        writer.is_of_this_process() && writer.knows_code(context(), declared, values)
                    }) && writer.try_put(event, declared.number)
                },
            );
            if let Some(is_put) = put {
                return is_put;
            }
            next = stream.next();
        }
        false
    }

    /// Records any event. False if it was dropped.
    #[inline(never)]
    pub fn record(&self, event: &Event<'_>) -> bool {
        let is_usual = event.time_ns.is_none()
            && !event.draft.has_cuts()
            && event.declared.code_fields | event.declared.stack_fields == 0;
        (is_usual && self.try_record(event.draft, event.declared, None)) || self.record_at_idle_level(event)
    }

    #[inline(always)]
    fn record_at_idle_level(&self, event: &Event<'_>) -> bool {
        let first_key = self.first_key + if event.time_ns.is_some() { LEVELS } else { 0 };
        let quickly = threads::idle_level(threads::first_stream(), first_key).and_then(|(key, stream)| {
            stream?.quickly(key, |writer| {
                // SAFETY: this is a stream's fast path.
                let recording = unsafe { &*self.recording };
                writer.try_record(&recording.context, event).map(|outcome| recording.settle(outcome))
            })?
        });
        let is_kept = quickly.unwrap_or_else(|| self.record_slowly(first_key, event));
        if !is_kept {
            self.lost.fetch_add(1, Relaxed);
        }
        is_kept
    }

    #[cold]
    #[inline(never)]
    fn record_slowly(&self, first_key: Key, event: &Event<'_>) -> bool {
        self.with_recording(|recording| {
            let outcome = self
                .with_writer(recording, first_key, 0, |_, writer| writer.record(&recording.context, event));
            let is_too_deep = || threads::idle_level(threads::first_stream(), first_key).is_none();
            let refused =
                || Outcome::Unfiled(if is_too_deep() { Loss::Interrupted } else { Loss::Unwritable });
            // An event that comes too late for its file is not the trace's to count.
            let is_kept = outcome
                .or_else(|| self.is_open().then(refused))
                .is_some_and(|outcome| recording.settle(outcome));
            if outcome.is_some_and(|outcome| outcome != Outcome::Kept) {
                recording.process_file.update(&recording.context);
            }
            is_kept
        }) == Some(true)
    }

    /// Gives the calling thread's writer at the lowest idle level. A new main one gets `id`, unless that is 0.
    fn with_writer<R>(
        &self,
        recording: &Recording,
        first_key: Key,
        id: u64,
        work: impl FnOnce(&Stream, &mut Writer) -> R,
    ) -> Option<R> {
        let spare = || (id == 0 && first_key == self.first_key).then(|| recording.spares.pop())?;
        let (key, stream) = threads::claim_level(first_key, spare)?;
        // After a fork, the thread keeps the name that it was given, but not its id.
        let main = threads::streams().find(|stream| stream.key() == self.first_key);
        let name = main.and_then(|main| main.owner.get().name);
        let main_id = main.filter(|main| main.is_of_this_process()).map(|main| main.owner.get().id);
        let owner = || {
            let role = match key - self.first_key {
                0 => FileRole::Main,
                1..LEVELS => FileRole::Nested,
                _ => FileRole::Timed,
            };
            let name =
                name.or_else(|| recording.context.default_thread_name()).filter(|_| role != FileRole::Nested);
            Owner {
                id: main_id.unwrap_or_else(|| if id == 0 { recording.spares.unused_id() } else { id }),
                role,
                name,
            }
        };
        stream.slowly(
            (key, &recording.context),
            || self.is_open(),
            owner,
            |writer| {
                recording.process_file.update(&recording.context);
                work(stream, writer)
            },
        )
    }

    /// Starts the calling thread's file, and returns its second id.
    pub fn attach(&self, id: u64) -> Option<u64> {
        self.with_recording(|recording| {
            let context = &recording.context;
            self.with_writer(recording, self.first_key, id, |stream, writer| {
                let now_ns = writer.renew_clock(context);
                writer
                    .open(context, now_ns)
                    .and_then(|()| writer.write_through(context))
                    .ok()
                    .map(|()| stream.owner.get().id)
            })?
        })?
    }

    /// Leaves the calling thread's file to the next thread that needs one.
    pub fn detach(&self) {
        self.with_recording(|recording| {
            threads::unlink(self.first_key).map(|stream| recording.spares.push(stream))
        });
    }

    /// Names a track. For a thread, that is the calling one. False if the name was dropped.
    pub fn name(&self, kind: TrackKind, id: u64, name: &[u8]) -> bool {
        let is_thread = kind == TrackKind::Thread;
        let Some(id) = (if is_thread { self.attach(0) } else { Some(id) }) else { return false };
        self.with_recording(|recording| {
            match threads::streams().find(|stream| stream.key() == self.first_key) {
                Some(main) if is_thread => {
                    main.owner.set(Owner { name: Some(Name::new(name)), ..main.owner.get() })
                }
                _ => recording.process_file.names.set(kind, id, Name::new(name)),
            }
        });
        vocabulary::name(kind, id, name, |draft| self.record(&Event::new(draft, &Declared::NOWHERE)))
    }

    /// The time that an event would get now. `None` once it is closed.
    pub fn now_ns(&self) -> Option<u64> {
        let mut own =
            threads::streams().map(|stream| (stream, stream.key())).filter(|&(_, key)| self.has_key(key));
        let quickly = own.find_map(|(stream, key)| stream.quickly(key, |writer| writer.now_ns())?);
        quickly.or_else(|| self.with_recording(|recording| recording.context.clock.now().1))
    }

    fn has_key(&self, key: Key) -> bool {
        key.wrapping_sub(self.first_key) < KEY_COUNT
    }

    pub fn lost(&self) -> u64 {
        let of_forks =
            self.with_recording(|recording| recording.process_file.lost_by_forks(&recording.context));
        self.lost.load(Relaxed).wrapping_add(of_forks.unwrap_or(0)) as u64
    }

    /// Records the libraries that were loaded since the last time.
    pub fn record_modules(&self) -> Result<(), Cause> {
        uninterrupted(|| {
            let Some(recording) = self.user() else { return Ok(()) };
            let Recording { context, process_file, heap, .. } = &*recording;
            // No lock is held here: the loader and malloc have locks of their own, and hooks that may record.
            let (listed_ns, modules) = (context.clock.now().1, Boxed::new(loaded_modules(*heap)?, *heap)?);
            drop(on_side_stack(|| process_file.record_modules(context, modules, listed_ns)));
            Ok(())
        })
    }

    /// False if a thread is held in the middle of an event. Its file then stays as a kill would leave it.
    fn take_over_streams(&self, unassigns: bool, work: fn(&mut Writer, &Context)) -> bool {
        let mut are_all_done = true;
        // A thread's main file is the last to end, since it says that the thread is over.
        for is_main in [false, true] {
            let is_wanted = |key| self.has_key(key) && (key == self.first_key) == is_main;
            for stream in Stream::all().filter(|stream| is_wanted(stream.key())) {
                let is_own = threads::streams().any(|own| core::ptr::eq(own, stream));
                are_all_done &= stream.take_over(is_own, is_wanted, unassigns, work);
            }
        }
        are_all_done
    }

    /// Ends every file, and gives `report` the first failure to write and the path. `None` if it was closed before.
    pub fn close<R>(&self, report: impl FnOnce(Result<(), Cause>, &[u8]) -> R) -> Option<R> {
        _ = self.record_modules();
        uninterrupted(|| {
            let recording = (self.users.fetch_or(CLOSED, SeqCst) & CLOSED == 0).then(|| User(self))?;
            let Recording { context, process_file, .. } = &*recording;
            let (are_all_done, modules) = on_side_stack(|| {
                (self.take_over_streams(true, Writer::finish), process_file.finish(context))
            });
            drop(modules);
            self.lost.fetch_add(process_file.lost_by_forks(context), Relaxed);
            let result = report(context.disk.failure(), context.disk.path());
            if !are_all_done {
                core::mem::forget(recording);
            }
            Some(result)
        })
    }
}

extern "C" fn leave_parents_buffers() {
    keeping_errno(|| threads::streams().for_each(Stream::leave_parents_buffer));
}

/// At exit. The recorders stay open, since other threads and later exit handlers may still record.
extern "C" fn release_all_buffers() {
    // SAFETY: the list holds only directories that live for ever.
    let at = |pointer: &AtomicPtr<Directory>| unsafe { pointer.load(Acquire).as_ref() };
    for directory in core::iter::successors(at(&NEWEST), |directory| at(&directory.older)) {
        directory.with_recording(|Recording { context, process_file, .. }| {
            context.disk.use_small_buffers();
            directory.take_over_streams(false, Writer::release_buffer);
            process_file.release_buffer(context);
        });
    }
}
