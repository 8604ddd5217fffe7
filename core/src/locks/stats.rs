//! The rows of a snapshot, and the names of their counters. The names are mutrace's sort keys.

use super::Kind;
use super::entry::Entry;
use super::snapshot::{Key, Row, sealed};
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};

/// One lock's counters, or the sums for the ended lifetimes of one site.
/// The name of each as a key is in brackets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct LockStats {
    /// The row's position in the table. (id)
    pub id: u64,
    /// The lock's; of several, the first to end.
    pub address: u64,
    /// As given at creation, or 0.
    pub site: u64,
    /// How many lifetimes the row sums. (n-lifetimes)
    pub lifetimes: u64,
    /// As given at creation; otherwise a mutex, or an rwlock once it has been read-locked.
    pub kind: u32,
    /// 1 until it is destroyed.
    pub is_live: u32,
    /// Exclusive acquisitions, with each recursive level and each return from a wait. (n-locked)
    pub acquired: u64,
    /// Those that had to wait. (n-contended)
    pub contended: u64,
    /// Their waits. (nsec-contended-total, nsec-contended-avg)
    pub wait_ns: u64,
    /// The longest of those. (nsec-contended-max)
    pub wait_max_ns: u64,
    /// Finished exclusive holds; a recursive one counts once. An estimate if some were not timed.
    /// (nsec-locked-total, nsec-locked-avg)
    pub hold_ns: u64,
    /// The longest of those. (nsec-locked-max)
    pub hold_max_ns: u64,
    /// Shared acquisitions. (n-read-locked)
    pub read_acquired: u64,
    /// Those that had to wait. (n-read-contended)
    pub read_contended: u64,
    /// Their waits. (nsec-read-contended-total, nsec-read-contended-avg)
    pub read_wait_ns: u64,
    /// The longest of those. (nsec-read-contended-max)
    pub read_wait_max_ns: u64,
    /// The time with at least one reader. (nsec-read-locked-total, nsec-read-locked-avg)
    pub read_hold_ns: u64,
    /// The longest such stretch. (nsec-read-locked-max)
    pub read_hold_max_ns: u64,
    /// Acquisitions by another thread than the one before. (n-owner-changed)
    pub owner_changes: u64,
    /// Tries that did not get the lock. (n-failed-tries)
    pub failed_tries: u64,
    /// Timed calls that ran out. (n-timeouts)
    pub timeouts: u64,
    /// Their waits. (nsec-timeout-total; with the two other kinds of wait, nsec-blocked-total)
    pub timeout_ns: u64,
    /// Calls that contradicted the recorded state. (n-inconsistent)
    pub inconsistent: u64,
    /// All the bits that it was marked with.
    pub marks: u64,
    /// Zero.
    reserved: [u64; 9],
}

/// One condition variable's counters, or the sums for the ended lifetimes of one site.
/// The name of each as a key is in brackets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct CondvarStats {
    /// The row's position in the table. (id)
    pub id: u64,
    /// The variable's; of several, the first to end.
    pub address: u64,
    /// As given at creation, or 0.
    pub site: u64,
    /// How many lifetimes the row sums. (n-lifetimes)
    pub lifetimes: u64,
    /// Always that of a condition variable.
    pub kind: u32,
    /// 1 until it is destroyed.
    pub is_live: u32,
    /// Waits begun. (n-wait)
    pub waits: u64,
    /// Finished waits, retaking the mutex included. (nsec-wait-total, nsec-wait-avg)
    pub wait_ns: u64,
    /// The longest of those. (nsec-wait-max)
    pub wait_max_ns: u64,
    /// Waits begun while another thread was inside one. (n-wait-contended)
    pub contended_waits: u64,
    /// At each signal that found two waiters, the time since the second came.
    /// (nsec-wait-contended-total, nsec-wait-contended-avg)
    pub contended_ns: u64,
    /// The longest of those. (nsec-wait-contended-max)
    pub contended_max_ns: u64,
    /// Signals. (n-signal)
    pub signals: u64,
    /// Broadcasts. (n-broadcast)
    pub broadcasts: u64,
    /// Signals and broadcasts with nobody inside a wait. (n-signal-contended)
    pub unheard_signals: u64,
    /// Waits that ran out. (n-timeouts)
    pub timeouts: u64,
    /// Waits with another mutex than that of a wait under way. (n-inconsistent)
    pub inconsistent: u64,
    /// All the bits that it was marked with.
    pub marks: u64,
    /// Zero.
    reserved: [u64; 7],
}

