//! Sets the waits of threads that have nothing to do apart from contention.

use super::contents::{Contents, Role, Site, Wait};
use super::naming::{Label, Naming};
use super::window::count_open_wait;
use crate::locks::model::{Purpose, StackOf, purpose_of};
use crate::locks::sources::native::NativeNames;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use tracekit_core::locks::file::layout::*;
use tracekit_core::locks::{CondvarStats, LockStats};

/// Waits that have not ended are counted up to `open_until`, if they are idle.
pub fn set_apart(contents: &mut Contents, names: &mut NativeNames, open_until: Option<u64>) {
    let Verdicts { idle_sites, unsure_sites, namesakes } = judge(&mut Naming::new(contents, names));
    contents.sites.extend(namesakes);
    contents.unsure_sites = unsure_sites;
    settle_semaphores(contents);
    let mut threads = std::mem::take(&mut contents.threads);
    for thread in &mut threads {
        let is_idle = |wait: &Wait| {
            wait.flags & (FLAG_IDLE | FLAG_IN_CONDVAR) != 0 || idle_sites.contains(&wait.lock.site)
        };
        if let Some((wait, end_ns)) = thread.wait.as_ref().filter(|wait| is_idle(wait)).zip(open_until) {
            count_open_wait(contents, wait, end_ns);
        }
        // A condition wait still wants its mutex, and so can be part of a deadlock.
        thread.wait.take_if(|wait| is_idle(wait) && wait.flags & FLAG_IN_CONDVAR == 0);
    }
    contents.threads = threads;
    for lock in contents.locks.iter_mut().filter(|lock| idle_sites.contains(&lock.site)) {
        let charges = contents.charges.entry(lock.site).or_default();
        for sums in charges.iter_mut() {
            match sums.role {
                Role::Waiter => sums.role = Role::Sleeper,
                Role::Holder | Role::Staller => (sums.role, sums.stack_of) = (Role::Waker, StackOf::Call),
                _ => {}
            }
        }
        let count_of = |role| {
            charges
                .iter()
                .filter(|sums| sums.role == role)
                .map(|sums| sums.count)
                .fold(0, u64::saturating_add)
        };
        let mut idle = CondvarStats::default();
        (idle.id, idle.site, idle.kind, idle.address, idle.lifetimes) =
            (lock.id, lock.site, lock.kind, lock.address, lock.lifetimes);
        (idle.waits, idle.signals, idle.timeouts) =
            (count_of(Role::Sleeper), count_of(Role::Waker), lock.timeouts);
        (idle.wait_ns, idle.wait_max_ns) = (
            lock.blocked_ns(),
            charges
                .iter()
                .filter(|sums| sums.role == Role::Sleeper)
                .map(|sums| sums.longest_ns)
                .fold(0, u64::max),
        );
        contents.idle.push(idle);
        contents.unfinished_ns.remove(&lock.site);
        (lock.contended, lock.wait_ns, lock.wait_max_ns, lock.timeouts, lock.timeout_ns) = Default::default();
    }
    // A parking mutex is still a mutex.
    contents.locks.retain(|lock| match lock.kind {
        _ if contents.is_estimate => !idle_sites.contains(&lock.site),
        KIND_SEMAPHORE => {
            lock.marks & MARK_USED_AS_LOCK != 0
                || lock.blocked_ns() > 0
                || contents.unfinished_ns.contains_key(&lock.site)
        }
        KIND_FUTEX | KIND_JOIN | KIND_BARRIER => !idle_sites.contains(&lock.site),
        _ => true,
    });
    contents.idle.retain(|idle| {
        idle.kind == tracekit_core::locks::Kind::Condvar as u32 || idle.waits > 0 || idle.wait_ns > 0
    });
}

/// A semaphore that another process has made is not known to be a lock until this one has posted it.
fn settle_semaphores(contents: &mut Contents) {
    let is_lock =
        |lock: &&mut LockStats| lock.marks & (MARK_USED_AS_LOCK | MARK_USED_AS_SIGNAL) == MARK_USED_AS_LOCK;
    for lock in contents.locks.iter_mut().filter(is_lock) {
        for idle in contents.idle.extract_if(.., |idle| idle.site == lock.site) {
            (lock.contended, lock.wait_ns) =
                (lock.contended.saturating_add(idle.waits), lock.wait_ns.saturating_add(idle.wait_ns));
            lock.wait_max_ns = lock.wait_max_ns.max(idle.wait_max_ns);
        }
        let charges = contents.charges.get_mut(&lock.site).into_iter().flatten();
        charges.filter(|sums| sums.role == Role::Sleeper).for_each(|sums| sums.role = Role::Waiter);
    }
}

