//! Hands each event to its JVM and thread.

use super::events::{self, Call, JavaEvent, LockEvent, Rare};
use super::machines::{Context, Jvm, Machines};
use super::marks::ObjectInfo;
use super::objects::ObjectTracks;
use super::open_calls::{Thread, ThreadSlot};
use super::thread_table::{Switched, ThreadTable};
use super::threads::ThreadTracks;
use super::tracks::Tracks;
use crate::Cause;
use crate::io::Source;
use crate::memory::List;
use crate::merge::MergedRef;
use crate::rastro::{Merged, Origin};
use crate::timeline::{Timeline, TimelineWriter};
use crate::views::interpreter::Interpreter;

/// What is known of one input.
struct Stream<R: Tracks> {
    jvm: Option<Jvm>,
    own: ThreadSlot<R>,
    /// The one whose events these are, unless that is its own.
    switched: Option<Switched>,
    starts_platform_thread: bool,
    /// For the next wait or throw.
    detail: ObjectInfo,
    /// Further waits for it need not repeat its class.
    last_lock: ObjectInfo,
}

struct JavaView<R: Tracks> {
    tracks: R,
    machines: Machines,
    streams: List<Stream<R>>,
    threads: ThreadTable<R>,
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
        Ok(Self { tracks, machines, streams, threads: ThreadTable::new(timeline.heap())? })
    }

    fn threads<'a>(
        streams: &'a [Stream<R>],
        threads: &'a ThreadTable<R>,
    ) -> impl Iterator<Item = (Jvm, &'a Thread<R>)> {
        streams.iter().filter_map(|stream| stream.jvm.zip(stream.own.0.as_ref())).chain(threads.threads())
    }

    #[inline(never)]
    fn any_event<T: Timeline>(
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
        let slots = &mut self.threads;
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
                let mut awaited = ObjectInfo { object, ..core::mem::take(&mut stream.detail) };
                if wait.is_contention() {
                    let last = stream.last_lock;
                    awaited.class_name =
                        awaited.class_name.or(last.class_name.filter(|_| last.object == object));
                    stream.last_lock = awaited;
                }
                stream
                    .slot(slots, jvm)?
                    .thread(tracks, context, origin)?
                    .begin_wait(tracks, context, wait, awaited)
            }
            JavaEvent::EndWait(wait) => {
                stream.slot(slots, jvm)?.thread(tracks, context, origin)?.end_wait(tracks, context, wait)
            }
            JavaEvent::ThreadStart(mut start) => {
                if stream.switched.is_some() && !stream.starts_platform_thread && start.name.is_empty() {
                    start.name = b"virtual";
                }
                stream.slot(slots, jvm)?.start_thread(tracks, context, &start)
            }
            JavaEvent::ThreadEnd => {
                stream.slot(slots, jvm)?.end_thread(tracks, context)?;
                stream.switched.into_iter().for_each(|switched| slots.remove(jvm, switched));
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
                for (_, thread) in Self::threads(&self.streams, &self.threads).filter(|own| own.0 == jvm) {
                    thread.mark_unended_waits(tracks, context)?;
                }
                let of_jvm = self.streams.iter_mut().filter(|stream| stream.jvm == Some(jvm));
                of_jvm.for_each(|stream| *stream = Stream::unread());
                context.end_jvm()?;
            }
            Rare::Renamed(name) => {
                let thread = stream.slot(&mut self.threads, jvm)?.thread(tracks, context, merged.origin)?;
                tracks.rename(context, &thread.track, name)?;
            }
            Rare::ThreadIds { is_virtual, .. } => stream.starts_platform_thread = !is_virtual,
            Rare::Switch(number) => stream.switched = Switched::to(number),
            Rare::Detail { stack, class } => {
                let class_name = Some(context.machines.intern_class(class)?);
                stream.detail = ObjectInfo { class_name, stack, ..ObjectInfo::default() };
            }
            Rare::Frame { stack, line, method } => {
                context.add_frame(stack, method, line)?;
                tracks.add_frame(context, stack, method, line)?;
            }
            Rare::Lost { count, cause } => {
                // Nothing is known of what is still open.
                if let ThreadSlot(Some(thread)) = stream.slot(&mut self.threads, jvm)? {
                    thread.close_all(tracks, context)?;
                }
                stream.detail = ObjectInfo::default();
                context.mark_loss(count, cause)?;
            }
            Rare::Lock(LockEvent::Mode(mode)) => stream.detail.like_stack = mode.like_stack,
            Rare::Lock(_) | Rare::Remark => {}
        }
        Ok(())
    }
}

impl<R: Tracks> Stream<R> {
    fn unread() -> Self {
        Self {
            jvm: None,
            own: ThreadSlot(None),
            switched: None,
            starts_platform_thread: false,
            detail: ObjectInfo::default(),
            last_lock: ObjectInfo::default(),
        }
    }

    /// The thread whose events these are, if it takes no search.
    #[inline(always)]
    fn known_thread<'a>(&'a mut self, threads: &'a mut ThreadTable<R>) -> Option<&'a mut Thread<R>> {
        match &self.switched {
            None => self.own.0.as_mut(),
            Some(switched) => threads.known_thread(switched),
        }
    }

    fn slot<'a>(
        &'a mut self,
        threads: &'a mut ThreadTable<R>,
        jvm: Jvm,
    ) -> Result<&'a mut ThreadSlot<R>, Cause> {
        match &mut self.switched {
            None => Ok(&mut self.own),
            Some(switched) => threads.slot(jvm, switched),
        }
    }
}

impl<R: Tracks> Interpreter for JavaView<R> {
    fn starts_the_clock(kind: u16) -> bool {
        !events::is_definition(kind)
    }

    fn expect_inputs<'a>(&mut self, count: usize, _: impl Iterator<Item = &'a Origin>) -> Result<(), Cause> {
        (self.streams.len()..count).try_for_each(|_| self.streams.push(Stream::unread()))
    }

    #[inline(always)]
    fn event<T: Timeline, S: Source>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: MergedRef<'_, S>,
    ) -> Result<(), Cause> {
        // Nearly all events are the calls and returns of a thread that is under way.
        if let Some(stream) = self.streams.get_mut(merged.input())
            && let Some(jvm) = stream.jvm
            && let Some(thread) = stream.known_thread(&mut self.threads)
        {
            let context = &mut Context { timeline, machines: &mut self.machines, time, jvm };
            if events::is_return(merged.kind) {
                return thread.exit(&mut self.tracks, context, false);
            }
            if let Some(call) = Call::usual(&merged.event()) {
                return thread.enter(&mut self.tracks, context, &call);
            }
        }
        self.any_event(timeline, time, merged.get())
    }

    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        for (jvm, thread) in Self::threads(&self.streams, &self.threads) {
            if self.machines.is_running(jvm) {
                timeline.warnings_mut().unbalanced += thread.unfinished();
                let context = &mut Context { timeline, machines: &mut self.machines, time, jvm };
                thread.mark_unended_waits(&self.tracks, context)?;
            }
        }
        self.machines.finish(timeline, time)
    }
}
