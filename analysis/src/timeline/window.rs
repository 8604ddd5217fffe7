//! A timeline that passes on only what falls in a span of time.
//!
//! Time is in order only within one container and type. So whatever began before the window waits until its own
//! next record shows that it reaches into it.

use super::extras::OwnedExtras;
use super::pipeline::Output;
use super::sum::Sum;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::ops::Range;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, PartDefinition, StackField, StateChange, Timeline, TimelineWriter,
    TypeId, TypeKind, ValueId, ValueKind, VariableChange, Warnings,
};

pub const ALL_TIME: Range<u64> = 0..u64::MAX;

/// Also the one type through which the views reach every output, so that they are compiled only once for them all.
pub struct Window {
    output: Output,
    /// Whether every record is passed on as it is, with no check.
    is_open: bool,
    span: Range<u64>,
    /// Those that are alive, but not yet passed on.
    unseen: HashMap<u32, Creation>,
    /// By container and type.
    tracks: BTreeMap<(u32, u32), Track>,
    /// The keys of those that started in the window and have yet to end.
    links: HashSet<u32>,
    earliest: Option<u64>,
    latest: u64,
    memory_check: Option<MemoryCheck>,
}

/// Fails if too little memory is left to go on.
pub type MemoryCheck = fn() -> Result<(), Cause>;

pub(super) type Writer = TimelineWriter<Window>;

struct Creation {
    at: At,
    parent: u32,
    name: Box<[u8]>,
    extras: OwnedExtras,
}

#[derive(Default)]
struct Track {
    /// Open states that began before the window.
    early: Vec<(ValueId, OwnedExtras)>,
    /// How many open states began after it.
    late: u64,
    variable: Sum,
    /// Whether the variable has a value from before the window that has yet to be passed on.
    has_early_value: bool,
}

impl Window {
    /// `span` is in the output's ticks.
    pub(super) fn new(output: Output, span: Range<u64>) -> Self {
        let (unseen, tracks, links) = Default::default();
        Self {
            output,
            is_open: span == ALL_TIME,
            span,
            unseen,
            tracks,
            links,
            earliest: None,
            latest: 0,
            memory_check: None,
        }
    }

    /// Has `check` called before each record that may take memory.
    pub fn check_memory_with(&mut self, check: MemoryCheck) {
        (self.memory_check, self.is_open) = (Some(check), false);
    }

    pub(super) fn memory_check(&self) -> Option<MemoryCheck> {
        self.memory_check
    }

    #[inline]
    fn check_memory(&self) -> Result<(), Cause> {
        self.memory_check.map_or(Ok(()), |check| check())
    }

    /// The end of the whole trace, if that comes before the window.
    pub fn early_end(&self) -> Option<u64> {
        Some(self.latest).filter(|&latest| latest < self.span.start)
    }

    /// The start of the whole trace, if that comes after the window.
    pub fn late_start(&self) -> Option<u64> {
        self.earliest.filter(|&earliest| earliest >= self.span.end)
    }

    fn clamped(&self, at: At) -> At {
        At { time: at.time.clamp(self.span.start, self.span.end), ..at }
    }

    fn track(&mut self, at: At) -> &mut Track {
        self.tracks.entry((at.container, at.of.0)).or_default()
    }

    /// Passes on a container and those around it, unless that has been done.
    fn reveal(&mut self, container: u32) -> Result<(), Cause> {
        let Some(Creation { at, parent, name, extras }) = self.unseen.remove(&container) else {
            return Ok(());
        };
        self.reveal(parent)?;
        let at = self.clamped(at);
        extras.with(|extras| self.output.create_container(at, parent, &name, extras))
    }

    /// Passes on what a track brings into the window.
    fn carry_in(&mut self, at: At) -> Result<(), Cause> {
        self.reveal(at.container)?;
        let (at, track) = (At { time: self.span.start, ..at }, self.track(at));
        let early = std::mem::take(&mut track.early);
        let amount = std::mem::take(&mut track.has_early_value).then_some(track.variable.value());
        for (value, extras) in early {
            extras.with(|extras| self.output.state(at, StateChange::Push(value), extras))?;
        }
        amount.map_or(Ok(()), |amount| self.output.variable(at, VariableChange::Set, amount, Extras::NONE))
    }

    #[inline(never)]
    fn any_state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        self.check_memory()?;
        if self.span == ALL_TIME {
            self.output.state(at, change, extras)
        } else {
            self.cut_state(at, change, extras)
        }
    }

    #[inline(never)]
    fn any_event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        self.check_memory()?;
        if !self.span.contains(&at.time) {
            return Ok(());
        }
        if !self.unseen.is_empty() {
            self.reveal(at.container)?;
        }
        self.output.event(at, value, extras)
    }

    #[inline(never)]
    fn cut_state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let (Range { start, end }, track) = (self.span.clone(), self.track(at));
        match change {
            StateChange::Push(value) | StateChange::Set(value) if at.time < start => {
                track.early.push((value, OwnedExtras::new(extras)));
            }
            StateChange::Push(_) | StateChange::Set(_) if at.time >= end => track.late += 1,
            StateChange::Pop if track.late > 0 => track.late -= 1,
            StateChange::Pop if at.time <= start && !track.early.is_empty() => _ = track.early.pop(),
            StateChange::Reset if !(start..end).contains(&at.time) => {}
            _ => {
                self.carry_in(at)?;
                let at = self.clamped(at);
                self.output.state(at, change, extras)?;
            }
        }
        Ok(())
    }
}

