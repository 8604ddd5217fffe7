//! The rows of a report: a variable, or all the locks that one place made.

use super::tallies::{Label, Role, Tallies};
use crate::commands::locks::image::mark;
use crate::commands::locks::names::Stack;
use serde::Serialize;
use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use tracekit_core::locks::{CondvarStats, Histogram, LockStats, Measure, Row};

/// What one stack waited, or made others wait.
#[derive(Clone, Serialize)]
pub struct Charge {
    pub count: u64,
    pub wait_ns: u64,
    pub wait_max_ns: u64,
    pub stack: Stack,
}

#[derive(Clone, Serialize)]
pub struct Spread {
    #[serde(rename = "p50_ns")]
    pub median_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
    /// Lengths in nanoseconds, each within a sixteenth, and how many there were of each.
    #[serde(skip)]
    pub lengths: Vec<(u64, u64)>,
}

#[derive(Clone)]
pub struct Group<R> {
    pub name: String,
    pub stats: R,
    pub marks: u64,
    /// Where its first lock was created or first used.
    pub origin: Stack,
    pub waits: Option<Spread>,
    pub holds: Option<Spread>,
    /// The worst first, in each.
    pub holders: Vec<Charge>,
    pub waiters: Vec<Charge>,
    pub misuses: Vec<Charge>,
}

impl<R> Group<R> {
    pub fn is_real_time(&self) -> bool {
        self.marks & mark::REAL_TIME != 0
    }
}

/// What locks and condition variables have in common.
pub struct Facts {
    address: u64,
    site: u64,
    kind: u32,
    marks: u64,
    wait_max_ns: u64,
    hold_max_ns: u64,
}

impl From<&LockStats> for Facts {
    fn from(lock: &LockStats) -> Self {
        let (wait_max_ns, hold_max_ns) =
            (lock.wait_max_ns.max(lock.read_wait_max_ns), lock.hold_max_ns.max(lock.read_hold_max_ns));
        Self {
            address: lock.address,
            site: lock.site,
            kind: lock.kind,
            marks: lock.marks,
            wait_max_ns,
            hold_max_ns,
        }
    }
}

