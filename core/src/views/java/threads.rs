//! The thread view: calls and waits on a track per thread, and arrows to and from contended monitors.

use super::events::{Call, ThreadStart, UNTAGGED, Wait};
use super::machines::{Context, Method, NO_CLASS};
use super::marks::{BLOCKED_COLOR, Exceptions, ObjectFields, ObjectInfo, Waiters};
use super::tracks::Tracks;
use super::wait_stacks::WaitStacks;
use crate::memory::Map;
use crate::text::TextBuilder;
use crate::timeline::{
    Color, ContainerId, Extras, FieldsId, Timeline, TimelineWriter, TypeId, TypeKind, ValueId, ValueKind,
};
use crate::{Cause, Value};
use core::hint::select_unpredictable;

const IDLE_COLOR: Option<Color> = Some([0xba, 0xb0, 0xac]);

pub(super) struct ThreadTracks {
    thread_type: TypeId,
    monitor_type: TypeId,
    method_type: TypeId,
    locked: ValueId,
    waiting: ValueId,
    parked: ValueId,
    unended: ValueId,
    renamed: ValueId,
    /// The events at the start and end of each kind of wait.
    wait_events: [[ValueId; 2]; 4],
    blocked_link: ValueId,
    unblocked_link: ValueId,
    thread_fields: FieldsId,
    call_fields: FieldsId,
    name_fields: FieldsId,
    monitor_fields: ObjectFields,
    exceptions: Exceptions,
    waiters: Waiters,
    wait_stacks: Option<WaitStacks>,
    monitors: Map<u64, ContainerId>,
}

pub(super) struct ThreadTrack {
    container: ContainerId,
    number: u64,
    /// Untagged objects cannot be told apart, so each thread's go on a track that no other shares.
    untagged_monitors: Option<ContainerId>,
}

#[derive(Clone, Copy)]
pub(super) struct WaitTrack {
    thread: ContainerId,
    monitor: Option<ContainerId>,
    object: u32,
    /// How many states show its stack.
    frames: usize,
}

impl ThreadTracks {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, jvm_type: TypeId) -> Result<Self, Cause> {
        let thread_type = timeline.define_type(jvm_type, TypeKind::Container, b"Thread")?;
        let monitor_type = timeline.define_type(jvm_type, TypeKind::Container, b"Monitor")?;
        let method_type = timeline.define_type(thread_type, TypeKind::State, b"Method")?;
        let event_type = timeline.define_type(thread_type, TypeKind::Event, b"Monitor Event")?;
        let mut event = |name: &[u8]| timeline.define_value(event_type, name, None, Extras::NONE);
        let wait_events = [
            [event(b"Monitor enter")?, event(b"Monitor entered")?],
            [event(b"Monitor wait")?, event(b"Monitor waited")?],
            [event(b"Lock park")?, event(b"Lock unpark")?],
            [event(b"Park")?, event(b"Unpark")?],
        ];
        let notice_type = timeline.define_type(thread_type, TypeKind::Event, b"Thread Event")?;
        let mut link = |from, to, name: &[u8]| {
            let link_type = timeline.define_type(jvm_type, TypeKind::Link { from, to }, name)?;
            timeline.define_value(link_type, name, None, Extras::NONE)
        };
        Ok(Self {
            thread_type,
            monitor_type,
            method_type,
            wait_events,
            blocked_link: link(thread_type, monitor_type, b"Thread blocked")?,
            unblocked_link: link(monitor_type, thread_type, b"Thread unblocked")?,
            locked: timeline.define_value(method_type, b"Thread locked", BLOCKED_COLOR, Extras::NONE)?,
            parked: timeline.define_value_of_kind(
                method_type,
                b"Thread parked",
                IDLE_COLOR,
                Extras::NONE,
                ValueKind::Idle,
            )?,
            renamed: timeline.define_value(notice_type, b"Thread renamed", None, Extras::NONE)?,
            name_fields: timeline.define_fields(&[b"NewName"])?,
            thread_fields: timeline.define_fields(&[b"Priority", b"IsDaemon"])?,
            call_fields: timeline.define_fields(&[b"Object"])?,
            monitor_fields: ObjectFields::new(timeline, b"Monitor")?,
            exceptions: Exceptions::new(timeline, thread_type)?,
            waiters: Waiters::new(timeline, monitor_type)?,
            waiting: timeline.define_value_of_kind(
                method_type,
                b"Thread waiting",
                IDLE_COLOR,
                Extras::NONE,
                ValueKind::Idle,
            )?,
            unended: timeline.define_value(notice_type, b"Wait never ended", None, Extras::NONE)?,
            wait_stacks: WaitStacks::new(timeline, thread_type)?,
            monitors: Map::new(timeline.heap()),
        })
    }

    fn monitor<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &mut ThreadTrack,
        ObjectInfo { object, class_name, .. }: ObjectInfo,
    ) -> Result<ContainerId, Cause> {
        let key = context.jvm.key(object);
        let known =
            if object == UNTAGGED { thread.untagged_monitors } else { self.monitors.get(key).copied() };
        if let Some(monitor) = known {
            return Ok(monitor);
        }
        let mut buffer = [0; super::text::NAME_BYTES];
        let mut name = TextBuilder::new(&mut buffer);
        match object {
            UNTAGGED => name.text("Untagged monitors of thread ").decimal(thread.number),
            _ => name.text("Monitor-").text(context.label()?.bytes()).text(".").hex(object),
        };
        if let Some(class_name) = class_name.filter(|_| object != UNTAGGED) {
            name.text(" (").text(context.machines.names.get(class_name)).text(")");
        }
        let jvm = context.jvm_container()?;
        let monitor = context.timeline.create_container(
            context.time,
            jvm,
            self.monitor_type,
            name.bytes(),
            Extras::NONE,
        )?;
        match object {
            UNTAGGED => thread.untagged_monitors = Some(monitor),
            _ => self.monitors.set(key, monitor)?,
        }
        Ok(monitor)
    }

    fn events_of(&self, wait: Wait) -> [ValueId; 2] {
        let [to_enter, for_notify, to_lock, parked] = self.wait_events;
        match wait {
            Wait::ToEnter => to_enter,
            Wait::ForNotify => for_notify,
            Wait::ToLock => to_lock,
            Wait::Parked => parked,
        }
    }
}