impl Timeline for Window {
    fn ticks_per_second(&self) -> u64 {
        self.output.ticks_per_second()
    }

    fn needs_ordered_link_ends(&self) -> bool {
        self.output.needs_ordered_link_ends()
    }

    fn define_fields(&mut self, id: FieldsId, names: &[&[u8]]) -> Result<(), Cause> {
        self.check_memory()?;
        self.output.define_fields(id, names)
    }

    fn define_type(&mut self, id: TypeId, parent: TypeId, kind: TypeKind, name: &[u8]) -> Result<(), Cause> {
        self.check_memory()?;
        self.output.define_type(id, parent, kind, name)
    }

    fn define_value(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.output.define_value(id, of, name, color, extras)
    }

    fn define_value_of_kind(
        &mut self,
        id: ValueId,
        of: (TypeId, TypeKind),
        name: &[u8],
        color: Option<Color>,
        extras: Extras<'_>,
        kind: ValueKind,
    ) -> Result<(), Cause> {
        self.check_memory()?;
        self.output.define_value_of_kind(id, of, name, color, extras, kind)
    }

    fn define_size_field(&mut self, list: FieldsId, position: usize) {
        self.output.define_size_field(list, position);
    }

    fn takes_plain_fields(&self) -> bool {
        self.output.takes_plain_fields()
    }

    fn takes_stacks(&self) -> bool {
        self.output.takes_stacks()
    }

    fn define_stack_field(&mut self, list: FieldsId, position: usize, kind: StackField) {
        self.output.define_stack_field(list, position, kind);
    }

    fn is_part(&self) -> bool {
        self.output.is_part()
    }

    fn define_part(&mut self, definition: PartDefinition) {
        self.output.define_part(definition);
    }

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_memory()?;
        self.earliest = Some(self.earliest.map_or(at.time, |earliest| earliest.min(at.time)));
        if self.span.contains(&at.time) {
            self.reveal(parent)?;
            return self.output.create_container(at, parent, name, extras);
        }
        self.unseen.insert(
            at.container,
            Creation { at, parent, name: name.into(), extras: OwnedExtras::new(extras) },
        );
        Ok(())
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        self.latest = self.latest.max(at.time);
        let own_tracks = (at.container, 0)..=(at.container, u32::MAX);
        let misses_the_window =
            |creation: &Creation| at.time <= self.span.start || creation.at.time >= self.span.end;
        if !self.unseen.get(&at.container).is_some_and(misses_the_window) {
            self.reveal(at.container)?;
            let types: Vec<_> =
                self.tracks.range(own_tracks.clone()).map(|(&(_, of), _)| TypeId(of)).collect();
            types.into_iter().try_for_each(|of| self.carry_in(At { of, ..at }))?;
            let at = self.clamped(at);
            self.output.destroy_container(at)?;
        }
        self.unseen.remove(&at.container);
        self.tracks.extract_if(own_tracks, |_, _| true).for_each(drop);
        Ok(())
    }

    #[inline(always)]
    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        match &mut self.output {
            Output::Elsewhere(pipeline) if self.is_open => pipeline.state(at, change, extras),
            _ => self.any_state(at, change, extras),
        }
    }

    #[inline(always)]
    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        match &mut self.output {
            Output::Elsewhere(pipeline) if self.is_open && at.time < ALL_TIME.end => {
                pipeline.event(at, value, extras)
            }
            _ => self.any_event(at, value, extras),
        }
    }

    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_memory()?;
        if self.span == ALL_TIME {
            return self.output.variable(at, change, amount, extras);
        }
        if at.time < self.span.start {
            let track = self.track(at);
            track.variable.change(change, amount);
            track.has_early_value = true;
        } else if at.time < self.span.end {
            self.carry_in(at)?;
            let variable = &mut self.track(at).variable;
            variable.change(change, amount);
            // The output has not seen the early changes, so it could not tell their residue from a value.
            let (change, amount) =
                if variable.value() == 0.0 { (VariableChange::Set, 0.0) } else { (change, amount) };
            self.output.variable(at, change, amount, extras)?;
        }
        Ok(())
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        self.check_memory()?;
        let is_included = match half.is_end {
            false => self.span.contains(&at.time) && self.links.insert(half.key),
            true => self.links.remove(&half.key),
        };
        if !is_included {
            return Ok(());
        }
        self.reveal(half.endpoint)?;
        let at = self.clamped(at);
        self.output.link(at, half, extras)
    }

    fn flush(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.output.flush(warnings)
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.output.finish(warnings)
    }
}
