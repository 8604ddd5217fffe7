//! The threads that are blocked, their deadlocks, and lock-order inversions.

use super::aggregates::Aggregates;
use super::mapping::text_of;
use crate::locks::model::{Blocked, Step};
use crate::locks::sources::cycles::{self, Claim};
use tracekit_core::locks::LockStats;
use tracekit_core::locks::file::Reader;
use tracekit_core::locks::file::layout::{MARK_PREFER_WRITER_NONRECURSIVE, Timeout, Use, Waiter};

/// Those that are the same at two looks, and so were all blocked at one instant.
pub fn blocked_threads(reader: &Reader<'_>) -> Vec<Waiter> {
    let first_look: Vec<_> = reader.waiters().collect();
    reader.waiters().zip(first_look).filter_map(|(now, first)| now.filter(|_| now == first)).collect()
}

fn claim(lock: Use) -> Claim {
    Claim { lifetime: lock.lifetime, is_shared: lock.is_shared != 0, site: lock.site, stack: lock.stack }
}

pub fn find_inversions(aggregates: &mut Aggregates<'_>) -> Vec<Vec<Step>> {
    let orders = std::mem::take(&mut aggregates.orders);
    let steps = orders.iter().map(|&(held, wanted)| cycles::Step {
        held: claim(held),
        wanted: claim(wanted),
        blocks_only_readers: false,
    });
    let mut describe = |position: usize| {
        let (held, wanted) = &orders[position];
        Step { holds: aggregates.describe(held), wants: aggregates.describe(wanted) }
    };
    let cycles = cycles::find(&steps.collect::<Vec<_>>());
    cycles.into_iter().map(|cycle| cycle.into_iter().map(&mut describe).collect()).collect()
}

/// The cycles, and the other threads that are blocked.
pub fn find_deadlocks(
    waiters: &[Waiter],
    locks: &[LockStats],
    aggregates: &mut Aggregates<'_>,
    end_ns: Option<u64>,
) -> (Vec<Vec<Blocked>>, Vec<Blocked>) {
    let prefers_writers = |address| {
        locks.iter().any(|lock| {
            lock.address == address && lock.is_live != 0 && lock.marks & MARK_PREFER_WRITER_NONRECURSIVE != 0
        })
    };
    let (mut steps, mut takers) = (Vec::new(), Vec::new());
    for waiter in waiters.iter().filter(|waiter| waiter.timeout != Timeout::AtDeadline as u64) {
        let wanted = waiter.wanted;
        // Such a writer keeps new readers out, as if it held the lock.
        let queued = Some(wanted).filter(|lock| lock.is_shared == 0 && prefers_writers(lock.address));
        let holds = waiter.holds.iter().take(waiter.hold_count as usize);
        let holds = holds.map(|&held| (held, Some(held))).chain(queued.map(|lock| (lock, None)));
        for (in_the_way, held) in holds {
            // Every thread is shown, however like another it is.
            let like_no_other = Claim { stack: waiter.thread, ..claim(wanted) };
            steps.push(cycles::Step {
                held: claim(in_the_way),
                wanted: like_no_other,
                blocks_only_readers: held.is_none(),
            });
            takers.push((waiter, held));
        }
    }
    let mut describe = |(waiter, held): (&Waiter, Option<Use>)| Blocked {
        thread: waiter.thread,
        thread_name: text_of(&waiter.name),
        wait_ns: end_ns.map(|end_ns| end_ns.saturating_sub(waiter.since_ns)),
        holds: held.map(|held| aggregates.describe(&held)),
        wants: aggregates.describe(&waiter.wanted),
        holder: Some(waiter.holder).filter(|&holder| holder != u64::MAX),
        holder_stack: aggregates.call_at(waiter.holder_address),
    };
    let cycles = cycles::find(&steps).into_iter();
    let deadlocks: Vec<Vec<_>> =
        cycles.map(|cycle| cycle.into_iter().map(|step| describe(takers[step])).collect()).collect();
    // A thread in a condition wait is not blocked on its mutex until it is woken.
    let mut others: Vec<_> =
        waiters.iter().filter(|waiter| waiter.timeout != Timeout::InCondvar as u64).collect();
    others.retain(|waiter| deadlocks.iter().flatten().all(|member| member.thread != waiter.thread));
    others.sort_by_key(|waiter| waiter.since_ns);
    (deadlocks, others.into_iter().map(|waiter| describe((waiter, None))).collect())
}
