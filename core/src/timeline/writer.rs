//! Keeps a timeline valid: it checks handles and types, and knows the depth of every state stack.

mod containers;
mod links;

use super::{
    At, Color, Extras, FieldsId, MAX_EXTRA_FIELDS, StateChange, Timeline, TypeId, TypeKind, ValueId,
    VariableChange, Warnings,
};
use crate::Cause;
use crate::memory::{Heap, List, Slab};
use containers::Container;
pub use containers::ContainerId;
pub use links::LinkId;
use links::OpenLink;

/// Up to this many links can be open at once before starting one allocates.
const RESERVED_LINKS: usize = 256;

#[derive(Clone, Copy)]
struct Type {
    kind: TypeKind,
    parent: TypeId,
    /// For a container type, how many tracks its containers have. For others, which one is theirs.
    track: u32,
}

/// One type's history in one container.
#[derive(Clone, Copy)]
struct Track {
    time: u64,
    /// The number of open states; for a variable, 1 once it is set.
    depth: u64,
    of: TypeId,
    /// How many states or events began at `time`.
    beginnings: u32,
}

/// Writes a timeline to an output. A call that is refused writes nothing. A time earlier than what
/// it must follow is moved forward, and counted.
///
/// Definitions and new containers may allocate. States, events and variables never do.
pub struct TimelineWriter<T> {
    output: T,
    origin: u64,
    types: List<Type>,
    /// By value number; entry 0 is never valid.
    value_types: List<TypeId>,
    field_counts: List<u8>,
    containers: Slab<Container>,
    links: Slab<OpenLink>,
    warnings: Warnings,
}

impl<T: Timeline> TimelineWriter<T> {
    /// Times are in the output's ticks, and `origin` is the one shown as zero.
    pub fn new(output: T, origin: u64, heap: Heap) -> Result<Self, Cause> {
        let mut containers = Slab::new(heap, 0, 1)?;
        containers.insert(Container::root(heap))?;
        Ok(Self {
            output,
            origin,
            types: List::filled(heap, 1, Type { kind: TypeKind::Container, parent: TypeId::ROOT, track: 0 })?,
            value_types: List::filled(heap, 1, TypeId(u32::MAX))?,
            field_counts: List::filled(heap, 1, 0)?,
            containers,
            links: Slab::new(heap, 1, RESERVED_LINKS)?,
            warnings: Warnings::default(),
        })
    }

    /// The output.
    pub fn output_mut(&mut self) -> &mut T {
        &mut self.output
    }

    /// The rate of the times given to this writer.
    pub fn ticks_per_second(&self) -> u64 {
        self.output.ticks_per_second()
    }

