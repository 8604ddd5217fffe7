//! JRastro's traces. What all three views share is here: JVMs, their definitions, memory and garbage
//! collection, and a stack of open calls and waits for each thread. [`Rows`] draws the rest.

mod events;
mod machines;
mod marks;
mod objects;
mod text;
mod threads;

use super::Interpreter;
use crate::Cause;
use crate::memory::List;
use crate::rastro::{Merged, Origin};
use crate::timeline::{Timeline, TimelineWriter, TypeId};
use events::{Call, JavaEvent, ThreadStart, Wait};
pub(super) use events::{begins_a_file, tie_rank};
use machines::{Jvm, Machines, Method};
use objects::ObjectRows;
use threads::ThreadRows;

/// What a view may use while it handles one event.
struct Scene<'a, T> {
    timeline: &'a mut TimelineWriter<T>,
    machines: &'a mut Machines,
    time: u64,
    jvm: Jvm,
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
        thrown: Option<u32>,
    ) -> Result<(), Cause>;
    fn begin_wait<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        thread: &mut Self::Thread,
        wait: Wait,
        object: u32,
    ) -> Result<Self::WaitRow, Cause>;
    /// A wait whose end was not recorded is only closed.
    fn end_wait<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        wait: Wait,
        row: Self::WaitRow,
        was_recorded: bool,
    ) -> Result<(), Cause>;
    fn allocate<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        object: u32,
        class: &[u8],
    ) -> Result<(), Cause>;
    fn free<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, object: u32) -> Result<(), Cause>;
}

struct Thread<R: Rows> {
    row: R::Thread,
    /// Such a thread normally ends with the JVM, wherever it is.
    is_daemon: bool,
    calls: List<R::CallRow>,
    /// A thread that waits makes no calls, so these are always above all of `calls`.
    waits: heapless::Vec<(Wait, R::WaitRow), 2>,
}

/// What is known of one input.
struct Stream<R: Rows> {
    jvm: Option<Jvm>,
    thread: Option<Thread<R>>,
}

struct JavaView<R: Rows> {
    rows: R,
    machines: Machines,
    streams: List<Stream<R>>,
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
        (0..inputs).try_for_each(|_| streams.push(Stream { jvm: None, thread: None }))?;
        Ok(Self { rows, machines, streams })
    }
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
        let Merged { event, input, origin, .. } = merged;
        let (Some(event), Some(stream)) = (JavaEvent::from(event), self.streams.get_mut(input)) else {
            timeline.warnings_mut().skipped_events += 1;
            return Ok(());
        };
        let jvm = match stream.jvm {
            Some(jvm) => jvm,
            None => *stream.jvm.insert(self.machines.jvm_of(origin)?),
        };
        let (rows, scene) =
            (&mut self.rows, &mut Scene { timeline, machines: &mut self.machines, time, jvm });
        match event {
            JavaEvent::Enter(call) => stream.thread(rows, scene, origin)?.enter(rows, scene, &call),
            JavaEvent::Exit { by_exception } => {
                stream.thread(rows, scene, origin)?.exit(rows, scene, by_exception)
            }
            JavaEvent::Throw { object } => {
                let thread = stream.thread(rows, scene, origin)?;
                rows.exception(scene, &thread.row, thread.calls.last().copied(), Some(object))
            }
            JavaEvent::BeginWait { wait, object } => {
                stream.thread(rows, scene, origin)?.begin_wait(rows, scene, wait, object)
            }
            JavaEvent::EndWait(wait) => stream.thread(rows, scene, origin)?.end_wait(rows, scene, wait),
            JavaEvent::ThreadStart(start) => stream.start_thread(rows, scene, &start),
            JavaEvent::ThreadEnd => stream.end_thread(rows, scene),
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
        let unfinished = self
            .streams
            .iter()
            .filter_map(|stream| stream.thread.as_ref())
            .filter(|thread| !thread.is_daemon);
        timeline.warnings_mut().unbalanced +=
            unfinished.map(|thread| (thread.calls.len() + thread.waits.len()) as u64).sum::<u64>();
        self.machines.finish(timeline, time)
    }
}

