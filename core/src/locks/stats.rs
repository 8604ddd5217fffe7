//! The counters that a snapshot copies out, and their names. The names are mutrace's sort keys.

use super::entry::Entry;
use super::kind::Kind;
use super::snapshot::{Key, Stats, sealed};
use crate::stacks::Word;
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};

/// One lock's counters, or the sums for the ended lifetimes of one site.
/// The name of each as a key is in brackets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct LockStats {
    /// The entry's position in the table. (id)
    pub id: u64,
    /// The lock's; of several, the first to end.
    pub address: u64,
    /// As given at creation, or 0.
    pub site: u64,
    /// How many lifetimes the entry sums. (n-lifetimes)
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
    /// The entry's position in the table. (id)
    pub id: u64,
    /// The variable's; of several, the first to end.
    pub address: u64,
    /// As given at creation, or 0.
    pub site: u64,
    /// How many lifetimes the entry sums. (n-lifetimes)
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

/// `Stats::add`, given the counters that are summed and those of which the greatest stays.
macro_rules! adder {
    (sums: $($sum:ident)*; greatest: $($greatest:ident)*) => {
        fn add(&mut self, other: &Self) {
            $(self.$sum = self.$sum.saturating_add(other.$sum);)*
            $(self.$greatest = self.$greatest.max(other.$greatest);)*
            self.marks |= other.marks;
        }
    };
}

impl Stats for LockStats {
    adder! {
        sums: lifetimes acquired contended wait_ns hold_ns read_acquired read_contended read_wait_ns read_hold_ns
            owner_changes failed_tries timeouts timeout_ns inconsistent;
        greatest: is_live wait_max_ns hold_max_ns read_wait_max_ns read_hold_max_ns
    }
}

impl sealed::Stats for LockStats {
    const IS_CONDVAR: bool = false;
    const KEYS: &'static [Key<Self>] = &[
        ("n-contended", |stats| stats.contended),
        ("id", |stats| stats.id),
        ("n-lifetimes", |stats| stats.lifetimes),
        ("n-locked", |stats| stats.acquired),
        ("n-owner-changed", |stats| stats.owner_changes),
        ("nsec-contended-total", |stats| stats.wait_ns),
        ("nsec-contended-avg", |stats| average(stats.wait_ns, stats.contended)),
        ("nsec-contended-max", |stats| stats.wait_max_ns),
        ("nsec-locked-total", |stats| stats.hold_ns),
        ("nsec-locked-avg", |stats| average(stats.hold_ns, stats.acquired)),
        ("nsec-locked-max", |stats| stats.hold_max_ns),
        ("n-read-locked", |stats| stats.read_acquired),
        ("n-read-contended", |stats| stats.read_contended),
        ("nsec-read-contended-total", |stats| stats.read_wait_ns),
        ("nsec-read-contended-avg", |stats| average(stats.read_wait_ns, stats.read_contended)),
        ("nsec-read-contended-max", |stats| stats.read_wait_max_ns),
        ("nsec-read-locked-total", |stats| stats.read_hold_ns),
        ("nsec-read-locked-avg", |stats| average(stats.read_hold_ns, stats.read_acquired)),
        ("nsec-read-locked-max", |stats| stats.read_hold_max_ns),
        ("n-failed-tries", |stats| stats.failed_tries),
        ("n-timeouts", |stats| stats.timeouts),
        ("nsec-timeout-total", |stats| stats.timeout_ns),
        ("nsec-blocked-total", Self::blocked_ns),
        ("n-inconsistent", |stats| stats.inconsistent),
    ];

    fn read(source: sealed::Source<'_>) -> Self {
        let sealed::Source { entry, tag, id, ticks_per_second } = source;
        let Entry { holds, waits, read_holds, read_waits, .. } = entry;
        let ns = |ticks: &Word| rescale(ticks.read(), ticks_per_second, NANOSECONDS_PER_SECOND);
        let timed = entry.timed_holds.read();
        let inferred_kind = if read_holds.count.read() > 0 { Kind::RwLock } else { Kind::Mutex };
        Self {
            id,
            address: entry.address(tag),
            site: entry.site.read(),
            lifetimes: entry.lifetimes.read(),
            kind: Some(tag.kind()).filter(|&kind| kind != 0).unwrap_or(inferred_kind as u32),
            is_live: tag.is_live().into(),
            acquired: holds.count.read(),
            contended: waits.count.read(),
            wait_ns: ns(&waits.total),
            wait_max_ns: ns(&waits.longest),
            hold_ns: rescale(ns(&holds.total), timed, timed.saturating_add(entry.untimed_holds.read())),
            hold_max_ns: ns(&holds.longest),
            read_acquired: read_holds.count.read(),
            read_contended: read_waits.count.read(),
            read_wait_ns: ns(&read_waits.total),
            read_wait_max_ns: ns(&read_waits.longest),
            read_hold_ns: ns(&read_holds.total),
            read_hold_max_ns: ns(&read_holds.longest),
            owner_changes: entry.owner_changes.read(),
            failed_tries: entry.failed_tries.read(),
            timeouts: entry.timeouts.read(),
            timeout_ns: ns(&entry.timeout_ticks),
            inconsistent: entry.inconsistent.read(),
            marks: entry.marks.read(),
            reserved: [0; 9],
        }
    }

    fn tie_breakers(&self) -> [u64; 5] {
        [self.contended, self.owner_changes, self.acquired, self.hold_max_ns, !self.id]
    }
}

