//! Keeps the module that holds this code from being unloaded.

use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;

// Weak, so that static programs, and old C libraries without -ldl, still link. Neither can unload us.
core::arch::global_asm!(".weak dladdr", ".weak dlsym");
type Dladdr = unsafe extern "C" fn(*const c_void, *mut libc::Dl_info) -> c_int;
type Dlsym = unsafe extern "C" fn(*mut c_void, *const core::ffi::c_char) -> *mut c_void;
type Dlopen = unsafe extern "C" fn(*const core::ffi::c_char, c_int) -> *mut c_void;
static LOADER: (Option<Dladdr>, Option<Dlsym>) = (Some(libc::dladdr), Some(libc::dlsym));

/// Threads will run this code when they exit.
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
