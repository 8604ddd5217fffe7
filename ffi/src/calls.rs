//! What the macros of `tracekit/calls.h` call. Each function's site is read once, into a plan; each thread keeps
//! a stack of its open calls; and both ends of a call go out as text, to a recorder, or both.

mod hdf5;
mod memory;
mod plan;
mod record;
mod settings;
mod show;
mod text;
mod thread;

use core::ffi::{c_char, c_int, c_uint, c_void};
use core::ptr::without_provenance_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};
use plan::{Plan, Type};
use thread::{Frame, Thread};

/// A site's state when it is not traced. At first it is null.
const OFF: *mut Plan = without_provenance_mut(1);

/// A function's result or parameter.
#[repr(C)]
pub struct tk_call_item {
    name: *const c_char,
    /// Of an array: a parameter's name, `return`, or a number.
    length: *const c_char,
    /// A handle's kind, or the names of an enum's constants between commas.
    label: *const c_char,
    r#type: c_uint,
    flags: c_uint,
}

#[repr(C)]
pub struct tk_call_site {
    state: AtomicPtr<Plan>,
    function: *const c_char,
    /// The result, then the parameters.
    items: *const tk_call_item,
    /// Those of each enum among the items, in turn.
    constants: *const i64,
    /// HDF5's two strings, or null.
    result_code: *const c_char,
    signature: *const c_char,
    count: c_uint,
    flags: c_uint,
}

impl tk_call_site {
    /// The function calls itself again, to learn its result.
    const REENTERS: c_uint = 1;

    #[inline(always)]
    fn plan(&self) -> Option<&'static Plan> {
        let state = self.state.load(Acquire);
        // SAFETY: anything above OFF is a plan, and those are never freed.
        (state.addr() > OFF.addr()).then(|| unsafe { &*state })
    }

    /// Threads that get here together each make a plan, and all use the first.
    #[cold]
    #[inline(never)]
    unsafe fn prepare(&self) -> Option<&'static Plan> {
        let made = match settings::get()? {
            settings if settings.traces(!self.signature.is_null()) => {
                // SAFETY: the caller's promise that the macros wrote the site.
                Thread::own()?.alone(|_| unsafe { Plan::new(self, settings) })?
            }
            _ => None,
        };
        let state = made.map_or(OFF, |plan| core::ptr::from_ref(plan).cast_mut());
        _ = self.state.compare_exchange(core::ptr::null_mut(), state, AcqRel, Acquire);
        self.plan()
    }
}

/// Opens a call, or returns 0 if it is not to be traced. `values` has the bits of each item.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_call_enter(
    site: &tk_call_site,
    values: *const u64,
    stack: *const c_void,
    caller: *const c_void,
) -> c_int {
    // SAFETY: only the macros call this.
    let Some(plan) = site.plan().or_else(|| unsafe { site.prepare() }) else { return 0 };
    // SAFETY: as above.
    let values = unsafe { core::slice::from_raw_parts(values, site.count as usize) };
    let frame = Frame { stack: stack.addr(), caller: caller.addr() };
    let is_open = Thread::own().and_then(|thread| thread.alone(|calls| calls.enter(plan, values, frame)));
    (is_open == Some(true)).into()
}

/// Closes the call that this function opened at `stack`. A `type` of 0 says that the result is not known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_call_leave(
    site: &tk_call_site,
    stack: *const c_void,
    r#type: c_uint,
    result: u64,
) {
    // SAFETY: only the macros call this.
    if site.plan().or_else(|| unsafe { site.prepare() }).is_some()
        && let Some(thread) = Thread::own()
    {
        let result = (r#type != 0).then(|| Type(r#type).widen(result));
        thread.alone(|calls| calls.leave(site.function, stack.addr(), result));
    }
}
