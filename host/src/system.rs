//! Small services of libc: `errno`, C strings, the environment, and the names and ids of the host, process and thread.

use core::ffi::{CStr, c_char};

pub fn errno() -> i32 {
    // SAFETY: it returns the calling thread's variable.
    unsafe { *libc::__errno_location() }
}

/// Runs `work`, and puts `errno` back as it was.
#[inline(always)]
pub fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    let (saved, result) = (errno(), work());
    // SAFETY: it is the calling thread's variable.
    unsafe { *libc::__errno_location() = saved };
    result
}

/// Repeats a system call that a signal interrupts. The error is `errno`.
pub fn retry(mut call: impl FnMut() -> isize) -> Result<usize, i32> {
    loop {
        match usize::try_from(call()).map_err(|_| errno()) {
            Err(libc::EINTR) => {}
            outcome => return outcome,
        }
    }
}

/// `None` for null.
///
/// # Safety
/// A NUL ends it, and it lives for as long as is chosen.
pub unsafe fn c_string<'a>(pointer: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

pub fn up_to_nul(buffer: &[u8]) -> &[u8] {
    buffer.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub fn describe_errno(number: i32, buffer: &mut [u8]) -> &[u8] {
    // SAFETY: it writes within the length given.
    unsafe { libc::strerror_r(number, buffer.as_mut_ptr().cast(), buffer.len()) };
    up_to_nul(buffer)
}

/// Empty if there is none.
pub fn host_name(buffer: &mut [u8]) -> &[u8] {
    // SAFETY: it writes within the length given.
    let failed = unsafe { libc::gethostname(buffer.as_mut_ptr().cast(), buffer.len()) } != 0;
    if failed { &[] } else { up_to_nul(buffer) }
}

/// `None` if it is unset or empty, or if the program has more rights than its user.
pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: it returns a C string or null.
    unsafe { c_string(secure_getenv(name.as_ptr())) }.filter(|value| !value.is_empty())
}

pub fn process_id() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::getpid() as u64 }
}

/// The effective user, and the second since 1970 in or just before which the process started.
pub fn user_and_start_time() -> Option<(u32, i64)> {
    const START_FIELD: usize = 19;
    let mut buffer = [0u8; 1024];
    // SAFETY: the path ends in a NUL, and the read stays within the buffer.
    let (user, ticks_per_second) = unsafe {
        let file = libc::open(c"/proc/self/stat".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC);
        libc::read(file, buffer.as_mut_ptr().cast(), buffer.len());
        libc::close(file);
        (libc::geteuid(), libc::sysconf(libc::_SC_CLK_TCK) as u64)
    };
    // The fields are counted from the end of the program's name, which may hold anything.
    let field =
        buffer.rsplit(|&byte| byte == b')').next()?.split(|&byte| byte == b' ').nth(START_FIELD + 1)?;
    let since_boot_s = str::from_utf8(field).ok()?.parse::<u64>().ok()?.checked_div(ticks_per_second)?;
    let booted_s =
        system_ns(libc::CLOCK_REALTIME).saturating_sub(system_ns(libc::CLOCK_BOOTTIME)) / 1_000_000_000;
    Some((user, (booted_s + since_boot_s) as i64))
}

pub fn thread_id() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}

/// The kernel's name for the calling thread, padded with NULs.
pub fn thread_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: it writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    name
}

/// The calling thread's `pthread_t`.
pub fn thread_handle() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

pub fn sleep_a_millisecond() {
    // SAFETY: it has no preconditions.
    unsafe { libc::usleep(1000) };
}

/// Reads one of the system's clocks.
#[inline(never)]
pub fn system_ns(clock: libc::clockid_t) -> u64 {
    // SAFETY: zeros are a valid time, and the call writes only that.
    let time = unsafe {
        let mut time = core::mem::zeroed::<libc::timespec>();
        libc::clock_gettime(clock, &mut time);
        time
    };
    (time.tv_sec as u64).wrapping_mul(1_000_000_000).wrapping_add(time.tv_nsec as u64)
}
