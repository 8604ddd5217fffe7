//! Picks, sorts and copies out entries, into the caller's array and with no other memory.

use super::layout::LockTable;
use super::tag::Tag;
use crate::Cause;
use crate::sort::{heapsort, make_heap, sift_down};

type Counter<S> = fn(&S) -> u64;

/// A counter's name, and how to get it.
pub(super) type Key<S> = (&'static str, Counter<S>);

/// One entry's counters in a snapshot: `LockStats` or `CondvarStats`.
pub trait Stats: sealed::Stats {
    /// Makes these counters stand for the other's lifetimes too. They keep their own id, address, site and kind.
    fn add(&mut self, other: &Self);

    /// The keys that a query may name.
    fn keys() -> impl Iterator<Item = &'static str> {
        Self::KEYS.iter().map(|key| key.0)
    }
}

pub(super) mod sealed {
    pub struct Source<'a> {
        pub(in crate::locks) entry: &'a crate::locks::entry::Entry,
        pub(in crate::locks) tag: crate::locks::tag::Tag,
        pub(in crate::locks) id: u64,
        pub(in crate::locks) ticks_per_second: u64,
    }

    pub trait Stats: Sized + 'static {
        const IS_CONDVAR: bool;
        /// The first is the default order.
        const KEYS: &'static [super::Key<Self>];
        fn read(source: Source<'_>) -> Self;
        fn tie_breakers(&self) -> [u64; 5];
    }
}

/// Which entries, and in what order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// The key to sort by, greatest first. By default, how often there was contention.
    pub order: Option<&'a [u8]>,
    /// An entry must reach every one of these.
    pub minimums: &'a [(&'a [u8], u64)],
}

impl Query<'_> {
    /// More than there are keys.
    pub const MAX_MINIMUMS: usize = 32;

    /// Looks up its keys for one kind of entry.
    pub fn select<S: Stats>(&self) -> Result<Selection<S>, Cause> {
        let mut minimums = heapless::Vec::new();
        for &(name, least) in self.minimums {
            minimums.push((key_named::<S>(Some(name))?, least)).map_err(|_| Cause::TooManyItems)?;
        }
        Ok(Selection { order: key_named(self.order)?, minimums })
    }
}

/// A query whose keys are known, for entries from anywhere.
pub struct Selection<S> {
    order: Counter<S>,
    minimums: heapless::Vec<(Counter<S>, u64), { Query::MAX_MINIMUMS }>,
}

impl<S: Stats> Selection<S> {
    /// Whether the entry reaches every minimum.
    pub fn admits(&self, stats: &S) -> bool {
        self.minimums.iter().all(|&(counter, least)| counter(stats) >= least)
    }

    /// The entry with the greater rank comes first.
    pub fn rank(&self, stats: &S) -> impl Ord + use<S> {
        ((self.order)(stats), stats.tie_breakers())
    }
}

fn key_named<S: Stats>(name: Option<&[u8]>) -> Result<Counter<S>, Cause> {
    let key = S::KEYS.iter().find(|key| name.is_none_or(|name| key.0.as_bytes() == name));
    key.map(|key| key.1).ok_or(Cause::UnknownKey)
}

impl LockTable<'_> {
    /// Fills the front of `found` with the first that match, and returns how many match in all.
    ///
    /// It may run beside any other call. Each counter is then read whole, but not all at one instant.
    pub fn snapshot<S: Stats>(&self, query: &Query<'_>, found: &mut [S]) -> Result<usize, Cause> {
        let selection = query.select::<S>()?;
        let before = |a: &S, b: &S| selection.rank(a) > selection.rank(b);

        let ticks_per_second = self.header.ticks_per_second.read();
        let touched = self.entries.iter().zip(0..self.header.touched.read());
        let matching = touched
            .map(|(entry, id)| sealed::Source { entry, tag: Tag(entry.tag.read()), id, ticks_per_second })
            .filter(|source| source.tag.is_reported() && source.tag.is_condvar() == S::IS_CONDVAR)
            .map(S::read)
            .filter(|stats| selection.admits(stats));

        // Once `found` is full it is a heap, with the entry that sorts last on top.
        let mut count = 0;
        for stats in matching {
            if count == found.len() {
                make_heap(found, &before);
            }
            if let Some(vacant) = found.get_mut(count) {
                *vacant = stats;
            } else if let Some(last) = found.first_mut().filter(|last| before(&stats, last)) {
                *last = stats;
                sift_down(found, 0, &before);
            }
            count += 1;
        }
        let filled = count.min(found.len());
        heapsort(found.get_mut(..filled).unwrap_or_default(), &before);
        Ok(count)
    }
}
