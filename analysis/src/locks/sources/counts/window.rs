//! Counts for a stretch of time, as the difference of two looks at a running program.

use super::charges::charge_open_holds;
use super::contents::{Contents, Role, Sums, Wait};
use std::collections::{BTreeMap, HashMap, HashSet};
use tracekit_core::locks::file::layout::{FLAG_IDLE, FLAG_IN_CONDVAR, KIND_SEMAPHORE};
use tracekit_core::locks::{Histogram, Measure};

/// Adds the part of a wait that lies before `end_ns` to the sums.
pub fn count_open_wait(contents: &mut Contents, wait: &Wait, end_ns: u64) {
    let is_in_condvar = wait.flags & FLAG_IN_CONDVAR != 0;
    let Some(site) = (if is_in_condvar { wait.condvar } else { Some(wait.lock.site) }) else { return };
    let (is_idle, ns) = (is_in_condvar || wait.flags & FLAG_IDLE != 0, end_ns.saturating_sub(wait.since_ns));
    let idle = contents.idle.iter_mut().find(|idle| is_idle && idle.site == site);
    let (role, total_ns) = match (idle, contents.locks.iter_mut().find(|lock| lock.site == site)) {
        (Some(idle), _) => (Role::Sleeper, &mut idle.wait_ns),
        (_, Some(lock)) if wait.lock.is_shared != 0 => (Role::Waiter, &mut lock.read_wait_ns),
        (_, Some(lock)) => (Role::Waiter, &mut lock.wait_ns),
        (None, None) => return,
    };
    *total_ns = total_ns.saturating_add(ns);
    contents.charges.entry(site).or_default().push(Sums::new(role, wait.lock.stack, [0, ns, ns]));
}

/// So that a wait which crosses an end of the stretch counts with the part inside it.
pub fn count_open_waits(contents: &mut Contents, end_ns: u64) {
    charge_open_holds(contents, end_ns);
    contents.unfinished_ns.clear();
    contents.counts_open_waits = true;
    let threads = std::mem::take(&mut contents.threads);
    for wait in threads.iter().flat_map(|thread| &thread.wait) {
        count_open_wait(contents, wait, end_ns);
    }
    contents.threads = threads;
}

