//! Who waited and who is to blame, by stack.

use super::contents::{Contents, Role, Sums};
use super::naming::Naming;
use crate::locks::model::{Behind, Charge, Frame, Stack, StackOf};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use tracekit_core::locks::file::layout::{FLAG_IDLE, FLAG_IN_CONDVAR};

/// One stack's holds are two rows if some have cost this many times as much as the rest, on average.
const STALL_FACTOR: u128 = 50;

/// Charges the holds that are still open with the waits that have not ended.
pub fn charge_open_holds(contents: &mut Contents, end_ns: u64) {
    let mut waits = HashMap::<u64, Vec<u64>>::new();
    for wait in contents
        .threads
        .iter()
        .flat_map(|thread| &thread.wait)
        .filter(|wait| wait.flags & (FLAG_IN_CONDVAR | FLAG_IDLE) == 0)
    {
        waits.entry(wait.lock.lifetime).or_default().push(wait.since_ns);
        let unfinished = contents.unfinished_ns.entry(wait.lock.site).or_default();
        *unfinished = unfinished.saturating_add(end_ns.saturating_sub(wait.since_ns));
    }
    for hold in contents.threads.iter().flat_map(|thread| &thread.holds) {
        let Some((open, waits)) = hold.open.zip(waits.get(&hold.lock.lifetime)) else { continue };
        let overlaps = waits.iter().map(|&since_ns| end_ns.saturating_sub(since_ns.max(open.since_ns)));
        let (count, ns) = (u64::from(!open.has_been_charged), overlaps.fold(0, u64::saturating_add));
        let role = if ns >= 1_000_000 { Role::Staller } else { Role::Holder };
        contents.charges.entry(hold.lock.site).or_default().push(Sums::new(
            role,
            hold.lock.stack,
            [count, ns, ns],
        ));
    }
}

type ByStack = BTreeMap<(Stack, Option<Stack>, StackOf), Charge>;

fn add_to(charges: &mut ByStack, charge: Charge) {
    let key = (charge.stack.clone(), charge.released_in.clone(), charge.stack_of);
    charges.entry(key).and_modify(|sum| sum.add(&charge)).or_insert(charge);
}

/// Holders or wakers, waiters, those that held while tries failed, and misuses.
pub fn charges_of(sites: &[u64], is_idle: bool, naming: &mut Naming<'_>) -> [Vec<Charge>; 4] {
    let [mut holders, mut stallers, mut waiters, mut refusers, mut misuses]: [ByStack; 5] =
        Default::default();
    for sums in sites.iter().flat_map(|site| naming.contents.charges.get(site)).flatten() {
        let charges = match sums.role {
            Role::Misuse => &mut misuses,
            role if is_idle != matches!(role, Role::Sleeper | Role::Waker) => continue,
            Role::Holder | Role::Waker => &mut holders,
            Role::Staller => &mut stallers,
            Role::Waiter | Role::Sleeper => &mut waiters,
            Role::Refuser => &mut refusers,
        };
        let behind = sums.behind.map(|(site, stack)| Behind {
            lock: naming.label(site).name(),
            stack: naming.stack(stack),
            wait_ns: sums.total_ns,
        });
        let charge = Charge {
            count: sums.count,
            wait_ns: sums.total_ns,
            wait_max_ns: sums.longest_ns,
            stack: naming.stack(sums.stack),
            stack_of: sums.stack_of,
            released_in: sums.released.map(|stack| naming.stack(stack)),
            behind: Vec::from_iter(behind),
            is_stall: false,
            is_estimate: sums.is_estimate,
        };
        add_to(charges, charge);
    }
    complete_acquisitions(&mut holders);
    let mut stalls = Vec::new();
    for (key, staller) in stallers {
        let is_far_worse = |rest: &Charge| {
            let [own, others] = [(&staller, rest), (rest, &staller)]
                .map(|(a, b)| u128::from(a.wait_ns) * u128::from(b.count));
            staller.count > 0 && rest.count > staller.count && own / STALL_FACTOR >= others
        };
        match holders.get(&key).is_some_and(is_far_worse) {
            true => stalls.push(Charge { is_stall: true, ..staller }),
            false => add_to(&mut holders, staller),
        }
    }
    [(holders, stalls), (waiters, Vec::new()), (refusers, Vec::new()), (misuses, Vec::new())]
        .map(|(charges, more)| Charge::worst_first(charges.into_values().chain(more).collect()))
}

/// Version 1 has only the lock call of a stack's first holds, and their release. Where that call and the callers of the
/// release make up the very stack that later holds were taken with, they are added to those.
fn complete_acquisitions(holders: &mut ByStack) {
    let partial: Vec<_> = holders.keys().filter(|(_, released, _)| released.is_some()).cloned().collect();
    for key in partial {
        let (taken, released) = (&key.0, key.1.as_deref().unwrap_or_default());
        let Some(taker) = taken.last().filter(|taker| !taker.is_wrapper) else { continue };
        let is_taker = |frame: &Rc<Frame>| frame.function == taker.function && frame.module == taker.module;
        // A function that ends with the unlock may have left its frame by then.
        let callers = &released[released.iter().position(is_taker).map_or(0, |position| position + 1)..];
        let whole = ([taken, callers].concat(), None, StackOf::Call);
        if holders.contains_key(&whole)
            && let Some(charge) = holders.remove(&key)
        {
            add_to(holders, Charge { stack: whole.0, released_in: None, ..charge });
        }
    }
}
