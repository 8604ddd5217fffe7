//! Java traces, from JRastro's agent or ours. What all three views share is here: JVMs, their definitions, memory and garbage
//! collection, and a stack of open calls and waits for each thread. [`Rows`] draws the rest.

mod events;
mod machines;
mod marks;
mod objects;
mod open_calls;
mod text;
mod threads;

use super::Interpreter;
use crate::Cause;
use crate::memory::{List, Map};
use crate::rastro::Merged;
use crate::timeline::{Timeline, TimelineWriter, TypeId};
use events::{Call, JavaEvent, Rare, ThreadStart, Wait};
pub(super) use events::{begins_a_file, tie_rank};
use machines::{Jvm, Machines, Method};
use objects::ObjectRows;
use open_calls::Seat;
use threads::ThreadRows;

/// What a view may use while it handles one event.
struct Scene<'a, T> {
    timeline: &'a mut TimelineWriter<T>,
    machines: &'a mut Machines,
    time: u64,
    jvm: Jvm,
}

/// The object of a wait or a throw, with what our agent adds.
#[derive(Clone, Copy, Default)]
struct Involved {
    object: u32,
    /// A number in the table of names.
    class_name: Option<u32>,
    /// 0 for none.
    stack: u32,
}

impl Involved {
    fn only(object: u32) -> Self {
        Self { object, ..Self::default() }
    }
}

/// The part that differs between views.
trait Rows {
    /// What the view keeps for a thread.
    type Thread;
    /// Where an open call is drawn.
    type CallRow: Copy;
    /// Where an open wait is drawn.
    type WaitRow: Copy;

    /// The state type whose values are methods.
    fn method_type(&self) -> TypeId;
    /// `number` counts the threads of all JVMs from 0.
    fn start_thread<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        number: u64,
        start: &ThreadStart<'_>,
    ) -> Result<Self::Thread, Cause>;
    fn end_thread<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        thread: Self::Thread,
    ) -> Result<(), Cause>;
    fn enter<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        thread: &mut Self::Thread,
        call: &Call<'_>,
        method: Method,
    ) -> Result<Self::CallRow, Cause>;
    fn leave<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, row: Self::CallRow) -> Result<(), Cause>;
    /// A throw of this object or, with `None`, a call left by an exception.
    fn exception<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        thread: &Self::Thread,
        call: Option<Self::CallRow>,
        thrown: Option<Involved>,
    ) -> Result<(), Cause>;
    fn begin_wait<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        thread: &mut Self::Thread,
        wait: Wait,
        object: Involved,
    ) -> Result<Self::WaitRow, Cause>;
    /// A wait whose end was not recorded is only closed.
    fn end_wait<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        wait: Wait,
        row: Self::WaitRow,
        was_recorded: bool,
    ) -> Result<(), Cause>;
    fn rename<T: Timeline>(
        &mut self,
        _: &mut Scene<'_, T>,
        _: &Self::Thread,
        _name: &[u8],
    ) -> Result<(), Cause> {
        Ok(())
    }
    fn allocate<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        object: u32,
        class: &[u8],
    ) -> Result<(), Cause>;
    fn free<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, object: u32) -> Result<(), Cause>;
}

/// What is known of one input.
struct Stream<R: Rows> {
    jvm: Option<Jvm>,
    own: Seat<R>,
    /// The one whose events these are, or 0.
    virtual_thread: u32,
    /// For the next wait or throw.
    detail: Involved,
}

struct JavaView<R: Rows> {
    rows: R,
    machines: Machines,
    streams: List<Stream<R>>,
    /// Each has a row of its own, whichever streams it passes through.
    virtual_threads: Map<u64, Seat<R>>,
}

pub(super) fn thread_view<T: Timeline>(
    timeline: &mut TimelineWriter<T>,
    inputs: usize,
) -> Result<impl Interpreter + use<T>, Cause> {
    let machines = Machines::new(timeline)?;
    JavaView::new(ThreadRows::new(timeline, machines.jvm_type())?, machines, inputs, timeline)
}

pub(super) fn object_view<T: Timeline>(
    timeline: &mut TimelineWriter<T>,
    inputs: usize,
    groups_by_class: bool,
) -> Result<impl Interpreter + use<T>, Cause> {
    let machines = Machines::new(timeline)?;
    JavaView::new(
        ObjectRows::new(timeline, machines.jvm_type(), groups_by_class)?,
        machines,
        inputs,
        timeline,
    )
}

