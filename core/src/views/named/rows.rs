//! The rows of a self-describing trace, and which of them each thread or core is running.

use crate::Cause;
use crate::dictionary::{Dictionary, Emitter, Name};
use crate::memory::{List, Map};
use crate::rastro::Origin;
use crate::recorder::TrackKind;
use crate::text::TextBuilder;
use crate::timeline::{ContainerId, Extras, Timeline, TimelineWriter, TypeId, TypeKind, ValueId};
use crate::views::hosts::Hosts;

/// An end closes at most this many spans whose own ends are missing.
const DEEPEST_SEARCH: usize = 64;

/// What a span and its end have in common: the declared name or, if that is empty, the type.
pub(super) type SpanKey = (Name, u16);

/// When and where an event happened.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub time: u64,
    pub input: usize,
    pub origin: &'a Origin,
    pub emitter: Emitter,
}

/// A process, and a row in it.
type Key = (u32, TrackKind, u64);

pub(super) struct Drawn {
    pub container: ContainerId,
    /// Those that are open.
    pub spans: List<SpanKey>,
    input: usize,
}

/// One thread, or one core of a ring.
struct Lane {
    thread: u64,
    task: Option<u64>,
    interrupts: List<u64>,
}

/// What one input has brought about.
struct Work {
    lanes: List<Lane>,
    rows: List<Key>,
}

pub(super) struct Rows {
    pub process_type: TypeId,
    pub row_type: TypeId,
    pub span_type: TypeId,
    running: (TypeId, ValueId),
    hosts: Hosts,
    processes: Map<u32, ContainerId>,
    drawn: Map<Key, Drawn>,
    inputs: Map<usize, Work>,
}

