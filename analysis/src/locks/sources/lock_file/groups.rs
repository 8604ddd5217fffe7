//! From the counters of sites to the model's groups: a variable, or all the locks that one call made.

use super::charges::charges_of;
use super::contents::Contents;
use super::naming::{Label, Naming};
use crate::locks::model::{
    Distribution, Group, Kind, LockName, MutexProtocol, MutexType, RwLockPreference, Stack,
};
use std::collections::{BTreeMap, HashSet};
use tracekit_core::locks::file::layout::*;
use tracekit_core::locks::{self, CondvarStats, Histogram, LockStats, Measure, Stats};

/// What the entries of locks and of condition variables have in common.
pub struct Common {
    address: u64,
    site: u64,
    kind_number: u32,
    kind: Kind,
    marks: u64,
    wait_max_ns: u64,
    hold_max_ns: u64,
}

impl From<&LockStats> for Common {
    fn from(lock: &LockStats) -> Self {
        Self {
            address: lock.address,
            site: lock.site,
            kind_number: lock.kind,
            kind: kind_of(lock),
            marks: lock.marks,
            wait_max_ns: lock.wait_max_ns.max(lock.read_wait_max_ns),
            hold_max_ns: lock.hold_max_ns.max(lock.read_hold_max_ns),
        }
    }
}

impl From<&CondvarStats> for Common {
    fn from(condvar: &CondvarStats) -> Self {
        Self {
            address: condvar.address,
            site: condvar.site,
            kind_number: condvar.kind,
            kind: Kind::Condvar,
            marks: condvar.marks,
            wait_max_ns: 0,
            hold_max_ns: 0,
        }
    }
}

fn kind_of(lock: &LockStats) -> Kind {
    fn marked<T: Copy>(lock: &LockStats, choices: &[(u64, T)], otherwise: T) -> T {
        choices.iter().find(|(mark, _)| lock.marks & mark != 0).map_or(otherwise, |found| found.1)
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
    if lock.kind == locks::Kind::RwLock as u32 {
        Kind::RwLock(marked(lock, &PREFERENCES, RwLockPreference::Reader))
    } else if lock.kind == locks::Kind::SpinLock as u32 {
        Kind::SpinLock
    } else {
        Kind::Mutex(marked(lock, &TYPES, MutexType::Normal), marked(lock, &PROTOCOLS, MutexProtocol::None))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Variable { site: u64 },
    Calls(Stack),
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
        // One wrapper may make all of a program's locks, so those that cost something are kept apart.
        let label = match label {
            Label::Creator(calls) if !naming.contents.charges.contains_key(&site) => {
                Label::Creator(calls.into_iter().take(1).collect())
            }
            label => label,
        };
        let name = label.name();
        let identity = match label {
            Label::Variable(_) => Identity::Variable { site },
            Label::Creator(calls) => Identity::Calls(calls),
        };
        let members = groups.entry((identity, kind)).and_modify(|members| members.stats.add(&stats));
        members.or_insert(Members { name, stats, sites: Vec::new() }).sites.push(site);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    for members in with_repeated_names(&mut groups) {
        if let LockName::Creator { address, .. } = &mut members.name {
            *address = Some(Common::from(&members.stats).address);
        }
    }
    groups.into_iter().map(|members| describe(members, naming)).collect()
}

/// Those whose name reads the same as another's.
fn with_repeated_names<S>(groups: &mut [Members<S>]) -> impl Iterator<Item = &mut Members<S>> {
    let names: Vec<_> = groups.iter().map(|members| members.name.to_string()).collect();
    let mut seen = HashSet::new();
    let repeated: HashSet<_> = names.iter().filter(|&name| !seen.insert(name)).cloned().collect();
    groups.iter_mut().zip(names).filter_map(move |(group, name)| repeated.contains(&name).then_some(group))
}

fn describe<S>(Members { name, stats, sites }: Members<S>, naming: &mut Naming<'_>) -> Group<S>
where
    for<'r> Common: From<&'r S>,
{
    let [holders, waiters, refusers, misuses] = charges_of(&sites, naming);
    let (contents, unfinished) =
        (naming.contents, sites.iter().filter_map(|site| naming.contents.unfinished_ns.get(site)));
    let unfinished_wait_ns = unfinished.copied().fold(0, u64::saturating_add);
    let Common { kind, marks, wait_max_ns, hold_max_ns, .. } = (&stats).into();
    // The waiters also have the waits that ran out.
    let wait_max_ns = waiters.iter().map(|charge| charge.wait_max_ns).fold(wait_max_ns, u64::max);
    Group {
        name,
        kind,
        stats,
        is_real_time: marks & MARK_REAL_TIME != 0,
        origin: sites.first().map(|&site| naming.origin(site)).unwrap_or_default(),
        waits: distribution(&sites, Measure::Wait, wait_max_ns, contents),
        holds: distribution(&sites, Measure::Hold, hold_max_ns, contents),
        has_sampled_holds: marks & MARK_SAMPLED != 0 || contents.summary.sample > 1,
        has_unseen_holds: marks & MARK_UNSEEN_HOLDS != 0,
        unfinished_wait_ns,
        holders,
        waiters,
        refusers,
        misuses,
    }
}

fn distribution(sites: &[u64], measure: Measure, max_ns: u64, contents: &Contents) -> Option<Distribution> {
    let buckets: Vec<_> =
        sites.iter().flat_map(|&site| contents.buckets.get(&(site, measure))).flatten().copied().collect();
    let mut histogram = Histogram::default();
    buckets.iter().for_each(|&(bucket, count)| histogram.add(bucket, count));
    let percentile = |percent| Some(histogram.percentile_ns(percent, contents.ticks_per_second)?.min(max_ns));
    let (median_ns, p99_ns) = (percentile(50)?, percentile(99)?);
    let duration_ns = |bucket| Some(Histogram::bucket_ns(bucket, contents.ticks_per_second)?.min(max_ns));
    let buckets = buckets.into_iter().filter(|&(_, count)| count > 0);
    let buckets = buckets.filter_map(|(bucket, count)| Some((duration_ns(bucket)?, count)));
    Some(Distribution { median_ns, p99_ns, max_ns, buckets: buckets.collect() })
}
