//! Stacks of the library's own, for work that would not fit what is left of a thread's or a handler's.

use crate::memory::Mapping;
use crate::system::sleep_a_millisecond;
use core::ffi::c_void;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};

/// Ample for hooks on libc, and for the 630 KB that an unoptimised build takes. Only the pages that are used take memory.
const STACK_BYTES: usize = 1 << 20;
/// Unusable, on each side. Valgrind takes a jump of less than 2 MB for a large frame, and not for another stack.
const GUARD_BYTES: usize = if cfg!(target_pointer_width = "64") { 1 << 21 } else { 1 << 16 };
const MAPPING_BYTES: usize = STACK_BYTES + 2 * GUARD_BYTES;

/// The mappings of stacks that are not in use, or nulls.
static POOL: [AtomicPtr<c_void>; 8] = [const { AtomicPtr::new(null_mut()) }; 8];
static HAS_MADE_ONE: AtomicBool = AtomicBool::new(false);

/// Signals must be blocked, since a handler may need a larger stack, or the thread's own.
/// If no stack can be had within a second, `work` runs on the caller's.
#[inline(always)]
pub fn on_side_stack<R>(work: impl FnOnce() -> R) -> R {
    let (mut work, mut result) = (Some(work), MaybeUninit::uninit());
    run(&mut || _ = work.take().map(|work| result.write(work())));
    // SAFETY: `run` has called the closure.
    unsafe { result.assume_init() }
}

#[inline(never)]
fn run(mut work: &mut dyn FnMut()) {
    unsafe extern "C" fn call(work: *mut c_void) {
        // SAFETY: it is the variable below, which outlives the call.
        unsafe { (*work.cast::<&mut dyn FnMut()>())() }
    }
    // Hidden from the optimiser, which would add the closure's frame to this one.
    let call = core::hint::black_box(call as Function);
    let (argument, stack) = ((&raw mut work).cast(), take().or_else(wait_for_one));
    // SAFETY: nobody else has the stack, and its top is on a page boundary.
    unsafe {
        match stack {
            Some(stack) => {
                call_on_stack(argument, call, stack.start.byte_add(GUARD_BYTES + STACK_BYTES));
                give_back(stack);
            }
            None => call(argument),
        }
    }
}

fn take() -> Option<Mapping> {
    let mut pooled = POOL.iter().map(|slot| slot.swap(null_mut(), Acquire));
    if let Some(start) = pooled.find(|start| !start.is_null()) {
        return Some(Mapping { start, len: MAPPING_BYTES });
    }
    let stack = Mapping::reserved(MAPPING_BYTES).ok()?;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the range lies in the new mapping.
    (unsafe { libc::mprotect(stack.start.byte_add(GUARD_BYTES), STACK_BYTES, access) } == 0).then(|| {
        HAS_MADE_ONE.store(true, Relaxed);
        stack
    })
}

/// Under `ulimit -v` there may be no room for another, and threads then take turns with those that exist.
#[cold]
#[inline(never)]
fn wait_for_one() -> Option<Mapping> {
    (0..1000).take_while(|_| HAS_MADE_ONE.load(Relaxed)).find_map(|_| {
        sleep_a_millisecond();
        take()
    })
}

fn give_back(stack: Mapping) {
    if POOL.iter().any(|slot| slot.compare_exchange(null_mut(), stack.start, Release, Relaxed).is_ok()) {
        _ = ManuallyDrop::new(stack);
    }
}

type Function = unsafe extern "C" fn(*mut c_void);

/// Defines `call_on_stack` for each processor, and for any other as a plain call.
macro_rules! call_on_stack {
    ($($arch:literal => [$($line:literal,)*],)*) => {
        $(
            #[cfg(target_arch = $arch)]
            #[unsafe(naked)]
            unsafe extern "C" fn call_on_stack(argument: *mut c_void, function: Function, top: *mut c_void) {
                core::arch::naked_asm!($($line),*)
            }
        )*
        #[cfg(not(any($(target_arch = $arch),*)))]
        unsafe fn call_on_stack(argument: *mut c_void, function: Function, _: *mut c_void) {
            // SAFETY: the caller's promise.
            unsafe { function(argument) }
        }
    };
}

// The `.cfi` lines lead debuggers and unwinders back to the caller's stack.
call_on_stack! {
    "x86_64" => [
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    ],
    "aarch64" => [
        ".cfi_startproc",
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "mov sp, x2",
        "blr x1",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
    ],
    "arm" => [
        "push {{r4, lr}}",
        "mov r4, sp",
        "mov sp, r2",
        "blx r1",
        "mov sp, r4",
        "pop {{r4, pc}}",
    ],
    "powerpc" => [
        "mflr 0",
        "stw 0, 4(1)",
        "stwu 1, -16(5)",
        "mr 1, 5",
        "mtctr 4",
        "bctrl",
        "lwz 1, 0(1)",
        "lwz 0, 4(1)",
        "mtlr 0",
        "blr",
    ],
}
