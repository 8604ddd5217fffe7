//! The handles of a recorder and of its types.

use super::ring_recorder::RingRecorder;
use super::shape::Shape;
use crate::status::tk_status;
#[cfg(feature = "hosted")]
use tracekit_core::recorder::Declared;
use tracekit_core::recorder::Layout;
#[cfg(feature = "hosted")]
use tracekit_host::recorder::Directory;

/// Records events into a ring in memory that you provide, or into a directory. An event that cannot be kept gives
/// TK_DROPPED, and is counted in the trace. Recording keeps `errno`, takes about 1 KB of the stack, and does not
/// allocate, though glibc does at a thread's first event in a directory if the process has more than 32 thread keys.
/// A ring has one drainer and, unless it has hooks, one writing thread. A directory takes any thread.
/// Signals: recording, which is every tk_record function, is safe. A handler that interrupts a call on the
/// same ring has its own events dropped, which the ring's hooks prevent. A directory keeps them.
pub struct tk_recorder(pub(super) Target);

pub(super) enum Target {
    Ring(RingRecorder),
    #[cfg(feature = "hosted")]
    Directory(Directory),
}

/// Records an event of this type, given a value for each of its fields.
pub(super) type Path = unsafe extern "C" fn(&tk_event_type, *const u64) -> tk_status;

/// A declared type of event, with its layout prepared. It stays valid as long as a ring's memory, or for ever
/// in a directory.
pub struct tk_event_type {
    pub(super) recorder: &'static tk_recorder,
    pub(super) layout: &'static Layout,
    pub(super) path: Path,
    pub(super) shape: Shape,
    /// Null if it has none.
    pub(super) end: *const Self,
    #[cfg(feature = "hosted")]
    pub(super) declared: Declared,
}
