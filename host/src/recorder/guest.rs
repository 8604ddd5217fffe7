//! Manners inside another's program: signals, cancellation, `errno` and forks, and the one lock.

pub use crate::fork::{epoch, is_current, watch_for_forks};
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::null_mut;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
}
const CANCEL_DISABLE: c_int = 1;

// Weak, so that static programs, and old C libraries without -ldl, still link. Neither can unload us.
core::arch::global_asm!(".weak dladdr", ".weak dlsym");
type Dladdr = unsafe extern "C" fn(*const c_void, *mut libc::Dl_info) -> c_int;
type Dlsym = unsafe extern "C" fn(*mut c_void, *const core::ffi::c_char) -> *mut c_void;
type Dlopen = unsafe extern "C" fn(*const core::ffi::c_char, c_int) -> *mut c_void;
static LOADER: (Option<Dladdr>, Option<Dlsym>) = (Some(libc::dladdr), Some(libc::dlsym));

/// Keeps this code from being unloaded, since threads will run it when they exit.
pub fn stay_loaded() {
    // SAFETY: the read is volatile because the compiler takes a function's address for never null. The
    // name is the loader's own, and is used only if the call that gives it succeeds. The program itself,
    // whose first page has its headers, needs no keeping.
    unsafe {
        let mut info = MaybeUninit::uninit();
        if let (Some(dladdr), Some(dlsym)) = (&raw const LOADER).read_volatile()
            && dladdr((&raw const LOADER).cast(), info.as_mut_ptr()) != 0
            && info.assume_init().dli_fbase as usize != (libc::getauxval(libc::AT_PHDR) as usize & !0xfff)
            // Naming it outright would bring every static link a warning.
            && let Some(dlopen) = core::mem::transmute::<*mut c_void, Option<Dlopen>>(dlsym(libc::RTLD_DEFAULT, c"dlopen".as_ptr()))
        {
            dlopen(info.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}

/// While it lives, no handler runs on this thread and it cannot be cancelled. `errno` is then put back.
pub struct Guest {
    signals: libc::sigset_t,
    cancel_state: c_int,
    errno: c_int,
}

impl Guest {
    pub fn enter() -> Self {
        let (errno, mut cancel_state) = (crate::system::errno(), 0);
        let (mut all, mut signals) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
        // SAFETY: each call writes to a variable of its type, for which zeros are valid too.
        unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), signals.as_mut_ptr());
            pthread_setcancelstate(CANCEL_DISABLE, &mut cancel_state);
            Self { signals: signals.assume_init(), cancel_state, errno }
        }
    }

    /// It holds its owner's epoch, so a child finds it free even if some thread had it at the fork. What
    /// it guards must therefore be usable at every step.
    pub fn lock(&self) -> Locked<'_> {
        const YIELDS: u32 = 16;
        const PAUSE_MICROSECONDS: u32 = 50;
        let (own, mut tries) = (epoch(), 0);
        while LOCK.swap(own, Acquire) == own {
            tries += 1;
            // SAFETY: neither has preconditions. Sleeping lets a holder of lower priority run.
            _ = unsafe {
                if tries < YIELDS { libc::sched_yield() } else { libc::usleep(PAUSE_MICROSECONDS) }
            };
        }
        Locked(core::marker::PhantomData)
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        // SAFETY: these put back what `enter` saved.
        unsafe {
            pthread_setcancelstate(self.cancel_state, &mut 0);
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.signals, null_mut());
            *libc::__errno_location() = self.errno;
        }
    }
}

static LOCK: AtomicU32 = AtomicU32::new(0);

/// Proof of holding the lock.
pub struct Locked<'a>(core::marker::PhantomData<&'a Guest>);

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        LOCK.store(0, Release);
    }
}
