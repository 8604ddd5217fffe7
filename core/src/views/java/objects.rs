//! The object and class views: calls are shown on their receiver's track, static ones on their class's.
//!
//! A track has one stack of states, so a thread that enters an object while another is inside gets a
//! further track beside it, a lane.

use super::events::{Call, ThreadStart, UNTAGGED, Wait};
use super::machines::{Context, Jvm, Method, NO_CLASS};
use super::marks::{Exceptions, ObjectInfo, Waiters, unless_freed};
use super::text::NAME_BYTES;
use super::tracks::Tracks;
use crate::Cause;
use crate::memory::{List, Map};
use crate::text::TextBuilder;
use crate::timeline::{ContainerId, Extras, Timeline, TimelineWriter, TypeId, TypeKind};

/// What a track stands for, within one JVM.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Object(u32),
    Class(u32),
    /// Untagged objects cannot be told apart, so each thread's go on a track that no other shares.
    Untagged {
        thread: u64,
    },
}

impl Subject {
    fn of_object(object: u32, thread: u64) -> Self {
        if object == UNTAGGED { Self::Untagged { thread } } else { Self::Object(object) }
    }
}

struct Lane {
    track: ContainerId,
    thread: u64,
    depth: u64,
}

struct Object {
    track: ContainerId,
    /// A number in the table of names.
    class_name: Option<u32>,
    /// Empty until the first call. The first lane is `track`.
    lanes: List<Lane>,
}

#[derive(Clone, Copy)]
pub(super) struct CallTrack {
    subject: Subject,
    track: ContainerId,
}

pub(super) struct ObjectTracks {
    /// Only in the class view.
    class_type: Option<TypeId>,
    object_type: TypeId,
    method_type: TypeId,
    exceptions: Exceptions,
    waiters: Waiters,
    objects: Map<(Jvm, Subject), Object>,
    classes: Map<(Jvm, Option<u32>), ContainerId>,
}

impl ObjectTracks {
    pub fn new<T: Timeline>(
        timeline: &mut TimelineWriter<T>,
        jvm_type: TypeId,
        groups_by_class: bool,
    ) -> Result<Self, Cause> {
        let class_type = groups_by_class
            .then(|| timeline.define_type(jvm_type, TypeKind::Container, b"Class"))
            .transpose()?;
        let object_type =
            timeline.define_type(class_type.unwrap_or(jvm_type), TypeKind::Container, b"Object")?;
        Ok(Self {
            class_type,
            object_type,
            method_type: timeline.define_type(object_type, TypeKind::State, b"Method")?,
            exceptions: Exceptions::new(timeline, object_type)?,
            waiters: Waiters::new(timeline, object_type)?,
            objects: Map::new(timeline.heap()),
            classes: Map::new(timeline.heap()),
        })
    }

    /// The subject's entry. On first sight it gets a track, and `class_name` is asked.
    fn object<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        subject: Subject,
        class_name: impl FnOnce(&mut Context<'_, T>) -> Result<Option<u32>, Cause>,
    ) -> Result<&mut Object, Cause> {
        let key = (context.jvm, subject);
        if self.objects.get(key).is_none() {
            let class_name =
                if matches!(subject, Subject::Untagged { .. }) { None } else { class_name(context)? };
            let track = self.new_track(context, subject, class_name, 0)?;
            self.objects.set(key, Object { track, class_name, lanes: List::new(context.timeline.heap()) })?;
        }
        self.objects.get_mut(key).ok_or(Cause::UnknownHandle)
    }

    #[inline(never)]
    fn new_track<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        subject: Subject,
        class_name: Option<u32>,
        lane: usize,
    ) -> Result<ContainerId, Cause> {
        let (parent, label) = (self.parent_track(context, class_name)?, context.label()?);
        let mut buffer = [0; NAME_BYTES];
        let mut name = TextBuilder::new(&mut buffer);
        match subject {
            Subject::Untagged { thread } => _ = name.text("Untagged objects of thread ").decimal(thread),
            Subject::Class(NO_CLASS) => _ = name.text("(unknown class)"),
            Subject::Object(number) | Subject::Class(number) => {
                name.text("o-").text(label.bytes()).text(".");
                if let Some(class_name) = class_name {
                    name.text(context.machines.names.get(class_name)).text(".");
                }
                name.hex(number);
                // An object whose number is that of its own class would get the class's name.
                if subject == Subject::Object(number)
                    && class_name.is_some()
                    && class_name == context.machines.class_name(context.jvm, number)
                {
                    name.text(" (instance)");
                }
            }
        }
        if lane > 0 {
            name.text(" (").decimal(lane as u64 + 1).text(")");
        }
        context.timeline.create_container(context.time, parent, self.object_type, name.bytes(), Extras::NONE)
    }

    fn parent_track<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        class_name: Option<u32>,
    ) -> Result<ContainerId, Cause> {
        let jvm = context.jvm_container()?;
        let Some(class_type) = self.class_type else { return Ok(jvm) };
        self.classes.get_or_try((context.jvm, class_name), || {
            let mut buffer = [0; NAME_BYTES];
            let mut name = TextBuilder::new(&mut buffer);
            name.text("c-").text(context.label()?.bytes()).text(".");
            name.text(
                class_name.map_or(&b"Unknown"[..], |class_name| context.machines.names.get(class_name)),
            );
            context.timeline.create_container(context.time, jvm, class_type, name.bytes(), Extras::NONE)
        })
    }

    fn destroy<T: Timeline>(&mut self, context: &mut Context<'_, T>, subject: Subject) -> Result<(), Cause> {
        let Some(object) = self.objects.remove((context.jvm, subject)) else { return Ok(()) };
        let mut tracks = object.lanes.iter().skip(1).map(|lane| lane.track).chain([object.track]);
        tracks.try_for_each(|track| context.timeline.destroy_container(context.time, track))
    }
}

