//! The parts of deadlocks, and of inversions of lock order and of priority.

use super::name::LockName;
use super::stack::Stack;
use std::cmp::Reverse;
use std::fmt;

/// A lock, and where and how a thread took it or asked for it.
#[derive(Clone)]
pub struct Use {
    pub name: LockName,
    pub address: u64,
    pub is_read: bool,
    pub stack: Stack,
}

impl Use {
    /// With the address, if other locks may have the same name.
    pub fn title(&self) -> String {
        match &self.name {
            LockName::Own(_) => self.name.to_string(),
            LockName::Class { class, .. } => format!("{class} #{}", self.address),
            LockName::Creator { .. } => format!("{:#x} of {}", self.address, self.name),
        }
    }
}

/// A thread that is blocked on a lock.
#[derive(Clone)]
pub struct Blocked {
    pub thread: u64,
    pub thread_name: String,
    pub wait_ns: Option<u64>,
    /// In a deadlock, what the thread before it waits for. A writer can be in the way just by waiting.
    pub holds: Option<Use>,
    pub wants: Use,
    /// Who has that lock, unless readers do or that is not known, and where it was taken.
    pub holder: Option<u64>,
    pub holder_stack: Stack,
    pub holder_name: Option<String>,
    /// `holder_stack` and that of `holds` only tell where their threads were seen during the holds.
    pub has_sampled_holds: bool,
}

impl Blocked {
    /// What a report says before `holder_stack`.
    pub fn holder_clause(&self) -> String {
        let name = self.holder_name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        match self.holder {
            None => "which a reader had taken at".into(),
            Some(holder) if self.holder_stack.is_empty() => format!("which thread {holder}{name} holds"),
            Some(holder) if self.has_sampled_holds => format!("which thread {holder}{name} holds, seen in"),
            Some(holder) => format!("which thread {holder}{name} had taken at"),
        }
    }

    /// Likewise before the stack of `holds`.
    pub fn hold_preposition(&self) -> &'static str {
        if self.has_sampled_holds { ", seen in" } else { " at" }
    }
}

/// One path of an inversion: a lock was asked for while another was held.
#[derive(Clone)]
pub struct Step {
    pub holds: Use,
    pub wants: Use,
}

/// A task of an RTOS. It displays with its priority, of which a higher one is more urgent.
#[derive(Clone, Default, PartialEq)]
pub struct Task {
    pub name: String,
    pub priority: Option<u32>,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.priority.map_or(Ok(()), |priority| write!(f, " (priority {priority})"))
    }
}

/// A task waited for a lock while less urgent tasks kept its holder from running.
#[derive(Clone, Default)]
pub struct PriorityInversion {
    pub lock: String,
    pub waiter: Task,
    pub holder: Task,
    /// The holder or, if that was waiting too, the last of the chain of holders.
    pub preempted: Task,
    /// Of the waits in which it happened.
    pub count: u64,
    pub wait_ns: u64,
    pub wait_max_ns: u64,
    /// When the longest began.
    pub worst_at_ns: u64,
    /// Each with its time on the processor, the longest first.
    pub ran_instead: Vec<(Task, u64)>,
}

impl PriorityInversion {
    pub fn inverted_ns(&self) -> u64 {
        self.ran_instead.iter().fold(0, |sum, run| sum.saturating_add(run.1))
    }

    pub fn add_run(&mut self, task: &Task, cpu_ns: u64) {
        match self.ran_instead.iter_mut().find(|run| run.0.name == task.name) {
            Some(run) => run.1 = run.1.saturating_add(cpu_ns),
            None => self.ran_instead.push((task.clone(), cpu_ns)),
        }
        self.ran_instead.sort_by_key(|run| Reverse(run.1));
    }

    pub fn add(&mut self, other: &Self) {
        if other.wait_max_ns > self.wait_max_ns {
            (self.wait_max_ns, self.worst_at_ns) = (other.wait_max_ns, other.worst_at_ns);
        }
        (self.count, self.wait_ns) = (self.count + other.count, self.wait_ns.saturating_add(other.wait_ns));
        other.ran_instead.iter().for_each(|(task, cpu_ns)| self.add_run(task, *cpu_ns));
    }
}
