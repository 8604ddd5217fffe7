//! One live entry, for callers that count on every operation and want to know who made whom wait.

use super::entry::{Entry, duration};
use super::kind::{Access, Kind};
use super::layout::LockTable;
use super::tag::Tag;
use crate::Cause;

/// The entry of a lock or condition variable, good until its lifetime ends.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Lock<'a>(pub(super) &'a Entry);

/// What an acquisition or a release calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing.
    Quiet,
    /// A hold began or ended, and there is waiting for [`Lock::take_waiting`].
    Awaited,
}

impl<'a> LockTable<'a> {
    /// The live entry at this address. If there is none, a nonzero `site` starts one as the first use does.
    #[inline(always)]
    pub fn lock(&self, address: u64, kind: Kind, site: u64) -> Option<Lock<'a>> {
        let tag = Tag::live(kind == Kind::Condvar);
        if site == 0 {
            return self.find(address, tag).map(Lock);
        }
        let entry = self.find_or_insert(address, tag.with_kind(kind), site);
        if entry.is_none() {
            self.drop_event();
        }
        entry.map(Lock)
    }

    /// A number that no other lifetime in this table has.
    pub fn lifetime(&self, lock: Lock<'_>) -> u64 {
        self.lifetime_of(lock.0)
    }
}

impl Lock<'_> {
    /// Whether this is the entry of the lock now at `address`. It may be asked after the lifetime has ended.
    #[inline(always)]
    pub fn is_for(self, address: u64) -> bool {
        self.0.key.get() == address && self.0.tag().matches(Tag::live(false))
    }

    /// As given when the lifetime started.
    pub fn site(self) -> u64 {
        self.0.site.get()
    }

    /// The thread that holds it exclusively.
    pub fn holder(self) -> Option<u64> {
        self.0.holder()
    }

    /// Sets bits whose meaning is the caller's, and returns all that are set. A group has its members'.
    pub fn mark(self, bits: u64) -> u64 {
        self.0.marks.set_bits(bits);
        self.0.marks.get()
    }

    /// The `location` of the acquisition that began the latest hold.
    pub fn taken_at(self) -> u64 {
        self.0.taken_at.get()
    }

    /// As [`LockTable::acquired`]. `location` is any number, such as a return address.
    #[inline(always)]
    pub fn acquire(self, access: Access, thread: u64, location: u64, now: u64) -> Result<Outcome, Cause> {
        let began = self.0.acquire(access, thread, now)?;
        if began {
            self.0.taken_at.set(location);
        }
        Ok(self.outcome(began))
    }

    /// As [`LockTable::released`].
    pub fn release(self, table: &LockTable<'_>, now: u64) -> Result<Outcome, Cause> {
        if self.0.is_held_once() {
            let held = self.0.held_until(now);
            self.0.release_last(held);
            if let Some(held) = held {
                table.note_hold(self.0, held, Access::Exclusive);
            }
            return Ok(self.outcome(true));
        }
        let first_reader_came = self.0.release_part()?;
        if let Some(held) = first_reader_came.and_then(|since| duration(since, now)) {
            self.0.read_holds.add_time(held);
            table.note_hold(self.0, held, Access::Shared);
        }
        Ok(self.outcome(first_reader_came.is_some()))
    }

    /// A shortcut that calls nothing, for the usual release of a busy mutex. `None` if it did nothing.
    #[inline(always)]
    pub fn release_quickly<'t>(
        self,
        table: impl FnOnce() -> Option<LockTable<'t>>,
        now: u64,
    ) -> Option<Outcome> {
        if !self.0.is_held_once() {
            return None;
        }
        let held = self.0.held_until(now);
        if let Some(held) = held
            && let table = table()?
            && !table.records.is_empty()
        {
            table.own_bucket(self.0, held)?.add_under_lock(1);
        }
        self.0.release_last(held);
        Some(self.outcome(true))
    }

    #[inline(always)]
    fn outcome(self, changed_hands: bool) -> Outcome {
        if changed_hands && !self.0.queue.is_idle() { Outcome::Awaited } else { Outcome::Quiet }
    }

    /// The caller begins to wait for it, or stops. Up to 65535 threads may wait at once.
    pub fn set_waiting(self, is_waiting: bool, now: u64) {
        if is_waiting { self.0.queue.join(now) } else { self.0.queue.leave(now) }
    }

    /// The waiting since the last call, summed over threads; up to 2^47 ticks. Taken at the start of a
    /// hold it is the cost of the hand-over, and taken again at the end it is what that hold caused.
    pub fn take_waiting(self, now: u64) -> u64 {
        self.0.queue.take_waiting(now)
    }
}
