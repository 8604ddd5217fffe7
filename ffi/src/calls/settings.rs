//! The words of `TRACEKIT_CALLS`, or else of `HDF5_DEBUG`, read at the first call.

use super::{text, thread};
use crate::arguments;
use crate::recorder::directory::{tk_folder_options, tk_recorder_open_folder};
use crate::recorder::tk_recorder;
use crate::status::{TK_OK, tk_error};
use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::null_mut;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use tracekit_core::text::TextBuilder;
use tracekit_host::memory::Mapping;
use tracekit_host::recorder::guest::{Guest, stay_loaded};

unsafe extern "C" {
    fn secure_getenv(name: *const c_char) -> *const c_char;
}

/// Address space for plans; enough for tens of thousands.
const PLAN_BYTES: usize = 1 << 25;

pub struct Settings {
    /// Where text goes, if anywhere.
    pub descriptor: Option<c_int>,
    pub recorder: *mut tk_recorder,
    pub is_outermost_only: bool,
    pub has_times: bool,
    pub has_threads: bool,
    /// A call's line does not wait for its result.
    pub is_eager: bool,
    pub started_ns: u64,
    is_for_hdf5_only: bool,
    plans: *mut u8,
    plan_bytes_used: AtomicUsize,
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

fn own_thread() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// `None` for a call that is made while they are read, as by a traced `malloc`.
pub fn get() -> Option<&'static Settings> {
    extern "C" fn fill_in() {
        SHARED.reader.store(own_thread(), Relaxed);
        // SAFETY: this runs once, before any read.
        unsafe { (*SHARED.settings.get()).write(Settings::from_environment()) };
        SHARED.reader.store(0, Relaxed);
    }
    if SHARED.reader.load(Relaxed) == own_thread() {
        return None;
    }
    let _guest = Guest::enter();
    // SAFETY: once it returns, they are filled in.
    unsafe {
        libc::pthread_once(SHARED.once.get(), fill_in);
        Some((*SHARED.settings.get()).assume_init_ref())
    }
}

fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: it returns a C string or null.
    unsafe { arguments::text(secure_getenv(name.as_ptr())) }.ok().filter(|value| !value.is_empty())
}

fn is_writable(descriptor: c_int) -> bool {
    // SAFETY: it only asks.
    let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFL) };
    flags >= 0 && flags & (libc::O_WRONLY | libc::O_RDWR) != 0
}

fn warn(parts: [&[u8]; 3]) {
    let mut buffer = [0; 1024];
    let mut line = TextBuilder::new(&mut buffer);
    line.text("tracekit: warning: TRACEKIT_CALLS: ");
    parts.iter().for_each(|part| _ = line.text(part));
    text::write_all(libc::STDERR_FILENO, line.text("\n").bytes());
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

pub fn number(word: &[u8]) -> Option<u32> {
    let add = |sum: u32, &digit: &u8| sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?);
    word.iter().try_fold(0, add).filter(|_| !word.is_empty())
}

impl Settings {
    fn from_environment() -> Self {
        let own = variable(c"TRACEKIT_CALLS");
        let mut settings = Self {
            descriptor: None,
            recorder: null_mut(),
            is_outermost_only: false,
            has_times: false,
            has_threads: false,
            is_eager: false,
            started_ns: 0,
            is_for_hdf5_only: own.is_none(),
            plans: null_mut(),
            plan_bytes_used: AtomicUsize::new(0),
        };
        let directory = settings.read_words(own.or_else(|| variable(c"HDF5_DEBUG")).unwrap_or_default());
        // The program's next file would get that number, and the text with it.
        if settings.descriptor.take_if(|descriptor| !is_writable(*descriptor)).is_some() {
            warn([
                b"not printing: the descriptor is not open for writing; `3 trace` needs `3>FILE`",
                b"",
                b"",
            ]);
        }
        // Our thread key is made first, so that a thread's open calls end before its file does.
        if (settings.descriptor.is_some() || directory.is_some())
            && let Ok(plans) = Mapping::private(PLAN_BYTES)
            && thread::start()
        {
            stay_loaded();
            settings.plans = core::mem::ManuallyDrop::new(plans).start.cast();
            settings.recorder =
                directory.and_then(|directory| settings.open(directory)).unwrap_or(null_mut());
            settings.started_ns = text::now_ns();
        }
        settings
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
                    } else if let Some(path) = word.strip_prefix(b"record=") {
                        directory = Some(path);
                    } else if let Some(number) = number(word) {
                        (descriptor, is_number_last) = (number as c_int, number != 0);
                    } else if !self.is_for_hdf5_only {
                        warn([b"unknown word `", word, b"`; try `trace` or `record=FOLDER`"]);
                    }
                    continue;
                }
            }
            self.descriptor = Some(descriptor);
        }
        if is_number_last && !self.is_for_hdf5_only {
            warn([b"a number is a descriptor for the words after it; try `trace`", b"", b""]);
        }
        directory
    }

    pub fn traces(&self, is_hdf5: bool) -> bool {
        let has_output = self.descriptor.is_some() || !self.recorder.is_null();
        has_output && !self.plans.is_null() && (is_hdf5 || !self.is_for_hdf5_only)
    }

    /// Room that is never given back.
    pub fn allocate<T>(&self, count: usize) -> Option<&'static mut [MaybeUninit<T>]> {
        const { assert!(align_of::<T>() <= 8) };
        let bytes = size_of::<T>().checked_mul(count)?.checked_next_multiple_of(8)?;
        let take = |used: usize| used.checked_add(bytes).filter(|&end| end <= PLAN_BYTES);
        let at = self.plan_bytes_used.fetch_update(Relaxed, Relaxed, take).ok()?;
        // SAFETY: these bytes of the mapping are aligned, and are given out only once.
        Some(unsafe { core::slice::from_raw_parts_mut(self.plans.add(at).cast(), count) })
    }

    /// It stays open, since other threads may still record at exit.
    #[inline(never)]
    fn open(&self, quoted_path: &[u8]) -> Option<*mut tk_recorder> {
        // Not on the stack, which may be a small one.
        let (path, mut recorder) = (self.allocate::<u8>(quoted_path.len() + 1)?, null_mut());
        let bytes = quoted_path.iter().filter(|&&byte| byte != b'"').chain(&[0]);
        path.iter_mut().zip(bytes).for_each(|(place, &byte)| _ = place.write(byte));
        // SAFETY: zeros are valid for both structs, and the path and the message are C strings.
        unsafe {
            let (defaults, mut error): (tk_folder_options, tk_error) = core::mem::zeroed();
            let options =
                tk_folder_options { size: size_of_val(&defaults), trace_kind: c"calls".as_ptr(), ..defaults };
            if tk_recorder_open_folder(path.as_ptr().cast(), &options, &mut recorder, &mut error) != TK_OK {
                warn([b"not recording: ", arguments::text(error.message.as_ptr()).unwrap_or_default(), b""]);
            }
        }
        Some(recorder)
    }
}
