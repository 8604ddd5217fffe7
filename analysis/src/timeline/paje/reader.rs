//! Applies a file's records to a timeline, one line at a time.

use super::aliases::ROOT;
use super::clock::Clock;
use super::containers::{Container, Containers, Released, Target};
use super::layouts::{Entity, Kind, Layouts, Role};
use super::links::{Half, Links};
use super::problems::{LineError, Problem, Problems};
use super::record::{self, Record};
use super::types::Types;
use crate::diagnostics::Warn;
use crate::timeline::extras::OwnedExtras;
use crate::timeline::window::Writer;
use tracekit_core::io::{Source, for_each_line};
use tracekit_core::memory::Heap;
use tracekit_core::timeline::{ContainerId, Extras, TypeId, VariableChange};
use tracekit_core::{Cause, Error};

/// How much of a file [`is_paje`] wants to see.
pub const HEAD_BYTES: usize = 1 << 16;

/// This many destroyed containers are still known.
const REMEMBERED: usize = 64;
const DEPTH_LIMIT: usize = 256;

pub struct Outcome {
    pub lines: u64,
    pub is_corrupt: bool,
}

/// Whether the first thing after any comments is a definition.
pub fn is_paje(head: &[u8]) -> bool {
    let mut verdict = None;
    _ = for_each_line(&mut &*head, Heap::GLOBAL, |line, _| {
        match line.trim_ascii_start() {
            [] | [b'#', ..] => {}
            [b'%', rest @ ..] => _ = verdict.get_or_insert(rest.trim_ascii_start().starts_with(b"EventDef")),
            _ => _ = verdict.get_or_insert(false),
        }
        Ok(())
    });
    verdict.unwrap_or(head.len() == HEAD_BYTES)
}

/// Reads all of `input`, which messages call `name`. Each time that has to be moved is reported with its line.
pub fn read(
    input: &mut impl Source,
    name: &str,
    warn: &Warn,
    timeline: &mut Writer,
) -> Result<Outcome, Error> {
    let (mut layouts, mut words) = (Layouts::default(), Vec::new());
    let memory_check = timeline.output_mut().memory_check();
    let mut reader = Reader {
        timeline,
        problems: Problems::new(name, warn),
        clock: Clock::default(),
        types: Types::new(),
        containers: Containers::new(),
        links: Links::default(),
    };
    for_each_line(input, Heap::GLOBAL, |line, _| {
        memory_check.map_or(Ok(()), |check| check())?;
        reader.problems.line += 1;
        let outcome = match line.trim_ascii_start() {
            [] | [b'#', ..] => Ok(()),
            [b'%', definition @ ..] => layouts.define(definition, &mut reader.problems),
            line => Record::parse(line, &mut words, &mut layouts, reader.timeline, &mut reader.problems)
                .and_then(|record| reader.checking_time(|reader| reader.apply(&record))),
        };
        reader.problems.report(outcome)
    })?;
    layouts.end_unended(&mut reader.problems);
    let lines = reader.problems.line;
    let ended = reader.drop_half_links().and_then(|()| reader.release_ended(0));
    reader.problems.report(ended)?;
    Ok(Outcome { lines, is_corrupt: reader.problems.finish() })
}

/// All that the file has defined and begun so far.
struct Reader<'a> {
    timeline: &'a mut Writer,
    problems: Problems<'a>,
    clock: Clock,
    types: Types,
    containers: Containers,
    links: Links,
}

