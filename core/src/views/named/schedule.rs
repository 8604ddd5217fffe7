//! Who runs, who is ready and who is blocked, as states of the tasks and interrupts, and of a board's processors.

use super::cpus::Subject;
use super::tracks::{Site, Tracks};
use crate::dictionary::{Dictionary, Emitter, KernelEvent};
use crate::memory::{List, Map, Names};
use crate::merge::is_ring;
use crate::recorder::{ObjectAction, ObjectKind, TaskChange, TrackKind};
use crate::text::TextBuilder;
use crate::timeline::{
    Color, ContainerId, Extras, FieldsId, Timeline, TimelineWriter, TypeId, TypeKind, ValueId, ValueKind,
};
use crate::{Cause, Value};

/// A processor's track tells this many names apart, since a trace may have millions of tasks.
const PROCESSOR_NAMES: usize = 1024;
const RUNNING_COLOR: Color = [0x4a, 0x55, 0x63];
const IDLE_COLOR: Color = [0xd8, 0xe0, 0xe8];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Task,
    Interrupt,
    Ready,
    Blocked,
    /// Ready before the scheduler has started, which is not drawn.
    Early,
}

impl State {
    fn look(self) -> (&'static [u8], Color, ValueKind) {
        match self {
            Self::Task => (b"running", RUNNING_COLOR, ValueKind::RunningTask),
            Self::Interrupt => (b"running", RUNNING_COLOR, ValueKind::RunningInterrupt),
            Self::Ready | Self::Early => (b"ready", [0xf3, 0xe3, 0xa0], ValueKind::Ready),
            Self::Blocked => (b"blocked", [0xd6, 0x45, 0x45], ValueKind::LockWait),
        }
    }
}

/// A task that has a state though it does not run.
#[derive(Clone, Copy)]
struct Waiting {
    task: u64,
    input: usize,
    state: State,
}

pub(super) struct Schedule {
    states: Map<State, ValueId>,
    lock_field: Option<FieldsId>,
    /// By process and task.
    waiting: Map<(u32, u64), Waiting>,
    /// The types of a processor and of its states, once there is one.
    processor_types: Option<(TypeId, TypeId)>,
    processor_names: Names,
    processor_values: List<ValueId>,
}

/// What a change of the schedule works on.
pub(super) struct Scene<'a, T> {
    pub timeline: &'a mut TimelineWriter<T>,
    pub tracks: &'a mut Tracks,
    pub dictionary: &'a Dictionary,
    pub site: Site<'a>,
}

impl Schedule {
    pub fn new<T: Timeline>(timeline: &TimelineWriter<T>) -> Self {
        let heap = timeline.heap();
        Self {
            states: Map::new(heap),
            lock_field: None,
            waiting: Map::new(heap),
            processor_types: None,
            processor_names: Names::new(heap),
            processor_values: List::new(heap),
        }
    }

