//! Hands each event to its JVM and thread.

use super::events::{self, JavaEvent, Rare};
use super::machines::{Context, Jvm, Machines};
use super::marks::ObjectInfo;
use super::objects::ObjectTracks;
use super::open_calls::ThreadSlot;
use super::threads::ThreadTracks;
use super::tracks::Tracks;
use crate::Cause;
use crate::memory::{List, Map};
use crate::rastro::{Merged, Origin};
use crate::timeline::{Timeline, TimelineWriter};
use crate::views::interpreter::Interpreter;

/// What is known of one input.
struct Stream<R: Tracks> {
    jvm: Option<Jvm>,
    own: ThreadSlot<R>,
    /// The one whose events these are, or 0.
    virtual_thread: u32,
    /// For the next wait or throw.
    detail: ObjectInfo,
}

struct JavaView<R: Tracks> {
    tracks: R,
    machines: Machines,
    streams: List<Stream<R>>,
    /// Each has a track of its own, whichever streams it passes through.
    virtual_threads: Map<u64, ThreadSlot<R>>,
}

pub(in crate::views) fn thread_view<T: Timeline>(
    timeline: &mut TimelineWriter<T>,
) -> Result<impl Interpreter + use<T>, Cause> {
    let machines = Machines::new(timeline)?;
    JavaView::new(ThreadTracks::new(timeline, machines.jvm_type())?, machines, timeline)
}

pub(in crate::views) fn object_view<T: Timeline>(
    timeline: &mut TimelineWriter<T>,
    groups_by_class: bool,
) -> Result<impl Interpreter + use<T>, Cause> {
    let machines = Machines::new(timeline)?;
    JavaView::new(ObjectTracks::new(timeline, machines.jvm_type(), groups_by_class)?, machines, timeline)
}

impl<R: Tracks> JavaView<R> {
    fn new<T: Timeline>(tracks: R, machines: Machines, timeline: &TimelineWriter<T>) -> Result<Self, Cause> {
        let streams = List::new(timeline.heap());
        Ok(Self { tracks, machines, streams, virtual_threads: Map::new(timeline.heap()) })
    }

    #[inline(never)]
    fn rare_event<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        (time, jvm): (u64, Jvm),
        merged: &Merged<'_>,
        event: Rare<'_>,
    ) -> Result<(), Cause> {
        let stream = self.streams.get_mut(merged.input).ok_or(Cause::UnknownHandle)?;
        let (tracks, context) =
            (&mut self.tracks, &mut Context { timeline, machines: &mut self.machines, time, jvm });
        match event {
            Rare::JvmStart { pid, program } => context.start_jvm(pid, program)?,
            Rare::JvmEnd => {
                let of_jvm = self.streams.iter_mut().filter(|stream| stream.jvm == Some(jvm));
                of_jvm.for_each(|stream| *stream = Stream::unread());
                context.end_jvm()?;
            }
            Rare::Renamed(name) => {
                let thread =
                    stream.slot(&mut self.virtual_threads, jvm)?.thread(tracks, context, merged.origin)?;
                tracks.rename(context, &thread.track, name)?;
            }
            Rare::Switch(number) => stream.virtual_thread = number,
            Rare::Detail { stack, class } => {
                stream.detail =
                    ObjectInfo { object: 0, class_name: Some(context.machines.intern_class(class)?), stack };
            }
            Rare::Frame { stack, line, method } => context.add_frame(stack, method, line)?,
            Rare::Lost { count, cause } => {
                // Nothing is known of what is still open.
                if let ThreadSlot(Some(thread)) = stream.slot(&mut self.virtual_threads, jvm)? {
                    thread.close_all(tracks, context)?;
                }
                stream.detail = ObjectInfo::default();
                context.mark_loss(count, cause)?;
            }
            Rare::Remark => {}
        }
        Ok(())
    }
}

impl<R: Tracks> Stream<R> {
    fn unread() -> Self {
        Self { jvm: None, own: ThreadSlot(None), virtual_thread: 0, detail: ObjectInfo::default() }
    }

    #[inline(always)]
    fn slot<'a>(
        &'a mut self,
        virtual_threads: &'a mut Map<u64, ThreadSlot<R>>,
        jvm: Jvm,
    ) -> Result<&'a mut ThreadSlot<R>, Cause> {
        match self.virtual_thread {
            0 => Ok(&mut self.own),
            number => virtual_slot(virtual_threads, jvm.key(number)),
        }
    }
}