impl Stats for CondvarStats {
    adder! {
        sums: lifetimes waits wait_ns contended_waits contended_ns signals broadcasts unheard_signals timeouts
            inconsistent;
        greatest: is_live wait_max_ns contended_max_ns
    }
}

impl sealed::Stats for CondvarStats {
    const IS_CONDVAR: bool = true;
    const KEYS: &'static [Key<Self>] = &[
        ("n-wait-contended", |stats| stats.contended_waits),
        ("id", |stats| stats.id),
        ("n-lifetimes", |stats| stats.lifetimes),
        ("n-wait", |stats| stats.waits),
        ("n-signal", |stats| stats.signals),
        ("n-broadcast", |stats| stats.broadcasts),
        ("n-signal-contended", |stats| stats.unheard_signals),
        ("nsec-wait-total", |stats| stats.wait_ns),
        ("nsec-wait-avg", |stats| average(stats.wait_ns, stats.waits)),
        ("nsec-wait-max", |stats| stats.wait_max_ns),
        ("nsec-wait-contended-total", |stats| stats.contended_ns),
        ("nsec-wait-contended-avg", |stats| average(stats.contended_ns, stats.contended_waits)),
        ("nsec-wait-contended-max", |stats| stats.contended_max_ns),
        ("n-timeouts", |stats| stats.timeouts),
        ("n-inconsistent", |stats| stats.inconsistent),
    ];

    fn read(source: sealed::Source<'_>) -> Self {
        let sealed::Source { entry, tag, id, ticks_per_second } = source;
        let Entry { waits, read_waits: contended, .. } = entry;
        let ns = |ticks: &Word| rescale(ticks.read(), ticks_per_second, NANOSECONDS_PER_SECOND);
        Self {
            id,
            address: entry.address(tag),
            site: entry.site.read(),
            lifetimes: entry.lifetimes.read(),
            kind: Kind::Condvar as u32,
            is_live: tag.is_live().into(),
            waits: waits.count.read(),
            wait_ns: ns(&waits.total),
            wait_max_ns: ns(&waits.longest),
            contended_waits: contended.count.read(),
            contended_ns: ns(&contended.total),
            contended_max_ns: ns(&contended.longest),
            signals: entry.signals().read(),
            broadcasts: entry.broadcasts().read(),
            unheard_signals: entry.unheard_signals().read(),
            timeouts: entry.timeouts.read(),
            inconsistent: entry.inconsistent.read(),
            marks: entry.marks.read(),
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
