//! The tracks of a self-describing trace, and which of them each thread or core is running.

use super::cpus::{Cpu, Cpus, Subject};
use super::recent::RecentTracks;
use super::spans::{OpenSpans, SpanKey, Stack};
use crate::Cause;
use crate::dictionary::{Dictionary, Emitter, Name};
use crate::memory::Map;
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

/// One of these stays for each task id that ever ran.
#[derive(Clone, Copy)]
struct Track {
    container: ContainerId,
    /// The input that created it.
    input: u32,
    /// Its open spans, or `NO_STACK`.
    stack: u32,
    /// The name that it was created with. A task's id may later pass to another.
    name: Option<Name>,
    /// How many states of the schedule are open on it.
    scheduled: u16,
}

pub(super) struct Tracks {
    pub process_type: TypeId,
    pub track_type: TypeId,
    pub span_type: TypeId,
    pub schedule_type: TypeId,
    pub cpus: Cpus,
    hosts: Hosts,
    processes: Map<u32, ContainerId>,
    tracks: Map<Key, Track>,
    spans: OpenSpans,
    recent: RecentTracks,
}

impl Tracks {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let (heap, hosts) = (timeline.heap(), Hosts::new(timeline)?);
        let process_type = timeline.define_type(hosts.of, TypeKind::Container, b"Process")?;
        let track_type = timeline.define_type(process_type, TypeKind::Container, b"Thread")?;
        let schedule_type = timeline.define_type(track_type, TypeKind::State, b"Schedule")?;
        Ok(Self {
            process_type,
            track_type,
            span_type: timeline.define_type(track_type, TypeKind::State, b"Span")?,
            schedule_type,
            hosts,
            processes: Map::new(heap),
            tracks: Map::new(heap),
            spans: OpenSpans::new(heap),
            recent: RecentTracks::new(heap),
            cpus: Cpus::new(heap),
        })
    }

    pub fn existing(&self, process: u32, kind: TrackKind, id: u64) -> Option<ContainerId> {
        self.tracks.get((process, Lane::Own(kind), id)).map(|track| track.container)
    }

    #[inline]
    pub fn existing_process(&self, process: u32) -> Option<ContainerId> {
        self.processes.get(process).copied()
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
    pub fn cpu(&mut self, site: &Site<'_>) -> Result<&mut Cpu, Cause> {
        self.cpus.get(site.input, site.emitter.thread)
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
        let subject = cpu.running().unwrap_or((TrackKind::Thread, cpu.thread));
        self.track(timeline, dictionary, site, subject)
    }

    #[inline]
    fn track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        subject: Subject,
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
        subject: Subject,
    ) -> Result<Track, Cause> {
        let key = key_of(site.emitter.process, site.emitter.thread, subject);
        self.end_track(timeline, site.time, key)?;
        let mut buffer = [0; 256];
        let mut name = TextBuilder::new(&mut buffer);
        dictionary.write_track_name(site.emitter.process, subject, &mut name);
        if key.2 != subject.1 {
            name.text(" on ").decimal(site.emitter.thread);
        }
        let name = (name.bytes(), dictionary.track_name(site.emitter.process, subject));
        self.add_track(timeline, dictionary, site, key, name)
    }

    fn add_track<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        key: Key,
        (text, name): (&[u8], Option<Name>),
    ) -> Result<Track, Cause> {
        let process = self.process(timeline, dictionary, site)?;
        let container = timeline.create_container(site.time, process, self.track_type, text, Extras::NONE)?;
        let track = Track { container, input: site.input as u32, stack: NO_STACK, name, scheduled: 0 };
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
        Ok((
            key,
            self.add_track(timeline, dictionary, site, key, (name.text(" (given times)").bytes(), None))?,
        ))
    }

    /// Lets the stream's next events find their track at once. It stays so until `forget_recent`.
    pub fn remember_current(&mut self, site: &Site<'_>, stream: usize) -> Result<(), Cause> {
        let cpu = self.cpu(site)?;
        let subject = cpu.running().unwrap_or((TrackKind::Thread, cpu.thread));
        let track = self.tracks.get(key_of(site.emitter.process, site.emitter.thread, subject));
        let own = track.filter(|track| subject.0 != TrackKind::Thread || track.input == site.input as u32);
        own.map_or(Ok(()), |track| self.recent.set(stream, track.container, track.stack))
    }

    /// Call it before anything that may change who is running, or take a stack from its track.
    pub fn forget_recent(&mut self) {
        self.recent.clear();
    }

    /// Like `current`, if that is remembered.
    #[inline(always)]
    pub fn recent(&self, stream: usize) -> Option<ContainerId> {
        Some(self.recent.get(stream)?.0)
    }

    /// Like `begin_span`, for a span with a name. `None`, with nothing done, unless the track and its stack are remembered.
    #[inline(always)]
    pub fn begin_recent_span(&mut self, stream: usize, name: Name) -> Result<Option<ContainerId>, Cause> {
        let Some((container, stack)) = self.recent.get(stream).filter(|recent| recent.1 != NO_STACK) else {
            return Ok(None);
        };
        self.spans.push(stack, (name, 0), name).map(|()| Some(container))
    }

    /// Likewise for the end of the newest span.
    #[inline(always)]
    pub fn end_recent_span(&mut self, stream: usize, name: Name) -> Option<ContainerId> {
        let (container, stack) = self.recent.get(stream)?;
        self.spans.pop_if(stack, (name, 0)).then_some(container)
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

    /// Whether the id has passed to another task. One that gets its first name inside a span keeps its track.
    pub fn is_renamed(&self, dictionary: &Dictionary, site: &Site<'_>, task: u64) -> bool {
        let process = site.emitter.process;
        self.tracks.get((process, Lane::Own(TrackKind::Task), task)).is_some_and(|track| {
            track.name != dictionary.track_name(process, (TrackKind::Task, task))
                && (track.name.is_some() || self.spans.depth(track.stack) == 0)
        })
    }

    pub fn push_schedule<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        dictionary: &Dictionary,
        site: &Site<'_>,
        subject: Subject,
        (value, extras): (ValueId, Extras<'_>),
    ) -> Result<(), Cause> {
        let (key, mut track) = self.track(timeline, dictionary, site, subject)?;
        if subject.0 == TrackKind::Task
            && track.scheduled == 0
            && self.is_renamed(dictionary, site, subject.1)
        {
            track = self.start_track(timeline, dictionary, site, subject)?;
        }
        self.tracks.set(key, Track { scheduled: track.scheduled.saturating_add(1), ..track })?;
        timeline.push_state(site.time, track.container, value, extras)
    }

    pub fn pop_schedule<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
        subject: Subject,
    ) -> Result<(), Cause> {
        let key = key_of(site.emitter.process, site.emitter.thread, subject);
        let Some(track) = self.tracks.get_mut(key) else { return Ok(()) };
        track.scheduled = track.scheduled.saturating_sub(1);
        if track.stack != NO_STACK && self.spans.depth(track.stack) == 0 {
            self.spans.release(core::mem::replace(&mut track.stack, NO_STACK))?;
        }
        timeline.pop_state(site.time, track.container, self.schedule_type, Extras::NONE)
    }

    /// After a gap nothing is known of what is open, so all spans that this input began end here.
    pub fn forget<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        site: &Site<'_>,
    ) -> Result<(), Cause> {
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
        self.cpus.remove(site.input);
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
        self.forget_recent();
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
