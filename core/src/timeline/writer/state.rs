//! What a writer knows, and the checks that all its calls share.

use super::handles::{ContainerId, LinkId};
use crate::Cause;
use crate::memory::{Heap, List, Slab};
use crate::timeline::output::Timeline;
use crate::timeline::types::{At, Extras, StateChange, TypeId, TypeKind, ValueId};
use crate::timeline::warnings::Warnings;

/// Up to this many links can be open at once before starting one allocates.
const RESERVED_LINKS: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Type {
    pub kind: TypeKind,
    pub parent: TypeId,
    /// For a container type, its place in `container_types`. For others, their place in a container's tracks.
    pub position: u32,
}

pub(super) struct ContainerType {
    /// The types that each of its containers has a track for.
    pub track_types: List<TypeId>,
    /// Those that are alive.
    pub instances: List<ContainerId>,
}

impl ContainerType {
    pub fn new(heap: Heap) -> Self {
        Self { track_types: List::new(heap), instances: List::new(heap) }
    }
}

/// One type's history in one container.
#[derive(Clone, Copy)]
pub(super) struct Track {
    pub time: u64,
    /// The number of open states; for a variable, 1 once it is set.
    pub depth: u64,
    pub of: TypeId,
    /// How many states or events began at `time`.
    pub beginnings: u32,
}

impl Track {
    pub fn new(time: u64, of: TypeId) -> Self {
        Self { time, depth: 0, of, beginnings: 0 }
    }
}

pub(super) struct Container {
    pub tracks: List<Track>,
    pub of: TypeId,
    /// Its place among the instances of its type.
    pub position: u32,
    pub parent: Option<ContainerId>,
    pub created: u64,
    /// The latest time of what its tracks do not cover: the starts of links, and its children.
    pub latest: u64,
    pub newest_link: Option<LinkId>,
    pub newest_child: Option<ContainerId>,
    pub older_sibling: Option<ContainerId>,
    pub newer_sibling: Option<ContainerId>,
}

impl Container {
    pub fn root(heap: Heap) -> Self {
        Self {
            tracks: List::new(heap),
            of: TypeId::ROOT,
            position: 0,
            parent: None,
            created: 0,
            latest: 0,
            newest_link: None,
            newest_child: None,
            older_sibling: None,
            newer_sibling: None,
        }
    }

    pub fn latest_time(&self) -> u64 {
        self.tracks.iter().fold(self.latest, |latest, track| latest.max(track.time))
    }
}

#[derive(Clone, Copy)]
pub(super) struct OpenLink {
    pub within: ContainerId,
    pub started: u64,
    pub value: ValueId,
    pub end_type: TypeId,
    /// Its neighbours among the open links of `within`.
    pub older: Option<LinkId>,
    pub newer: Option<LinkId>,
}

/// Writes a timeline to an output. A call that is refused writes nothing. A time earlier than what
/// it must follow is moved forward, and counted.
///
/// Definitions and new containers may allocate. States, events and variables never do.
pub struct TimelineWriter<T> {
    pub(super) output: T,
    pub(super) origin: u64,
    pub(super) types: List<Type>,
    pub(super) container_types: List<ContainerType>,
    /// By value number; entry 0 is never valid.
    pub(super) value_types: List<TypeId>,
    pub(super) field_counts: List<u8>,
    pub(super) containers: Slab<Container>,
    pub(super) links: Slab<OpenLink>,
    pub(super) warnings: Warnings,
}

impl<T: Timeline> TimelineWriter<T> {
    /// Times are in the output's ticks, and `origin` is the one shown as zero.
    pub fn new(output: T, origin: u64, heap: Heap) -> Result<Self, Cause> {
        let mut containers = Slab::new(heap, 0, 1)?;
        containers.insert(Container::root(heap))?;
        let (mut root_type, mut container_types) = (ContainerType::new(heap), List::new(heap));
        root_type.instances.push(ContainerId::ROOT)?;
        container_types.push(root_type)?;
        Ok(Self {
            container_types,
            output,
            origin,
            types: List::filled(
                heap,
                1,
                Type { kind: TypeKind::Container, parent: TypeId::ROOT, position: 0 },
            )?,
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

    /// What has been repaired so far.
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

    /// Hands what the output holds back to its sink.
    pub fn flush(&mut self) -> Result<(), Cause> {
        self.output.flush(&mut self.warnings)
    }

    pub(super) fn pop_all(&mut self, at: At, count: u64) -> Result<(), Cause> {
        (0..count).try_for_each(|_| self.output.state(at, StateChange::Pop, Extras::NONE))
    }

    /// Checks that the container has such a track, at least `least_depth` deep, and moves it to `time`.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        time: u64,
        on: ContainerId,
        of: TypeId,
        is_right_kind: impl Fn(TypeKind) -> bool,
        least_depth: u64,
    ) -> Result<(At, &mut Track), Cause> {
        let &Type { kind, position, .. } = self.type_of(of)?;
        let track = self.containers.get_mut(on.0)?.tracks.get_mut(position as usize);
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
    pub(super) fn type_of(&self, id: TypeId) -> Result<&Type, Cause> {
        self.types.get(id.0 as usize).ok_or(Cause::UnknownHandle)
    }

    pub(super) fn container_type(&self, id: TypeId) -> Result<&Type, Cause> {
        Some(self.type_of(id)?).filter(|found| found.kind == TypeKind::Container).ok_or(Cause::WrongType)
    }

    pub(super) fn members(&mut self, of: TypeId) -> Result<&mut ContainerType, Cause> {
        let position = self.container_type(of)?.position;
        self.container_types.get_mut(position as usize).ok_or(Cause::UnknownHandle)
    }

    #[inline(always)]
    pub(super) fn value_type(&self, value: ValueId) -> Result<TypeId, Cause> {
        self.value_types.get(value.0 as usize).copied().ok_or(Cause::UnknownHandle)
    }

    #[inline(always)]
    pub(super) fn check_extras(&self, extras: Extras<'_>) -> Result<(), Cause> {
        let expected = match extras.fields.0 {
            0 => 0,
            id => *self.field_counts.get(id as usize).ok_or(Cause::UnknownHandle)?,
        };
        if extras.values.len() == usize::from(expected) { Ok(()) } else { Err(Cause::BadExtras) }
    }
}

pub(super) fn is_state(kind: TypeKind) -> bool {
    matches!(kind, TypeKind::State)
}

/// The caller's `time` as ticks since the origin, or `floor` if that is later.
#[inline(always)]
pub(super) fn not_before(floor: u64, time: u64, origin: u64, warnings: &mut Warnings) -> u64 {
    match time.checked_sub(origin) {
        Some(elapsed) if elapsed >= floor => elapsed,
        _ => {
            warnings.moved_times += 1;
            floor
        }
    }
}
