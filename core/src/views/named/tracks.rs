//! The tracks of a self-describing trace, and which of them each thread or core is running.

use super::spans::{OpenSpans, SpanKey, Stack};
use crate::Cause;
use crate::dictionary::{Dictionary, Emitter, Name};
use crate::memory::{List, Map};
use crate::rastro::Origin;
use crate::recorder::TrackKind;
use crate::text::TextBuilder;
use crate::timeline::{ContainerId, Extras, Timeline, TimelineWriter, TypeId, TypeKind, ValueId};
use crate::views::hosts::Hosts;

const NO_STACK: u32 = u32::MAX;

/// When and where an event happened.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub time: u64,
    /// The first of its thread's.
    pub input: usize,
    pub origin: &'a Origin,
    pub emitter: Emitter,
}

/// A process, and a track in it.
type Key = (u32, Lane, u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lane {
    Own(TrackKind),
    /// A thread's spans with given times, which need not nest in its others.
    GivenTimes,
}

/// No event ends a task, so one of these stays for each that ever ran.
#[derive(Clone, Copy)]
struct Track {
    container: ContainerId,
    /// The input that created it.
    input: u32,
    /// Its open spans, or `NO_STACK`.
    stack: u32,
}

/// One thread, or one core of a ring.
struct Cpu {
    thread: u64,
    task: Option<u64>,
    interrupts: List<u64>,
}

pub(super) struct Tracks {
    pub process_type: TypeId,
    pub track_type: TypeId,
    pub span_type: TypeId,
    running: (TypeId, ValueId),
    hosts: Hosts,
    processes: Map<u32, ContainerId>,
    tracks: Map<Key, Track>,
    spans: OpenSpans,
    /// By input.
    cpus: List<List<Cpu>>,
}

impl Tracks {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let (heap, hosts) = (timeline.heap(), Hosts::new(timeline)?);
        let process_type = timeline.define_type(hosts.of, TypeKind::Container, b"Process")?;
        let track_type = timeline.define_type(process_type, TypeKind::Container, b"Thread")?;
        let running_type = timeline.define_type(track_type, TypeKind::State, b"Schedule")?;
        Ok(Self {
            process_type,
            track_type,
            span_type: timeline.define_type(track_type, TypeKind::State, b"Span")?,
            running: (
                running_type,
                timeline.define_value(running_type, b"running", Some([0xc8; 3]), Extras::NONE)?,
            ),
            hosts,
            processes: Map::new(heap),
            tracks: Map::new(heap),
            spans: OpenSpans::new(heap),
            cpus: List::new(heap),
        })
    }

    pub fn existing(&self, process: u32, kind: TrackKind, id: u64) -> Option<ContainerId> {
        self.tracks.get((process, Lane::Own(kind), id)).map(|track| track.container)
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
            dictionary.write_process_name(emitter, &mut name);
            timeline.create_container(time, host, self.process_type, name.bytes(), Extras::NONE)
        })
    }

    #[inline]
    fn cpu(&mut self, site: &Site<'_>) -> Result<&mut Cpu, Cause> {
        let (heap, thread) = (self.hosts.heap(), site.emitter.thread);
        while self.cpus.len() <= site.input {
            self.cpus.push(List::new(heap))?;
        }
        let cpus = self.cpus.get_mut(site.input).ok_or(Cause::UnknownHandle)?;
        let position = cpus.iter().position(|cpu| cpu.thread == thread).unwrap_or(cpus.len());
        if position == cpus.len() {
            cpus.push(Cpu { thread, task: None, interrupts: List::new(heap) })?;
        }
        cpus.get_mut(position).ok_or(Cause::UnknownHandle)
    }

    /// The track of the newest interrupt, or else of the task, or else of the thread.
    pub fn current<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
    ) -> Result<ContainerId, Cause> {
        Ok(self.current_track(timeline, dictionary, site)?.1.container)
    }

    #[inline]
    fn current_track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
    ) -> Result<(Key, Track), Cause> {
        let cpu = self.cpu(site)?;
        let subject = match (cpu.interrupts.last(), cpu.task) {
            (Some(&number), _) => (TrackKind::Interrupt, number),
            (None, Some(task)) => (TrackKind::Task, task),
            (None, None) => (TrackKind::Thread, cpu.thread),
        };
        self.track(timeline, dictionary, site, subject)
    }

    #[inline]
    fn track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        subject: (TrackKind, u64),
    ) -> Result<(Key, Track), Cause> {
        let key = key_of(site.emitter.process, site.emitter.thread, subject);
        match self.tracks.get(key) {
            // After an exec, a new file goes on under the same ids.
            Some(&track) if subject.0 != TrackKind::Thread || track.input == site.input as u32 => {
                Ok((key, track))
            }
            _ => Ok((key, self.start_track(timeline, dictionary, site, subject)?)),
        }
    }

    #[inline(never)]
    fn start_track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        subject: (TrackKind, u64),
    ) -> Result<Track, Cause> {
        let key = key_of(site.emitter.process, site.emitter.thread, subject);
        self.end_track(timeline, site.time, key)?;
        let mut buffer = [0; 256];
        let mut name = TextBuilder::new(&mut buffer);
        dictionary.write_track_name(site.emitter.process, subject, &mut name);
        if key.2 != subject.1 {
            name.text(" on ").decimal(site.emitter.thread);
        }
        self.add_track(timeline, dictionary, site, key, name.bytes())
    }

    fn add_track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        key: Key,
        name: &[u8],
    ) -> Result<Track, Cause> {
        let process = self.process(timeline, dictionary, site)?;
        let container = timeline.create_container(site.time, process, self.track_type, name, Extras::NONE)?;
        let track = Track { container, input: site.input as u32, stack: NO_STACK };
        self.tracks.set(key, track).map(|()| track)
    }

    #[cold]
    fn given_times_track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
    ) -> Result<(Key, Track), Cause> {
        let key = given_times_key(site);
        if let Some(&track) = self.tracks.get(key) {
            return Ok((key, track));
        }
        let mut buffer = [0; 256];
        let mut name = TextBuilder::new(&mut buffer);
        dictionary.write_track_name(key.0, (TrackKind::Thread, key.2), &mut name);
        Ok((key, self.add_track(timeline, dictionary, site, key, name.text(" (given times)").bytes())?))
    }

    /// Notes a span on the current track, which it returns for the caller to push the state.
    pub fn begin_span<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        span: SpanKey,
        name: Name,
    ) -> Result<ContainerId, Cause> {
        let (key, mut track) = match site.emitter.has_given_time {
            true => self.given_times_track(timeline, dictionary, site)?,
            false => self.current_track(timeline, dictionary, site)?,
        };
        if track.stack == NO_STACK {
            track.stack = self.spans.acquire(track.container, track.input)?;
            self.tracks.set(key, track)?;
        }
        self.spans.push(track.stack, span, name).map(|()| track.container)
    }

    /// Closes the spans above the newest with this key, and returns its track for the caller to pop the state.
    pub fn end_span<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        span: SpanKey,
    ) -> Result<Option<ContainerId>, Cause> {
        let on_given_times = |tracks: &Self| {
            let &track = tracks.tracks.get(given_times_key(site))?;
            Some((track, tracks.spans.find(track.stack, span)?))
        };
        // A span may have a given time at one end only.
        let mut found = site.emitter.has_given_time.then(|| on_given_times(self)).flatten();
        if found.is_none() {
            let track = self.current_track(timeline, dictionary, site)?.1;
            found = self
                .spans
                .find(track.stack, span)
                .map(|above| (track, above))
                .or_else(|| on_given_times(self));
        }
        timeline.warnings_mut().unbalanced += found.map_or(1, |(_, above)| above) as u64;
        let Some((Track { container, stack, .. }, above)) = found else { return Ok(None) };
        if above > 0 {
            self.spans.abandon(stack, above)?;
            (0..above)
                .try_for_each(|_| timeline.pop_state(site.time, container, self.span_type, Extras::NONE))?;
        }
        self.spans.pop(stack);
        Ok(Some(container))
    }

    fn start_running<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        subject: (TrackKind, u64),
    ) -> Result<(), Cause> {
        let container = self.track(timeline, dictionary, site, subject)?.1.container;
        timeline.push_state(site.time, container, self.running.1, Extras::NONE)
    }

    fn stop_running<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        key: Key,
    ) -> Result<(), Cause> {
        let Some(track) = self.tracks.get_mut(key) else { return Ok(()) };
        if track.stack != NO_STACK && self.spans.depth(track.stack) == 0 {
            self.spans.release(core::mem::replace(&mut track.stack, NO_STACK))?;
        }
        timeline.pop_state(time, track.container, self.running.0, Extras::NONE)
    }

    pub fn switch<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        task: u64,
    ) -> Result<(), Cause> {
        match self.cpu(site)?.task.replace(task) {
            Some(old) if old == task => return Ok(()),
            Some(old) => self.stop_running(
                timeline,
                site.time,
                (site.emitter.process, Lane::Own(TrackKind::Task), old),
            )?,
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
        self.cpu(site)?.interrupts.push(number)?;
        self.start_running(timeline, dictionary, site, (TrackKind::Interrupt, number))
    }

    pub fn end_interrupt<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
        let Some(number) = self.cpu(site)?.interrupts.pop() else {
            timeline.warnings_mut().unbalanced += 1;
            return Ok(());
        };
        self.stop_running(
            timeline,
            site.time,
            key_of(site.emitter.process, site.emitter.thread, (TrackKind::Interrupt, number)),
        )
    }

    fn stop_cpus<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
        let Some(cpus) = self.cpus.get_mut(site.input) else { return Ok(()) };
        let mut cpus = core::mem::replace(cpus, List::new(self.hosts.heap()));
        while let Some(cpu) = cpus.pop() {
            let interrupts = cpu.interrupts.iter().map(|&number| (TrackKind::Interrupt, number));
            for subject in interrupts.chain(cpu.task.map(|task| (TrackKind::Task, task))) {
                self.stop_running(timeline, site.time, key_of(site.emitter.process, cpu.thread, subject))?;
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
        self.stop_cpus(timeline, site)?;
        let mut number = 0;
        while let Some(&Stack { container, input, .. }) = self.spans.get(number) {
            while input == site.input as u32 && self.spans.pop(number).is_some() {
                timeline.pop_state(site.time, container, self.span_type, Extras::NONE)?;
            }
            number += 1;
        }
        Ok(())
    }

    pub fn end_thread<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
        self.stop_cpus(timeline, site)?;
        // What a device was given to do may outlast the thread.
        if self.tracks.get(given_times_key(site)).is_some_and(|track| self.spans.depth(track.stack) == 0) {
            self.end_track(timeline, site.time, given_times_key(site))?;
        }
        self.end_track(
            timeline,
            site.time,
            (site.emitter.process, Lane::Own(TrackKind::Thread), site.emitter.thread),
        )
    }

    fn end_track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        key: Key,
    ) -> Result<(), Cause> {
        let Some(track) = self.tracks.remove(key) else { return Ok(()) };
        if track.stack != NO_STACK {
            self.abandon_all(timeline, track.stack)?;
            self.spans.release(track.stack)?;
        }
        timeline.destroy_container(time, track.container)
    }

    /// The writer pops the states, when their container ends.
    fn abandon_all<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        stack: u32,
    ) -> Result<(), Cause> {
        let depth = self.spans.depth(stack);
        timeline.warnings_mut().unbalanced += depth as u64;
        self.spans.abandon(stack, depth)
    }

    pub fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        let mut number = 0;
        while self.spans.get(number).is_some() {
            self.abandon_all(timeline, number)?;
            number += 1;
        }
        self.hosts.finish(timeline, time)
    }

    /// The names of the spans whose ends were missing, and how often.
    pub fn unended(&self) -> impl Iterator<Item = (Name, u64)> {
        self.spans.unended()
    }
}

/// Tasks move between cores, but each core has its own interrupts, whose numbers have 32 bits.
fn key_of(process: u32, thread: u64, (kind, id): (TrackKind, u64)) -> Key {
    (
        process,
        Lane::Own(kind),
        if kind == TrackKind::Interrupt { thread << 32 | id & 0xffff_ffff } else { id },
    )
}

fn given_times_key(site: &Site<'_>) -> Key {
    (site.emitter.process, Lane::GivenTimes, site.emitter.thread)
}
