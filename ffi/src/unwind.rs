//! Taking call stacks.

use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice, slice_mut};
use crate::status::{Failure, Status, TK_OK, reported, tk_error, tk_status};
use core::ffi::c_void;
use core::ptr::NonNull;
use tracekit_core::text::TextBuilder;
use tracekit_host::call_with_caller_registers;
use tracekit_host::unwind::{CallerRegisters, Start, Unwinder};

/// Takes call stacks by the modules' unwind tables, and by frame pointers where there are none. It follows dlopen and
/// dlclose by itself. Unwinding keeps `errno`, takes about 1 KB of the stack, and never faults.
/// Threads: any. Signals: safe, and it takes no lock and allocates nothing, unless it is for another process.
///
/// A stack is return addresses, the innermost first, each to be named by the byte before it. An interrupted instruction
/// is therefore given as its address plus one. The last entry is TK_STACK_CUT unless the outermost frame was reached.
pub struct tk_unwinder(Unwinder);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_unwinder_options {
    pub size: usize,
    /// Another process of this word size, for tk_unwind_saved. That takes the right to trace it.
    pub pid: usize,
}

/// A thread at one moment.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_saved_stack {
    pub size: usize,
    /// A copy of the bytes from the stack pointer on. With NULL, the stack is read where it is.
    pub bytes: *const c_void,
    pub len: usize,
    /// A ucontext_t with all the registers, in place of the next four; or NULL.
    pub context: *const c_void,
    /// An address in the instruction that the thread was at. For a call, give the byte before its return address.
    pub pc: u64,
    pub sp: u64,
    /// The frame pointer, and ARM's link register. 0 if not known.
    pub fp: u64,
    pub lr: u64,
}

/// Makes an unwinder, in about 1 MB from mmap, so a hook on malloc may call it. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_unwinder_open(
    options: *const tk_unwinder_options,
    unwinder: *mut *mut tk_unwinder,
    error: *mut tk_error,
) -> tk_status {
    let mut buffer = [0; 32];
    let mut name = TextBuilder::new(&mut buffer);
    let name = &mut name;
    // SAFETY: the header's contract.
    unsafe {
        reported(error, move || {
            let (options, handle) = (arguments::options(options)?, output(unwinder)?);
            let pid = Some(options.pid.try_into().map_err(|_| BAD_ARGUMENT)?).filter(|&pid| pid != 0);
            let name =
                if pid.is_some() { name.text("process ").decimal(options.pid as u64).bytes() } else { b"" };
            handle.write(Unwinder::open(pid).map_err(|cause| Failure::named(cause, name))?.as_ptr().cast());
            Ok(TK_OK)
        })
    }
}

/// Writes the calling thread's stack, and returns its depth. With a NULL `context` it starts at this call, and otherwise
/// at the ucontext_t that a signal handler was given. A zero follows the last entry, as TK_STACK wants, so the depth is
/// below `capacity`. A bad argument gives 0.
#[unsafe(no_mangle)]
#[cfg_attr(
    any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "arm", target_arch = "powerpc"),
    unsafe(naked)
)]
pub unsafe extern "C" fn tk_unwind(
    unwinder: *mut tk_unwinder,
    context: *const c_void,
    frames: *mut u64,
    capacity: usize,
) -> usize {
    call_with_caller_registers!(unwind, unwinder, context, frames, capacity)
}

unsafe extern "C" fn unwind(
    unwinder: *mut tk_unwinder,
    context: *const c_void,
    frames: *mut u64,
    capacity: usize,
    caller: &CallerRegisters,
) -> usize {
    // SAFETY: the header's contract, and the call has not returned.
    unsafe {
        let frames = slice_mut(frames, capacity).unwrap_or_default();
        frames.first_mut().into_iter().for_each(|first| *first = 0);
        match (shared(unwinder), context.is_null(), shared(context.cast::<usize>())) {
            (Ok(tk_unwinder(unwinder)), true, _) => unwinder.unwind(Start::Call(caller), frames),
            (Ok(tk_unwinder(unwinder)), _, Ok(_)) => unwinder.unwind(Start::Context(&*context), frames),
            _ => 0,
        }
    }
}

/// Like tk_unwind from this call, and tells where on the stack it found each frame. A caller can then remember the stack,
/// and later check it with a few loads rather than unwind again.
///
/// `places` has room for twice `capacity`. Each frame gets a pair: the address of the frame pointer that led to it, or
/// NULL if none did, and that of its return address. An address below the stack pointer stands for the caller's frame
/// pointer register. The first pair is NULL. So are all from the first that might become unreadable, and all on 32-bit systems.
///
/// A later call from the same address, at the same stack pointer, has the same stack if the places still hold the
/// same words. Compare them in order, and stop at the first difference.
#[unsafe(no_mangle)]
#[cfg_attr(
    any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "arm", target_arch = "powerpc"),
    unsafe(naked)
)]
pub unsafe extern "C" fn tk_unwind_with_places(
    unwinder: *mut tk_unwinder,
    places: *mut *const c_void,
    frames: *mut u64,
    capacity: usize,
) -> usize {
    call_with_caller_registers!(unwind_with_places, unwinder, places, frames, capacity)
}

unsafe extern "C" fn unwind_with_places(
    unwinder: *mut tk_unwinder,
    places: *mut *const c_void,
    frames: *mut u64,
    capacity: usize,
    caller: &CallerRegisters,
) -> usize {
    // SAFETY: the header's contract, and the call has not returned.
    let unwind = || unsafe {
        let depth = unwind(unwinder, core::ptr::null(), frames, capacity, caller);
        shared(unwinder)?.0.find_places(caller, slice(frames, depth)?, slice_mut(places.cast(), capacity)?);
        Ok::<_, Status>(depth)
    };
    unwind().unwrap_or(0)
}

/// Like tk_unwind, for any thread of the unwinder's process. The stack is cut where a copy ends. Its libraries must
/// still be loaded. A stack that is read in place should stand still meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_unwind_saved(
    unwinder: *mut tk_unwinder,
    saved: *const tk_saved_stack,
    frames: *mut u64,
    capacity: usize,
) -> usize {
    // SAFETY: the header's contract.
    let unwind = || unsafe {
        let frames = slice_mut(frames, capacity)?;
        frames.first_mut().into_iter().for_each(|first| *first = 0);
        let (unwinder, saved) = (&shared(unwinder)?.0, arguments::required_options(saved)?);
        let copy = (!saved.bytes.is_null()).then(|| slice(saved.bytes.cast(), saved.len)).transpose()?;
        let registers = [saved.pc, saved.sp, saved.fp, saved.lr].map(|value| value as usize);
        let start = match saved.context.is_null() {
            true => Start::Interrupted(&registers),
            false => shared(saved.context.cast::<usize>()).map(|_| Start::Context(&*saved.context))?,
        };
        Ok::<_, Status>(unwinder.unwind_saved(start, copy, frames))
    };
    unwind().unwrap_or(0)
}

/// Frees an unwinder; NULL is ignored. Threads: sole user of the unwinder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_unwinder_close(unwinder: *mut tk_unwinder) {
    if let Some(unwinder) = NonNull::new(unwinder).filter(|unwinder| unwinder.is_aligned()) {
        // SAFETY: the header's contract.
        unsafe { Unwinder::close(unwinder.cast()) }
    }
}
