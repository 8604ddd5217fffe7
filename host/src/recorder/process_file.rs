//! The file with second id 0: the process's name and modules, and the losses of threads that have no file.

use super::Directory;
use super::file::SMALLEST_BUFFER_BYTES;
use super::guest::{self, Guest, Locked};
use super::streams::Stream;
use super::writer::Writer;
use crate::modules::{Loaded, loaded_modules};
use core::sync::atomic::Ordering::Relaxed;
use tracekit_core::Cause;
use tracekit_core::memory::{Boxed, Heap, List};
use tracekit_core::recorder::vocabulary::{self, Module};
use tracekit_core::recorder::{Draft, TrackKind, Writable};

pub struct ProcessFile {
    stream: Option<&'static Stream>,
    /// As last seen, for a forked child, who may not ask the loader. One store replaces it.
    modules: *mut List<Loaded>,
    looked_ns: u64,
    heap: Heap,
}

impl ProcessFile {
    pub fn new(opened_ns: u64, heap: Heap) -> Self {
        Self { stream: None, modules: core::ptr::null_mut(), looked_ns: opened_ns, heap }
    }

    fn modules(&self) -> &[Loaded] {
        // SAFETY: it is null or ours.
        unsafe { self.modules.as_ref() }.map_or(&[], |modules| modules)
    }
}

impl Drop for ProcessFile {
    fn drop(&mut self) {
        // SAFETY: it is null or ours.
        drop(unsafe { Boxed::from_raw(self.modules) });
    }
}

impl Directory {
    fn process_file<'a>(&'a self, _: &'a mut Locked<'_>) -> &'a mut ProcessFile {
        // SAFETY: the lock is borrowed for as long.
        unsafe { &mut *self.process_file.get() }
    }

    /// Starts the file first, if this process has none.
    pub(super) fn with_process_file(&self, locked: &mut Locked<'_>, write: impl FnOnce(&mut Writer)) {
        let stream = self.process_file(locked).stream.or_else(|| Stream::spare(locked));
        let own = self.process_file(locked);
        own.stream = stream;
        let prepare_and_write = |writer: &mut Writer| {
            if writer.epoch() != guest::epoch() {
                writer.reset(0);
                self.introduce(writer, own.modules());
            }
            write(writer);
        };
        // It is busy only if a fork has cut off the thread that had it.
        if stream.is_some_and(|stream| stream.alone(prepare_and_write).is_none()) {
            self.process_file(locked).stream = None;
        }
    }

    fn introduce(&self, writer: &mut Writer, modules: &[Loaded]) {
        let time = self.clock.opened_ns();
        let path = modules.first().map_or(&[][..], |program| program.path.bytes());
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        vocabulary::name(TrackKind::Process, 0, name, |draft| self.put(writer, draft, time));
        self.put_modules(writer, modules, &[], time);
    }

    fn put(&self, writer: &mut Writer, draft: &Draft<'_>, time: u64) {
        if writer.make_room(self, SMALLEST_BUFFER_BYTES, draft.words(), time).is_ok() {
            writer.put(draft, time);
        }
    }

    fn put_modules(&self, writer: &mut Writer, modules: &[Loaded], known: &[Loaded], time: u64) {
        for (position, module) in modules.iter().enumerate().filter(|(_, module)| !is_among(module, known)) {
            let &Loaded { start, last, bias, .. } = module;
            let (build_id, path) = (module.build_id.as_deref().unwrap_or_default(), module.path.bytes());
            Module { start, last, bias, is_program: position == 0, build_id, path }
                .draft(|draft| self.put(writer, draft, time));
        }
    }

    pub fn record_modules(&self) -> Result<(), Cause> {
        let guest = Guest::enter();
        let heap = self.process_file(&mut guest.lock()).heap;
        // The loader and malloc have locks of their own, and hooks that may record.
        let found = Boxed::new(loaded_modules(heap)?, heap)?.into_raw();
        let mut locked = guest.lock();
        let now_ns = self.clock.now().1;
        let own = self.process_file(&mut locked);
        let (old, looked_ns) = (own.modules, core::mem::replace(&mut own.looked_ns, now_ns));
        own.modules = if old.is_null() { found } else { old };
        // SAFETY: both are handles that only the lock's holder frees.
        let (modules, known) = unsafe { (&**found, &**own.modules) };
        // A new module may have run at any time since the last look, unless it took another's place.
        let time = if known.iter().all(|module| is_among(module, modules)) { looked_ns } else { now_ns };
        self.with_process_file(&mut locked, |writer| self.put_modules(writer, modules, known, time));
        self.process_file(&mut locked).modules = found;
        drop(locked);
        // SAFETY: nothing points to it any more.
        drop(unsafe { Boxed::from_raw(old) });
        Ok(())
    }

    pub(super) fn collect_orphaned_losses(&self, locked: &mut Locked<'_>) {
        let count = if self.is_opener() { self.disk.orphaned_losses().swap(0, Relaxed) } else { 0 };
        if count > 0 {
            let (loss, now_ns) = (self.disk.likely_loss(), self.clock.now().1);
            self.lost.fetch_add(count, Relaxed);
            self.with_process_file(locked, |writer| {
                writer.count_for_others(self, count as u64, loss, now_ns)
            });
        }
    }

    pub(super) fn end_process_file(&self, locked: &mut Locked<'_>) {
        if let Some(stream) = self.process_file(locked).stream.take() {
            stream.end(self, locked);
        }
    }
}

fn is_among(module: &Loaded, others: &[Loaded]) -> bool {
    others.iter().any(|other| {
        (other.start, &other.build_id, other.path.bytes())
            == (module.start, &module.build_id, module.path.bytes())
    })
}
