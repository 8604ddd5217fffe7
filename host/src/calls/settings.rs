//! The words of `TRACEKIT_CALLS`, or else of `HDF5_DEBUG`, read at the first call.

use super::item::number;
use super::output::write_all;
use crate::clock::system_ns;
use crate::isolation::uninterrupted;
use crate::loader::stay_loaded;
use crate::memory::{MALLOC, leak};
use crate::recorder::{Directory, DirectoryOptions};
use crate::side_stack::on_side_stack;
use crate::system::{describe_errno, thread_handle, variable};
use core::cell::UnsafeCell;
use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use tracekit_core::Cause;
use tracekit_core::memory::List;
use tracekit_core::text::TextBuilder;

#[derive(Default)]
pub struct Settings {
    /// Where text goes, if anywhere.
    pub descriptor: Option<c_int>,
    pub recorder: Option<&'static Directory>,
    pub is_outermost_only: bool,
    pub has_times: bool,
    pub has_threads: bool,
    /// A call's line does not wait for its result.
    pub is_eager: bool,
    pub started_ns: u64,
    is_for_hdf5_only: bool,
    /// Others may read the recording.
    is_shared: bool,
}

struct Shared {
    once: UnsafeCell<libc::pthread_once_t>,
    /// The thread that is filling in the settings.
    reader: AtomicUsize,
    settings: UnsafeCell<MaybeUninit<Settings>>,
}

// SAFETY: the settings are written once, under `once`, and only read after it.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared {
    once: UnsafeCell::new(libc::PTHREAD_ONCE_INIT),
    reader: AtomicUsize::new(0),
    settings: UnsafeCell::new(MaybeUninit::uninit()),
};

/// `None` for a call that is made while they are read, as by a traced `malloc`. If they ask for any output,
/// `start_threads` is called once, and says whether threads can be traced.
pub fn get(start_threads: fn() -> bool) -> Option<&'static Settings> {
    /// `pthread_once` passes no argument.
    static START_THREADS: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());
    extern "C" fn fill_in() {
        SHARED.reader.store(thread_handle(), Relaxed);
        // SAFETY: this runs once, before any read, and after the function was stored.
        unsafe {
            let settings = (*SHARED.settings.get()).write(Settings::default());
            let (own, start_threads) = (
                variable(c"TRACEKIT_CALLS"),
                core::mem::transmute::<*mut (), fn() -> bool>(START_THREADS.load(Relaxed)),
            );
            settings.is_for_hdf5_only = own.is_none();
            if let Some(words) = own.or_else(|| variable(c"HDF5_DEBUG")) {
                on_side_stack(|| settings.apply(words, start_threads));
            }
        }
        SHARED.reader.store(0, Relaxed);
    }
    if SHARED.reader.load(Relaxed) == thread_handle() {
        return None;
    }
    START_THREADS.store(start_threads as *mut (), Relaxed);
    // SAFETY: once it returns, they are filled in.
    unsafe {
        uninterrupted(|| libc::pthread_once(SHARED.once.get(), fill_in));
        Some((*SHARED.settings.get()).assume_init_ref())
    }
}

fn is_writable(descriptor: c_int) -> bool {
    // SAFETY: it only asks.
    let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFL) };
    flags >= 0 && flags & (libc::O_WRONLY | libc::O_RDWR) != 0
}

fn warn(parts: &[&[u8]]) {
    let mut buffer = [0; 8192];
    let mut line = TextBuilder::new(&mut buffer);
    line.text("tracekit: warning: TRACEKIT_CALLS: ");
    parts.iter().for_each(|part| _ = line.text(part));
    write_all(libc::STDERR_FILENO, line.text("\n").bytes());
}

/// Between spaces or commas that are outside double quotes.
fn words(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    let next = move || {
        let mut is_quoted = false;
        let end = rest.iter().position(|&byte| {
            is_quoted ^= byte == b'"';
            !is_quoted && (byte == b',' || byte.is_ascii_whitespace())
        });
        let (word, later) = rest.split_at_checked(end.unwrap_or(rest.len())).filter(|_| !rest.is_empty())?;
        rest = later.get(1..).unwrap_or_default();
        Some(word)
    };
    core::iter::from_fn(next).filter(|word| !word.is_empty())
}

impl Settings {
    fn apply(&mut self, words: &[u8], start_threads: fn() -> bool) {
        let directory = self.read_words(words);
        // The program's next file would get that number, and the text with it.
        if self.descriptor.take_if(|descriptor| !is_writable(*descriptor)).is_some() {
            warn(&[b"not printing: the descriptor is not open for writing; `3 trace` needs `3>FILE`"]);
        }
        if (self.descriptor.is_none() && directory.is_none()) || !start_threads() {
            self.descriptor = None;
            return;
        }
        stay_loaded();
        self.recorder = directory
            .and_then(|path| self.open(path).inspect_err(|&cause| warn_of_failure(path, cause)).ok());
        self.started_ns = system_ns(libc::CLOCK_MONOTONIC);
    }

    /// Returns the directory to record to.
    fn read_words<'a>(&mut self, value: &'a [u8]) -> Option<&'a [u8]> {
        let (mut descriptor, mut directory, mut is_number_last) = (libc::STDERR_FILENO, None, false);
        for word in words(value) {
            is_number_last = false;
            match word {
                b"trace" => {}
                b"ttop" => self.is_outermost_only = true,
                b"ttimes" => self.has_times = true,
                b"tthreads" => self.has_threads = true,
                b"tflush" => self.is_eager = true,
                _ => {
                    if word == b"-trace" {
                        self.descriptor = None;
                    } else if word == b"share" {
                        self.is_shared = true;
                    } else if let Some(path) = word.strip_prefix(b"record=") {
                        directory = Some(path);
                    } else if let Some(number) = number(word) {
                        (descriptor, is_number_last) = (number as c_int, number != 0);
                    } else if !self.is_for_hdf5_only {
                        warn(&[b"unknown word `", word, b"`; try `trace` or `record=DIRECTORY`"]);
                    }
                    continue;
                }
            }
            self.descriptor = Some(descriptor);
        }
        if is_number_last && !self.is_for_hdf5_only {
            warn(&[b"a number is a descriptor for the words after it; try `trace`"]);
        }
        directory
    }

    pub fn traces(&self, is_hdf5: bool) -> bool {
        (self.descriptor.is_some() || self.recorder.is_some()) && (is_hdf5 || !self.is_for_hdf5_only)
    }

    /// It stays open, since other threads may still record at exit.
    fn open(&self, quoted_path: &[u8]) -> Result<&'static Directory, Cause> {
        let mut path = List::new(MALLOC);
        quoted_path.iter().filter(|&&byte| byte != b'"').try_for_each(|&byte| path.push(byte))?;
        let options = DirectoryOptions {
            kind: (b"calls", 0),
            is_shared: self.is_shared,
            ..DirectoryOptions::default()
        };
        let directory: &Directory = leak(Directory::new(&path, &options, MALLOC)?)?;
        directory.start().map(|()| directory)
    }
}

fn warn_of_failure(path: &[u8], cause: Cause) {
    let mut buffer = [0; 96];
    let (separator, reason): (&[u8], &[u8]) = match cause {
        Cause::Read(number @ 1..) | Cause::Write(number @ 1..) => {
            (b": ", describe_errno(number, &mut buffer))
        }
        _ => (b"", b""),
    };
    warn(&[b"not recording: ", path, b": ", cause.message().as_bytes(), separator, reason]);
}
