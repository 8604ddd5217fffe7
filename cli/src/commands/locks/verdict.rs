//! `--fail-on`: what makes a test suite fail.

use tracekit_analysis::locks::model::{LockProfile, Process};
use tracekit_analysis::text::time::parse_argument;
use tracekit_analysis::text::units::{counted, duration};

pub const FAILED_STATUS: i32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Deadlock,
    Inversion,
    PriorityInversion,
    Inconsistent,
    /// More than these nanoseconds, in all processes together.
    Wait(u64),
}

impl Fault {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match text.trim() {
            "deadlock" => Ok(Self::Deadlock),
            "inversion" => Ok(Self::Inversion),
            "priority-inversion" => Ok(Self::PriorityInversion),
            "inconsistent" => Ok(Self::Inconsistent),
            other => {
                let time = other
                    .strip_prefix("wait=")
                    .ok_or("expected deadlock, inversion, priority-inversion, inconsistent or wait=TIME")?;
                parse_argument(time).map(Self::Wait)
            }
        }
    }

    /// In words, if the profile has it.
    pub fn found_in(self, profile: &LockProfile) -> Option<String> {
        let total =
            |amount: fn(&Process) -> u64| profile.processes.iter().map(amount).fold(0, u64::saturating_add);
        let some = |count, noun| (count > 0).then(|| counted(count, noun));
        match self {
            Self::Deadlock => some(total(|process| process.deadlocks.len() as u64), "deadlock"),
            Self::Inversion => some(total(|process| process.inversions.len() as u64), "lock-order inversion"),
            Self::PriorityInversion => {
                some(total(|process| process.priority_inversions.len() as u64), "priority inversion")
            }
            Self::Inconsistent => some(total(inconsistent_uses), "inconsistent use"),
            Self::Wait(most_ns) => {
                let waited_ns = total(waiting_ns);
                (waited_ns > most_ns).then(|| {
                    format!("{} of waiting, which is over {}", duration(waited_ns), duration(most_ns))
                })
            }
        }
    }
}

fn inconsistent_uses(process: &Process) -> u64 {
    let of_locks = process.locks.iter().map(|lock| lock.stats.inconsistent);
    of_locks.chain(process.idle.iter().map(|idle| idle.stats.inconsistent)).fold(0, u64::saturating_add)
}

/// With that of the threads that were still blocked at the end.
fn waiting_ns(process: &Process) -> u64 {
    process.locks.iter().map(|lock| lock.waiting_ns()).fold(0, u64::saturating_add)
}
