//! One process of a profile.

use super::group::Group;
use super::problems::{Blocked, PriorityInversion, Step};
use tracekit_core::locks::{CondvarStats, LockStats};

/// What one program of one process did with its locks.
#[derive(Clone, Default)]
pub struct Process {
    pub pid: u32,
    /// How many programs the pid had run before. [`LockProfile::new`] counts them.
    pub earlier_programs: usize,
    pub program: String,
    /// On any clock that all processes of the profile share.
    pub started_ns: u64,
    /// How much of its start was left out.
    pub skipped_ns: u64,
    /// Of the stretch that was counted. `None` if its end is not known.
    pub elapsed_ns: Option<u64>,
    pub is_running: bool,

    pub sampling: Sampling,
    pub tracks_real_time: bool,
    pub tracks_order: bool,
    /// It may have used locks that it does not list, as a warning says.
    pub is_partly_unseen: bool,
    /// No agent ran in it, so only those of its locks are known that it was seen to wait for.
    pub is_only_sampled: bool,
    /// It was read from a trace, which has only the locks that were waited for unless it is a board's.
    pub is_from_trace: bool,
    /// It is firmware, and `pid` is its ring's id.
    pub is_board: bool,
    /// Its waits were to be recorded as a trace too, and that failed.
    pub lacks_trace: bool,
    pub dropped: Dropped,
    /// What is missing and what to do about it, in the source's words.
    pub warnings: Vec<String>,

    pub locks: Vec<Group<LockStats>>,
    /// Condition variables, and all else that threads wait for when they have nothing to do.
    pub idle: Vec<Group<CondvarStats>>,
    /// In each, a thread wants what the next one holds.
    pub deadlocks: Vec<Vec<Blocked>>,
    /// The threads that are in no deadlock's cycle, longest wait first.
    pub blocked: Vec<Blocked>,
    pub inversions: Vec<Vec<Step>>,
    /// The most costly first.
    pub priority_inversions: Vec<PriorityInversion>,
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

impl Process {
    pub fn title(&self) -> String {
        match self.earlier_programs {
            _ if self.is_board => format!("{} (ring {})", self.program, self.pid),
            _ if self.is_from_trace && self.pid == 0 => self.program.clone(),
            0 => format!("{} (pid {})", self.program, self.pid),
            count => format!("{} (pid {}, image {count})", self.program, self.pid),
        }
    }

    pub fn has_locks(&self) -> bool {
        !(self.locks.is_empty() && self.idle.is_empty())
    }

    /// Adds what another source has found.
    pub fn add(&mut self, other: Self) {
        self.locks.extend(other.locks);
        self.idle.extend(other.idle);
        self.deadlocks.extend(other.deadlocks);
        self.blocked.extend(other.blocked);
        self.warnings.extend(other.warnings);
        self.is_partly_unseen |= other.is_partly_unseen;
    }

    pub fn blocked_ns(&self) -> u64 {
        self.locks.iter().fold(0, |sum, lock| sum.saturating_add(lock.stats.blocked_ns()))
    }
}
