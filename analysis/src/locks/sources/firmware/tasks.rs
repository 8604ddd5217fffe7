//! What a board's tasks are doing.

use crate::locks::model::{Frame, Stack, Task};
use crate::text::escape::Printable;
use std::collections::BTreeMap;
use std::rc::Rc;
use tracekit_core::dictionary::Dictionary;
use tracekit_core::recorder::{TaskChange, TrackKind};
use tracekit_core::text::TextBuilder;

/// A task's position among the names.
pub type NameId = usize;

#[derive(Default)]
struct Core {
    task: Option<u64>,
    interrupts: u64,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// With what it has inherited.
    priority: Option<u32>,
    can_run: bool,
}

#[derive(Default)]
pub struct Tasks {
    process: u32,
    cores: BTreeMap<u64, Core>,
    states: BTreeMap<u64, State>,
    names: Vec<String>,
    name_ids: BTreeMap<String, NameId>,
}

/// What `write` makes, as printable text.
pub fn spelled(write: impl FnOnce(&mut TextBuilder<'_>)) -> String {
    let mut buffer = [0; 128];
    let mut text = TextBuilder::new(&mut buffer);
    write(&mut text);
    Printable(text.bytes()).to_string()
}

impl Tasks {
    pub fn new(process: u32) -> Self {
        Self { process, ..Self::default() }
    }

    /// Only a real switch tells that the task can run: one that is restated may be about to block.
    pub fn switch(&mut self, core: u64, task: u64, priority: Option<u32>) {
        self.cores.entry(core).or_default().task = Some(task);
        if priority.is_some() {
            self.states.insert(task, State { priority, can_run: true });
        }
    }

    pub fn interrupt(&mut self, core: u64, is_entry: bool) {
        let depth = &mut self.cores.entry(core).or_default().interrupts;
        *depth = if is_entry { *depth + 1 } else { depth.saturating_sub(1) };
    }

    pub fn change(&mut self, task: u64, change: TaskChange, value: u32) {
        let state = self.states.entry(task).or_default();
        match change {
            TaskChange::Ready => *state = State { priority: Some(value), can_run: true },
            TaskChange::Created | TaskChange::Priority | TaskChange::Inherited | TaskChange::Disinherited => {
                state.priority = Some(value)
            }
            TaskChange::Delayed | TaskChange::Suspended | TaskChange::AwaitsNotification => {
                state.can_run = false
            }
            TaskChange::Deleted => _ = self.states.remove(&task),
            _ => {}
        }
    }

    pub fn set_can_run(&mut self, task: u64, can_run: bool) {
        self.states.entry(task).or_default().can_run = can_run;
    }

    pub fn forget(&mut self) {
        (self.cores, self.states) = Default::default();
    }

    /// The task on this core, unless a handler has interrupted it.
    pub fn on(&self, core: u64) -> Option<u64> {
        self.cores.get(&core).filter(|core| core.interrupts == 0)?.task
    }

    pub fn running(&self) -> impl Iterator<Item = u64> {
        self.cores.keys().filter_map(|&core| self.on(core))
    }

    /// Whether it could run, and has no core.
    pub fn is_preempted(&self, task: u64) -> bool {
        self.states.get(&task).is_some_and(|state| state.can_run)
            && self.cores.values().all(|core| core.task != Some(task))
    }

    pub fn priority(&self, task: u64) -> Option<u32> {
        self.states.get(&task)?.priority
    }

    /// As it is now.
    pub fn describe(&self, dictionary: &Dictionary, task: u64) -> Task {
        let name = spelled(|out| dictionary.write_track_name(self.process, (TrackKind::Task, task), out));
        Task { name, priority: self.priority(task) }
    }

    pub fn name_id(&mut self, dictionary: &Dictionary, task: u64) -> NameId {
        let name = self.describe(dictionary, task).name;
        *self.name_ids.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        })
    }

    pub fn stack(&self, name: NameId) -> Stack {
        vec![Rc::new(Frame { function: Some(self.names[name].clone()), ..Frame::default() })]
    }
}
