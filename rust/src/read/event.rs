//! An event that was read.

use super::value::Value;
use std::sync::Arc;
use std::time::Duration;

/// What an event says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A moment.
    Instant,
    /// A span begins.
    Begin,
    /// The newest open span of this name on this thread or task ends.
    End,
    /// Each field is the new value of a curve.
    Counter,
    /// A flow starts. Its first field is its id.
    Send,
    /// The flow with this name and first field arrives.
    Receive,
    /// Events are missing here. The fields are `count` and `cause`, each if it is known.
    Lost,
    /// The thread or core runs another task from now on. The event has the task's name, and the field `task`.
    TaskSwitch,
    /// An interrupt handler begins. The event has the interrupt's name, and the field `number`.
    InterruptEntry,
    /// The newest interrupt handler ends.
    InterruptReturn,
    /// The firmware started again.
    Restart,
    /// An event of this rastro type, which the trace does not declare. It and its fields have empty names.
    Undeclared(u16),
}

/// One event of a [`Trace`](crate::Trace).
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(super) time: Duration,
    pub(super) process: u64,
    pub(super) thread: u64,
    pub(super) thread_name: Option<Arc<str>>,
    pub(super) kind: EventKind,
    pub(super) name: Arc<str>,
    pub(super) fields: Vec<(Arc<str>, Value)>,
}

impl Event {
    /// The time since 1970 in a directory's trace, and since its clock's zero in firmware's.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The process id, or the id that the recorder was given in its place.
    pub fn process(&self) -> u64 {
        self.process
    }

    /// The thread id or, in firmware, the core.
    pub fn thread(&self) -> u64 {
        self.thread
    }

    /// The name that the thread had at this time, if any.
    pub fn thread_name(&self) -> Option<&str> {
        self.thread_name.as_deref()
    }

    /// What the event says.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// The declared name. It is empty for a type whose events go by their first field.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first field of this name.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields().find(|field| field.0 == name).map(|field| field.1)
    }

    /// The fields with their names, in declared order.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.fields.iter().map(|(name, value)| (&**name, value))
    }
}
