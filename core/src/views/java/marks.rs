//! The types that every Java view puts on its rows: exceptions, and threads waiting for a monitor.

use super::Scene;
use crate::timeline::{
    Color, ContainerId, Extras, FieldsId, Timeline, TimelineWriter, TypeId, TypeKind, ValueId,
};
use crate::{Cause, Value};

pub(super) const BLOCKED_COLOR: Option<Color> = Some([0xe4, 0x57, 0x56]);

/// An event whose one extra field refers to an object.
pub(super) fn mark_with_object<T: Timeline>(
    scene: &mut Scene<'_, T>,
    row: ContainerId,
    value: ValueId,
    (fields, object): (FieldsId, u32),
) -> Result<(), Cause> {
    let mut buffer = [0; 32];
    let values = [Value::Text(scene.label()?.reference(b'o', object, &mut buffer))];
    scene.timeline.event(scene.time, row, value, Extras { fields, values: &values })
}

pub(super) struct Exceptions {
    thrown: ValueId,
    unwound: ValueId,
    fields: FieldsId,
}

impl Exceptions {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, row_type: TypeId) -> Result<Self, Cause> {
        let event_type = timeline.define_type(row_type, TypeKind::Event, b"Exception")?;
        Ok(Self {
            thrown: timeline.define_value(event_type, b"Start Exception", None, Extras::NONE)?,
            unwound: timeline.define_value(event_type, b"Frame pop by Exception", None, Extras::NONE)?,
            fields: timeline.define_fields(&[b"Exception"])?,
        })
    }

    pub fn mark<T: Timeline>(
        &self,
        scene: &mut Scene<'_, T>,
        row: ContainerId,
        thrown: Option<u32>,
    ) -> Result<(), Cause> {
        match thrown {
            Some(object) => mark_with_object(scene, row, self.thrown, (self.fields, object)),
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