impl Reader<'_> {
    /// Reports it if the writer has to move a time during `work`.
    fn checking_time(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), LineError>,
    ) -> Result<(), LineError> {
        let (moved, noted) = (self.timeline.warnings().moved_times, self.problems.count(Problem::EarlyTime));
        work(self)?;
        if self.timeline.warnings().moved_times > moved && self.problems.count(Problem::EarlyTime) == noted {
            self.problems.note(Problem::EarlyTime, b"");
        }
        Ok(())
    }

    fn apply(&mut self, record: &Record<'_>) -> Result<(), LineError> {
        match record.kind() {
            Kind::DefineType(entity) => self.types.define(entity, record, &mut self.problems),
            Kind::DefineValue => self.types.define_value(record, &mut self.problems),
            Kind::CreateContainer => self.create_container(record),
            Kind::DestroyContainer => self.destroy_container(record),
            Kind::SetState | Kind::PushState | Kind::PopState | Kind::ResetState => {
                self.mark(record, Entity::State)
            }
            Kind::NewEvent => self.mark(record, Entity::Event),
            Kind::Variable(change) => self.change_variable(record, change),
            Kind::StartLink | Kind::EndLink => self.half_link(record),
        }
    }

    fn time(&mut self, record: &Record<'_>) -> Result<u64, LineError> {
        self.clock.read(record.get(Role::Time), &mut self.problems)
    }

    /// When and on which container a record applies, and its type.
    fn locate(&mut self, record: &Record<'_>, entity: Entity) -> Result<(u64, usize, usize), LineError> {
        let time = self.time(record)?;
        let container = self.containers.find_alive(record.get(Role::Container), &mut self.problems)?;
        let of = self.types.find(record.get(Role::Type), &[entity], &mut self.problems)?;
        if self.types.parent(of) != self.containers[container].of {
            self.problems.note(Problem::MisplacedType, record.get(Role::Type));
        }
        Ok((time, container, of))
    }

    /// A change of state, or an event.
    fn mark(&mut self, record: &Record<'_>, entity: Entity) -> Result<(), LineError> {
        let (time, container, of) = self.locate(record, entity)?;
        let (on, holder) = self.containers[container].target;
        let used = self.types.use_type(of, holder, None, self.timeline)?;
        let mut value = || self.types.use_value(used, record.get(Role::Value), record, self.timeline);
        Ok(match record.kind() {
            Kind::PopState => record.with_extras(|extras| self.timeline.pop_state(time, on, used.id, extras)),
            Kind::ResetState => self.timeline.reset_state(time, on, used.id),
            kind => {
                let value = value()?;
                record.with_extras(|extras| match kind {
                    Kind::SetState => self.timeline.set_state(time, on, value, extras),
                    Kind::PushState => self.timeline.push_state(time, on, value, extras),
                    _ => self.timeline.event(time, on, value, extras),
                })
            }
        }?)
    }

    fn change_variable(&mut self, record: &Record<'_>, change: VariableChange) -> Result<(), LineError> {
        let (time, container, of) = self.locate(record, Entity::Variable)?;
        let text = record.get(Role::Value);
        let amount = record::parse(text).ok_or_else(|| Problem::BadNumber.of(text))?;
        if self.containers[container].first_uses(of) && change != VariableChange::Set {
            self.problems.note(Problem::UnsetVariable, record.get(Role::Type));
        }
        let (on, holder) = self.endpoint_of(container)?;
        let variable = (on, self.types.use_type(of, holder, None, self.timeline)?.id);
        match record.with_extras(|extras| self.timeline.variable(time, variable, change, amount, extras)) {
            Err(Cause::NotFinite) => Err(Problem::NotFinite.of(text)),
            outcome => Ok(outcome?),
        }
    }

    fn create_container(&mut self, record: &Record<'_>) -> Result<(), LineError> {
        let (time, parent, of) = self.locate(record, Entity::Container)?;
        let (alias, name) = (record.alias(), record.get(Role::Name));
        if self.containers.lineage(parent).count() > DEPTH_LIMIT {
            return Err(Problem::DeepContainer.of(alias));
        }
        let (holder, holder_type) = self.containers[parent].target;
        let used_type = self.types.use_type(of, holder_type, None, self.timeline)?.id;
        let id = record
            .with_extras(|extras| self.timeline.create_container(time, holder, used_type, name, extras))?;
        self.containers.add(Container::new(of, (id, used_type), (alias, name), parent), &mut self.problems);
        Ok(())
    }

    fn destroy_container(&mut self, record: &Record<'_>) -> Result<(), LineError> {
        let end = (self.time(record)?, self.problems.line);
        let number = self.containers.find_alive(record.get(Role::Container), &mut self.problems)?;
        self.containers.end_tree(number, end);
        self.release_ended(REMEMBERED)
    }

    /// Lets go of all but the last `count` that were destroyed.
    fn release_ended(&mut self, count: usize) -> Result<(), LineError> {
        while let Some(oldest) = self.containers.pop_ended(count) {
            self.release(oldest)?;
        }
        Ok(())
    }

    fn release(&mut self, number: usize) -> Result<(), LineError> {
        let Some(Released { id, parent, time, line }) = self.containers.release(number) else {
            return Ok(());
        };
        let current_line = std::mem::replace(&mut self.problems.line, line);
        self.checking_time(|reader| Ok(reader.timeline.destroy_container(time, id)?))?;
        self.problems.line = current_line;
        self.release(parent)
    }

    /// A timeline's root can have no variable and no end of a link, so a container of the same name stands in for it.
    fn endpoint_of(&mut self, number: usize) -> Result<Target, Cause> {
        match (number, self.containers.root_stand_in) {
            (ROOT, Some(stand_in)) => Ok(stand_in),
            (ROOT, None) => {
                let of = self.types.use_type(ROOT, TypeId::ROOT, None, self.timeline)?.id;
                let id = self.timeline.create_container(0, ContainerId::ROOT, of, b"0", Extras::NONE)?;
                Ok(*self.containers.root_stand_in.insert((id, of)))
            }
            _ => Ok(self.containers[number].target),
        }
    }

    fn half_link(&mut self, record: &Record<'_>) -> Result<(), LineError> {
        let (time, holder, of) = self.locate(record, Entity::Link)?;
        let endpoint = self.containers.find(record.get(Role::Endpoint), &mut self.problems)?;
        let (is_end, key) = (record.kind() == Kind::EndLink, record.get(Role::Key));
        if self.types.end(of, is_end) != Some(self.containers[endpoint].of) {
            self.problems.note(Problem::MisplacedType, record.get(Role::Type));
        }
        let (value, extras) = (record.get(Role::Value).into(), record.with_extras(OwnedExtras::new));
        let half = Half { is_end, line: self.problems.line, time, endpoint, value, extras };
        let Some([first, second]) = self.links.pair((holder, of, key.into()), half, &mut self.problems)
        else {
            [holder, endpoint].into_iter().for_each(|number| self.containers[number].hold());
            return Ok(());
        };
        self.write_link((holder, of), if is_end { [&first, &second] } else { [&second, &first] }, record)?;
        self.release(first.endpoint).and_then(|()| self.release(holder))
    }

    fn write_link(
        &mut self,
        (holder, of): (usize, usize),
        [start, end]: [&Half; 2],
        record: &Record<'_>,
    ) -> Result<(), LineError> {
        let key = record.get(Role::Key);
        if start.value != end.value {
            self.problems.note(Problem::UnequalHalves, key);
        }
        if end.time < start.time {
            self.problems.note(Problem::BackwardLink, key);
        }
        // On a timeline, a link lives in a container that has both its ends.
        let holds = |half: &Half| self.containers.lineage(half.endpoint).any(|around| around == holder);
        let (within, within_type) =
            self.containers[if holds(start) && holds(end) { holder } else { ROOT }].target;
        let ((from, from_type), (to, to_type)) =
            (self.endpoint_of(start.endpoint)?, self.endpoint_of(end.endpoint)?);
        let used = self.types.use_type(of, within_type, Some([from_type, to_type]), self.timeline)?;
        let value = self.types.use_value(used, &start.value, record, self.timeline)?;
        let link = start
            .extras
            .with(|extras| self.timeline.start_link(start.time, (within, from), value, extras))?;
        Ok(end.extras.with(|extras| self.timeline.end_link(end.time.max(start.time), link, to, extras))?)
    }

    fn drop_half_links(&mut self) -> Result<(), LineError> {
        for ((holder, _, key), half) in std::mem::take(&mut self.links).unpaired() {
            self.problems.note_at(half.line, Problem::HalfLink, key);
            self.release(half.endpoint)?;
            self.release(*holder)?;
        }
        Ok(())
    }
}
