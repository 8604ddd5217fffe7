//! The types that every Java view puts on its rows: exceptions, and threads waiting for a monitor.

use super::{Involved, Scene};
use crate::timeline::{
    Color, ContainerId, Extras, FieldsId, Timeline, TimelineWriter, TypeId, TypeKind, ValueId,
};
use crate::{Cause, Value};

pub(super) const BLOCKED_COLOR: Option<Color> = Some([0xe4, 0x57, 0x56]);

/// The extra fields that tell of an object: its reference, and as far as known its class and a stack.
pub(super) struct ObjectFields([FieldsId; 3]);

impl ObjectFields {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, role: &[u8]) -> Result<Self, Cause> {
        let names = [role, b"Class", b"Stack"];
        let mut define = |count| timeline.define_fields(names.get(..count).unwrap_or_default());
        Ok(Self([define(1)?, define(2)?, define(3)?]))
    }

    /// Lends them out, with the timeline.
    #[inline(always)]
    pub fn with<T: Timeline>(
        &self,
        scene: &mut Scene<'_, T>,
        involved: Involved,
        write: impl FnOnce(&mut TimelineWriter<T>, Extras<'_>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let mut buffer = [0; 32];
        let reference = scene.label()?.reference(b'o', involved.object, &mut buffer);
        let [bare, with_class, with_stack] = self.0;
        let Some(class) = involved.class_name else {
            return write(scene.timeline, Extras { fields: bare, values: &[Value::Text(reference)] });
        };
        let stack = scene.machines.stack(scene.jvm, involved.stack);
        let values = [reference, scene.machines.names.get(class), stack].map(Value::Text);
        let (fields, values) =
            if stack.is_empty() { (with_class, &values[..2]) } else { (with_stack, &values[..]) };
        write(scene.timeline, Extras { fields, values })
    }

    pub fn mark<T: Timeline>(
        &self,
        scene: &mut Scene<'_, T>,
        (row, value): (ContainerId, ValueId),
        involved: Involved,
    ) -> Result<(), Cause> {
        let time = scene.time;
        self.with(scene, involved, |timeline, extras| timeline.event(time, row, value, extras))
    }
}

pub(super) struct Exceptions {
    thrown: ValueId,
    unwound: ValueId,
    fields: ObjectFields,
}

impl Exceptions {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, row_type: TypeId) -> Result<Self, Cause> {
        let event_type = timeline.define_type(row_type, TypeKind::Event, b"Exception")?;
        Ok(Self {
            thrown: timeline.define_value(event_type, b"Start Exception", None, Extras::NONE)?,
            unwound: timeline.define_value(event_type, b"Frame pop by Exception", None, Extras::NONE)?,
            fields: ObjectFields::new(timeline, b"Exception")?,
        })
    }

    pub fn mark<T: Timeline>(
        &self,
        scene: &mut Scene<'_, T>,
        row: ContainerId,
        thrown: Option<Involved>,
    ) -> Result<(), Cause> {
        match thrown {
            Some(thrown) => self.fields.mark(scene, (row, self.thrown), thrown),
            None => scene.timeline.event(scene.time, row, self.unwound, Extras::NONE),
        }
    }
}

/// A stack of states as deep as the number of threads that wait.
pub(super) struct Waiters {
    state_type: TypeId,
    locked: ValueId,
}

impl Waiters {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, row_type: TypeId) -> Result<Self, Cause> {
        let state_type = timeline.define_type(row_type, TypeKind::State, b"Monitor State")?;
        Ok(Self {
            state_type,
            locked: timeline.define_value(state_type, b"Monitor locked", BLOCKED_COLOR, Extras::NONE)?,
        })
    }

    pub fn add<T: Timeline>(&self, scene: &mut Scene<'_, T>, row: ContainerId) -> Result<(), Cause> {
        scene.timeline.push_state(scene.time, row, self.locked, Extras::NONE)
    }

    /// Returns whether the row is still there.
    pub fn remove<T: Timeline>(&self, scene: &mut Scene<'_, T>, row: ContainerId) -> Result<bool, Cause> {
        let popped = scene.timeline.pop_state(scene.time, row, self.state_type, Extras::NONE);
        unless_freed(scene, popped)
    }
}

/// In a damaged trace an object can be freed while in use, which has closed its row already.
/// Returns whether the row is still there.
pub(super) fn unless_freed<T: Timeline>(
    scene: &mut Scene<'_, T>,
    outcome: Result<(), Cause>,
) -> Result<bool, Cause> {
    if outcome == Err(Cause::UnknownHandle) {
        scene.timeline.warnings_mut().unbalanced += 1;
        return Ok(false);
    }
    outcome.map(|()| true)
}
