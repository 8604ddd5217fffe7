//! A ring, with the caller's clock and critical sections.

use crate::status::{Status, TK_DROPPED};
use core::cell::UnsafeCell;
use core::ffi::c_void;
use tracekit_core::Cause;
use tracekit_core::recorder::{Catalog, Drain, Ring, Writable};

/// What every event needs comes first, within reach of Thumb's short offsets.
#[repr(C)]
pub(super) struct RingRecorder {
    pub ring: Ring<'static>,
    pub clock: unsafe extern "C" fn(*mut c_void) -> u64,
    pub hooks: Option<Hooks>,
    pub core: Option<unsafe extern "C" fn(*mut c_void) -> u32>,
    pub user: *mut c_void,
    pub drain: UnsafeCell<Drain>,
}

#[derive(Clone, Copy)]
pub(super) struct Hooks {
    pub enter: unsafe extern "C" fn(*mut c_void) -> u32,
    pub leave: unsafe extern "C" fn(*mut c_void, u32),
}

impl RingRecorder {
    #[inline(always)]
    pub fn critical<R>(&self, body: impl FnOnce() -> R) -> R {
        // SAFETY: the header's contract for callbacks.
        let state = self.hooks.map_or(0, |hooks| unsafe { (hooks.enter)(self.user) });
        let outcome = body();
        if let Some(hooks) = self.hooks {
            // SAFETY: as above.
            unsafe { (hooks.leave)(self.user, state) };
        }
        outcome
    }

    #[inline(always)]
    pub fn read_clock(&self) -> u64 {
        // SAFETY: the header's contract for callbacks.
        unsafe { (self.clock)(self.user) }
    }

    #[inline(always)]
    pub fn record(&self, draft: &impl Writable) -> bool {
        let now = || {
            // SAFETY: the header's contract for callbacks.
            let core = self.core.map_or(0, |core| unsafe { core(self.user) });
            (self.read_clock(), core)
        };
        self.critical(
            #[inline(always)]
            || self.ring.record(draft, now),
        )
    }

    /// Whether the clock is its only callback.
    #[cfg(feature = "hosted")]
    pub fn is_bare(&self) -> bool {
        self.hooks.is_none() && self.core.is_none()
    }

    #[cfg(feature = "hosted")]
    #[inline(always)]
    pub fn record_bare(&self, draft: &impl Writable) -> bool {
        self.ring.record(draft, || (self.read_clock(), 0))
    }

    #[inline(always)]
    pub fn edit<R>(&self, change: impl FnOnce(&Catalog<'static>) -> Result<R, Cause>) -> Result<R, Status> {
        let outcome = self
            .critical(
                #[inline(always)]
                || {
                    self.ring.guarded(
                        #[inline(always)]
                        || change(self.ring.catalog()),
                    )
                },
            )
            .ok_or(Status(TK_DROPPED))?;
        outcome.map_err(Status::of_recorder)
    }

    /// # Safety
    /// The caller is the only drainer.
    #[allow(clippy::mut_from_ref, reason = "writers share the recorder, and never touch this")]
    pub unsafe fn drain(&self) -> &mut Drain {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.drain.get() }
    }
}