impl Rows {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let (heap, hosts) = (timeline.heap(), Hosts::new(timeline)?);
        let process_type = timeline.define_type(hosts.of, TypeKind::Container, b"Process")?;
        let row_type = timeline.define_type(process_type, TypeKind::Container, b"Thread")?;
        let running_type = timeline.define_type(row_type, TypeKind::State, b"Schedule")?;
        Ok(Self {
            process_type,
            row_type,
            span_type: timeline.define_type(row_type, TypeKind::State, b"Span")?,
            running: (
                running_type,
                timeline.define_value(running_type, b"running", Some([0xc8; 3]), Extras::NONE)?,
            ),
            hosts,
            processes: Map::new(heap),
            drawn: Map::new(heap),
            inputs: Map::new(heap),
        })
    }

    pub fn existing(&self, process: u32, row: TrackKind, id: u64) -> Option<ContainerId> {
        self.drawn.get((process, row, id)).map(|drawn| drawn.container)
    }

    pub fn process<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        &Site { time, origin, emitter, .. }: &Site<'_>,
    ) -> Result<ContainerId, Cause> {
        self.processes.get_or_try(emitter.process, || {
            let (host, mut buffer) = (self.hosts.container(timeline, time, origin.host())?, [0; 256]);
            let mut name = TextBuilder::new(&mut buffer);
            dictionary.write_track_name(emitter.process, (TrackKind::Process, origin.id1), &mut name);
            timeline.create_container(time, host, self.process_type, name.bytes(), Extras::NONE)
        })
    }

    fn work(&mut self, input: usize) -> Result<&mut Work, Cause> {
        if self.inputs.get(input).is_none() {
            let heap = self.hosts.heap();
            self.inputs.set(input, Work { lanes: List::new(heap), rows: List::new(heap) })?;
        }
        self.inputs.get_mut(input).ok_or(Cause::UnknownHandle)
    }

    fn lane(&mut self, site: &Site<'_>) -> Result<&mut Lane, Cause> {
        let (lanes, thread) = (&mut self.work(site.input)?.lanes, site.emitter.thread);
        if !lanes.iter().any(|lane| lane.thread == thread) {
            lanes.push(Lane { thread, task: None, interrupts: List::new(lanes.heap()) })?;
        }
        lanes.iter_mut().find(|lane| lane.thread == thread).ok_or(Cause::UnknownHandle)
    }

    /// The row of the newest interrupt, or else of the task, or else of the thread.
    pub fn current<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
    ) -> Result<&mut Drawn, Cause> {
        let lane = self.lane(site)?;
        let row = match (lane.interrupts.last(), lane.task) {
            (Some(&number), _) => (TrackKind::Interrupt, number),
            (None, Some(task)) => (TrackKind::Task, task),
            (None, None) => (TrackKind::Thread, lane.thread),
        };
        self.row(timeline, dictionary, site, row)
    }

    fn row<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        row: (TrackKind, u64),
    ) -> Result<&mut Drawn, Cause> {
        let key = key_of(site.emitter.process, site.emitter.thread, row);
        // After an exec, a new file goes on under the same ids.
        if row.0 == TrackKind::Thread && self.drawn.get(key).is_some_and(|old| old.input != site.input) {
            self.end_row(timeline, site.time, key)?;
        }
        if self.drawn.get(key).is_none() {
            let (process, mut buffer) = (self.process(timeline, dictionary, site)?, [0; 256]);
            let mut name = TextBuilder::new(&mut buffer);
            dictionary.write_track_name(site.emitter.process, row, &mut name);
            if key.2 != row.1 {
                name.text(" on ").decimal(site.emitter.thread);
            }
            let container =
                timeline.create_container(site.time, process, self.row_type, name.bytes(), Extras::NONE)?;
            self.drawn.set(key, Drawn { container, spans: List::new(timeline.heap()), input: site.input })?;
            self.work(site.input)?.rows.push(key)?;
        }
        self.drawn.get_mut(key).ok_or(Cause::UnknownHandle)
    }

    /// Closes the spans above the newest with this key, and returns its row for the caller to close it.
    pub fn unwind_to<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        span: SpanKey,
    ) -> Result<Option<ContainerId>, Cause> {
        let (of, row) = (self.span_type, self.current(timeline, dictionary, site)?);
        let above = row.spans.iter().rev().take(DEEPEST_SEARCH).position(|&open| open == span);
        timeline.warnings_mut().unbalanced += above.unwrap_or(1) as u64;
        let Some(above) = above else { return Ok(None) };
        row.spans.truncate(row.spans.len() - above - 1);
        (0..above).try_for_each(|_| timeline.pop_state(site.time, row.container, of, Extras::NONE))?;
        Ok(Some(row.container))
    }

    fn start_running<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        row: (TrackKind, u64),
    ) -> Result<(), Cause> {
        let container = self.row(timeline, dictionary, site, row)?.container;
        timeline.push_state(site.time, container, self.running.1, Extras::NONE)
    }

    fn stop_running<T: Timeline>(
        &self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        key: Key,
    ) -> Result<(), Cause> {
        self.drawn
            .get(key)
            .map_or(Ok(()), |row| timeline.pop_state(time, row.container, self.running.0, Extras::NONE))
    }

    pub fn switch<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        task: u64,
    ) -> Result<(), Cause> {
        match self.lane(site)?.task.replace(task) {
            Some(old) if old == task => return Ok(()),
            Some(old) => {
                self.stop_running(timeline, site.time, (site.emitter.process, TrackKind::Task, old))?
            }
            None => {}
        }
        self.start_running(timeline, dictionary, site, (TrackKind::Task, task))
    }

    pub fn interrupt<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        number: u64,
    ) -> Result<(), Cause> {
        self.lane(site)?.interrupts.push(number)?;
        self.start_running(timeline, dictionary, site, (TrackKind::Interrupt, number))
    }

    pub fn end_interrupt<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
        let Some(number) = self.lane(site)?.interrupts.pop() else {
            timeline.warnings_mut().unbalanced += 1;
            return Ok(());
        };
        self.stop_running(
            timeline,
            site.time,
            key_of(site.emitter.process, site.emitter.thread, (TrackKind::Interrupt, number)),
        )
    }

    fn stop_lanes<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
        while let Some(lane) = self.work(site.input)?.lanes.pop() {
            let interrupts = lane.interrupts.iter().map(|&number| (TrackKind::Interrupt, number));
            for row in interrupts.chain(lane.task.map(|task| (TrackKind::Task, task))) {
                self.stop_running(timeline, site.time, key_of(site.emitter.process, lane.thread, row))?;
            }
        }
        Ok(())
    }

    /// After a gap nothing is known of what is open or running, so all that this input began ends here.
    pub fn forget<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
        self.stop_lanes(timeline, site)?;
        for &key in self.inputs.get(site.input).map_or(&[][..], |work| &work.rows) {
            let Some(row) = self.drawn.get_mut(key) else { continue };
            while row.spans.pop().is_some() {
                timeline.pop_state(site.time, row.container, self.span_type, Extras::NONE)?;
            }
        }
        Ok(())
    }

    pub fn end_thread<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
        self.stop_lanes(timeline, site)?;
        self.inputs.remove(site.input);
        self.end_row(timeline, site.time, (site.emitter.process, TrackKind::Thread, site.emitter.thread))
    }

    fn end_row<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        key: Key,
    ) -> Result<(), Cause> {
        let Some(row) = self.drawn.remove(key) else { return Ok(()) };
        timeline.warnings_mut().unbalanced += row.spans.len() as u64;
        timeline.destroy_container(time, row.container)
    }

    pub fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        timeline.warnings_mut().unbalanced +=
            self.drawn.values().map(|row| row.spans.len() as u64).sum::<u64>();
        self.hosts.finish(timeline, time)
    }
}

/// Tasks move between cores, but each core has its own interrupts, whose numbers have 32 bits.
fn key_of(process: u32, thread: u64, (row, id): (TrackKind, u64)) -> Key {
    (process, row, if row == TrackKind::Interrupt { thread << 32 | id & 0xffff_ffff } else { id })
}
