//! A profile, and the processes in it.

use super::group::Group;
use super::problems::{Blocked, Step};
use std::collections::HashMap;
use tracekit_core::locks::{CondvarStats, LockStats};

pub struct LockProfile {
    /// In the order that they started.
    pub processes: Vec<Process>,
}

/// What one program of one process did with its locks.
#[derive(Clone, Default)]
pub struct Process {
    pub pid: u32,
    /// How many programs the pid had run before. [`LockProfile::new`] counts them.
    pub earlier_programs: usize,
    pub program: String,
    /// On any clock that all processes of the profile share.
    pub started_ns: u64,
    /// `None` if its end is not known.
    pub elapsed_ns: Option<u64>,
    pub is_running: bool,

    pub sampling: Sampling,
    pub tracks_real_time: bool,
    pub tracks_order: bool,
    /// It may have used locks that it does not list, as a warning says.
    pub is_partly_unseen: bool,
    /// Its waits were to be recorded as a trace too, and that failed.
    pub lacks_trace: bool,
    pub dropped: Dropped,
    /// What is missing and what to do about it, in the source's words.
    pub warnings: Vec<String>,

    pub locks: Vec<Group<LockStats>>,
    pub condvars: Vec<Group<CondvarStats>>,
    /// In each, a thread wants what the next one holds.
    pub deadlocks: Vec<Vec<Blocked>>,
    /// The threads that are in no deadlock's cycle, longest wait first.
    pub blocked: Vec<Blocked>,
    pub inversions: Vec<Vec<Step>>,
}

/// Of which locks only one hold in so many was timed.
#[derive(Clone, Copy, Default)]
pub enum Sampling {
    #[default]
    None,
    OfBusyLocks(u64),
    OfAllLocks(u64),
}

/// What there was no room for.
#[derive(Clone, Copy, Default)]
pub struct Dropped {
    pub calls: u64,
    pub lifetimes: u64,
    pub stacks_and_durations: u64,
    pub waiters: u64,
    pub lock_orders: bool,
}

impl LockProfile {
    pub fn new(mut processes: Vec<Process>) -> Self {
        processes.sort_by_key(|process| process.started_ns);
        let mut seen = HashMap::new();
        for process in &mut processes {
            process.earlier_programs = *seen.entry(process.pid).and_modify(|count| *count += 1).or_default();
        }
        Self { processes }
    }

    /// Each starts with its process.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.processes.iter().flat_map(|process| {
            process.warnings.iter().map(|warning| format!("{}: {warning}", process.title()))
        })
    }
}

impl Process {
    pub fn title(&self) -> String {
        match self.earlier_programs {
            0 => format!("{} (pid {})", self.program, self.pid),
            count => format!("{} (pid {}, image {count})", self.program, self.pid),
        }
    }

    pub fn has_locks(&self) -> bool {
        !(self.locks.is_empty() && self.condvars.is_empty())
    }

    pub fn blocked_ns(&self) -> u64 {
        self.locks.iter().fold(0, |sum, lock| sum.saturating_add(lock.stats.blocked_ns()))
    }
}
