//! The events of an RTOS, spelled as if the program had declared them.

use super::decoded::KernelEvent;
use crate::recorder::{ObjectAction, ObjectKind, TaskChange};

/// How an event is shown.
pub(super) struct Wording {
    /// What comes before and after the name of its task or object.
    pub around: [&'static str; 2],
    /// The names of the fields for the id and, if it tells anything, the value.
    pub id: &'static str,
    pub value: Option<&'static str>,
}

impl ObjectKind {
    /// What an object with no name is called, before its number.
    pub const fn noun(self) -> &'static str {
        match self {
            Self::Mutex => "mutex",
            Self::Semaphore | Self::CountingSemaphore => "semaphore",
            Self::Queue => "queue",
            Self::EventGroup => "group",
            Self::StreamBuffer => "buffer",
        }
    }
}

impl KernelEvent {
    /// From the numbers of a stored event. `None` if it is of a later version.
    pub(super) fn of_task([task, value, change, _]: [u64; 4]) -> Option<Self> {
        Some(Self::Task { task, change: TaskChange::from_number(change as u32)?, value: value as u32 })
    }

    pub(super) fn of_object([object, value, action, kind]: [u64; 4]) -> Option<Self> {
        let (action, kind) =
            (ObjectAction::from_number(action as u32)?, ObjectKind::from_number(kind as u32)?);
        Some(Self::Object { object, kind, action, value: value as u32 })
    }

    pub(super) fn wording(self) -> Wording {
        match self {
            Self::Task { change, .. } => of_task(change),
            Self::Object { kind, action, .. } => of_object(kind, action),
        }
    }
}

fn of_task(change: TaskChange) -> Wording {
    let (priority, index) = (Some("priority"), Some("index"));
    let (around, value) = match change {
        TaskChange::Created => (["create ", ""], priority),
        TaskChange::Deleted => (["delete ", ""], None),
        TaskChange::Ready => (["", " is ready"], priority),
        TaskChange::Priority => (["set the priority of ", ""], priority),
        TaskChange::Inherited => (["", " inherits a priority"], priority),
        TaskChange::Disinherited => (["", " gives back a priority"], priority),
        TaskChange::Delayed => (["", " sleeps"], None),
        TaskChange::Suspended => (["suspend ", ""], None),
        TaskChange::Notified => (["notify ", ""], index),
        TaskChange::AwaitsNotification => (["", " waits for a notification"], index),
        TaskChange::TookNotification => (["", " takes a notification"], index),
        TaskChange::NotificationTimedOut => (["", " gets no notification"], index),
    };
    Wording { around, id: "task", value }
}

fn of_object(kind: ObjectKind, action: ObjectAction) -> Wording {
    let (is_channel, amount) = match kind {
        ObjectKind::Mutex => (false, None),
        ObjectKind::Semaphore | ObjectKind::CountingSemaphore => (false, Some("count")),
        ObjectKind::EventGroup => (false, Some("bits")),
        ObjectKind::Queue => (true, Some("items")),
        ObjectKind::StreamBuffer => (true, Some("bytes")),
    };
    let verb = |channel, other| if is_channel { channel } else { other };
    let (before, value) = match action {
        ObjectAction::Created => ("create ", amount.and(Some("capacity"))),
        ObjectAction::Deleted => ("delete ", None),
        ObjectAction::Took | ObjectAction::TookFromInterrupt => (verb("receive from ", "take "), amount),
        ObjectAction::Gave | ObjectAction::GaveFromInterrupt => (verb("send to ", "give "), amount),
        ObjectAction::BlockedTaking | ObjectAction::BlockedWithTimeout => {
            ("wait for ", amount.or(Some("holder")))
        }
        ObjectAction::BlockedGiving => ("wait for room in ", amount),
        ObjectAction::TakeFailed => (verb("fail to receive from ", "fail to take "), amount),
        ObjectAction::GiveFailed => (verb("fail to send to ", "fail to give "), amount),
        ObjectAction::Peeked => ("peek at ", amount),
    };
    Wording { around: [before, ""], id: kind.noun(), value }
}
