//! The object and class views: calls are drawn on their receiver's row, static ones on their class's.
//!
//! A row has one stack of states, so a thread that enters an object while another is inside gets a
//! further row beside it, a lane.

use super::events::{Call, ThreadStart, UNTAGGED, Wait};
use super::machines::{Jvm, Method, NO_CLASS};
use super::marks::{Exceptions, Waiters, unless_freed};
use super::text::NAME_BYTES;
use super::{Involved, Rows, Scene};
use crate::Cause;
use crate::memory::{List, Map};
use crate::text::TextBuilder;
use crate::timeline::{ContainerId, Extras, Timeline, TimelineWriter, TypeId, TypeKind};

/// What a row stands for, within one JVM.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Object(u32),
    Class(u32),
    /// Untagged objects cannot be told apart, so each thread's go on a row that no other shares.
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
    row: ContainerId,
    thread: u64,
    depth: u64,
}

struct Object {
    row: ContainerId,
    /// A number in the table of names.
    class_name: Option<u32>,
    /// Empty until the first call. The first lane is `row`.
    lanes: List<Lane>,
}

#[derive(Clone, Copy)]
pub(super) struct CallRow {
    subject: Subject,
    row: ContainerId,
}

pub(super) struct ObjectRows {
    /// Only in the class view.
    class_type: Option<TypeId>,
    object_type: TypeId,
    method_type: TypeId,
    exceptions: Exceptions,
    waiters: Waiters,
    objects: Map<(Jvm, Subject), Object>,
    classes: Map<(Jvm, Option<u32>), ContainerId>,
}

impl ObjectRows {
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

    /// The subject's entry. On first sight it gets a row, and `class_name` is asked.
    fn object<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        subject: Subject,
        class_name: impl FnOnce(&mut Scene<'_, T>) -> Result<Option<u32>, Cause>,
    ) -> Result<&mut Object, Cause> {
        let key = (scene.jvm, subject);
        if self.objects.get(key).is_none() {
            let class_name =
                if matches!(subject, Subject::Untagged { .. }) { None } else { class_name(scene)? };
            let row = self.new_row(scene, subject, class_name, 0)?;
            self.objects.set(key, Object { row, class_name, lanes: List::new(scene.timeline.heap()) })?;
        }
        self.objects.get_mut(key).ok_or(Cause::UnknownHandle)
    }

    #[inline(never)]
    fn new_row<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        subject: Subject,
        class_name: Option<u32>,
        lane: usize,
    ) -> Result<ContainerId, Cause> {
        let (parent, label) = (self.parent_row(scene, class_name)?, scene.label()?);
        let mut buffer = [0; NAME_BYTES];
        let mut name = TextBuilder::new(&mut buffer);
        match subject {
            Subject::Untagged { thread } => _ = name.text("Untagged objects of thread ").decimal(thread),
            Subject::Class(NO_CLASS) => _ = name.text("(unknown class)"),
            Subject::Object(number) | Subject::Class(number) => {
                name.text("o-").text(label.bytes()).text(".");
                if let Some(class_name) = class_name {
                    name.text(scene.machines.names.get(class_name)).text(".");
                }
                name.hex(number);
                // An object whose number is that of its own class would get the class's name.
                if subject == Subject::Object(number)
                    && class_name.is_some()
                    && class_name == scene.machines.class_name(scene.jvm, number)
                {
                    name.text(" (instance)");
                }
            }
        }
        if lane > 0 {
            name.text(" (").decimal(lane as u64 + 1).text(")");
        }
        scene.timeline.create_container(scene.time, parent, self.object_type, name.bytes(), Extras::NONE)
    }

    fn parent_row<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        class_name: Option<u32>,
    ) -> Result<ContainerId, Cause> {
        let jvm = scene.jvm_container()?;
        let Some(class_type) = self.class_type else { return Ok(jvm) };
        self.classes.get_or_try((scene.jvm, class_name), || {
            let mut buffer = [0; NAME_BYTES];
            let mut name = TextBuilder::new(&mut buffer);
            name.text("c-").text(scene.label()?.bytes()).text(".");
            name.text(class_name.map_or(&b"Unknown"[..], |class_name| scene.machines.names.get(class_name)));
            scene.timeline.create_container(scene.time, jvm, class_type, name.bytes(), Extras::NONE)
        })
    }

    fn destroy<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, subject: Subject) -> Result<(), Cause> {
        let Some(object) = self.objects.remove((scene.jvm, subject)) else { return Ok(()) };
        let mut rows = object.lanes.iter().skip(1).map(|lane| lane.row).chain([object.row]);
        rows.try_for_each(|row| scene.timeline.destroy_container(scene.time, row))
    }
}

