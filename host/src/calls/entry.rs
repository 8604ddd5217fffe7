//! The two ends of a traced call, and the work of a function's first.

use super::function::Function;
use super::item::Type;
use super::settings;
use super::site::Site;
use super::thread::{self, Frame, Thread};
use crate::isolation::isolated;
use core::ffi::c_void;
use core::ptr::{null_mut, without_provenance_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire};

/// A site's state when it is not traced.
const OFF: *mut c_void = without_provenance_mut(1);

#[inline(always)]
fn function_of(site: &Site) -> Option<&'static Function> {
    let state = site.state.load(Acquire);
    // SAFETY: anything above OFF is a function, and those are never freed.
    (state.addr() > OFF.addr()).then(|| unsafe { &*state.cast() })
}

/// Threads that get here together each prepare the function, and all use the first one's.
#[cold]
#[inline(never)]
unsafe fn prepare(site: &Site) -> Option<&'static Function> {
    let made = match settings::get(thread::start)? {
        settings if settings.traces(!site.signature.is_null()) => {
            // SAFETY: the caller's promise that the macros wrote the site.
            Thread::own()?.with_calls(|_| isolated(|| unsafe { Function::new(site, settings) }))?
        }
        _ => None,
    };
    let state = made.map_or(OFF, |function| core::ptr::from_ref(function).cast_mut().cast());
    _ = site.state.compare_exchange(null_mut(), state, AcqRel, Acquire);
    function_of(site)
}

/// Opens a call, or returns false if it is not to be traced.
///
/// # Safety
/// The macros wrote the site, and `values` has the bits of each of its items.
#[inline(always)]
pub unsafe fn enter(site: &Site, values: *const u64, stack: usize, caller: usize) -> bool {
    // SAFETY: the caller's promise.
    let Some(function) = function_of(site).or_else(|| unsafe { prepare(site) }) else { return false };
    // SAFETY: as above.
    let values = unsafe { core::slice::from_raw_parts(values, site.count as usize) };
    Thread::own()
        .and_then(|thread| thread.with_calls(|calls| calls.enter(function, values, Frame { stack, caller })))
        == Some(true)
}

/// Closes the call that this function opened at `stack`. A `type` of 0 says that the result is not known.
///
/// # Safety
/// The macros wrote the site.
#[inline(always)]
pub unsafe fn leave(site: &Site, stack: usize, r#type: u32, result: u64) {
    // SAFETY: the caller's promise.
    if function_of(site).or_else(|| unsafe { prepare(site) }).is_some()
        && let Some(thread) = Thread::own()
    {
        let result = (r#type != 0).then(|| Type(r#type).widen(result));
        thread.with_calls(|calls| calls.leave(site.function, stack, result));
    }
}