impl<R: Rows> JavaView<R> {
    fn new<T: Timeline>(
        rows: R,
        machines: Machines,
        inputs: usize,
        timeline: &TimelineWriter<T>,
    ) -> Result<Self, Cause> {
        let mut streams = List::new(timeline.heap());
        (0..inputs).try_for_each(|_| streams.push(Stream::unread()))?;
        Ok(Self { rows, machines, streams, virtual_threads: Map::new(timeline.heap()) })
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
        let (rows, scene) =
            (&mut self.rows, &mut Scene { timeline, machines: &mut self.machines, time, jvm });
        match event {
            Rare::JvmStart { pid, program } => scene.start_jvm(pid, program)?,
            Rare::JvmEnd => {
                let of_jvm = self.streams.iter_mut().filter(|stream| stream.jvm == Some(jvm));
                of_jvm.for_each(|stream| *stream = Stream::unread());
                scene.end_jvm()?;
            }
            Rare::Renamed(name) => {
                let thread =
                    stream.seat(&mut self.virtual_threads, jvm)?.thread(rows, scene, merged.origin)?;
                rows.rename(scene, &thread.row, name)?;
            }
            Rare::Switch(number) => stream.virtual_thread = number,
            Rare::Detail { stack, class } => {
                stream.detail =
                    Involved { object: 0, class_name: Some(scene.machines.intern_class(class)?), stack };
            }
            Rare::Frame { stack, line, method } => scene.add_frame(stack, method, line)?,
            Rare::Lost { count, cause } => {
                // Nothing is known of what is still open.
                if let Seat(Some(thread)) = stream.seat(&mut self.virtual_threads, jvm)? {
                    thread.close_all(rows, scene)?;
                }
                stream.detail = Involved::default();
                scene.mark_loss(count, cause)?;
            }
            Rare::Remark => {}
        }
        Ok(())
    }
}

impl<R: Rows> Stream<R> {
    fn unread() -> Self {
        Self { jvm: None, own: Seat(None), virtual_thread: 0, detail: Involved::default() }
    }

    #[inline(always)]
    fn seat<'a>(
        &'a mut self,
        virtual_threads: &'a mut Map<u64, Seat<R>>,
        jvm: Jvm,
    ) -> Result<&'a mut Seat<R>, Cause> {
        match self.virtual_thread {
            0 => Ok(&mut self.own),
            number => virtual_seat(virtual_threads, jvm.key(number)),
        }
    }
}

#[inline(never)]
fn virtual_seat<R: Rows>(seats: &mut Map<u64, Seat<R>>, key: u64) -> Result<&mut Seat<R>, Cause> {
    if seats.get(key).is_none() {
        seats.set(key, Seat(None))?;
    }
    seats.get_mut(key).ok_or(Cause::UnknownHandle)
}

impl<R: Rows> Interpreter for JavaView<R> {
    fn starts_the_clock(kind: u16) -> bool {
        !events::is_definition(kind)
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
        let (rows, scene) =
            (&mut self.rows, &mut Scene { timeline, machines: &mut self.machines, time, jvm });
        let seats = &mut self.virtual_threads;
        match event {
            JavaEvent::Enter(call) => {
                stream.seat(seats, jvm)?.thread(rows, scene, origin)?.enter(rows, scene, &call)
            }
            JavaEvent::Exit { by_exception } => {
                stream.seat(seats, jvm)?.thread(rows, scene, origin)?.exit(rows, scene, by_exception)
            }
            JavaEvent::Throw { object } => {
                let thrown = Involved { object, ..core::mem::take(&mut stream.detail) };
                let thread = stream.seat(seats, jvm)?.thread(rows, scene, origin)?;
                rows.exception(scene, &thread.row, thread.calls.last().copied(), Some(thrown))
            }
            JavaEvent::BeginWait { wait, object } => {
                let awaited = Involved { object, ..core::mem::take(&mut stream.detail) };
                stream.seat(seats, jvm)?.thread(rows, scene, origin)?.begin_wait(rows, scene, wait, awaited)
            }
            JavaEvent::EndWait(wait) => {
                stream.seat(seats, jvm)?.thread(rows, scene, origin)?.end_wait(rows, scene, wait)
            }
            JavaEvent::ThreadStart(mut start) => {
                if stream.virtual_thread != 0 && start.name.is_empty() {
                    start.name = b"virtual";
                }
                stream.seat(seats, jvm)?.start_thread(rows, scene, &start)
            }
            JavaEvent::ThreadEnd => {
                stream.seat(seats, jvm)?.end_thread(rows, scene)?;
                seats.remove(jvm.key(stream.virtual_thread));
                Ok(())
            }
            JavaEvent::Rare(event) => self.rare_event(timeline, (time, jvm), &merged, event),
            JavaEvent::Class { class, name } => scene.machines.define_class(jvm, class, name),
            JavaEvent::Method(definition) => scene.define_method(rows.method_type(), &definition),
            JavaEvent::Allocate { object, bytes, class } => {
                rows.allocate(scene, object, class)?;
                scene.add_memory(object, bytes)
            }
            JavaEvent::Free { object } => {
                scene.release_memory(object)?;
                rows.free(scene, object)
            }
            JavaEvent::Collection { starts } => scene.collection(starts),
        }
    }

    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        let threads = self.streams.iter().filter_map(|stream| stream.own.0.as_ref());
        timeline.warnings_mut().unbalanced += threads.map(|thread| thread.unfinished()).sum::<u64>();
        self.machines.finish(timeline, time)
    }
}
