//! The file with second id 0: the process's name and modules, and the losses of threads that have no file.
//!
//! Its lock is held while it is written. A recording call therefore only tries the lock, and leaves its work to
//! a later one if it is taken. Signals must be blocked, except for `count_unfiled`.

use super::context::Context;
use super::disk::LOSSES;
use super::names::TrackNames;
use super::writer::{Owner, Writer};
use crate::fork;
use crate::lock::Lock;
use crate::modules::{Check, Loaded, lookups_are_lock_free};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicIsize, AtomicU32};
use tracekit_core::Cause;
use tracekit_core::memory::{Boxed, List};
use tracekit_core::recorder::vocabulary::{self, CLOCK_LAYOUT};
use tracekit_core::recorder::{Loss, TrackKind};

pub type Modules = Boxed<List<Loaded>>;

pub struct ProcessFile {
    pub names: TrackNames,
    state: Lock<State>,
    /// The process that has made the file.
    epoch: AtomicU32,
    /// The losses that it has taken from the family's count, less those that it has added to that.
    taken_from_family: AtomicIsize,
}

struct State {
    writer: Writer,
    /// As last listed, for a forked child, who may not ask the loader. `None` once the file has ended.
    modules: Option<Modules>,
    listed_ns: u64,
}

impl ProcessFile {
    #[inline(always)]
    pub fn new(modules: Modules, opened_ns: u64) -> Result<Self, Cause> {
        let state = Lock::new(State {
            writer: Writer::new(Owner::PROCESS),
            modules: Some(modules),
            listed_ns: opened_ns,
        });
        let (epoch, taken_from_family) = Default::default();
        Ok(Self { names: TrackNames::new()?, state, epoch, taken_from_family })
    }

    fn exists(&self) -> bool {
        self.epoch.load(Acquire) == fork::epoch()
    }

    /// Makes the file if this process has none, and brings its counts up to date.
    pub fn update(&self, context: &Context) {
        if !self.exists() || context.disk.unfiled().0.iter().any(|count| count.load(Relaxed) > 0) {
            self.state.try_with(|state| self.update_locked(context, state));
        }
    }

    fn update_locked(&self, context: &Context, state: &mut State) {
        if !self.exists() {
            self.create(context, state);
        }
        if !self.exists() || !state.writer.has_file() {
            return;
        }
        state.writer.check_disk(context);
        let now_ns = context.clock.now().1;
        for loss in LOSSES {
            let count = context.disk.unfiled().of(loss).swap(0, Relaxed) as u64;
            if count > 0 {
                state.writer.count_loss(count, loss, now_ns);
                self.taken_from_family.fetch_add(count as isize, Relaxed);
            }
        }
        _ = state.writer.write_through(context);
    }

    fn create(&self, context: &Context, State { writer, modules, .. }: &mut State) {
        let (Some(modules), time_ns) = (modules, context.clock.opened_ns()) else { return };
        // A fork may have cut off a thread that was changing the parent's writer.
        core::mem::forget(core::mem::replace(writer, Writer::new(Owner::PROCESS)));
        if writer.open(context, time_ns).is_err() {
            return;
        }
        let path = modules.first().map_or(&[][..], |program| program.path.bytes());
        let mut put_name = |kind, id, name: &[u8]| {
            _ = vocabulary::name(kind, id, name, |draft| writer.put(context, draft, time_ns))
        };
        put_name(TrackKind::Process, 0, path.rsplit(|&byte| byte == b'/').next().unwrap_or_default());
        self.names.iter().for_each(|(kind, id, name)| put_name(kind, id, name.bytes()));
        _ = writer.put(
            context,
            &CLOCK_LAYOUT.draft(&[context.clock.opened_monotonic_ns()], &mut []),
            time_ns,
        );
        context.modules.clear();
        for (position, loaded) in modules.iter().enumerate() {
            let module = loaded.module(position == 0);
            loaded.fingerprint.map(|fingerprint| context.modules.add(&module, Check::Listed(fingerprint)));
            _ = module.draft(|draft| writer.put(context, draft, time_ns));
        }
        self.epoch.store(fork::epoch(), Release);
    }

    /// Counts an event of a thread that has no file. It makes no system call. If this file is busy, or the
    /// process could not make it either, the count waits in memory that a kill of this process does not take away.
    #[inline(never)]
    pub fn count_unfiled(&self, context: &Context, loss: Loss) {
        let count = |State { writer, .. }: &mut State| {
            (writer.is_counting(loss) && !context.disk.was_low()).then(|| writer.count_loss(1, loss, 0))
        };
        if !self.exists() || self.state.try_with(count).flatten().is_none() {
            context.disk.unfiled().of(loss).fetch_add(1, Relaxed);
            self.taken_from_family.fetch_sub(1, Relaxed);
        }
    }

    /// The losses of other processes that this file reports, or will.
    pub fn lost_by_forks(&self, context: &Context) -> usize {
        let pending =
            context.disk.unfiled().0.iter().filter(|_| self.exists()).map(|count| count.load(Relaxed));
        pending.fold(0, usize::wrapping_add).saturating_add_signed(self.taken_from_family.load(Relaxed))
    }

    /// Records the libraries that are new in a listing that began at `listed_ns`. Returns a list to be freed.
    pub fn record_modules(&self, context: &Context, modules: Modules, listed_ns: u64) -> Option<Modules> {
        self.state.with(|state| {
            self.update_locked(context, state);
            if state.modules.is_none() {
                return Some(modules);
            }
            let previous_ns = core::mem::replace(&mut state.listed_ns, listed_ns);
            for loaded in modules.iter().filter(|_| self.exists()) {
                let (Some(fingerprint), module) = (loaded.fingerprint, loaded.module(false)) else {
                    continue;
                };
                let added = context.modules.add(&module, Check::Listed(fingerprint));
                // Where events cannot announce their libraries, a new one may have run since the last listing.
                let time_ns =
                    if lookups_are_lock_free() || added.is_in_reused_place { listed_ns } else { previous_ns };
                if added.is_new && state.writer.open(context, time_ns).is_ok() {
                    _ = module.draft(|draft| state.writer.put(context, draft, time_ns));
                }
            }
            self.update_locked(context, state);
            state.modules.replace(modules)
        })
    }

    pub fn release_buffer(&self, context: &Context) {
        if self.exists() {
            self.state.try_with(|state| {
                self.update_locked(context, state);
                state.writer.release_buffer(context);
            });
        }
    }

    /// Ends the file. Returns a list to be freed.
    pub fn finish(&self, context: &Context) -> Option<Modules> {
        self.state.with(|state| {
            self.update_locked(context, state);
            state.writer.finish(context);
            state.modules.take()
        })
    }
}
