//! The types that every Java view puts on its tracks: exceptions, and threads waiting for a monitor.

use super::events::Wait;
use super::machines::Context;
use crate::timeline::{
    Color, ContainerId, Extras, FieldsId, Timeline, TimelineWriter, TypeId, TypeKind, ValueId, ValueKind,
};
use crate::{Cause, Value};

pub(super) const BLOCKED_COLOR: Option<Color> = Some([0xe4, 0x57, 0x56]);

/// The object of a wait or a throw, with what our agent adds.
#[derive(Clone, Copy, Default)]
pub(super) struct ObjectInfo {
    pub object: u32,
    /// A number in the table of names.
    pub class_name: Option<u32>,
    /// 0 for none.
    pub stack: u32,
    /// In place of that, one that may stand for it in sums.
    pub like_stack: u32,
}

impl ObjectInfo {
    pub fn only(object: u32) -> Self {
        Self { object, ..Self::default() }
    }

    /// JRastro drew `Object.wait` as it drew contention, and its traces, which name no class, still look so.
    pub fn is_shown_as_locked(self, wait: Wait) -> bool {
        wait.is_contention() || (wait == Wait::ForNotify && self.class_name.is_none())
    }
}

/// The extra fields that tell of an object: its reference, and as far as known its class and a stack.
pub(super) struct ObjectFields([FieldsId; 3]);

impl ObjectFields {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, role: &[u8]) -> Result<Self, Cause> {
        let names = [role, b"Class", b"Stack"];
        let mut define = |count| timeline.define_fields(names.get(..count).unwrap_or_default());
        Ok(Self([define(1)?, define(2)?, define(3)?]))
    }

    /// Calls `write` with them, and with the timeline.
    #[inline(always)]
    pub fn with<T: Timeline>(
        &self,
        context: &mut Context<'_, T>,
        object: ObjectInfo,
        write: impl FnOnce(&mut TimelineWriter<T>, Extras<'_>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let mut buffer = [0; 32];
        let reference = context.label()?.reference(b'o', object.object, &mut buffer);
        let [bare, with_class, with_stack] = self.0;
        let Some(class) = object.class_name else {
            return write(context.timeline, Extras { fields: bare, values: &[Value::Text(reference)] });
        };
        let stack = context.machines.stack(context.jvm, object.stack);
        let values = [reference, context.machines.names.get(class), stack].map(Value::Text);
        let (fields, values) =
            if stack.is_empty() { (with_class, &values[..2]) } else { (with_stack, &values[..]) };
        write(context.timeline, Extras { fields, values })
    }

    pub fn mark<T: Timeline>(
        &self,
        context: &mut Context<'_, T>,
        (track, value): (ContainerId, ValueId),
        object: ObjectInfo,
    ) -> Result<(), Cause> {
        let time = context.time;
        self.with(context, object, |timeline, extras| timeline.event(time, track, value, extras))
    }
}

pub(super) struct Exceptions {
    thrown: ValueId,
    unwound: ValueId,
    fields: ObjectFields,
}

impl Exceptions {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, track_type: TypeId) -> Result<Self, Cause> {
        let event_type = timeline.define_type(track_type, TypeKind::Event, b"Exception")?;
        Ok(Self {
            thrown: timeline.define_value(event_type, b"Start Exception", None, Extras::NONE)?,
            unwound: timeline.define_value(event_type, b"Frame pop by Exception", None, Extras::NONE)?,
            fields: ObjectFields::new(timeline, b"Exception")?,
        })
    }

    pub fn mark<T: Timeline>(
        &self,
        context: &mut Context<'_, T>,
        track: ContainerId,
        thrown: Option<ObjectInfo>,
    ) -> Result<(), Cause> {
        match thrown {
            Some(thrown) => self.fields.mark(context, (track, self.thrown), thrown),
            None => context.timeline.event(context.time, track, self.unwound, Extras::NONE),
        }
    }
}

/// A stack of states as deep as the number of threads that wait.
pub(super) struct Waiters {
    state_type: TypeId,
    locked: ValueId,
}

impl Waiters {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, track_type: TypeId) -> Result<Self, Cause> {
        let state_type = timeline.define_type(track_type, TypeKind::State, b"Monitor State")?;
        Ok(Self {
            state_type,
            locked: timeline.define_value_of_kind(
                state_type,
                b"Monitor locked",
                BLOCKED_COLOR,
                Extras::NONE,
                ValueKind::Contention,
            )?,
        })
    }

    pub fn add<T: Timeline>(&self, context: &mut Context<'_, T>, track: ContainerId) -> Result<(), Cause> {
        context.timeline.push_state(context.time, track, self.locked, Extras::NONE)
    }

    /// Returns whether the track is still there.
    pub fn remove<T: Timeline>(
        &self,
        context: &mut Context<'_, T>,
        track: ContainerId,
    ) -> Result<bool, Cause> {
        let popped = context.timeline.pop_state(context.time, track, self.state_type, Extras::NONE);
        unless_freed(context, popped)
    }
}

/// In a corrupt trace an object can be freed while in use, which has closed its track already.
/// Returns whether the track is still there.
pub(super) fn unless_freed<T: Timeline>(
    context: &mut Context<'_, T>,
    outcome: Result<(), Cause>,
) -> Result<bool, Cause> {
    if outcome == Err(Cause::UnknownHandle) {
        context.timeline.warnings_mut().unbalanced += 1;
        return Ok(false);
    }
    outcome.map(|()| true)
}
