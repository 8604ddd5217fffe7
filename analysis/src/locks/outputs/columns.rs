//! The figures in the tables of the text and of the page.

use super::options::LOCK_WAIT_KEY;
use crate::locks::model::{Distribution, Group, Kind};
use crate::text::units::duration;
use std::fmt;
use tracekit_core::locks::{CondvarStats, LockStats};

#[derive(Clone, Copy)]
pub enum Figure {
    Count(u64),
    Nanoseconds(u64),
    Absent,
}

use Figure::{Absent, Count, Nanoseconds};

impl Figure {
    pub fn unless_zero(ns: u64) -> Self {
        if ns == 0 { Absent } else { Nanoseconds(ns) }
    }

    fn of(distribution: &Option<Distribution>, pick: fn(&Distribution) -> u64) -> Self {
        distribution.as_ref().map(pick).map_or(Absent, Nanoseconds)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Count(count) => write!(f, "{count}"),
            Nanoseconds(ns) => f.write_str(&duration(ns)),
            Absent => f.write_str("-"),
        }
    }
}

pub struct Column<S> {
    pub heading: &'static str,
    /// The text has less room. `None` leaves the column out of it.
    pub in_text: Option<&'static str>,
    pub figure: fn(&Group<S>) -> Figure,
}

impl<S> Column<S> {
    const fn new(heading: &'static str, figure: fn(&Group<S>) -> Figure) -> Self {
        Self { heading, in_text: Some(heading), figure }
    }

    const fn in_text(self, in_text: Option<&'static str>) -> Self {
        Self { in_text, ..self }
    }
}

/// What has a table.
pub trait TableRow: Sized + 'static {
    const NOUN: &str;
    /// After the name. The first is the time waited.
    const COLUMNS: &[Column<Self>];
    /// The sort key that gives the order of that first one.
    const WAITED_KEY: &str;
    fn lifetimes(&self) -> u64;
}

impl TableRow for LockStats {
    const NOUN: &str = "lock";
    const COLUMNS: &[Column<Self>] = &[
        Column::<Self>::new("waited", |lock| Figure::unless_zero(lock.stats.blocked_ns())),
        Column::new("contended", |lock| Count(lock.contended())),
        Column::new("acquired", |lock| if lock.has_only_waits { Absent } else { Count(lock.acquired()) }),
        Column::new("wait p50", |lock| Figure::of(&lock.waits, |waits| waits.median_ns)),
        Column::new("wait p99", |lock| Figure::of(&lock.waits, |waits| waits.p99_ns)).in_text(Some("p99")),
        Column::new("wait max", |lock| Figure::of(&lock.waits, |waits| waits.max_ns)).in_text(Some("max")),
        Column::new("held", |lock| Figure::unless_zero(lock.held_ns())).in_text(None),
        Column::new("hold p50", |lock| Figure::of(&lock.holds, |holds| holds.median_ns)),
        Column::new("hold p99", |lock| Figure::of(&lock.holds, |holds| holds.p99_ns)).in_text(Some("p99")),
        Column::new("hold max", |lock| Figure::of(&lock.holds, |holds| holds.max_ns)).in_text(Some("max")),
    ];
    const WAITED_KEY: &str = LOCK_WAIT_KEY;

    fn lifetimes(&self) -> u64 {
        self.lifetimes
    }
}

impl TableRow for CondvarStats {
    const NOUN: &str = "idle wait";
    const COLUMNS: &[Column<Self>] = &[
        Column::<Self>::new("waited", |condvar| Nanoseconds(condvar.stats.wait_ns)),
        Column::<Self>::new("waits", |condvar| Count(condvar.stats.waits)),
        Column::<Self>::new("longest", |condvar| Figure::unless_zero(condvar.stats.wait_max_ns)),
        Column::<Self>::new("timeouts", |condvar| condvar.if_known(true, condvar.stats.timeouts)),
        Column::<Self>::new("signals", |condvar| {
            condvar.if_known(!matches!(condvar.kind, Kind::Join | Kind::Barrier), condvar.stats.signals)
        }),
        Column::<Self>::new("broadcasts", |condvar| {
            condvar.if_known(condvar.kind == Kind::Condvar, condvar.stats.broadcasts)
        }),
        Column::<Self>::new("unheard", |condvar| {
            condvar.if_known(condvar.kind == Kind::Condvar, condvar.stats.unheard_signals)
        }),
    ];
    const WAITED_KEY: &str = "nsec-wait-total";

    fn lifetimes(&self) -> u64 {
        self.lifetimes
    }
}

impl Group<CondvarStats> {
    fn if_known(&self, applies: bool, count: u64) -> Figure {
        if applies && !self.is_estimate && (!self.has_only_waits || self.kind == Kind::Futex) {
            Count(count)
        } else {
            Absent
        }
    }
}

/// Exclusive and shared use together.
impl Group<LockStats> {
    pub(super) fn contended(&self) -> u64 {
        self.stats.contended.saturating_add(self.stats.read_contended)
    }

    pub(super) fn acquired(&self) -> u64 {
        self.stats.acquired.saturating_add(self.stats.read_acquired)
    }

    fn held_ns(&self) -> u64 {
        self.stats.hold_ns.saturating_add(self.stats.read_hold_ns)
    }
}
