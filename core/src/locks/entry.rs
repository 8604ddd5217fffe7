//! The counters of one lock or condition variable, and how each operation changes them.

use super::kind::{Access, Kind, UNTIMED};
use super::queue::Queue;
use super::tag::Tag;
use crate::Cause;
use crate::stacks::Word;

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

#[inline(always)]
pub(super) fn duration(since: u64, now: u64) -> Option<u64> {
    (now != UNTIMED && since != UNTIMED).then(|| now.saturating_sub(since))
}

/// One reader, in `Entry::depth`.
const READER: u64 = 1 << 32;

/// 256 bytes. An uncontended exclusive lock and unlock touch only the first 128.
#[repr(C)]
pub(super) struct Entry {
    pub tag: Word,
    /// The address; for a group, the site.
    pub key: Word,
    /// The last acquirer plus one; for a condition variable, its waiters' mutex; for a group, its first
    /// member's address.
    last_user: Word,
    /// Levels of exclusive holding, or a multiple of `READER`; for a condition variable, the
    /// threads inside a wait.
    depth: Word,
    /// When the hold began; for a condition variable, when a second waiter last came.
    since: Word,
    pub holds: Timed,

    pub queue: Queue,
    /// Where its own histogram of holds is among the records, or 0.
    pub histogram: Word,
    pub timed_holds: Word,
    pub untimed_holds: Word,
    pub next: Word,
    pub owner_changes: Word,
    pub site: Word,
    /// What the caller said of the acquisition that began the latest hold.
    pub taken_at: Word,

    pub waits: Timed,
    pub read_holds: Timed,
    /// How many lifetimes this entry has served.
    pub reuses: Word,
    pub lifetimes: Word,

    /// For a condition variable, waits begun beside another.
    pub read_waits: Timed,
    pub failed_tries: Word,
    pub timeouts: Word,
    pub timeout_ticks: Word,
    pub inconsistent: Word,
    pub marks: Word,
}

/// A condition variable's own counters reuse the words of some that only a lock has.
impl Entry {
    pub fn signals(&self) -> &Word {
        &self.holds.count
    }

    pub fn broadcasts(&self) -> &Word {
        &self.read_holds.count
    }

    pub fn unheard_signals(&self) -> &Word {
        &self.failed_tries
    }
}

impl Entry {
    #[inline(always)]
    pub fn tag(&self) -> Tag {
        Tag(self.tag.get())
    }

    /// Leaves the link to the next entry as it is, and sets the tag last.
    pub fn reset(&self, key: u64, tag: Tag, site: u64) {
        let reuses = self.reuses.get();
        self.words().iter().filter(|&word| !core::ptr::eq(word, &self.next)).for_each(|word| word.set(0));
        self.reuses.set(reuses.wrapping_add(1));
        self.key.set(key);
        self.site.set(site);
        if !tag.is_group() {
            self.lifetimes.set(1);
        }
        self.tag.set(tag.0);
    }

    pub fn address(&self, tag: Tag) -> u64 {
        if tag.is_group() { self.last_user.read() } else { self.key.read() }
    }

    /// The exclusive holder.
    pub fn holder(&self) -> Option<u64> {
        (1..READER).contains(&self.depth.get()).then(|| self.last_user.get().wrapping_sub(1))
    }

    /// Whether this began a hold, and did not merely join or deepen one.
    #[inline(always)]
    pub fn acquire(&self, access: Access, thread: u64, now: u64) -> Result<bool, Cause> {
        // 0 stands for "nobody yet".
        let thread = thread.wrapping_add(1);
        if access == Access::Shared {
            return self.acquire_shared(thread, now);
        }
        self.holds.count.add_under_lock(1);
        let last_thread = self.last_user.get();
        if last_thread != thread {
            self.owner_changes.add_under_lock(u64::from(last_thread != 0));
            self.last_user.set(thread);
        }
        if self.depth.get() != 0 {
            return self.acquire_held(access, last_thread == thread, now);
        }
        self.depth.set(1);
        self.since.set(now);
        Ok(true)
    }

