//! Recording into a directory: a file for each thread, and one for the process.
//!
//! A thread's own stream needs no lock. All that threads share is behind the one in `guest`, which is
//! taken when a thread starts or ends, and when its stretch of the clock runs out.

mod file;
pub mod guest;
mod process_file;
mod streams;
mod writer;

use crate::clock::Clock;
use crate::files::Path;
use crate::memory::Mapping;
use crate::system::{errno, host_name};
use core::cell::UnsafeCell;
use core::ops::Range;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use file::Disk;
use guest::Guest;
use process_file::ProcessFile;
use streams::Stream;
use tracekit_core::Cause;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{Generation, Origin};
use tracekit_core::recorder::{Catalog, Declared, Draft, Writable, vocabulary};

/// Enough for every type number. Only what is used is ever touched.
const CATALOG_BYTES: usize = 1 << 25;

pub struct DirectoryOptions<'a> {
    pub kind: (&'a [u8], u32),
    pub buffer_bytes: usize,
    pub max_bytes: u64,
    pub id: Option<u64>,
    pub is_private: bool,
    pub uses_system_clock: bool,
}

pub struct Directory {
    key: libc::pthread_key_t,
    clock: Clock,
    catalog: Catalog<'static>,
    /// Where the catalog has the event that every file starts with.
    hello: Range<u32>,
    disk: Disk,
    origin: Origin,
    /// The process that opened it, which alone has the caller's id.
    first_epoch: u32,
    /// What threads are called if nobody has named them.
    inherited_name: [u8; 16],
    process_file: UnsafeCell<ProcessFile>,
    /// By the threads that have ended.
    lost: AtomicUsize,
    _catalog_memory: Mapping,
}

impl Directory {
    pub fn new(path: &[u8], options: &DirectoryOptions<'_>, heap: Heap) -> Result<Self, Cause> {
        guest::watch_for_forks()?;
        guest::stay_loaded();
        let disk = Disk::new(Path::new(&[path], heap)?, options)?;
        let memory = Mapping::private(CATALOG_BYTES)?;
        // SAFETY: the mapping is kept beside the catalog.
        let catalog = Catalog::init(unsafe { memory.words() })?;
        vocabulary::hello(options.kind.0, options.kind.1, |draft| catalog.add(draft))?;
        let on_host =
            |host: &[u8]| Origin::new(Generation::G2, options.id.unwrap_or_else(writer::process_id), 0, host);
        let origin = on_host(host_name(&mut [0; 256])).or_else(|_| on_host(b"localhost"))?;
        let (clock, mut key) = (Clock::new(options.uses_system_clock), 0);
        // SAFETY: it writes the key. Only streams are ever stored under it.
        if unsafe { libc::pthread_key_create(&mut key, Some(streams::end_thread)) } != 0 {
            return Err(Cause::NoMemory);
        }
        Ok(Self {
            key,
            hello: 0..catalog.end() as u32,
            catalog,
            disk,
            origin,
            first_epoch: guest::epoch(),
            inherited_name: writer::own_name(),
            process_file: UnsafeCell::new(ProcessFile::new(clock.opened_ns(), heap)),
            clock,
            lost: AtomicUsize::new(0),
            _catalog_memory: memory,
        })
    }

    /// Writes the first file. From here on, the directory must not move.
    pub fn start(&self) -> Result<(), Cause> {
        let started = self.record_modules().and_then(|()| self.disk.failure());
        started.inspect_err(|_| self.end_files())
    }

    /// False in a forked child.
    fn is_opener(&self) -> bool {
        guest::is_current(self.first_epoch)
    }

    pub fn path(&self) -> &[u8] {
        self.disk.path()
    }

    /// False, with nothing done, if it takes more than a few stores.
    #[inline(always)]
    pub fn record_quickly(&self, event: &impl Writable, declaration: &Declared) -> bool {
        let Some(stream) = self.own_stream() else { return false };
        let outcome = stream.alone(
            #[inline(always)]
            |writer| writer.record_quickly(stream, event, declaration.number),
        );
        outcome == Some(true)
    }

    pub fn record_any(&self, draft: &Draft<'_>, declaration: &Declared) -> bool {
        self.record_quickly(draft, declaration) || self.record_slowly(draft, declaration)
    }

    #[inline(always)]
    fn own_stream(&self) -> Option<&'static Stream> {
        // SAFETY: only streams are stored under the key, and their memory is never freed.
        unsafe { libc::pthread_getspecific(self.key).cast::<Stream>().as_ref() }
    }

    #[cold]
    #[inline(never)]
    fn record_slowly(&self, draft: &Draft<'_>, declaration: &Declared) -> bool {
        if let Some(stream) = self.own_stream() {
            match stream.alone(|writer| writer.drop_quickly()) {
                Some(false) => {}
                outcome => return stream.count_loss(outcome.is_none()),
            }
        }
        let guest = Guest::enter();
        let Some(stream) = self.own_stream().or_else(|| Stream::take(self, &guest)) else {
            self.lost.fetch_add(1, Relaxed);
            return false;
        };
        let write =
            |writer: &mut writer::Writer| writer.record(self, &guest, stream, Some((draft, declaration)));
        stream.alone(write) == Some(true) || stream.count_loss(false)
    }

    /// Starts the calling thread's file, and returns its second id.
    pub fn attach(&self, id: u64) -> Option<u64> {
        let guest = Guest::enter();
        let stream = self.own_stream().or_else(|| Stream::take(self, &guest))?;
        stream.alone(|writer| {
            writer.adopt(self, &guest, id);
            writer.record(self, &guest, stream, None).then_some(writer.id())
        })?
    }

    pub fn edit<R>(&self, change: impl FnOnce(&Catalog<'static>) -> Result<R, Cause>) -> Result<R, Cause> {
        let guest = Guest::enter();
        let _locked = guest.lock();
        change(&self.catalog)
    }

    pub fn lost(&self) -> u64 {
        let guest = Guest::enter();
        let locked = guest.lock();
        let elsewhere = if self.is_opener() { self.disk.orphaned_losses().load(Relaxed) } else { 0 };
        Stream::all_of(self, &locked)
            .map(Stream::lost)
            .chain([elsewhere])
            .fold(self.lost.load(Relaxed), usize::wrapping_add) as u64
    }

    /// Ends every file, and returns the first failure to write.
    pub fn finish(&self) -> Result<(), Cause> {
        _ = self.record_modules();
        self.end_files();
        self.disk.failure()
    }

    fn end_files(&self) {
        let guest = Guest::enter();
        let mut locked = guest.lock();
        for stream in Stream::all_of(self, &locked) {
            stream.end(self, &mut locked);
        }
        self.collect_orphaned_losses(&mut locked);
        self.end_process_file(&mut locked);
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // SAFETY: the key is ours.
        unsafe { libc::pthread_key_delete(self.key) };
    }
}

fn write_failure() -> Cause {
    Cause::Write(errno())
}