fn write_link<T: Timeline>(
    context: &mut Context<'_, T>,
    value: ValueId,
    from: ContainerId,
    to: ContainerId,
) -> Result<(), Cause> {
    let jvm = context.jvm_container()?;
    let link = context.timeline.start_link(context.time, (jvm, from), value, Extras::NONE)?;
    context.timeline.end_link(context.time, link, to, Extras::NONE)
}

impl Tracks for ThreadTracks {
    type Thread = ThreadTrack;
    type CallTrack = ContainerId;
    type WaitTrack = WaitTrack;

    fn method_type(&self) -> TypeId {
        self.method_type
    }

    fn start_thread<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        number: u64,
        start: &ThreadStart<'_>,
    ) -> Result<ThreadTrack, Cause> {
        let mut buffer = [0; super::text::NAME_BYTES];
        let mut name = TextBuilder::new(&mut buffer);
        super::text::append_java_text(&mut name, start.name);
        name.text("-").decimal(number);
        let values = [Value::U32(start.priority), Value::U32(start.is_daemon)];
        let (jvm, extras) =
            (context.jvm_container()?, Extras { fields: self.thread_fields, values: &values });
        let container =
            context.timeline.create_container(context.time, jvm, self.thread_type, name.bytes(), extras)?;
        Ok(ThreadTrack { container, number, untagged_monitors: None })
    }

    fn end_thread<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: ThreadTrack,
    ) -> Result<(), Cause> {
        let mut tracks = thread.untagged_monitors.into_iter().chain([thread.container]);
        tracks.try_for_each(|track| context.timeline.destroy_container(context.time, track))
    }

    #[inline(always)]
    fn enter<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &mut ThreadTrack,
        call: &Call<'_>,
        method: Method,
    ) -> Result<ContainerId, Cause> {
        let has_receiver = call.receiver.is_some();
        let letter = select_unpredictable(has_receiver, b'o', b'c');
        let number = select_unpredictable(has_receiver, call.receiver.unwrap_or(0), method.class);
        let mut buffer = [0; 32];
        let values = [Value::Text(context.label()?.reference(letter, number, &mut buffer))];
        let is_known = has_receiver | (method.class != NO_CLASS);
        let extras =
            if is_known { Extras { fields: self.call_fields, values: &values } } else { Extras::NONE };
        context.timeline.push_known_state(
            context.time,
            (thread.container, self.method_type),
            method.value,
            extras,
        )?;
        Ok(thread.container)
    }

    #[inline(always)]
    fn leave<T: Timeline>(&mut self, context: &mut Context<'_, T>, track: ContainerId) -> Result<(), Cause> {
        context.timeline.pop_state(context.time, track, self.method_type, Extras::NONE)
    }

    fn exception<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &ThreadTrack,
        _: Option<ContainerId>,
        thrown: Option<ObjectInfo>,
    ) -> Result<(), Cause> {
        self.exceptions.mark(context, thread.container, thrown)
    }

    fn begin_wait<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &mut ThreadTrack,
        wait: Wait,
        awaited: ObjectInfo,
    ) -> Result<WaitTrack, Cause> {
        let monitor = if wait.is_contention() { Some(self.monitor(context, thread, awaited)?) } else { None };
        let [begun, _] = self.events_of(wait);
        let (time, object) = (context.time, awaited.object);
        self.monitor_fields.mark(context, (thread.container, begun), ObjectInfo::only(object))?;
        let state = match wait {
            _ if awaited.is_shown_as_locked(wait) => self.locked,
            Wait::ForNotify => self.waiting,
            _ => self.parked,
        };
        let push = |timeline: &mut TimelineWriter<T>, extras: Extras<'_>| {
            timeline.push_state(time, thread.container, state, extras)
        };
        match awaited.class_name {
            Some(_) => self.monitor_fields.with(context, awaited, push)?,
            None => push(context.timeline, Extras::NONE)?,
        }
        if let Some(monitor) = monitor {
            self.waiters.add(context, monitor)?;
            write_link(context, self.blocked_link, thread.container, monitor)?;
        }
        let begin = |stacks: &WaitStacks| {
            stacks.begin(context, thread.container, awaited.stack.max(awaited.like_stack))
        };
        let frames = self.wait_stacks.as_ref().map_or(Ok(0), begin)?;
        Ok(WaitTrack { thread: thread.container, monitor, object, frames })
    }

    fn end_wait<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        wait: Wait,
        track: WaitTrack,
        was_recorded: bool,
    ) -> Result<(), Cause> {
        if was_recorded {
            let [_, ended] = self.events_of(wait);
            self.monitor_fields.mark(context, (track.thread, ended), ObjectInfo::only(track.object))?;
        }
        self.leave(context, track.thread)?;
        self.wait_stacks.iter().try_for_each(|stacks| stacks.end(context, track.thread, track.frames))?;
        match track.monitor {
            Some(monitor) if self.waiters.remove(context, monitor)? && was_recorded => {
                write_link(context, self.unblocked_link, monitor, track.thread)
            }
            _ => Ok(()),
        }
    }

    fn mark_unended<T: Timeline>(&self, context: &mut Context<'_, T>, track: WaitTrack) -> Result<(), Cause> {
        self.monitor_fields.mark(context, (track.thread, self.unended), ObjectInfo::only(track.object))
    }

    fn add_frame<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        stack: u32,
        method: &[u8],
        line: u32,
    ) -> Result<(), Cause> {
        self.wait_stacks.iter_mut().try_for_each(|stacks| stacks.add_frame(context, stack, method, line))
    }

    fn rename<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        thread: &ThreadTrack,
        name: &[u8],
    ) -> Result<(), Cause> {
        let extras = Extras { fields: self.name_fields, values: &[Value::Text(name)] };
        context.timeline.event(context.time, thread.container, self.renamed, extras)
    }

    fn allocate<T: Timeline>(&mut self, _: &mut Context<'_, T>, _: u32, _: &[u8]) -> Result<(), Cause> {
        Ok(())
    }

    fn free<T: Timeline>(&mut self, context: &mut Context<'_, T>, object: u32) -> Result<(), Cause> {
        let monitor = self.monitors.remove(context.jvm.key(object));
        monitor.map_or(Ok(()), |monitor| context.timeline.destroy_container(context.time, monitor))
    }
}
