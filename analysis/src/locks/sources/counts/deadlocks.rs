//! The threads that are blocked, their deadlocks, and lock-order inversions.

use super::contents::{Thread, Wait};
use super::naming::Naming;
use crate::locks::model::{Blocked, Step};
use crate::locks::sources::cycles::{self, Claim};
use tracekit_core::locks::file::layout::{FLAG_IN_CONDVAR, FLAG_KEEPS_READERS_OUT, FLAG_TIMED_WAIT, Use};

fn claim(lock: Use) -> Claim {
    Claim { lifetime: lock.lifetime, is_shared: lock.is_shared != 0, site: lock.site, stack: lock.stack }
}

pub fn find_inversions(naming: &mut Naming<'_>) -> Vec<Vec<Step>> {
    let orders = &naming.contents.orders;
    let steps = orders.iter().map(|order| cycles::Step {
        held: claim(order.held),
        wanted: claim(order.wanted),
        gates: order.others.iter().copied().map(claim).collect(),
        blocks_only_readers: false,
    });
    let mut describe = |position: usize| {
        let order = &orders[position];
        Step { holds: naming.describe(&order.held), wants: naming.describe(&order.wanted) }
    };
    let cycles = cycles::find(&steps.collect::<Vec<_>>());
    cycles.into_iter().map(|cycle| cycle.into_iter().map(&mut describe).collect()).collect()
}

/// The cycles, and the other threads that are blocked.
pub fn find_deadlocks(naming: &mut Naming<'_>, end_ns: Option<u64>) -> (Vec<Vec<Blocked>>, Vec<Blocked>) {
    let mut waiters: Vec<_> =
        naming.contents.threads.iter().filter_map(|thread| Some((thread, thread.wait.as_ref()?))).collect();
    let (mut steps, mut takers) = (Vec::new(), Vec::new());
    for &(thread, wait) in waiters.iter().filter(|(_, wait)| wait.flags & FLAG_TIMED_WAIT == 0) {
        // Such a writer keeps new readers out, as if it held the lock.
        let queued = (wait.flags & FLAG_KEEPS_READERS_OUT != 0).then_some((wait.lock, None));
        for (in_the_way, held) in thread.holds.iter().map(|hold| (hold.lock, Some(hold.lock))).chain(queued) {
            steps.push(cycles::Step {
                held: claim(in_the_way),
                // Every thread is shown, however like another it is.
                wanted: Claim { stack: thread.id, ..claim(wait.lock) },
                gates: Vec::new(),
                blocks_only_readers: held.is_none(),
            });
            takers.push((thread, wait, held));
        }
    }
    let mut describe = |(thread, wait, held): (&Thread, &Wait, Option<Use>)| Blocked {
        thread: thread.id,
        thread_name: thread.name.clone(),
        wait_ns: end_ns.map(|end_ns| end_ns.saturating_sub(wait.since_ns)),
        holds: held.map(|held| naming.describe(&held)),
        wants: naming.describe(&wait.lock),
        holder: wait.holder,
        holder_stack: naming.stack(wait.holder_stack),
        holder_name: None,
        has_sampled_holds: false,
    };
    let cycles = cycles::find(&steps).into_iter();
    let deadlocks: Vec<Vec<_>> =
        cycles.map(|cycle| cycle.into_iter().map(|step| describe(takers[step])).collect()).collect();
    // A thread in a condition wait is not blocked on its mutex until it is woken.
    waiters.retain(|(thread, wait)| {
        wait.flags & FLAG_IN_CONDVAR == 0
            && deadlocks.iter().flatten().all(|member| member.thread != thread.id)
    });
    waiters.sort_by_key(|(_, wait)| wait.since_ns);
    (deadlocks, waiters.into_iter().map(|(thread, wait)| describe((thread, wait, None))).collect())
}