/// JRastro's agent gives arrays of primitives an empty class name.
fn intern_class<T>(scene: &mut Scene<'_, T>, name: &[u8]) -> Result<Option<u32>, Cause> {
    (!name.is_empty()).then(|| scene.machines.intern_class(name)).transpose()
}

impl Rows for ObjectRows {
    /// Its number.
    type Thread = u64;
    type CallRow = CallRow;
    /// An idle thread is not drawn.
    type WaitRow = Option<ContainerId>;

    fn method_type(&self) -> TypeId {
        self.method_type
    }

    fn start_thread<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        number: u64,
        _: &ThreadStart<'_>,
    ) -> Result<u64, Cause> {
        scene.jvm_container().map(|_| number)
    }

    fn end_thread<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, thread: u64) -> Result<(), Cause> {
        self.destroy(scene, Subject::Untagged { thread })
    }

    fn enter<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        &mut thread: &mut u64,
        call: &Call<'_>,
        method: Method,
    ) -> Result<CallRow, Cause> {
        let subject =
            call.receiver.map_or(Subject::Class(method.class), |object| Subject::of_object(object, thread));
        let mut object = self.object(scene, subject, |scene| {
            let own_class = intern_class(scene, call.first_sight.map_or(&[], |(_, class)| class))?;
            Ok(own_class.or(scene.machines.class_name(scene.jvm, method.class)))
        })?;
        let own_lane = object.lanes.iter().position(|lane| lane.depth > 0 && lane.thread == thread);
        let position = own_lane
            .or_else(|| object.lanes.iter().position(|lane| lane.depth == 0))
            .unwrap_or(object.lanes.len());
        if position == object.lanes.len() {
            let (mut row, class_name) = (object.row, object.class_name);
            if position > 0 {
                row = self.new_row(scene, subject, class_name, position)?;
                object = self.objects.get_mut((scene.jvm, subject)).ok_or(Cause::UnknownHandle)?;
            }
            object.lanes.reserve_exact(1)?;
            object.lanes.push(Lane { row, thread, depth: 0 })?;
        }
        let lane = object.lanes.get_mut(position).ok_or(Cause::UnknownHandle)?;
        (lane.thread, lane.depth) = (thread, lane.depth + 1);
        scene.timeline.push_state(scene.time, lane.row, method.value, Extras::NONE)?;
        Ok(CallRow { subject, row: lane.row })
    }

    fn leave<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        CallRow { subject, row }: CallRow,
    ) -> Result<(), Cause> {
        let object = self.objects.get_mut((scene.jvm, subject));
        if let Some(lane) = object.and_then(|object| object.lanes.iter_mut().find(|lane| lane.row == row)) {
            lane.depth -= 1;
        }
        let popped = scene.timeline.pop_state(scene.time, row, self.method_type, Extras::NONE);
        unless_freed(scene, popped).map(drop)
    }

    /// Outside every traced call there is no row to mark.
    fn exception<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        _: &u64,
        call: Option<CallRow>,
        thrown: Option<Involved>,
    ) -> Result<(), Cause> {
        let marked = call.map_or(Ok(()), |call| self.exceptions.mark(scene, call.row, thrown));
        unless_freed(scene, marked).map(drop)
    }

    fn begin_wait<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        &mut thread: &mut u64,
        wait: Wait,
        awaited: Involved,
    ) -> Result<Option<ContainerId>, Cause> {
        if wait == Wait::Parked {
            return Ok(None);
        }
        let row =
            self.object(scene, Subject::of_object(awaited.object, thread), |_| Ok(awaited.class_name))?.row;
        self.waiters.add(scene, row)?;
        Ok(Some(row))
    }

    fn end_wait<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        _: Wait,
        row: Option<ContainerId>,
        _: bool,
    ) -> Result<(), Cause> {
        row.map_or(Ok(()), |row| self.waiters.remove(scene, row).map(drop))
    }

    fn allocate<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        object: u32,
        class: &[u8],
    ) -> Result<(), Cause> {
        if object == UNTAGGED {
            return Ok(());
        }
        self.object(scene, Subject::Object(object), |scene| intern_class(scene, class)).map(drop)
    }

    fn free<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, object: u32) -> Result<(), Cause> {
        self.destroy(scene, Subject::Object(object))
    }
}
