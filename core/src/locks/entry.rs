//! The counters of one lock or condition variable, and how each operation changes them.

use super::Kind;
use super::word::Word;
use crate::Cause;

/// An entry's stage of life, what it is for, and its `Kind` if that was given.
#[derive(Clone, Copy)]
pub(super) struct Tag(pub u64);

impl Tag {
    pub const FREE: Self = Self(0);
    const STAGE: u64 = 7;
    const LIVE: u64 = 1;
    const CLOSING: u64 = 2;
    /// Ended, and keeps its own row.
    const ENDED: u64 = 3;
    /// Ended, and counted in its group's row.
    const ABSORBED: u64 = 4;
    /// Absorbed, and about to be unlinked and freed.
    const SWEPT: u64 = 5;
    /// A destroyed condition variable whose woken waiters have yet to report.
    const DRAINING: u64 = 6;
    const CONDVAR: u64 = 8;
    const GROUP: u64 = 16;
    const KIND_SHIFT: u32 = 8;

    #[inline(always)]
    pub fn live(is_condvar: bool) -> Self {
        Self(Self::LIVE | if is_condvar { Self::CONDVAR } else { 0 })
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0 | (kind as u64) << Self::KIND_SHIFT)
    }

    pub fn group(self) -> Self {
        Self(self.0 | Self::GROUP)
    }

    pub fn closing(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::CLOSING)
    }

    pub fn ended(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::ENDED)
    }

    pub fn absorbed(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::ABSORBED)
    }

    pub fn swept(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::SWEPT)
    }

    pub fn draining(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::DRAINING)
    }

    /// A site has a group for each kind, while a lock is found whatever its kind.
    #[inline(always)]
    pub fn matches(self, wanted: Self) -> bool {
        if wanted.is_group() { self.0 == wanted.0 } else { self.0 as u8 == wanted.0 as u8 }
    }

    pub fn is_live(self) -> bool {
        self.0 & (Self::STAGE | Self::GROUP) == Self::LIVE
    }

    pub fn has_ended(self) -> bool {
        matches!(self.0 & Self::STAGE, Self::ENDED | Self::ABSORBED | Self::SWEPT)
    }

    pub fn is_absorbed(self) -> bool {
        self.0 & Self::STAGE == Self::ABSORBED
    }

    pub fn is_swept(self) -> bool {
        self.0 & Self::STAGE == Self::SWEPT
    }

    pub fn is_draining(self) -> bool {
        self.0 & Self::STAGE == Self::DRAINING
    }

    pub fn has_row(self) -> bool {
        matches!(self.0 & Self::STAGE, Self::LIVE | Self::DRAINING | Self::ENDED)
    }

    pub fn is_condvar(self) -> bool {
        self.0 & Self::CONDVAR != 0
    }

    #[inline(always)]
    pub fn is_group(self) -> bool {
        self.0 & Self::GROUP != 0
    }

    /// A `Kind` as a number, or 0.
    pub fn kind(self) -> u32 {
        (self.0 >> Self::KIND_SHIFT) as u32
    }
}

/// How often something happened, and for how many ticks.
#[repr(C)]
pub(super) struct Timed {
    pub count: Word,
    pub total: Word,
    pub longest: Word,
}

impl Timed {
    pub fn add_time(&self, ticks: u64) {
        self.total.add(ticks);
        self.longest.raise_to(ticks);
    }
}

/// One reader, in `Entry::depth`.
const READER: u64 = 1 << 32;

/// 256 bytes. An uncontended exclusive lock and unlock touch only the first 64.
#[repr(C)]
pub(super) struct Entry {
    pub tag: Word,
    /// The address; for a group, the site.
    pub key: Word,
    last_thread: Word,
    /// Levels of exclusive holding, or a multiple of `READER`; for a condition variable, the
    /// threads inside a wait.
    depth: Word,
    /// When the hold began; for a condition variable, when a second waiter last came.
    since: Word,
    pub holds: Timed,

    pub next: Word,
    /// For a group, its first member's.
    pub address: Word,
    pub site: Word,
    pub lifetimes: Word,
    pub waits: Timed,
    pub owner_changes: Word,

    pub read_holds: Timed,
    /// For a condition variable, waits begun beside another.
    pub read_waits: Timed,
    unused: [Word; 2],

    pub failed_tries: Word,
    pub timeouts: Word,
    pub timeout_ticks: Word,
    pub inconsistent: Word,
    pub signals: Word,
    pub broadcasts: Word,
    pub unheard_signals: Word,
    waiters_mutex: Word,
}

impl Entry {
    #[inline(always)]
    pub fn tag(&self) -> Tag {
        Tag(self.tag.get())
    }

    /// Leaves the link to the next entry as it is, and sets the tag last.
    pub fn reset(&self, key: u64, tag: Tag, site: u64) {
        self.words().iter().filter(|&word| !core::ptr::eq(word, &self.next)).for_each(|word| word.set(0));
        self.key.set(key);
        self.site.set(site);
        if !tag.is_group() {
            self.address.set(key);
            self.lifetimes.set(1);
        }
        self.tag.set(tag.0);
    }