fn average(total: u64, count: u64) -> u64 {
    total.checked_div(count).unwrap_or(0)
}

impl LockStats {
    /// All the time that threads waited for it: to write, to read, and in vain.
    pub fn blocked_ns(&self) -> u64 {
        self.wait_ns.saturating_add(self.read_wait_ns).saturating_add(self.timeout_ns)
    }
}

/// `Row::add`, given the counters that are summed and those of which the greatest stays.
macro_rules! adder {
    (sums: $($sum:ident)*; greatest: $($greatest:ident)*) => {
        fn add(&mut self, other: &Self) {
            $(self.$sum = self.$sum.saturating_add(other.$sum);)*
            $(self.$greatest = self.$greatest.max(other.$greatest);)*
            self.marks |= other.marks;
        }
    };
}

impl Row for LockStats {
    adder! {
        sums: lifetimes acquired contended wait_ns hold_ns read_acquired read_contended read_wait_ns read_hold_ns
            owner_changes failed_tries timeouts timeout_ns inconsistent;
        greatest: is_live wait_max_ns hold_max_ns read_wait_max_ns read_hold_max_ns
    }
}

impl sealed::Row for LockStats {
    const IS_CONDVAR: bool = false;
    const KEYS: &'static [Key<Self>] = &[
        ("n-contended", |row| row.contended),
        ("id", |row| row.id),
        ("n-lifetimes", |row| row.lifetimes),
        ("n-locked", |row| row.acquired),
        ("n-owner-changed", |row| row.owner_changes),
        ("nsec-contended-total", |row| row.wait_ns),
        ("nsec-contended-avg", |row| average(row.wait_ns, row.contended)),
        ("nsec-contended-max", |row| row.wait_max_ns),
        ("nsec-locked-total", |row| row.hold_ns),
        ("nsec-locked-avg", |row| average(row.hold_ns, row.acquired)),
        ("nsec-locked-max", |row| row.hold_max_ns),
        ("n-read-locked", |row| row.read_acquired),
        ("n-read-contended", |row| row.read_contended),
        ("nsec-read-contended-total", |row| row.read_wait_ns),
        ("nsec-read-contended-avg", |row| average(row.read_wait_ns, row.read_contended)),
        ("nsec-read-contended-max", |row| row.read_wait_max_ns),
        ("nsec-read-locked-total", |row| row.read_hold_ns),
        ("nsec-read-locked-avg", |row| average(row.read_hold_ns, row.read_acquired)),
        ("nsec-read-locked-max", |row| row.read_hold_max_ns),
        ("n-failed-tries", |row| row.failed_tries),
        ("n-timeouts", |row| row.timeouts),
        ("nsec-timeout-total", |row| row.timeout_ns),
        ("nsec-blocked-total", Self::blocked_ns),
        ("n-inconsistent", |row| row.inconsistent),
    ];

    fn read(source: sealed::Source<'_>) -> Self {
        let sealed::Source { entry, id, ticks_per_second } = source;
        let Entry { holds, waits, read_holds, read_waits, .. } = entry;
        let ns = |ticks: &super::Word| rescale(ticks.get(), ticks_per_second, NANOSECONDS_PER_SECOND);
        let timed = entry.timed_holds.get();
        let inferred_kind = if read_holds.count.get() > 0 { Kind::RwLock } else { Kind::Mutex };
        Self {
            id,
            address: entry.address(),
            site: entry.site.get(),
            lifetimes: entry.lifetimes.get(),
            kind: Some(entry.tag().kind()).filter(|&kind| kind != 0).unwrap_or(inferred_kind as u32),
            is_live: entry.tag().is_live().into(),
            acquired: holds.count.get(),
            contended: waits.count.get(),
            wait_ns: ns(&waits.total),
            wait_max_ns: ns(&waits.longest),
            hold_ns: rescale(ns(&holds.total), timed, timed.saturating_add(entry.untimed_holds.get())),
            hold_max_ns: ns(&holds.longest),
            read_acquired: read_holds.count.get(),
            read_contended: read_waits.count.get(),
            read_wait_ns: ns(&read_waits.total),
            read_wait_max_ns: ns(&read_waits.longest),
            read_hold_ns: ns(&read_holds.total),
            read_hold_max_ns: ns(&read_holds.longest),
            owner_changes: entry.owner_changes.get(),
            failed_tries: entry.failed_tries.get(),
            timeouts: entry.timeouts.get(),
            timeout_ns: ns(&entry.timeout_ticks),
            inconsistent: entry.inconsistent.get(),
            marks: entry.marks.get(),
            reserved: [0; 9],
        }
    }

    fn tie_breakers(&self) -> [u64; 5] {
        [self.contended, self.owner_changes, self.acquired, self.hold_max_ns, !self.id]
    }
}