    /// A lock of unknown kind that lets its holder in again has shown itself to be recursive.
    #[cold]
    fn acquire_held(&self, access: Access, is_same_thread: bool, now: u64) -> Result<bool, Cause> {
        let is_recursive =
            access == Access::Recursive || [0, Kind::RecursiveMutex as u32].contains(&self.tag().kind());
        if is_same_thread && is_recursive && self.depth.get() < READER {
            self.depth.add_under_lock(1);
            return Ok(false);
        }
        self.depth.set(1);
        self.since.set(now);
        Err(self.count_inconsistency())
    }

    #[inline(never)]
    fn acquire_shared(&self, thread: u64, now: u64) -> Result<bool, Cause> {
        self.read_holds.count.add(1);
        let last_thread = self.last_user.update(|last| (last != thread).then_some(thread));
        if last_thread != thread && last_thread != 0 {
            self.owner_changes.add(1);
        }
        let depth = self.depth.update(|depth| Some((depth - depth % READER).wrapping_add(READER)));
        if depth < READER {
            self.since.set(now);
        }
        if depth.is_multiple_of(READER) { Ok(depth == 0) } else { Err(self.count_inconsistency()) }
    }

    /// Whether a single exclusive level is all that is held.
    #[inline(always)]
    pub fn is_held_once(&self) -> bool {
        self.depth.get() == 1
    }

    /// The duration of the current hold, if both its ends are timed.
    #[inline(always)]
    pub fn held_until(&self, now: u64) -> Option<u64> {
        duration(self.since.get(), now)
    }

    /// Ends a hold of one exclusive level.
    #[inline(always)]
    pub fn release_last(&self, held: Option<u64>) {
        self.depth.set(0);
        let Some(held) = held else { return self.untimed_holds.add_under_lock(1) };
        self.timed_holds.add_under_lock(1);
        self.holds.total.add_under_lock(held);
        if held > self.holds.longest.get() {
            self.holds.longest.set(held);
        }
    }

    /// Gives up an inner level or a share. For the last reader, returns when the first one came.
    pub fn release_part(&self) -> Result<Option<u64>, Cause> {
        // Read while this thread still counts as a reader, since the next first reader overwrites it.
        let mut since = 0;
        let depth = self.depth.update(|depth| {
            since = self.since.get();
            depth.checked_sub(if depth < READER { 1 } else { READER })
        });
        if depth == 0 { Err(self.count_inconsistency()) } else { Ok((depth == READER).then_some(since)) }
    }

    pub fn begin_wait(&self, mutex: u64, now: u64) -> Result<(), Cause> {
        self.waits.count.add(1);
        let others = self.depth.add(1);
        if others == 0 {
            self.last_user.set(mutex);
            return Ok(());
        }
        self.read_waits.count.add(1);
        if others == 1 {
            self.since.set(now);
        }
        // POSIX allows another mutex only once all waits have ended.
        if self.last_user.get() == mutex { Ok(()) } else { Err(self.count_inconsistency()) }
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
        self.signals().add(1);
        match self.depth.get() {
            0 => _ = self.unheard_signals().add(1),
            2 => self.read_waits.add_time(now.saturating_sub(self.since.get())),
            _ => {}
        }
    }

    pub fn broadcast(&self) {
        self.broadcasts().add(1);
        if self.depth.get() == 0 {
            self.unheard_signals().add(1);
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
            self.last_user.set(member.key.get());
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
        self.marks.set_bits(member.marks.get());
    }

    fn timers(&self) -> [&Timed; 4] {
        [&self.holds, &self.waits, &self.read_holds, &self.read_waits]
    }

    fn counts(&self) -> [&Word; 7] {
        let Self { owner_changes, failed_tries, timeouts, timeout_ticks, inconsistent, .. } = self;
        [
            owner_changes,
            failed_tries,
            timeouts,
            timeout_ticks,
            inconsistent,
            &self.timed_holds,
            &self.untimed_holds,
        ]
    }
}