    #[inline(always)]
    pub fn acquire(&self, thread: u64, now: u64) -> Result<(), Cause> {
        self.holds.count.add_alone(1);
        let last_thread = self.last_thread.get();
        if last_thread != thread {
            self.owner_changes.add_alone(u64::from(last_thread != 0));
            self.last_thread.set(thread);
        }
        if self.depth.get() != 0 {
            return self.acquire_held(last_thread == thread, now);
        }
        self.depth.set(1);
        self.since.set(now);
        Ok(())
    }

    /// A lock of unknown kind that lets its holder in again has shown itself to be recursive.
    #[cold]
    fn acquire_held(&self, is_same_thread: bool, now: u64) -> Result<(), Cause> {
        if is_same_thread
            && self.depth.get() < READER
            && [0, Kind::RecursiveMutex as u32].contains(&self.tag().kind())
        {
            self.depth.add_alone(1);
            return Ok(());
        }
        self.depth.set(1);
        self.since.set(now);
        Err(self.count_inconsistency())
    }

    pub fn acquire_shared(&self, thread: u64, now: u64) -> Result<(), Cause> {
        self.read_holds.count.add(1);
        let last_thread = self.last_thread.update(|last| (last != thread).then_some(thread));
        if last_thread != thread && last_thread != 0 {
            self.owner_changes.add(1);
        }
        let depth = self.depth.update(|depth| Some((depth - depth % READER).wrapping_add(READER)));
        if depth < READER {
            self.since.set(now);
        }
        if depth.is_multiple_of(READER) { Ok(()) } else { Err(self.count_inconsistency()) }
    }

    #[inline(always)]
    pub fn release(&self, now: u64) -> Result<(), Cause> {
        if self.depth.get() != 1 {
            return self.release_other(now);
        }
        self.depth.set(0);
        let held = now.saturating_sub(self.since.get());
        self.holds.total.add_alone(held);
        if held > self.holds.longest.get() {
            self.holds.longest.set(held);
        }
        Ok(())
    }

    #[inline(never)]
    fn release_other(&self, now: u64) -> Result<(), Cause> {
        // Read while this thread still counts as a reader, since the next first reader overwrites it.
        let mut since = 0;
        let depth = self.depth.update(|depth| {
            since = self.since.get();
            depth.checked_sub(if depth < READER { 1 } else { READER })
        });
        if depth == READER {
            self.read_holds.add_time(now.saturating_sub(since));
        }
        if depth == 0 { Err(self.count_inconsistency()) } else { Ok(()) }
    }

    pub fn begin_wait(&self, mutex: u64, now: u64) -> Result<(), Cause> {
        self.waits.count.add(1);
        let others = self.depth.add(1);
        if others == 0 {
            self.waiters_mutex.set(mutex);
            return Ok(());
        }
        self.read_waits.count.add(1);
        if others == 1 {
            self.since.set(now);
        }
        // POSIX allows another mutex only once all waits have ended.
        if self.waiters_mutex.get() == mutex { Ok(()) } else { Err(self.count_inconsistency()) }
    }

    pub fn end_wait(&self, waited: u64, timed_out: bool) {
        self.waits.add_time(waited);
        if timed_out {
            self.timeouts.add(1);
        }
        // Last, since with no waiters left the entry may be ended.
        self.depth.update(|waiters| waiters.checked_sub(1));
    }

    pub fn has_waiters(&self) -> bool {
        self.tag().is_condvar() && self.depth.get() > 0
    }

    pub fn signal(&self, now: u64) {
        self.signals.add(1);
        match self.depth.get() {
            0 => _ = self.unheard_signals.add(1),
            2 => self.read_waits.add_time(now.saturating_sub(self.since.get())),
            _ => {}
        }
    }

    pub fn broadcast(&self) {
        self.broadcasts.add(1);
        if self.depth.get() == 0 {
            self.unheard_signals.add(1);
        }
    }

    #[cold]
    fn count_inconsistency(&self) -> Cause {
        self.inconsistent.add(1);
        Cause::InconsistentLock
    }

    /// Adds an ended lifetime to this group.
    pub fn absorb(&self, member: &Self) {
        if self.lifetimes.add(1) == 0 {
            self.address.set(member.address.get());
        }
        let add = |sum: &Word, part: &Word| match part.get() {
            0 => {}
            amount => _ = sum.add(amount),
        };
        for (sum, part) in self.timers().into_iter().zip(member.timers()) {
            add(&sum.count, &part.count);
            add(&sum.total, &part.total);
            sum.longest.raise_to(part.longest.get());
        }
        self.counts().into_iter().zip(member.counts()).for_each(|(sum, part)| add(sum, part));
    }

    fn timers(&self) -> [&Timed; 4] {
        [&self.holds, &self.waits, &self.read_holds, &self.read_waits]
    }

    fn counts(&self) -> [&Word; 8] {
        let Self { owner_changes, failed_tries, timeouts, timeout_ticks, inconsistent, .. } = self;
        [
            owner_changes,
            failed_tries,
            timeouts,
            timeout_ticks,
            inconsistent,
            &self.signals,
            &self.broadcasts,
            &self.unheard_signals,
        ]
    }
}