impl From<&CondvarStats> for Facts {
    fn from(condvar: &CondvarStats) -> Self {
        Self {
            address: condvar.address,
            site: condvar.site,
            kind: condvar.kind,
            marks: condvar.marks,
            wait_max_ns: 0,
            hold_max_ns: 0,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Variable { site: u64 },
    Calls(Stack),
}

struct Members<R> {
    name: String,
    stats: R,
    sites: Vec<u64>,
}

pub fn gather<R: Row + Copy>(rows: &[R], tallies: &mut Tallies<'_>) -> Vec<Group<R>>
where
    for<'r> Facts: From<&'r R>,
{
    let mut by_site = BTreeMap::<_, R>::new();
    for row in rows {
        let Facts { site, kind, .. } = row.into();
        by_site.entry((site, kind)).and_modify(|sum| sum.add(row)).or_insert(*row);
    }
    let mut groups = BTreeMap::<_, Members<R>>::new();
    for ((site, kind), stats) in by_site {
        let label = tallies.label(site);
        let name = label.name();
        let identity = match label {
            Label::Variable(_) => Identity::Variable { site },
            // One wrapper may make all of a program's locks, so those that cost something are kept apart.
            Label::Creator(calls) if tallies.charges.contains_key(&site) => Identity::Calls(calls),
            Label::Creator(calls) => Identity::Calls(calls.into_iter().take(1).collect()),
        };
        let members = groups.entry((identity, kind)).and_modify(|members| members.stats.add(&stats));
        members.or_insert(Members { name, stats, sites: Vec::new() }).sites.push(site);
    }
    let mut groups: Vec<_> = groups.into_iter().map(|((identity, _), members)| (identity, members)).collect();
    extend_repeated_names(&mut groups, |identity, _| match identity {
        Identity::Calls(calls) => calls.iter().skip(1).next_back().map(|caller| format!(" <- {caller}")),
        Identity::Variable { .. } => None,
    });
    extend_repeated_names(&mut groups, |identity, stats| {
        matches!(identity, Identity::Calls(_)).then(|| format!(" at {:#x}", Facts::from(stats).address))
    });
    groups.into_iter().map(|(_, members)| describe(members, tallies)).collect()
}

fn extend_repeated_names<R>(
    groups: &mut [(Identity, Members<R>)],
    ending: impl Fn(&Identity, &R) -> Option<String>,
) {
    let mut seen = HashSet::new();
    let names = groups.iter().map(|(_, members)| &members.name);
    let repeated: HashSet<String> = names.filter(|&name| !seen.insert(name)).cloned().collect();
    for (identity, members) in groups.iter_mut().filter(|(_, members)| repeated.contains(&members.name)) {
        members.name += &ending(identity, &members.stats).unwrap_or_default();
    }
}

fn describe<R>(Members { name, stats, sites }: Members<R>, tallies: &mut Tallies<'_>) -> Group<R>
where
    for<'r> Facts: From<&'r R>,
{
    let [mut holders, mut waiters, mut misuses]: [BTreeMap<Stack, Charge>; 3] = Default::default();
    for (role, tally) in
        sites.iter().flat_map(|site| tallies.charges.get(site)).flatten().copied().collect::<Vec<_>>()
    {
        let (charges, stack) = match role {
            Role::Holder { taken, released } => (&mut holders, tallies.holder_stack(taken, released)),
            Role::Waiter { stack } => (&mut waiters, tallies.stack(stack)),
            Role::Misuse { stack } => (&mut misuses, tallies.stack(stack)),
        };
        let charge =
            Charge { count: tally.count, wait_ns: tally.total_ns, wait_max_ns: tally.longest_ns, stack };
        charges.entry(charge.stack.clone()).and_modify(|sum| sum.add(&charge)).or_insert(charge);
    }
    let [holders, waiters, misuses] =
        [holders, waiters, misuses].map(|charges| Charge::worst_first(charges.into_values().collect()));
    let Facts { marks, wait_max_ns, hold_max_ns, .. } = (&stats).into();
    // The waiters also have the waits that ran out.
    let wait_max_ns = waiters.iter().map(|charge| charge.wait_max_ns).fold(wait_max_ns, u64::max);
    Group {
        name,
        stats,
        marks,
        origin: sites.first().map(|&site| tallies.origin(site)).unwrap_or_default(),
        waits: spread(&sites, Measure::Wait, wait_max_ns, tallies),
        holds: spread(&sites, Measure::Hold, hold_max_ns, tallies),
        holders,
        waiters,
        misuses,
    }
}

fn spread(sites: &[u64], measure: Measure, max_ns: u64, tallies: &mut Tallies<'_>) -> Option<Spread> {
    let buckets: Vec<_> =
        sites.iter().flat_map(|&site| tallies.buckets.get(&(site, measure))).flatten().copied().collect();
    let mut histogram = Histogram::default();
    buckets.iter().for_each(|&(bucket, count)| histogram.add(bucket, count));
    let percentile = |percent| Some(histogram.percentile_ns(percent, &tallies.table)?.min(max_ns));
    let (median_ns, p99_ns) = (percentile(50)?, percentile(99)?);
    let lengths = buckets.into_iter().filter(|&(_, count)| count > 0);
    let lengths = lengths.filter_map(|(bucket, count)| Some((tallies.length_ns(bucket)?.min(max_ns), count)));
    Some(Spread { median_ns, p99_ns, max_ns, lengths: lengths.collect() })
}

impl Charge {
    /// It keeps its own stack.
    pub fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.wait_ns = self.wait_ns.saturating_add(other.wait_ns);
        self.wait_max_ns = self.wait_max_ns.max(other.wait_max_ns);
    }

    /// By function first, so that one with many callers is not outranked by each of them being small.
    pub fn worst_first<C: Borrow<Self>>(mut charges: Vec<C>) -> Vec<C> {
        let function = |charge: &Self| charge.stack.first().map(|frame| frame.title());
        let mut totals = HashMap::<_, u128>::new();
        for charge in charges.iter().map(C::borrow) {
            *totals.entry(function(charge)).or_default() += u128::from(charge.wait_ns);
        }
        let rank = |charge: &Self| Reverse((totals[&function(charge)], charge.wait_ns, charge.count));
        charges.sort_by_cached_key(|charge| rank(charge.borrow()));
        charges
    }
}