/// JRastro's agent gives arrays of primitives an empty class name.
fn intern_class<T>(context: &mut Context<'_, T>, name: &[u8]) -> Result<Option<u32>, Cause> {
    (!name.is_empty()).then(|| context.machines.intern_class(name)).transpose()
}

impl Tracks for ObjectTracks {
    /// Its number.
    type Thread = u64;
    type CallTrack = CallTrack;
    /// An idle thread is not shown.
    type WaitTrack = Option<ContainerId>;

    fn method_type(&self) -> TypeId {
        self.method_type
    }

    fn start_thread<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        number: u64,
        _: &ThreadStart<'_>,
    ) -> Result<u64, Cause> {
        context.jvm_container().map(|_| number)
    }

    fn end_thread<T: Timeline>(&mut self, context: &mut Context<'_, T>, thread: u64) -> Result<(), Cause> {
        self.destroy(context, Subject::Untagged { thread })
    }

    fn enter<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        &mut thread: &mut u64,
        call: &Call<'_>,
        method: Method,
    ) -> Result<CallTrack, Cause> {
        let subject =
            call.receiver.map_or(Subject::Class(method.class), |object| Subject::of_object(object, thread));
        let mut object = self.object(context, subject, |context| {
            let own_class = intern_class(context, call.first_sight.map_or(&[], |(_, class)| class))?;
            Ok(own_class.or(context.machines.class_name(context.jvm, method.class)))
        })?;
        let own_lane = object.lanes.iter().position(|lane| lane.depth > 0 && lane.thread == thread);
        let position = own_lane
            .or_else(|| object.lanes.iter().position(|lane| lane.depth == 0))
            .unwrap_or(object.lanes.len());
        if position == object.lanes.len() {
            let (mut track, class_name) = (object.track, object.class_name);
            if position > 0 {
                track = self.new_track(context, subject, class_name, position)?;
                object = self.objects.get_mut((context.jvm, subject)).ok_or(Cause::UnknownHandle)?;
            }
            object.lanes.reserve_exact(1)?;
            object.lanes.push(Lane { track, thread, depth: 0 })?;
        }
        let lane = object.lanes.get_mut(position).ok_or(Cause::UnknownHandle)?;
        (lane.thread, lane.depth) = (thread, lane.depth + 1);
        context.timeline.push_state(context.time, lane.track, method.value, Extras::NONE)?;
        Ok(CallTrack { subject, track: lane.track })
    }

    fn leave<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        CallTrack { subject, track }: CallTrack,
    ) -> Result<(), Cause> {
        let object = self.objects.get_mut((context.jvm, subject));
        if let Some(lane) = object.and_then(|object| object.lanes.iter_mut().find(|lane| lane.track == track))
        {
            lane.depth -= 1;
        }
        let popped = context.timeline.pop_state(context.time, track, self.method_type, Extras::NONE);
        unless_freed(context, popped).map(drop)
    }

    /// Outside every traced call there is no track to mark.
    fn exception<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        _: &u64,
        call: Option<CallTrack>,
        thrown: Option<ObjectInfo>,
    ) -> Result<(), Cause> {
        let marked = call.map_or(Ok(()), |call| self.exceptions.mark(context, call.track, thrown));
        unless_freed(context, marked).map(drop)
    }

    fn begin_wait<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        &mut thread: &mut u64,
        wait: Wait,
        awaited: ObjectInfo,
    ) -> Result<Option<ContainerId>, Cause> {
        if !awaited.is_shown_as_locked(wait) {
            return Ok(None);
        }
        let track = self
            .object(context, Subject::of_object(awaited.object, thread), |_| Ok(awaited.class_name))?
            .track;
        self.waiters.add(context, track)?;
        Ok(Some(track))
    }

    fn end_wait<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        _: Wait,
        track: Option<ContainerId>,
        _: bool,
    ) -> Result<(), Cause> {
        track.map_or(Ok(()), |track| self.waiters.remove(context, track).map(drop))
    }

    fn allocate<T: Timeline>(
        &mut self,
        context: &mut Context<'_, T>,
        object: u32,
        class: &[u8],
    ) -> Result<(), Cause> {
        if object == UNTAGGED {
            return Ok(());
        }
        self.object(context, Subject::Object(object), |context| intern_class(context, class)).map(drop)
    }

    fn free<T: Timeline>(&mut self, context: &mut Context<'_, T>, object: u32) -> Result<(), Cause> {
        self.destroy(context, Subject::Object(object))
    }
}