#[inline(never)]
fn virtual_slot<R: Tracks>(
    slots: &mut Map<u64, ThreadSlot<R>>,
    key: u64,
) -> Result<&mut ThreadSlot<R>, Cause> {
    if slots.get(key).is_none() {
        slots.set(key, ThreadSlot(None))?;
    }
    slots.get_mut(key).ok_or(Cause::UnknownHandle)
}

impl<R: Tracks> Interpreter for JavaView<R> {
    fn starts_the_clock(kind: u16) -> bool {
        !events::is_definition(kind)
    }

    fn expect_inputs<'a>(&mut self, count: usize, _: impl Iterator<Item = &'a Origin>) -> Result<(), Cause> {
        (self.streams.len()..count).try_for_each(|_| self.streams.push(Stream::unread()))
    }

    #[inline(always)]
    fn event<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: Merged<'_>,
    ) -> Result<(), Cause> {
        let (Some(event), Some(stream)) =
            (JavaEvent::from(merged.event.clone()), self.streams.get_mut(merged.input))
        else {
            timeline.warnings_mut().skipped_events += 1;
            return Ok(());
        };
        let origin = merged.origin;
        if stream.jvm.is_none() {
            stream.jvm = self.machines.running_jvm(origin)?;
        }
        let Some(jvm) = stream.jvm else {
            let warnings = timeline.warnings_mut();
            match event {
                JavaEvent::Rare(Rare::Lost { count, .. }) => {
                    warnings.lost_events = warnings.lost_events.saturating_add(count)
                }
                JavaEvent::Rare(Rare::Remark) => {}
                _ => warnings.skipped_events += 1,
            }
            return Ok(());
        };
        let (tracks, context) =
            (&mut self.tracks, &mut Context { timeline, machines: &mut self.machines, time, jvm });
        let slots = &mut self.virtual_threads;
        match event {
            JavaEvent::Enter(call) => {
                stream.slot(slots, jvm)?.thread(tracks, context, origin)?.enter(tracks, context, &call)
            }
            JavaEvent::Exit { by_exception } => {
                stream.slot(slots, jvm)?.thread(tracks, context, origin)?.exit(tracks, context, by_exception)
            }
            JavaEvent::Throw { object } => {
                let thrown = ObjectInfo { object, ..core::mem::take(&mut stream.detail) };
                let thread = stream.slot(slots, jvm)?.thread(tracks, context, origin)?;
                tracks.exception(context, &thread.track, thread.calls.last().copied(), Some(thrown))
            }
            JavaEvent::BeginWait { wait, object } => {
                let awaited = ObjectInfo { object, ..core::mem::take(&mut stream.detail) };
                stream
                    .slot(slots, jvm)?
                    .thread(tracks, context, origin)?
                    .begin_wait(tracks, context, wait, awaited)
            }
            JavaEvent::EndWait(wait) => {
                stream.slot(slots, jvm)?.thread(tracks, context, origin)?.end_wait(tracks, context, wait)
            }
            JavaEvent::ThreadStart(mut start) => {
                if stream.virtual_thread != 0 && start.name.is_empty() {
                    start.name = b"virtual";
                }
                stream.slot(slots, jvm)?.start_thread(tracks, context, &start)
            }
            JavaEvent::ThreadEnd => {
                stream.slot(slots, jvm)?.end_thread(tracks, context)?;
                slots.remove(jvm.key(stream.virtual_thread));
                Ok(())
            }
            JavaEvent::Rare(event) => self.rare_event(timeline, (time, jvm), &merged, event),
            JavaEvent::Class { class, name } => context.machines.define_class(jvm, class, name),
            JavaEvent::Method(definition) => context.define_method(tracks.method_type(), &definition),
            JavaEvent::Allocate { object, bytes, class } => {
                tracks.allocate(context, object, class)?;
                context.add_memory(object, bytes)
            }
            JavaEvent::Free { object } => {
                context.release_memory(object)?;
                tracks.free(context, object)
            }
            JavaEvent::Collection { starts } => context.collection(starts),
        }
    }

    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        let threads = self.streams.iter().filter_map(|stream| stream.own.0.as_ref());
        timeline.warnings_mut().unbalanced += threads.map(|thread| thread.unfinished()).sum::<u64>();
        self.machines.finish(timeline, time)
    }
}
