//! The interface of every output format.

use super::kinds::{StackField, ValueKind};
use super::part::PartDefinition;
use super::types::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, TypeId, TypeKind, ValueId, VariableChange,
};
use super::warnings::Warnings;
use crate::Cause;

/// An output format. Everything is defined before its use, every state is popped, every link ends,
/// and containers are destroyed before their parents. Names are any bytes.
pub trait Timeline {
    /// The rate of all times.
    fn ticks_per_second(&self) -> u64;
    /// Whether the links of one container and type must end in order of time, as in Paje.
    fn needs_ordered_link_ends(&self) -> bool {
        true
    }
    /// A list of extra fields.
    fn define_fields(&mut self, id: FieldsId, names: &[&[u8]]) -> Result<(), Cause>;
    /// A type whose instances live in containers of type `parent`.
    fn define_type(&mut self, id: TypeId, parent: TypeId, kind: TypeKind, name: &[u8]) -> Result<(), Cause>;
    /// A value of the type `of.0`, whose kind is `of.1`.
    fn define_value(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
    ) -> Result<(), Cause>;
    /// A value, with what it stands for. A writer defines all values this way; by default the kind is dropped.
    fn define_value_of_kind(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
        _kind: ValueKind,
    ) -> Result<(), Cause> {
        self.define_value(id, of, name, color, extras)
    }
    /// On a link, the field at `position` of this list is the size of a message in bytes.
    fn define_size_field(&mut self, _list: FieldsId, _position: usize) {}
    /// Whether it wants an event's stack as a number from `CodeNames::intern_stack`, rather than as text.
    #[doc(hidden)]
    fn takes_stacks(&self) -> bool {
        false
    }
    /// The field at `position` of this list is such a number.
    #[doc(hidden)]
    fn define_stack_field(&mut self, _list: FieldsId, _position: usize, _kind: StackField) {}
    /// Whether it has a use for the fields of plain spans and instants that have no stack. If not, a view may omit them.
    #[doc(hidden)]
    fn takes_plain_fields(&self) -> bool {
        true
    }
    /// Whether it is one of several that hold a run between them. Times then count from the zero of the trace's clock.
    #[doc(hidden)]
    fn is_part(&self) -> bool {
        false
    }
    /// Only a part gets these.
    #[doc(hidden)]
    fn define_part(&mut self, _definition: PartDefinition) {}
    /// A container inside the one numbered `parent`.
    fn create_container(&mut self, at: At, parent: u32, name: &[u8], extras: Extras<'_>)
    -> Result<(), Cause>;
    /// The end of a container.
    fn destroy_container(&mut self, at: At) -> Result<(), Cause>;
    /// A change of state.
    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause>;
    /// An instant.
    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause>;
    /// A change by a finite amount. The first for a container and type is a `Set`.
    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause>;
    /// Half a link, which lives in the container of `at`.
    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause>;
    /// Writes out what is held back, and counts what the format could not carry.
    fn flush(&mut self, warnings: &mut Warnings) -> Result<(), Cause>;
    /// Like [`flush`](Self::flush), after the last record.
    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.flush(warnings)
    }
}
