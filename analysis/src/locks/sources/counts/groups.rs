//! From the counters of sites to the model's groups: a variable, or all the locks that one call made.

use super::charges::charges_of;
use super::contents::Contents;
use super::naming::{Label, Naming};
use crate::locks::model::{
    Distribution, Group, Kind, LockName, MutexProtocol, MutexType, RwLockPreference, Stack,
};
use std::collections::BTreeMap;
use tracekit_core::locks::file::layout::*;
use tracekit_core::locks::{self, CondvarStats, Histogram, LockStats, Measure, Stats};

/// What the entries of locks and of condition variables have in common.
pub struct Common {
    site: u64,
    kind_number: u32,
    is_idle: bool,
    marks: u64,
    wait_max_ns: u64,
    hold_max_ns: u64,
}

impl From<&LockStats> for Common {
    fn from(lock: &LockStats) -> Self {
        Self {
            site: lock.site,
            kind_number: lock.kind,
            is_idle: false,
            marks: lock.marks,
            wait_max_ns: lock.wait_max_ns.max(lock.read_wait_max_ns),
            hold_max_ns: lock.hold_max_ns.max(lock.read_hold_max_ns),
        }
    }
}

impl From<&CondvarStats> for Common {
    fn from(condvar: &CondvarStats) -> Self {
        Self {
            site: condvar.site,
            kind_number: condvar.kind,
            is_idle: true,
            marks: condvar.marks,
            wait_max_ns: 0,
            hold_max_ns: 0,
        }
    }
}

fn kind_of(number: u32, marks: u64) -> Kind {
    fn marked<T: Copy>(marks: u64, choices: &[(u64, T)], otherwise: T) -> T {
        choices.iter().find(|(mark, _)| marks & mark != 0).map_or(otherwise, |found| found.1)
    }
    const TYPES: [(u64, MutexType); 3] = [
        (MARK_RECURSIVE, MutexType::Recursive),
        (MARK_ERROR_CHECKING, MutexType::ErrorChecking),
        (MARK_ADAPTIVE, MutexType::Adaptive),
    ];
    const PROTOCOLS: [(u64, MutexProtocol); 2] =
        [(MARK_INHERIT, MutexProtocol::Inherit), (MARK_PROTECT, MutexProtocol::Protect)];
    const PREFERENCES: [(u64, RwLockPreference); 2] = [
        (MARK_PREFER_WRITER, RwLockPreference::Writer),
        (MARK_PREFER_WRITER_NONRECURSIVE, RwLockPreference::WriterNonrecursive),
    ];
    match number {
        KIND_SEMAPHORE => Kind::Semaphore,
        KIND_FUTEX => Kind::Futex,
        KIND_JOIN => Kind::Join,
        KIND_BARRIER => Kind::Barrier,
        _ if number == locks::Kind::Condvar as u32 => Kind::Condvar,
        _ if number == locks::Kind::SpinLock as u32 => Kind::SpinLock,
        _ if number == locks::Kind::RwLock as u32 => {
            Kind::RwLock(marked(marks, &PREFERENCES, RwLockPreference::Reader))
        }
        _ => Kind::Mutex(
            marked(marks, &TYPES, MutexType::Normal),
            marked(marks, &PROTOCOLS, MutexProtocol::None),
        ),
    }
}

struct Members<S> {
    name: LockName,
    stats: S,
    sites: Vec<u64>,
}