    /// A priority says that the trace also tells when tasks block.
    pub fn switch<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        task: u64,
        priority: Option<u32>,
    ) -> Result<(), Cause> {
        let cpu = scene.tracks.cpu(&scene.site)?;
        let (old, old_priority) =
            (cpu.task.replace(task), core::mem::replace(&mut cpu.runnable_at, priority));
        let blocked_on = cpu.blocked_on.take();
        if old == Some(task) && scene.tracks.is_renamed(scene.dictionary, &scene.site, task) {
            self.hide(scene)?;
        }
        self.show(scene)?;
        if old.is_none() {
            let early = self.waiting_tasks(scene, |state| state == State::Early)?;
            early.iter().try_for_each(|&task| self.become_ready(scene, task))?;
        }
        // One that gives way to a less urgent task has blocked on something that is not traced.
        let was_preempted = old_priority.is_some_and(|old| priority >= Some(old));
        match (old.filter(|&old| old != task), blocked_on) {
            (Some(old), _) if was_preempted => self.become_ready(scene, old),
            (Some(old), Some(lock)) => self.block(scene, old, lock),
            _ => Ok(()),
        }
    }

    /// Says who runs, where the switch may have been lost.
    pub fn restate<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, task: u64) -> Result<(), Cause> {
        if scene.tracks.cpu(&scene.site)?.task == Some(task) {
            Ok(())
        } else {
            self.switch(scene, task, None)
        }
    }

    pub fn interrupt<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, number: u64) -> Result<(), Cause> {
        scene.tracks.cpu(&scene.site)?.interrupts.push(number)?;
        self.show(scene)
    }

    pub fn end_interrupt<T: Timeline>(&mut self, scene: &mut Scene<'_, T>) -> Result<(), Cause> {
        let cpu = scene.tracks.cpu(&scene.site)?;
        // A gap may end inside a handler.
        if cpu.interrupts.pop().is_none() && !core::mem::take(&mut cpu.is_after_gap) {
            scene.timeline.warnings_mut().unbalanced += 1;
        }
        self.show(scene)
    }

    pub fn kernel<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, event: KernelEvent) -> Result<(), Cause> {
        let cpu = scene.tracks.cpu(&scene.site)?;
        match event {
            KernelEvent::Task { task, change, value } => match (change, cpu.task == Some(task)) {
                (TaskChange::Ready, true) => (cpu.runnable_at, cpu.blocked_on) = (Some(value), None),
                (TaskChange::Ready, false) => return self.become_ready(scene, task),
                (TaskChange::Priority | TaskChange::Inherited | TaskChange::Disinherited, true) => {
                    cpu.runnable_at = cpu.runnable_at.map(|_| value);
                }
                (
                    TaskChange::Deleted
                    | TaskChange::Suspended
                    | TaskChange::Delayed
                    | TaskChange::AwaitsNotification,
                    is_own,
                ) => {
                    cpu.runnable_at = cpu.runnable_at.filter(|_| !is_own);
                    cpu.blocked_on = cpu.blocked_on.filter(|_| !is_own);
                    return self.stop_waiting(scene, task);
                }
                _ => {}
            },
            KernelEvent::Object {
                object,
                kind,
                action:
                    ObjectAction::BlockedTaking | ObjectAction::BlockedWithTimeout | ObjectAction::BlockedGiving,
                ..
            } => {
                let is_lock =
                    matches!(kind, ObjectKind::Mutex | ObjectKind::Semaphore | ObjectKind::CountingSemaphore);
                (cpu.runnable_at, cpu.blocked_on) = (None, is_lock.then_some((kind, object)));
            }
            KernelEvent::Object { .. } => {}
        }
        Ok(())
    }

    /// Nothing is known any more of what this input's tasks and handlers do.
    pub fn forget<T: Timeline>(&mut self, scene: &mut Scene<'_, T>) -> Result<(), Cause> {
        let (site, mut position) = (scene.site, 0);
        scene.tracks.cpu(&site)?;
        while let Some(cpu) = scene.tracks.cpus.of_input(site.input).get_mut(position) {
            (cpu.task, cpu.runnable_at, cpu.blocked_on, cpu.is_after_gap) = (None, None, None, true);
            cpu.interrupts.truncate(0);
            scene.site.emitter = Emitter { thread: cpu.thread, ..site.emitter };
            self.hide(scene)?;
            position += 1;
        }
        scene.site = site;
        self.waiting_tasks(scene, |_| true)?.iter().try_for_each(|&task| self.stop_waiting(scene, task))
    }

    /// Those of this input, in the order of their ids.
    fn waiting_tasks<T: Timeline>(
        &self,
        scene: &Scene<'_, T>,
        is_wanted: fn(State) -> bool,
    ) -> Result<List<u64>, Cause> {
        let mut tasks = List::new(scene.timeline.heap());
        let mut wanted =
            self.waiting.values().filter(|own| own.input == scene.site.input && is_wanted(own.state));
        wanted.try_for_each(|own| tasks.push(own.task))?;
        tasks.sort_by_key(|&task| task);
        Ok(tasks)
    }

    /// Draws whoever runs now in the place of whoever ran.
    fn show<T: Timeline>(&mut self, scene: &mut Scene<'_, T>) -> Result<(), Cause> {
        let cpu = scene.tracks.cpu(&scene.site)?;
        let running = cpu.running();
        if running == cpu.shown {
            return Ok(());
        }
        self.hide(scene)?;
        let Some(subject @ (kind, id)) = running else { return Ok(()) };
        if kind == TrackKind::Task {
            self.stop_waiting(scene, id)?;
        }
        self.push(
            scene,
            subject,
            if kind == TrackKind::Task { State::Task } else { State::Interrupt },
            Extras::NONE,
        )?;
        scene.tracks.cpu(&scene.site)?.shown = running;
        if is_ring(scene.site.origin) { self.show_on_processor(scene, subject) } else { Ok(()) }
    }

    fn hide<T: Timeline>(&mut self, scene: &mut Scene<'_, T>) -> Result<(), Cause> {
        let cpu = scene.tracks.cpu(&scene.site)?;
        let Some(subject) = cpu.shown.take() else { return Ok(()) };
        if let Some((processor, (_, of))) = cpu.processor.zip(self.processor_types) {
            scene.timeline.pop_state(scene.site.time, processor, of, Extras::NONE)?;
        }
        scene.tracks.pop_schedule(scene.timeline, &scene.site, subject)
    }

    fn push<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        subject: Subject,
        state: State,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let Scene { timeline, tracks, dictionary, site } = scene;
        if is_ring(site.origin) && tracks.cpu(site)?.processor.is_none() {
            tracks.cpu(site)?.processor = Some(self.add_processor(timeline, tracks, dictionary, site)?);
        }
        let (name, color, kind) = state.look();
        let define =
            || timeline.define_value_of_kind(tracks.schedule_type, name, Some(color), Extras::NONE, kind);
        let value = self.states.get_or_try(state, define)?;
        tracks.push_schedule(timeline, dictionary, site, subject, (value, extras))
    }

    fn become_ready<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, task: u64) -> Result<(), Cause> {
        let process = scene.site.emitter.process;
        let is_running =
            scene.tracks.cpus.of_input(scene.site.input).iter().any(|cpu| cpu.task == Some(task));
        let is_ready = self.waiting.get((process, task)).is_some_and(|own| own.state == State::Ready);
        // The idle task is always ready, and nobody waits for it.
        if is_running || is_ready || scene.dictionary.is_idle(process, task) {
            return Ok(());
        }
        let has_started = scene.tracks.cpus.of_input(scene.site.input).iter().any(|cpu| cpu.task.is_some());
        self.start_waiting(scene, task, if has_started { State::Ready } else { State::Early }, Extras::NONE)
    }

    fn block<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        task: u64,
        lock: (ObjectKind, u64),
    ) -> Result<(), Cause> {
        let fields = match self.lock_field {
            Some(fields) => fields,
            None => *self.lock_field.insert(scene.timeline.define_fields(&[b"lock"])?),
        };
        let mut buffer = [0; 128];
        let mut name = TextBuilder::new(&mut buffer);
        scene.dictionary.write_object_name(scene.site.emitter.process, lock, &mut name);
        self.start_waiting(
            scene,
            task,
            State::Blocked,
            Extras { fields, values: &[Value::Text(name.bytes())] },
        )
    }

    fn start_waiting<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        task: u64,
        state: State,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.stop_waiting(scene, task)?;
        if state != State::Early {
            self.push(scene, (TrackKind::Task, task), state, extras)?;
        }
        self.waiting.set((scene.site.emitter.process, task), Waiting { task, input: scene.site.input, state })
    }

    fn stop_waiting<T: Timeline>(&mut self, scene: &mut Scene<'_, T>, task: u64) -> Result<(), Cause> {
        match self.waiting.remove((scene.site.emitter.process, task)).filter(|own| own.state != State::Early)
        {
            Some(_) => scene.tracks.pop_schedule(scene.timeline, &scene.site, (TrackKind::Task, task)),
            None => Ok(()),
        }
    }

    #[cold]
    fn add_processor<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        tracks: &mut Tracks,
        dictionary: &Dictionary,
        site: &Site<'_>,
    ) -> Result<ContainerId, Cause> {
        let (of, _) = match self.processor_types {
            Some(types) => types,
            None => {
                let of = timeline.define_type(tracks.process_type, TypeKind::Container, b"Processor")?;
                *self.processor_types.insert((of, timeline.define_type(of, TypeKind::State, b"Runs")?))
            }
        };
        let (process, mut buffer) = (tracks.process(timeline, dictionary, site)?, [0; 32]);
        let mut name = TextBuilder::new(&mut buffer);
        name.text("CPU ").decimal(site.emitter.thread);
        timeline.create_container(site.time, process, of, name.bytes(), Extras::NONE)
    }

    fn show_on_processor<T: Timeline>(
        &mut self,
        scene: &mut Scene<'_, T>,
        subject: Subject,
    ) -> Result<(), Cause> {
        let processor = scene.tracks.cpu(&scene.site)?.processor;
        let Some((processor, (_, of))) = processor.zip(self.processor_types) else { return Ok(()) };
        let mut buffer = [0; 128];
        let mut name = TextBuilder::new(&mut buffer);
        scene.dictionary.write_track_name(scene.site.emitter.process, subject, &mut name);
        let has_room = self.processor_values.len() < PROCESSOR_NAMES
            || self.processor_names.find(name.bytes()).is_some();
        let name = if has_room { name.bytes() } else { b"(other tasks)" };
        let position = self.processor_names.intern(name)? as usize;
        if position == self.processor_values.len() {
            let is_idle = subject.0 == TrackKind::Task
                && scene.dictionary.is_idle(scene.site.emitter.process, subject.1);
            let color = is_idle.then_some(IDLE_COLOR);
            let value =
                scene.timeline.define_value_of_kind(of, name, color, Extras::NONE, ValueKind::Processor)?;
            self.processor_values.push(value)?;
        }
        let &value = self.processor_values.get(position).ok_or(Cause::UnknownHandle)?;
        scene.timeline.push_state(scene.site.time, processor, value, Extras::NONE)
    }
}