/// A longest time that has not grown may be from before. It then gives way to what the rest allows.
pub fn subtract(now: &mut Contents, before: &Contents) {
    for (key, buckets) in &mut now.buckets {
        let mut counts = BTreeMap::<usize, i128>::new();
        for (sign, buckets) in [(1, Some(&*buckets)), (-1, before.buckets.get(key))] {
            buckets
                .into_iter()
                .flatten()
                .for_each(|&(bucket, count)| *counts.entry(bucket).or_default() += sign * i128::from(count));
        }
        *buckets = counts
            .into_iter()
            .filter_map(|(bucket, count)| {
                Some((bucket, u64::try_from(count).ok().filter(|&count| count > 0)?))
            })
            .collect();
    }
    let longest_left = |site, measure| {
        let last = now.buckets.get(&(site, measure)).and_then(|buckets| buckets.last());
        last.and_then(|&(bucket, _)| Histogram::bucket_ns(bucket, now.ticks_per_second)).unwrap_or(0)
    };
    macro_rules! take_away {
        ($new:ident, $old:ident; $($sum:ident)*; $($longest:ident by $bound:expr),*) => {
            $($new.$sum = $new.$sum.saturating_sub($old.$sum);)*
            $(if $new.$longest == $old.$longest { $new.$longest = $new.$longest.min($bound) })*
        };
    }
    let earlier: HashMap<_, _> = before.locks.iter().map(|old| (old.site, old)).collect();
    for (old, new) in now.locks.iter_mut().filter_map(|new| Some((earlier.get(&new.site)?, new))) {
        let (wait, hold) = (longest_left(new.site, Measure::Wait), longest_left(new.site, Measure::Hold));
        // A wait that was open has since run out.
        new.timeout_ns = new.timeout_ns.saturating_sub(old.wait_ns.saturating_sub(new.wait_ns));
        take_away!(new, old;
            acquired contended wait_ns hold_ns read_acquired read_contended read_wait_ns read_hold_ns owner_changes
            failed_tries timeouts timeout_ns inconsistent;
            wait_max_ns by wait.min(new.wait_ns), read_wait_max_ns by wait.min(new.read_wait_ns),
            hold_max_ns by hold.min(new.hold_ns), read_hold_max_ns by hold.min(new.read_hold_ns));
    }
    let earlier: HashMap<_, _> = before.idle.iter().map(|old| (old.site, old)).collect();
    for (old, new) in now.idle.iter_mut().filter_map(|new| Some((earlier.get(&new.site)?, new))) {
        take_away!(new, old;
            waits wait_ns contended_waits contended_ns signals broadcasts unheard_signals timeouts inconsistent;
            wait_max_ns by new.wait_ns, contended_max_ns by new.contended_ns);
    }
    let owned: HashSet<_> =
        now.locks.iter().filter(|lock| lock.kind < KIND_SEMAPHORE).map(|lock| lock.site).collect();
    for (&site, charges) in &mut now.charges {
        let earlier = merged(before.charges.get(&site).map_or(&[], Vec::as_slice));
        let difference = |(key, mut new): (Key, Sums)| {
            if let Some(old) = earlier.get(&key) {
                let bound =
                    if new.role == Role::Waiter { longest_left(site, Measure::Wait) } else { u64::MAX };
                take_away!(new, old; count total_ns; longest_ns by bound);
            }
            // Ticks are rounded to nanoseconds at each look.
            (new.count > 0 || new.total_ns > 100)
                .then(|| Sums { longest_ns: new.longest_ns.min(new.total_ns), ..new })
        };
        *charges = merged(charges).into_iter().filter_map(difference).collect();
        if !owned.contains(&site) {
            trim_wakers(charges);
        }
    }
}

/// The first wake-up of the stretch is charged with waiting from before it too, which makes it the longest.
fn trim_wakers(charges: &mut [Sums]) {
    let is_waker = |sums: &Sums| matches!(sums.role, Role::Waker | Role::Holder | Role::Staller);
    let is_waiter = |sums: &Sums| matches!(sums.role, Role::Waiter | Role::Sleeper);
    let total = |test: fn(&Sums) -> bool| {
        charges.iter().filter(|sums| test(sums)).map(|sums| sums.total_ns).fold(0, u64::saturating_add)
    };
    let mut excess_ns = total(is_waker).saturating_sub(total(is_waiter));
    charges.sort_by_key(|sums| !sums.longest_ns);
    for sums in charges.iter_mut().filter(|sums| is_waker(sums)) {
        let trimmed_ns = excess_ns.min(sums.total_ns);
        (sums.total_ns, excess_ns) = (sums.total_ns - trimmed_ns, excess_ns - trimmed_ns);
        sums.longest_ns = sums.longest_ns.min(sums.total_ns);
    }
}

type Key = (Role, u64, Option<(u64, u64)>, bool);

fn merged(charges: &[Sums]) -> HashMap<Key, Sums> {
    let mut all = HashMap::<Key, Sums>::new();
    for sums in charges {
        let add = |sum: &mut Sums| {
            (sum.count, sum.total_ns) =
                (sum.count.saturating_add(sums.count), sum.total_ns.saturating_add(sums.total_ns));
            (sum.longest_ns, sum.is_estimate) =
                (sum.longest_ns.max(sums.longest_ns), sum.is_estimate || sums.is_estimate);
        };
        all.entry((sums.role, sums.stack, sums.behind, sums.stack_of.preface().is_some()))
            .and_modify(add)
            .or_insert(*sums);
    }
    all
}