pub fn gather<S: Stats + Copy>(entries: &[S], naming: &mut Naming<'_>) -> Vec<Group<S>>
where
    for<'r> Common: From<&'r S>,
{
    let mut by_site = BTreeMap::<_, S>::new();
    for entry in entries {
        let Common { site, kind_number: kind, .. } = entry.into();
        by_site.entry((site, kind)).and_modify(|sum| sum.add(entry)).or_insert(*entry);
    }
    let mut groups = BTreeMap::<_, Members<S>>::new();
    for ((site, kind), stats) in by_site {
        let label = naming.label(site);
        let name = label.name();
        let members = groups.entry((label, kind)).and_modify(|members| members.stats.add(&stats));
        members.or_insert(Members { name, stats, sites: Vec::new() }).sites.push(site);
    }
    let mut namesakes = BTreeMap::<_, Vec<_>>::new();
    for ((label, _), members) in &mut groups {
        if let Label::Creator(calls) = label {
            namesakes.entry(members.name.to_string()).or_default().push((calls, &mut members.name));
        }
    }
    namesakes.into_values().for_each(tell_apart);
    groups.into_values().map(|members| describe(members, naming)).collect()
}

/// By the first call in which they differ.
fn tell_apart(namesakes: Vec<(&Stack, &mut LockName)>) {
    let first = namesakes[0].0;
    let differs = |&depth: &usize| namesakes.iter().any(|(calls, _)| calls.get(depth) != first.get(depth));
    let Some(depth) = (0..=first.len()).find(differs) else { return };
    for (calls, name) in namesakes {
        if let LockName::Creator { place, .. } = name {
            *place = calls.get(depth).map(|call| call.place());
        }
    }
}

fn describe<S>(Members { name, stats, sites }: Members<S>, naming: &mut Naming<'_>) -> Group<S>
where
    for<'r> Common: From<&'r S>,
{
    let Common { kind_number, is_idle, marks, wait_max_ns, hold_max_ns, .. } = (&stats).into();
    let (kind, [holders, waiters, refusers, misuses]) =
        (kind_of(kind_number, marks), charges_of(&sites, is_idle, naming));
    let (contents, unfinished) =
        (naming.contents, sites.iter().filter_map(|site| naming.contents.unfinished_ns.get(site)));
    let unfinished_wait_ns = unfinished.filter(|_| !is_idle).copied().fold(0, u64::saturating_add);
    // The waiters also have the waits that ran out.
    let wait_max_ns = waiters.iter().map(|charge| charge.wait_max_ns).fold(wait_max_ns, u64::max);
    Group {
        name,
        kind,
        stats,
        is_real_time: marks & MARK_REAL_TIME != 0,
        origin: sites.first().map(|&site| naming.origin(site)).unwrap_or_default(),
        waits: distribution(&sites, Measure::Wait, wait_max_ns, contents)
            .filter(|_| !is_idle && !waiters.is_empty()),
        holds: distribution(&sites, Measure::Hold, hold_max_ns, contents),
        has_sampled_holds: marks & MARK_SAMPLED != 0 || contents.summary.sample > 1,
        has_unseen_holds: marks & MARK_UNSEEN_HOLDS != 0
            || contents.is_estimate
            || matches!(kind, Kind::Semaphore | Kind::Futex),
        has_only_waits: kind == Kind::Futex || contents.is_estimate,
        is_estimate: contents.is_estimate,
        has_unknown_purpose: sites.iter().all(|site| contents.unsure_sites.contains(site)),
        is_like_lock: sites.iter().any(|site| contents.like_locks.contains(site)),
        unfinished_wait_ns,
        holders,
        waiters,
        refusers,
        misuses,
    }
}

fn distribution(sites: &[u64], measure: Measure, max_ns: u64, contents: &Contents) -> Option<Distribution> {
    let mut buckets = BTreeMap::<usize, u64>::new();
    for &(bucket, count) in sites.iter().flat_map(|&site| contents.buckets.get(&(site, measure))).flatten() {
        buckets.entry(bucket).and_modify(|sum| *sum = sum.saturating_add(count)).or_insert(count);
    }
    let mut histogram = Histogram::default();
    buckets.iter().for_each(|(&bucket, &count)| histogram.add(bucket, count));
    let percentile = |percent| Some(histogram.percentile_ns(percent, contents.ticks_per_second)?.min(max_ns));
    let (median_ns, p99_ns) = (percentile(50)?, percentile(99)?);
    let duration_ns = |bucket| Some(Histogram::bucket_ns(bucket, contents.ticks_per_second)?.min(max_ns));
    let buckets = buckets.into_iter().filter(|&(_, count)| count > 0);
    let buckets = buckets.filter_map(|(bucket, count)| Some((duration_ns(bucket)?, count)));
    Some(Distribution { median_ns, p99_ns, max_ns, buckets: buckets.collect() })
}
