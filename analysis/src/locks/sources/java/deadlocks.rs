//! The threads that are blocked at the end of the trace, and their cycles.

use super::contention::Sample;
use super::naming::Naming;
use crate::locks::model::{Blocked, Use};
use std::collections::HashMap;

/// A wait for a lock that never ended.
pub struct OpenWait {
    pub thread: u64,
    pub thread_name: String,
    pub object: u32,
    pub stack: u32,
    pub since_ns: u64,
    pub is_shared: bool,
    pub is_timed: bool,
    pub holder: Option<Sample>,
    pub holder_name: Option<String>,
}

/// The cycles, and the other threads.
pub fn find(mut waits: Vec<OpenWait>, end_ns: u64, naming: &Naming<'_>) -> (Vec<Vec<Blocked>>, Vec<Blocked>) {
    waits.sort_by_key(|wait| (wait.since_ns, wait.thread));
    let positions: HashMap<_, _> =
        waits.iter().enumerate().map(|(position, wait)| (wait.thread, position)).collect();
    // A blocked thread gives nothing back, so it still has what it was seen with after it blocked.
    let stuck_holder = |wait: &OpenWait| {
        let sample = wait.holder.filter(|_| !wait.is_timed)?;
        positions.get(&sample.holder).copied().filter(|&holder| waits[holder].since_ns <= sample.since_ns)
    };
    // A thread that has just got its lock is seen with it before its wait is over.
    let next: Vec<_> = waits
        .iter()
        .enumerate()
        .map(|(own, wait)| stuck_holder(wait).filter(|&holder| holder != own))
        .collect();

    let describe = |wait: &OpenWait, stack: u32, is_read: bool| Use {
        name: naming.name_of(wait.object),
        address: wait.object.into(),
        is_read,
        stack: naming.stacks.get(stack),
    };
    let holder_stack = |wait: &OpenWait| wait.holder.map_or(0, |sample| sample.stack);
    let blocked = |wait: &OpenWait, behind: Option<&OpenWait>| Blocked {
        thread: wait.thread,
        thread_name: wait.thread_name.clone(),
        wait_ns: Some(end_ns.saturating_sub(wait.since_ns)),
        holds: behind.map(|other| describe(other, holder_stack(other), false)),
        wants: describe(wait, wait.stack, wait.is_shared),
        holder: wait.holder.map(|sample| sample.holder),
        holder_stack: naming.stacks.get(holder_stack(wait)),
        holder_name: wait.holder_name.clone(),
        has_sampled_holds: true,
    };
    let (cycles, mut is_in_cycle) = (cycles_of(&next), vec![false; waits.len()]);
    cycles.iter().flatten().for_each(|&member| is_in_cycle[member] = true);
    let members_of = |cycle: &Vec<usize>| {
        let befores = cycle.iter().cycle().skip(cycle.len() - 1);
        cycle.iter().zip(befores).map(|(&own, &before)| blocked(&waits[own], Some(&waits[before]))).collect()
    };
    let others = waits.iter().zip(is_in_cycle).filter(|(_, is_in_cycle)| !is_in_cycle);
    (cycles.iter().map(members_of).collect(), others.map(|(wait, _)| blocked(wait, None)).collect())
}

/// Each thread waits for at most one other, so a walk from each finds them all.
fn cycles_of(next: &[Option<usize>]) -> Vec<Vec<usize>> {
    let (mut is_visited, mut cycles) = (vec![false; next.len()], Vec::new());
    for first in 0..next.len() {
        let (mut path, mut at) = (Vec::new(), Some(first));
        while let Some(position) = at.filter(|&position| !is_visited[position]) {
            is_visited[position] = true;
            path.push(position);
            at = next[position];
        }
        cycles.extend(
            path.iter().position(|&position| Some(position) == at).map(|start| path.split_off(start)),
        );
    }
    cycles
}