struct Verdicts {
    idle_sites: HashSet<u64>,
    /// No name has told whether these are idle.
    unsure_sites: HashSet<u64>,
    /// For the sites of one lock, the one that names it.
    namesakes: HashMap<u64, Site>,
}

fn judge(naming: &mut Naming<'_>) -> Verdicts {
    let contents = naming.contents;
    let is_parking = |lock: &&LockStats| {
        let is_own = |wait: &&Wait| wait.lock.site == lock.site && wait.flags & FLAG_IN_CONDVAR == 0;
        let blocked =
            || contents.threads.iter().flat_map(|thread| &thread.wait).filter(is_own).count() as u64;
        [KIND_JOIN, KIND_BARRIER].contains(&lock.kind)
            || (contents.parking.contains(&lock.site) && blocked() <= lock.lifetimes.max(1))
    };
    let mut idle_sites: HashSet<_> = contents.locks.iter().filter(is_parking).map(|lock| lock.site).collect();
    let futexes: HashSet<_> =
        contents.locks.iter().filter(|lock| lock.kind == KIND_FUTEX).map(|lock| lock.site).collect();
    let mut waits = HashMap::<u64, [u128; 2]>::new();
    for word in &contents.words {
        let [all, lock_like] = waits.entry(word.site).or_default();
        (*all, *lock_like) = (*all + u128::from(word.waits), *lock_like + u128::from(word.lock_like_waits));
    }
    let (mut namesakes, mut unsure_sites) = (HashMap::new(), HashSet::new());
    for sites in sites_by_lock(contents) {
        let [all, lock_like] = [0, 1].map(|which| sites.iter().map(|site| waits[site][which]).sum::<u128>());
        // A lock's waiter goes on to wake the next. Not each does, since one may have to wait again or be the last.
        let by_conduct = if lock_like * 8 >= all.max(1) { Purpose::Lock } else { Purpose::Idle };
        let mut labelled = Vec::<(Purpose, Label, u64, Site)>::new();
        for (site, own) in sites.into_iter().filter_map(|site| Some((site, *contents.sites.get(&site)?))) {
            let Site::Waiter { stack, .. } = own else { continue };
            let named = purpose_of(&naming.whole_stack(stack));
            let purpose =
                if idle_sites.contains(&site) { Purpose::Idle } else { named.unwrap_or(by_conduct) };
            unsure_sites.extend(
                (named.is_none() && !idle_sites.contains(&site) && futexes.contains(&site)).then_some(site),
            );
            idle_sites.extend((purpose == Purpose::Idle).then_some(site));
            labelled.push((purpose, naming.label(site), site, own));
        }
        labelled.sort_by_cached_key(|(_, label, ..)| label.name().to_string());
        for (purpose, _, site, _) in &labelled {
            namesakes.extend(labelled.iter().find(|first| first.0 == *purpose).map(|first| (*site, first.3)));
        }
    }
    Verdicts { idle_sites, unsure_sites, namesakes }
}

/// Sites are of one lock if different threads have waited on one word there. A word that only one thread waits on may be
/// that thread's own, and serve for every lock.
fn sites_by_lock(contents: &Contents) -> Vec<Vec<u64>> {
    let mut by_address = BTreeMap::<u64, (BTreeSet<u64>, Vec<u64>)>::new();
    let mut same_lock = petgraph::graphmap::UnGraphMap::<u64, ()>::new();
    let addresses: HashSet<_> = contents.words.iter().map(|word| word.address).collect();
    for word in &contents.words {
        // An rwlock may have its writers wait on the word after its readers'.
        let first = Some(word.address.wrapping_sub(4)).filter(|before| addresses.contains(before));
        let (threads, sites) = by_address.entry(first.unwrap_or(word.address)).or_default();
        threads.insert(word.thread);
        sites.push(same_lock.add_node(word.site));
    }
    for (_, sites) in by_address.into_values().filter(|(threads, _)| threads.len() > 1) {
        sites.windows(2).for_each(|pair| _ = same_lock.add_edge(pair[0], pair[1], ()));
    }
    petgraph::algo::kosaraju_scc(&same_lock)
}
