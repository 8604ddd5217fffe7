//! The handles of a recorder and of its types.

use super::ring_recorder::RingRecorder;
use super::shape::Shape;
use crate::status::tk_status;
use tracekit_core::recorder::Format;
#[cfg(feature = "hosted")]
use tracekit_core::recorder::{Declared, Layout};
#[cfg(feature = "hosted")]
use tracekit_host::recorder::Directory;

/// Records events into a ring in memory that you provide, or into a directory. An event that cannot be kept gives
/// TK_DROPPED, and is counted in the trace. Recording keeps `errno`, takes about 1 KB of the stack, and does not
/// allocate, though glibc does at a thread's first event in a directory if the process has more than 32 thread keys.
/// A ring has one drainer and, unless it has hooks, one writing thread. A directory takes any thread.
/// Signals: recording, which is every tk_record function, is safe. A handler that interrupts a call on the
/// same ring has its own events dropped, which the ring's hooks prevent. A directory keeps them.
#[cfg_attr(not(feature = "hosted"), repr(transparent))]
pub struct tk_recorder(pub(super) Target);

#[cfg_attr(not(feature = "hosted"), repr(transparent))]
#[allow(clippy::large_enum_variant, reason = "a ring is in the caller's memory")]
pub(super) enum Target {
    Ring(RingRecorder),
    #[cfg(feature = "hosted")]
    Directory(Directory),
}

/// Records an event of this type, given a value for each of its fields.
#[cfg(feature = "hosted")]
pub(super) type Path = unsafe extern "C" fn(&tk_event_type, *const u64) -> tk_status;

/// A declared type of event, with its layout prepared. It stays valid as long as a ring's memory, or for ever
/// in a directory.
#[cfg_attr(not(feature = "hosted"), repr(C))]
pub struct tk_event_type {
    // In firmware, tracekit/constant.h makes these members too.
    pub(super) recorder: &'static tk_recorder,
    /// In a directory, only its count of fields is used.
    pub(super) format: Format,
    pub(super) shape: Shape,
    /// Null if it has none.
    pub(super) end: *const Self,
    #[cfg(feature = "hosted")]
    pub(super) path: Path,
    /// This and the next serve only a directory.
    #[cfg(feature = "hosted")]
    pub(super) layout: &'static Layout,
    #[cfg(feature = "hosted")]
    pub(super) declared: Declared,
}

impl tk_event_type {
    #[inline(always)]
    pub(super) fn is_undeclared(&self) -> bool {
        core::ptr::eq(self.end, self)
    }

    /// # Safety
    /// `values` is aligned and not null, it has one for each field, and that of a text or a stack is null, or ends
    /// in a zero.
    #[inline(always)]
    pub(super) unsafe fn record(&self, values: *const u64) -> tk_status {
        // SAFETY: the caller's promises.
        #[cfg(feature = "hosted")]
        return unsafe { (self.path)(self, values) };
        // SAFETY: the caller's promises.
        #[cfg(not(feature = "hosted"))]
        unsafe {
            let Target::Ring(ring) = &self.recorder.0;
            match self.format.is_short() {
                true => ring.record_numbers(&self.format, values),
                false => ring.record_any(&self.format, values),
            }
        }
    }
}