impl Row for CondvarStats {
    adder! {
        sums: lifetimes waits wait_ns contended_waits contended_ns signals broadcasts unheard_signals timeouts
            inconsistent;
        greatest: is_live wait_max_ns contended_max_ns
    }
}

impl sealed::Row for CondvarStats {
    const IS_CONDVAR: bool = true;
    const KEYS: &'static [Key<Self>] = &[
        ("n-wait-contended", |row| row.contended_waits),
        ("id", |row| row.id),
        ("n-lifetimes", |row| row.lifetimes),
        ("n-wait", |row| row.waits),
        ("n-signal", |row| row.signals),
        ("n-broadcast", |row| row.broadcasts),
        ("n-signal-contended", |row| row.unheard_signals),
        ("nsec-wait-total", |row| row.wait_ns),
        ("nsec-wait-avg", |row| average(row.wait_ns, row.waits)),
        ("nsec-wait-max", |row| row.wait_max_ns),
        ("nsec-wait-contended-total", |row| row.contended_ns),
        ("nsec-wait-contended-avg", |row| average(row.contended_ns, row.contended_waits)),
        ("nsec-wait-contended-max", |row| row.contended_max_ns),
        ("n-timeouts", |row| row.timeouts),
        ("n-inconsistent", |row| row.inconsistent),
    ];

    fn read(source: sealed::Source<'_>) -> Self {
        let sealed::Source { entry, id, ticks_per_second } = source;
        let Entry { waits, read_waits: contended, .. } = entry;
        let ns = |ticks: &super::Word| rescale(ticks.get(), ticks_per_second, NANOSECONDS_PER_SECOND);
        Self {
            id,
            address: entry.address(),
            site: entry.site.get(),
            lifetimes: entry.lifetimes.get(),
            kind: Kind::Condvar as u32,
            is_live: entry.tag().is_live().into(),
            waits: waits.count.get(),
            wait_ns: ns(&waits.total),
            wait_max_ns: ns(&waits.longest),
            contended_waits: contended.count.get(),
            contended_ns: ns(&contended.total),
            contended_max_ns: ns(&contended.longest),
            signals: entry.signals().get(),
            broadcasts: entry.broadcasts().get(),
            unheard_signals: entry.unheard_signals().get(),
            timeouts: entry.timeouts.get(),
            inconsistent: entry.inconsistent.get(),
            marks: entry.marks.get(),
            reserved: [0; 7],
        }
    }

    fn tie_breakers(&self) -> [u64; 5] {
        [
            self.contended_waits,
            self.waits,
            self.wait_ns,
            self.signals.saturating_add(self.broadcasts),
            !self.id,
        ]
    }
}
