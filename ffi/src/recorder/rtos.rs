//! What the port of an RTOS records, beside switches and interrupts.

use super::events::record_narrow;
use super::handle::{Target, tk_recorder};
use crate::arguments::shared;
use crate::status::{TK_BAD_ARGUMENT, tk_status};
use tracekit_core::recorder::reserved::{OBJECT_EVENT, TASK_EVENT};
use tracekit_core::recorder::{ObjectAction, ObjectKind, Switch, TaskChange};

/// What happens to a task. The value is its priority; a higher one is more urgent.
pub const TK_TASK_CREATED: u32 = 1;
pub const TK_TASK_DELETED: u32 = 2;
/// The value is its priority, inherited or not.
pub const TK_TASK_READY: u32 = 3;
/// The value is its own new priority.
pub const TK_TASK_PRIORITY: u32 = 4;
/// The value is the priority that it gets from a waiter.
pub const TK_TASK_INHERITED: u32 = 5;
/// The value is the priority that it goes back to.
pub const TK_TASK_DISINHERITED: u32 = 6;
pub const TK_TASK_DELAYED: u32 = 7;
pub const TK_TASK_SUSPENDED: u32 = 8;
/// For this and the next three, the value is the notification's index.
pub const TK_TASK_NOTIFIED: u32 = 9;
pub const TK_TASK_AWAITS_NOTIFICATION: u32 = 10;
pub const TK_TASK_TOOK_NOTIFICATION: u32 = 11;
pub const TK_TASK_NOTIFICATION_TIMED_OUT: u32 = 12;

/// What tasks wait on.
pub const TK_OBJECT_MUTEX: u32 = 1;
/// A binary one.
pub const TK_OBJECT_SEMAPHORE: u32 = 2;
pub const TK_OBJECT_COUNTING_SEMAPHORE: u32 = 3;
pub const TK_OBJECT_QUEUE: u32 = 4;
pub const TK_OBJECT_EVENT_GROUP: u32 = 5;
pub const TK_OBJECT_STREAM_BUFFER: u32 = 6;

/// What is done to an object. The value is its capacity here, and elsewhere what it holds afterwards.
pub const TK_ACTION_CREATED: u32 = 1;
pub const TK_ACTION_DELETED: u32 = 2;
pub const TK_ACTION_TOOK: u32 = 3;
pub const TK_ACTION_GAVE: u32 = 4;
/// The running task begins to wait. For a mutex, the value is the task that holds it.
pub const TK_ACTION_BLOCKED_TAKING: u32 = 5;
pub const TK_ACTION_BLOCKED_GIVING: u32 = 6;
/// After a wait, it has timed out.
pub const TK_ACTION_TAKE_FAILED: u32 = 7;
pub const TK_ACTION_GIVE_FAILED: u32 = 8;
pub const TK_ACTION_TOOK_FROM_INTERRUPT: u32 = 9;
pub const TK_ACTION_GAVE_FROM_INTERRUPT: u32 = 10;
/// Ends a wait, but takes nothing.
pub const TK_ACTION_PEEKED: u32 = 11;
/// As TK_ACTION_BLOCKED_TAKING, for a wait that cannot last for ever, and so is no deadlock.
pub const TK_ACTION_BLOCKED_WITH_TIMEOUT: u32 = 12;

/// Like tk_record_switch, with the priority that the task has now, inherited or not. A higher one is more urgent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_priority_switch(
    recorder: *mut tk_recorder,
    task: u32,
    priority: u32,
) -> tk_status {
    // SAFETY: the header's contract.
    let Ok(known) = (unsafe { shared(recorder) }) else { return TK_BAD_ARGUMENT };
    // SAFETY: a recorder has been made, and that event has these two fields.
    unsafe {
        match &known.0 {
            Target::Ring(ring) => ring.record_when_made(&Switch::with_priority(task, priority)),
            #[cfg(feature = "hosted")]
            Target::Directory(_) => record_narrow(
                recorder,
                &tracekit_core::recorder::reserved::PRIORITY_SWITCH_EVENT,
                [task, priority, 0, 0],
            ),
        }
    }
}

/// Records what happens to a task: TK_TASK_CREATED to TK_TASK_NOTIFICATION_TIMED_OUT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_task(
    recorder: *mut tk_recorder,
    task: u32,
    change: u32,
    value: u32,
) -> tk_status {
    if TaskChange::from_number(change).is_none() {
        return TK_BAD_ARGUMENT;
    }
    // SAFETY: the header's contract.
    unsafe { record_narrow(recorder, &TASK_EVENT, [task, value, change, 0]) }
}

/// Records what the running task or handler does to an object: a TK_ACTION_ constant. The object is any
/// number, and its kind is TK_OBJECT_MUTEX to TK_OBJECT_STREAM_BUFFER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_object(
    recorder: *mut tk_recorder,
    object: u32,
    kind: u32,
    action: u32,
    value: u32,
) -> tk_status {
    if ObjectAction::from_number(action).is_none() || ObjectKind::from_number(kind).is_none() {
        return TK_BAD_ARGUMENT;
    }
    // SAFETY: the header's contract.
    unsafe { record_narrow(recorder, &OBJECT_EVENT, [object, value, action, kind]) }
}