impl<R: Rows> Stream<R> {
    #[inline(always)]
    fn thread<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        origin: &Origin,
    ) -> Result<&mut Thread<R>, Cause> {
        if self.thread.is_none() {
            self.start_unannounced_thread(rows, scene, origin)?;
        }
        self.thread.as_mut().ok_or(Cause::UnknownHandle)
    }

    #[cold]
    fn start_unannounced_thread<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        origin: &Origin,
    ) -> Result<(), Cause> {
        scene.timeline.warnings_mut().undefined_names += 1;
        let mut buffer = [0; 32];
        let mut name = crate::text::TextBuilder::new(&mut buffer);
        let name = name.text("thread ").decimal(origin.id2).bytes();
        self.start_thread(rows, scene, &ThreadStart { name, priority: 0, is_daemon: 0 })
    }

    fn start_thread<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        start: &ThreadStart<'_>,
    ) -> Result<(), Cause> {
        self.end_thread(rows, scene)?;
        let number = scene.machines.next_thread_number();
        let row = rows.start_thread(scene, number, start)?;
        self.thread = Some(Thread {
            row,
            is_daemon: start.is_daemon != 0,
            calls: List::new(scene.timeline.heap()),
            waits: heapless::Vec::new(),
        });
        Ok(())
    }

    fn end_thread<T: Timeline>(&mut self, rows: &mut R, scene: &mut Scene<'_, T>) -> Result<(), Cause> {
        let Some(mut thread) = self.thread.take() else { return Ok(()) };
        thread.abandon_waits(rows, scene, 0)?;
        while let Some(call) = thread.calls.pop() {
            scene.timeline.warnings_mut().unbalanced += 1;
            rows.leave(scene, call)?;
        }
        rows.end_thread(scene, thread.row)
    }
}

impl<R: Rows> Thread<R> {
    #[inline(always)]
    fn enter<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        call: &Call<'_>,
    ) -> Result<(), Cause> {
        self.abandon_waits(rows, scene, 0)?;
        let method = scene.method(rows.method_type(), call.method)?;
        self.calls.push(rows.enter(scene, &mut self.row, call, method)?)?;
        call.new_receiver().map_or(Ok(()), |(object, bytes)| scene.add_memory(object, bytes))
    }

    #[inline(always)]
    fn exit<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        by_exception: bool,
    ) -> Result<(), Cause> {
        self.abandon_waits(rows, scene, 0)?;
        let call = self.calls.pop();
        match call {
            Some(call) => rows.leave(scene, call)?,
            None => scene.timeline.warnings_mut().unbalanced += 1,
        }
        if by_exception { rows.exception(scene, &self.row, call, None) } else { Ok(()) }
    }

    /// A thread that is woken can block on its monitor before its wait has ended. Nothing else nests.
    fn begin_wait<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        wait: Wait,
        object: u32,
    ) -> Result<(), Cause> {
        let is_woken = wait == Wait::ToEnter && matches!(self.waits.first(), Some((Wait::ForNotify, _)));
        self.abandon_waits(rows, scene, usize::from(is_woken))?;
        let row = rows.begin_wait(scene, &mut self.row, wait, object)?;
        self.waits.push((wait, row)).map_err(|_| Cause::TooManyItems)
    }

    fn end_wait<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        wait: Wait,
    ) -> Result<(), Cause> {
        let Some(position) = self.waits.iter().position(|open| open.0 == wait) else {
            scene.timeline.warnings_mut().unbalanced += 1;
            return Ok(());
        };
        self.abandon_waits(rows, scene, position + 1)?;
        self.waits.pop().map_or(Ok(()), |(wait, row)| rows.end_wait(scene, wait, row, true))
    }

    /// Closes all but the oldest `kept` waits, whose ends were evidently lost.
    #[inline(always)]
    fn abandon_waits<T: Timeline>(
        &mut self,
        rows: &mut R,
        scene: &mut Scene<'_, T>,
        kept: usize,
    ) -> Result<(), Cause> {
        while self.waits.len() > kept {
            let Some((wait, row)) = self.waits.pop() else { break };
            scene.timeline.warnings_mut().unbalanced += 1;
            rows.end_wait(scene, wait, row, false)?;
        }
        Ok(())
    }
}
