//! What each thread, or each core of a ring, is in the middle of.

use crate::Cause;
use crate::memory::{Heap, List};
use crate::recorder::{ObjectKind, TrackKind};
use crate::timeline::ContainerId;

/// A track's kind and id.
pub(super) type Subject = (TrackKind, u64);

pub(super) struct Cpu {
    pub thread: u64,
    pub task: Option<u64>,
    /// The task's priority, while it is known that it has not blocked.
    pub runnable_at: Option<u32>,
    /// The lock that the task is about to wait for.
    pub blocked_on: Option<(ObjectKind, u64)>,
    /// Whether a handler whose beginning was lost may still end.
    pub is_after_gap: bool,
    pub interrupts: List<u64>,
    /// Who is drawn as running.
    pub shown: Option<Subject>,
    /// The track that shows all who run on it.
    pub processor: Option<ContainerId>,
}

impl Cpu {
    /// The newest interrupt, or else the task.
    #[inline]
    pub fn running(&self) -> Option<Subject> {
        let interrupt = self.interrupts.last().map(|&number| (TrackKind::Interrupt, number));
        interrupt.or(self.task.map(|task| (TrackKind::Task, task)))
    }
}

/// By input.
pub(super) struct Cpus(List<List<Cpu>>);

impl Cpus {
    pub fn new(heap: Heap) -> Self {
        Self(List::new(heap))
    }

    #[inline]
    pub fn get(&mut self, input: usize, thread: u64) -> Result<&mut Cpu, Cause> {
        let heap = self.0.heap();
        let cpus = self.0.get_or_grow(input, || List::new(heap))?;
        let position = cpus.iter().position(|cpu| cpu.thread == thread).unwrap_or(cpus.len());
        if position == cpus.len() {
            let interrupts = List::new(heap);
            cpus.push(Cpu {
                thread,
                task: None,
                runnable_at: None,
                blocked_on: None,
                is_after_gap: false,
                interrupts,
                shown: None,
                processor: None,
            })?;
        }
        cpus.get_mut(position).ok_or(Cause::UnknownHandle)
    }

    pub fn of_input(&mut self, input: usize) -> &mut [Cpu] {
        self.0.get_mut(input).map_or(&mut [], |cpus| cpus)
    }

    pub fn remove(&mut self, input: usize) {
        self.0.get_mut(input).into_iter().for_each(|cpus| *cpus = List::new(cpus.heap()));
    }
}
