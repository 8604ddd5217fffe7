//! Reads Paje files, as any tool writes them, onto a timeline.
//!
//! ```text
//! %EventDef PajePushState 12
//! % Time date
//! % Type string
//! % Container string
//! % Value string
//! %EndEventDef
//! 12 1.5 S a run  # a comment
//! ```
//!
//! No flaw ends the reading. It is reported with its line, which is mended or left out.

mod clock;
mod containers;
mod directory;
mod flaws;
mod layouts;
mod links;
mod record;
mod types;

use crate::input::Input;
use crate::report::Done;
use crate::window::Window;
use clock::Clock;
use containers::Containers;
use flaws::{Fault, Flaw, Flaws};
use layouts::{Kind, Layouts, Role};
use links::Links;
use record::Record;
use tracekit_core::io::for_each_line;
use tracekit_core::memory::Heap;
use tracekit_core::timeline::{TimelineWriter, VariableChange, Warnings};
use tracekit_core::{Cause, Error};
use types::{Nature, Types};

/// How much of a file [`is_paje`] wants to see.
pub const HEAD_BYTES: usize = 1 << 16;

type Writer<'a> = TimelineWriter<Window<'a>>;

pub struct Outcome {
    pub lines: u64,
    pub warnings: Warnings,
    pub done: Done,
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

/// Reads all of `input`, which messages call `name`, and finishes the timeline.
pub fn read(input: &mut Input, name: &str, timeline: &mut Writer<'_>) -> Result<Outcome, Error> {
    let (mut layouts, mut words) = (Layouts::default(), Vec::new());
    let mut scene = Scene {
        timeline,
        flaws: Flaws::new(name),
        clock: Clock::default(),
        types: Types::new(),
        containers: Containers::new(),
        links: Links::default(),
    };
    for_each_line(input, Heap::GLOBAL, |line, _| {
        scene.flaws.line += 1;
        let outcome = match line.trim_ascii_start() {
            [] | [b'#', ..] => Ok(()),
            [b'%', definition @ ..] => layouts.define(definition, &mut scene.flaws),
            line => Record::parse(line, &mut words, &mut layouts, scene.timeline, &mut scene.flaws)
                .and_then(|record| scene.minding_time(|scene| scene.apply(&record))),
        };
        scene.flaws.settle(outcome)
    })?;
    layouts.end_unended(&mut scene.flaws);
    let lines = scene.flaws.line;
    let ended = scene.drop_half_links().and_then(|()| scene.release_ended(0));
    scene.flaws.settle(ended)?;
    let mut warnings = scene.timeline.finish()?;
    // Each of these has been reported with its line.
    warnings.moved_times = 0;
    Ok(Outcome { lines, warnings, done: scene.flaws.finish() })
}

/// All that the file has defined and begun so far.
struct Scene<'a, 'w> {
    timeline: &'a mut Writer<'w>,
    flaws: Flaws<'a>,
    clock: Clock,
    types: Types,
    containers: Containers,
    links: Links,
}

impl Scene<'_, '_> {
    /// Reports it if the writer has to move a time during `work`.
    fn minding_time(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        let (moved, noted) = (self.timeline.warnings().moved_times, self.flaws.count(Flaw::EarlyTime));
        work(self)?;
        if self.timeline.warnings().moved_times > moved && self.flaws.count(Flaw::EarlyTime) == noted {
            self.flaws.note(Flaw::EarlyTime, b"");
        }
        Ok(())
    }

    fn apply(&mut self, record: &Record<'_>) -> Result<(), Fault> {
        match record.kind() {
            Kind::DefineType(nature) => self.types.define(nature, record, &mut self.flaws),
            Kind::DefineValue => self.types.define_value(record, &mut self.flaws),
            Kind::CreateContainer => self.create_container(record),
            Kind::DestroyContainer => self.destroy_container(record),
            Kind::SetState | Kind::PushState | Kind::PopState | Kind::ResetState => {
                self.mark(record, Nature::State)
            }
            Kind::NewEvent => self.mark(record, Nature::Event),
            Kind::Variable(change) => self.change_variable(record, change),
            Kind::StartLink | Kind::EndLink => self.half_link(record),
        }
    }

    fn time(&mut self, record: &Record<'_>) -> Result<u64, Fault> {
        self.clock.read(record.get(Role::Time), &mut self.flaws)
    }

    /// When and on which container a record applies, and its type.
    fn place(&mut self, record: &Record<'_>, nature: Nature) -> Result<(u64, usize, usize), Fault> {
        let time = self.time(record)?;
        let container = self.containers.find_alive(record.get(Role::Container), &mut self.flaws)?;
        let of = self.types.find(record.get(Role::Type), &[nature], &mut self.flaws)?;
        if self.types.parent(of) != self.containers[container].of {
            self.flaws.note(Flaw::MisplacedType, record.get(Role::Type));
        }
        Ok((time, container, of))
    }

    /// A change of state, or an event.
    fn mark(&mut self, record: &Record<'_>, nature: Nature) -> Result<(), Fault> {
        let (time, container, of) = self.place(record, nature)?;
        let (on, holder) = self.containers[container].drawn;
        let drawn = self.types.draw(of, holder, None, self.timeline)?;
        let mut value = || self.types.draw_value(drawn, record.get(Role::Value), self.timeline);
        Ok(match record.kind() {
            Kind::PopState => {
                record.lend_extras(|extras| self.timeline.pop_state(time, on, drawn.id, extras))
            }
            Kind::ResetState => self.timeline.reset_state(time, on, drawn.id),
            kind => {
                let value = value()?;
                record.lend_extras(|extras| match kind {
                    Kind::SetState => self.timeline.set_state(time, on, value, extras),
                    Kind::PushState => self.timeline.push_state(time, on, value, extras),
                    _ => self.timeline.event(time, on, value, extras),
                })
            }
        }?)
    }

    fn change_variable(&mut self, record: &Record<'_>, change: VariableChange) -> Result<(), Fault> {
        let (time, container, of) = self.place(record, Nature::Variable)?;
        let text = record.get(Role::Value);
        let amount = record::parse(text).ok_or_else(|| Flaw::BadNumber.of(text))?;
        if self.containers[container].first_uses(of) && change != VariableChange::Set {
            self.flaws.note(Flaw::UnsetVariable, record.get(Role::Type));
        }
        let (on, holder) = self.row_of(container)?;
        let place = (on, self.types.draw(of, holder, None, self.timeline)?.id);
        match record.lend_extras(|extras| self.timeline.variable(time, place, change, amount, extras)) {
            Err(Cause::NotFinite) => Err(Flaw::NotFinite.of(text)),
            outcome => Ok(outcome?),
        }
    }
}
