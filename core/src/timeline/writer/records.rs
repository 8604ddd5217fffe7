//! States, events and variables. None of these calls allocates.

use super::handles::ContainerId;
use super::state::{TimelineWriter, is_state};
use crate::Cause;
use crate::timeline::output::Timeline;
use crate::timeline::types::{Extras, StateChange, TypeId, TypeKind, ValueId, VariableChange};

impl<T: Timeline> TimelineWriter<T> {
    /// Opens a state on top of those that are open.
    #[inline(always)]
    pub fn push_state(
        &mut self,
        time: u64,
        on: ContainerId,
        value: ValueId,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_extras(extras)?;
        self.push_known_state(time, (on, self.value_type(value)?), value, extras)
    }

    /// The same for a view, which has defined the value for this type, and has a value for each extra field.
    #[inline(always)]
    pub(crate) fn push_known_state(
        &mut self,
        time: u64,
        (on, of): (ContainerId, TypeId),
        value: ValueId,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let (at, track) = self.advance(time, on, of, is_state, 0)?;
        (track.depth, track.beginnings) = (track.depth + 1, track.beginnings.saturating_add(1));
        self.output.state(at, StateChange::Push(value), extras)
    }

    /// Closes the newest open state of this type; an error if there is none.
    #[inline(always)]
    pub fn pop_state(
        &mut self,
        time: u64,
        on: ContainerId,
        of: TypeId,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_extras(extras)?;
        let (at, track) = self.advance(time, on, of, is_state, 1)?;
        track.depth -= 1;
        self.output.state(at, StateChange::Pop, extras)
    }

    /// Closes all open states of the value's type, and opens this one.
    pub fn set_state(
        &mut self,
        time: u64,
        on: ContainerId,
        value: ValueId,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_extras(extras)?;
        let (at, track) = self.advance(time, on, self.value_type(value)?, is_state, 0)?;
        track.beginnings = track.beginnings.saturating_add(1);
        let open = core::mem::replace(&mut track.depth, 1);
        self.pop_all(at, open)?;
        self.output.state(at, StateChange::Set(value), extras)
    }

    /// Closes all open states of this type.
    pub fn reset_state(&mut self, time: u64, on: ContainerId, of: TypeId) -> Result<(), Cause> {
        let (at, track) = self.advance(time, on, of, is_state, 0)?;
        let open = core::mem::take(&mut track.depth);
        self.pop_all(at, open)?;
        self.output.state(at, StateChange::Reset, Extras::NONE)
    }

    /// Marks an instant.
    #[inline(always)]
    pub fn event(
        &mut self,
        time: u64,
        on: ContainerId,
        value: ValueId,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_extras(extras)?;
        let (at, track) =
            self.advance(time, on, self.value_type(value)?, |kind| matches!(kind, TypeKind::Event), 0)?;
        track.beginnings = track.beginnings.saturating_add(1);
        self.output.event(at, value, extras)
    }

    /// Changes a variable, which starts at zero.
    pub fn variable(
        &mut self,
        time: u64,
        (on, of): (ContainerId, TypeId),
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_extras(extras)?;
        if !amount.is_finite() {
            return Err(Cause::NotFinite);
        }
        let (at, track) = self.advance(time, on, of, |kind| matches!(kind, TypeKind::Variable(_)), 0)?;
        if core::mem::replace(&mut track.depth, 1) == 0 && change != VariableChange::Set {
            self.output.variable(at, VariableChange::Set, 0.0, Extras::NONE)?;
        }
        self.output.variable(at, change, amount, extras)
    }
}
