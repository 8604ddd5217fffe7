//! Picks, sorts and copies out rows, into the caller's array and with no other memory.

use super::LockTable;
use crate::Cause;
use crate::sort::{heapsort, make_heap, sift_down};

type Counter<R> = fn(&R) -> u64;

/// A counter's name, and how to get it from a row.
pub(super) type Key<R> = (&'static str, Counter<R>);

/// A row of a snapshot: [`LockStats`](super::LockStats) or [`CondvarStats`](super::CondvarStats).
pub trait Row: sealed::Row {
    /// Makes this row stand for the other's lifetimes too. It keeps its own id, address, site and kind.
    fn add(&mut self, other: &Self);

    /// The keys that a query may name.
    fn keys() -> impl Iterator<Item = &'static str> {
        Self::KEYS.iter().map(|key| key.0)
    }
}

pub(super) mod sealed {
    pub struct Source<'a> {
        pub(in crate::locks) entry: &'a crate::locks::entry::Entry,
        pub(in crate::locks) id: u64,
        pub(in crate::locks) ticks_per_second: u64,
    }

    pub trait Row: Sized + 'static {
        const IS_CONDVAR: bool;
        /// The first is the default order.
        const KEYS: &'static [super::Key<Self>];
        fn read(source: Source<'_>) -> Self;
        fn tie_breakers(&self) -> [u64; 5];
    }
}

/// Which rows, and in what order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// The key to sort by, greatest first. By default, how often there was contention.
    pub order: Option<&'a [u8]>,
    /// A row must reach every one of these.
    pub minimums: &'a [(&'a [u8], u64)],
}

impl Query<'_> {
    /// More than there are keys.
    pub const MAX_MINIMUMS: usize = 32;

    /// Looks up its keys for one kind of row.
    pub fn select<R: Row>(&self) -> Result<Selection<R>, Cause> {
        let mut minimums = heapless::Vec::new();
        for &(name, least) in self.minimums {
            minimums.push((key_named::<R>(Some(name))?, least)).map_err(|_| Cause::TooManyItems)?;
        }
        Ok(Selection { order: key_named(self.order)?, minimums })
    }
}

/// A query whose keys are known, for rows from anywhere.
pub struct Selection<R> {
    order: Counter<R>,
    minimums: heapless::Vec<(Counter<R>, u64), { Query::MAX_MINIMUMS }>,
}

impl<R: Row> Selection<R> {
    /// Whether the row reaches every minimum.
    pub fn admits(&self, row: &R) -> bool {
        self.minimums.iter().all(|&(counter, least)| counter(row) >= least)
    }

    /// The row with the greater rank comes first.
    pub fn rank(&self, row: &R) -> impl Ord + use<R> {
        ((self.order)(row), row.tie_breakers())
    }
}

fn key_named<R: Row>(name: Option<&[u8]>) -> Result<Counter<R>, Cause> {
    let key = R::KEYS.iter().find(|key| name.is_none_or(|name| key.0.as_bytes() == name));
    key.map(|key| key.1).ok_or(Cause::UnknownKey)
}

impl LockTable<'_> {
    /// Fills the front of `rows` with the first that match, and returns how many match in all.
    ///
    /// It may run beside any other call. Each counter is then read whole, but not all at one instant.
    pub fn snapshot<R: Row>(&self, query: &Query<'_>, rows: &mut [R]) -> Result<usize, Cause> {
        let selection = query.select::<R>()?;
        let before = |a: &R, b: &R| selection.rank(a) > selection.rank(b);

        let ticks_per_second = self.header.ticks_per_second.get();
        let touched = self.entries.iter().zip(0..self.header.touched.get());
        let matching = touched
            .filter(|(entry, _)| entry.tag().has_row() && entry.tag().is_condvar() == R::IS_CONDVAR)
            .map(|(entry, id)| R::read(sealed::Source { entry, id, ticks_per_second }))
            .filter(|row| selection.admits(row));

        // Once `rows` is full it is a heap, with the row that sorts last on top.
        let mut count = 0;
        for row in matching {
            if count == rows.len() {
                make_heap(rows, &before);
            }
            if let Some(vacant) = rows.get_mut(count) {
                *vacant = row;
            } else if let Some(last) = rows.first_mut().filter(|last| before(&row, last)) {
                *last = row;
                sift_down(rows, 0, &before);
            }
            count += 1;
        }
        let filled = count.min(rows.len());
        heapsort(rows.get_mut(..filled).unwrap_or_default(), &before);
        Ok(count)
    }
}
