//! From counts by address to the model. A source fills in `contents`, and `naming` gives names to its stacks and sites.

mod charges;
pub mod contents;
mod deadlocks;
mod groups;
mod idle;
mod naming;
pub mod window;

use super::native::NativeNames;
use crate::locks::model::Process;
use contents::Contents;
use naming::Naming;

/// A process with its locks, idle waits and problems, and nothing else.
pub fn describe(mut contents: Contents, names: &mut NativeNames, end_ns: Option<u64>) -> Process {
    let open_until = end_ns.filter(|_| !contents.counts_open_waits);
    open_until.into_iter().for_each(|end_ns| charges::charge_open_holds(&mut contents, end_ns));
    idle::set_apart(&mut contents, names, open_until);
    let mut naming = Naming::new(&contents, names);
    let (deadlocks, blocked) = deadlocks::find_deadlocks(&mut naming, end_ns);
    let (mut locks, mut idle) =
        (groups::gather(&contents.locks, &mut naming), groups::gather(&contents.idle, &mut naming));
    // Nothing creates a futex, so none has been counted.
    locks.iter_mut().for_each(|lock| lock.stats.lifetimes = lock.stats.lifetimes.max(1));
    idle.iter_mut().for_each(|group| group.stats.lifetimes = group.stats.lifetimes.max(1));
    Process {
        inversions: deadlocks::find_inversions(&mut naming),
        locks,
        idle,
        deadlocks,
        blocked,
        ..Process::default()
    }
}