    /// What has been mended so far.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    pub(crate) fn origin(&self) -> u64 {
        self.origin
    }

    pub(crate) fn heap(&self) -> Heap {
        self.types.heap()
    }

    pub(crate) fn warnings_mut(&mut self) -> &mut Warnings {
        &mut self.warnings
    }

    /// Defines a list of 1 to [`MAX_EXTRA_FIELDS`] extra fields, for use on any record.
    pub fn define_fields(&mut self, names: &[&[u8]]) -> Result<FieldsId, Cause> {
        if !(1..=MAX_EXTRA_FIELDS).contains(&names.len()) {
            return Err(Cause::BadExtras);
        }
        let id = FieldsId(self.field_counts.next_index()?);
        self.field_counts.reserve(1)?;
        self.output.define_fields(id, names)?;
        self.field_counts.push(names.len() as u8)?;
        Ok(id)
    }

    /// Defines a type whose instances live in containers of type `parent`. The ends of a link type
    /// are container types at or below `parent`.
    pub fn define_type(&mut self, parent: TypeId, kind: TypeKind, name: &[u8]) -> Result<TypeId, Cause> {
        let track_count = self.container_type(parent)?.track;
        if let TypeKind::Link { from, to } = kind {
            self.check_link_types(parent, [from, to])?;
        }
        // ViTE knows neither variables on the root, nor links that start or end there.
        let is_root_variable = parent == TypeId::ROOT && matches!(kind, TypeKind::Variable(_));
        if is_root_variable
            || matches!(
                kind,
                TypeKind::Link { from: TypeId::ROOT, .. } | TypeKind::Link { to: TypeId::ROOT, .. }
            )
        {
            return Err(Cause::WrongType);
        }
        let id = TypeId(self.types.next_index()?);
        let has_track = kind != TypeKind::Container;
        self.types.reserve(1)?;
        if has_track {
            self.add_track(parent, track_count, id)?;
        }
        self.output.define_type(id, parent, kind, name)?;
        if let Some(parent) = self.types.get_mut(parent.0 as usize) {
            parent.track += u32::from(has_track);
        }
        self.types.push(Type { kind, parent, track: if has_track { track_count } else { 0 } })?;
        Ok(id)
    }

    /// Defines a value of a state, event or link type.
    pub fn define_value(
        &mut self,
        of: TypeId,
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
    ) -> Result<ValueId, Cause> {
        self.check_extras(extras)?;
        let kind = self.type_of(of)?.kind;
        if matches!(kind, TypeKind::Container | TypeKind::Variable(_)) {
            return Err(Cause::WrongType);
        }
        let id = ValueId(self.value_types.next_index()?);
        self.value_types.reserve(1)?;
        self.output.define_value(id, (of, kind), name, color, extras)?;
        self.value_types.push(of)?;
        Ok(id)
    }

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
        let (at, track) = self.advance(time, on, self.value_type(value)?, is_state, 0)?;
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
    #[inline]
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

    /// Hands what the output holds back to its sink.
    pub fn flush(&mut self) -> Result<(), Cause> {
        self.output.flush(&mut self.warnings)
    }

    /// Ends everything that is still open at the latest time seen, and flushes.
    pub fn finish(&mut self) -> Result<Warnings, Cause> {
        let ended = self.end_tree(self.latest_time(), ContainerId::ROOT);
        self.flush().and(ended)?;
        Ok(self.warnings)
    }

    fn pop_all(&mut self, at: At, count: u64) -> Result<(), Cause> {
        (0..count).try_for_each(|_| self.output.state(at, StateChange::Pop, Extras::NONE))
    }

    /// Checks that the container has such a track, at least `least_depth` deep, and moves it to `time`.
    #[inline(always)]
    fn advance(
        &mut self,
        time: u64,
        on: ContainerId,
        of: TypeId,
        is_right_kind: impl Fn(TypeKind) -> bool,
        least_depth: u64,
    ) -> Result<(At, &mut Track), Cause> {
        let &Type { kind, track, .. } = self.type_of(of)?;
        let track = self.containers.get_mut(on.0)?.tracks.get_mut(track as usize);
        let track = track.filter(|track| track.of == of && is_right_kind(kind)).ok_or(Cause::WrongType)?;
        if track.depth < least_depth {
            return Err(Cause::EmptyStack);
        }
        let time = not_before(track.time, time, self.origin, &mut self.warnings);
        track.beginnings *= u32::from(time == track.time);
        track.time = time;
        Ok((At { time: track.time, container: on.0.serial, of }, track))
    }

    #[inline(always)]
    fn type_of(&self, id: TypeId) -> Result<&Type, Cause> {
        self.types.get(id.0 as usize).ok_or(Cause::UnknownHandle)
    }

    fn container_type(&self, id: TypeId) -> Result<&Type, Cause> {
        Some(self.type_of(id)?).filter(|found| found.kind == TypeKind::Container).ok_or(Cause::WrongType)
    }

    #[inline(always)]
    fn value_type(&self, value: ValueId) -> Result<TypeId, Cause> {
        self.value_types.get(value.0 as usize).copied().ok_or(Cause::UnknownHandle)
    }

    #[inline(always)]
    fn check_extras(&self, extras: Extras<'_>) -> Result<(), Cause> {
        let expected = match extras.fields.0 {
            0 => 0,
            id => *self.field_counts.get(id as usize).ok_or(Cause::UnknownHandle)?,
        };
        if extras.values.len() == usize::from(expected) { Ok(()) } else { Err(Cause::BadExtras) }
    }
}

fn is_state(kind: TypeKind) -> bool {
    matches!(kind, TypeKind::State)
}

/// The caller's `time` as ticks since the origin, or `floor` if that is later.
#[inline(always)]
fn not_before(floor: u64, time: u64, origin: u64, warnings: &mut Warnings) -> u64 {
    match time.checked_sub(origin) {
        Some(elapsed) if elapsed >= floor => elapsed,
        _ => {
            warnings.moved_times += 1;
            floor
        }
    }
}
