//! The calls that count an operation on the lock at an address.

use super::entry::Entry;
use super::histogram::Measure;
use super::kind::{Access, Kind};
use super::layout::LockTable;
use super::lock::Lock;
use super::tag::Tag;
use crate::Cause;

/// Times are ticks of the clock named at `init`. A call fails with [`Cause::LockTableFull`] if its
/// lock has no room, and with [`Cause::InconsistentLock`] if it contradicts the calls before it.
/// Both are counted.
impl<'a> LockTable<'a> {
    /// Starts a lifetime, ending any earlier one at this address. Optional: so does the first use.
    ///
    /// Ended lifetimes with the same nonzero `site` share one entry, and free their own.
    pub fn created(&self, address: u64, kind: Kind, site: u64) -> Result<(), Cause> {
        self.destroyed(address);
        let tag = Tag::live(kind == Kind::Condvar).with_kind(kind);
        let started = self.revive(address, tag, site).or_else(|| self.find_or_insert(address, tag, site));
        started.map(drop).ok_or_else(|| {
            self.header.dropped_lifetimes.add(1);
            self.drop_event()
        })
    }

    /// Ends the lifetime at this address, if there is one. Its counts stay.
    pub fn destroyed(&self, address: u64) {
        for entry in
            [false, true].into_iter().filter_map(|is_condvar| self.find(address, Tag::live(is_condvar)))
        {
            let tag = entry.tag();
            if tag.is_live() && entry.tag.replace_if(tag.0, tag.draining().0) {
                self.end_once_drained(entry);
            }
        }
    }

    /// The acquisition about to be reported had to wait this long.
    pub fn contended(&self, address: u64, access: Access, waited: u64) -> Result<(), Cause> {
        let lock = self.entry(address, false)?;
        let waits = if access == Access::Shared { &lock.read_waits } else { &lock.waits };
        waits.count.add(1);
        waits.add_time(waited);
        self.note_duration(lock, Measure::Wait, waited);
        Ok(())
    }

    /// `thread`, any number that tells threads apart, has taken the lock.
    #[inline(always)]
    pub fn acquired(&self, address: u64, access: Access, thread: u64, now: u64) -> Result<(), Cause> {
        self.entry(address, false)?.acquire(access, thread, now).map(drop)
    }

    /// The caller is about to give up the lock, however it holds it.
    #[inline(always)]
    pub fn released(&self, address: u64, now: u64) -> Result<(), Cause> {
        let lock = self.find(address, Tag::live(false)).map(Lock);
        match lock.and_then(|lock| lock.release_quickly(|| Some(*self), now)) {
            Some(_) => Ok(()),
            None => self.release_slowly(lock, address, now),
        }
    }

    /// A try failed or, given how long it `waited`, a timed call ran out.
    pub fn failed(&self, address: u64, waited: Option<u64>) -> Result<(), Cause> {
        let lock = self.entry(address, false)?;
        match waited {
            Some(waited) => {
                self.note_duration(lock, Measure::Wait, waited);
                lock.timeouts.add(1);
                lock.timeout_ticks.add(waited)
            }
            None => lock.failed_tries.add(1),
        };
        Ok(())
    }

    /// The caller is about to wait on `condvar` with `mutex`, whose release it reports as any other.
    pub fn wait_began(&self, condvar: u64, mutex: u64, now: u64) -> Result<(), Cause> {
        self.entry(condvar, true)?.begin_wait(mutex, now)
    }

    /// The wait is over after this long, by a wake-up, a timeout or cancellation.
    pub fn wait_ended(&self, condvar: u64, waited: u64, timed_out: bool) -> Result<(), Cause> {
        // It may be destroyed, and even made anew, as soon as all its waiters have been woken.
        let live = Tag::live(true);
        let found =
            [live.draining(), live, live.draining()].into_iter().find_map(|tag| self.find(condvar, tag));
        let condvar = found.ok_or_else(|| self.drop_event())?;
        condvar.end_wait(waited, timed_out);
        self.end_once_drained(condvar);
        Ok(())
    }

    /// The caller is about to wake one waiter.
    pub fn signal(&self, condvar: u64, now: u64) -> Result<(), Cause> {
        self.entry(condvar, true).map(|condvar| condvar.signal(now))
    }

    /// The caller is about to wake all waiters.
    pub fn broadcast(&self, condvar: u64) -> Result<(), Cause> {
        self.entry(condvar, true).map(Entry::broadcast)
    }

    /// How many calls could not be counted.
    pub fn dropped_events(&self) -> u64 {
        self.header.dropped_events.read()
    }

    /// How many calls of [`created`](Self::created) found no room.
    pub fn dropped_lifetimes(&self) -> u64 {
        self.header.dropped_lifetimes.read()
    }

    #[inline(always)]
    fn entry(&self, address: u64, is_condvar: bool) -> Result<&'a Entry, Cause> {
        let tag = Tag::live(is_condvar);
        match self.find(address, tag) {
            Some(entry) => Ok(entry),
            None => Self { ..*self }.first_use(address, tag).ok_or(Cause::LockTableFull),
        }
    }

    /// Callers pass a fresh copy of the view, so that only this path has to put it in memory.
    #[inline(never)]
    fn first_use(self, address: u64, tag: Tag) -> Option<&'a Entry> {
        let entry = self.find_or_insert(address, tag, 0);
        if entry.is_none() {
            self.drop_event();
        }
        entry
    }

    #[cold]
    fn release_slowly(self, lock: Option<Lock<'_>>, address: u64, now: u64) -> Result<(), Cause> {
        // Without an entry, its acquisition may be one of those that were dropped.
        if lock.is_none() && self.header.has_overflowed.get() != 0 {
            return Err(self.drop_event());
        }
        lock.map_or_else(|| self.entry(address, false).map(Lock), Ok)?.release(&self, now).map(drop)
    }

    fn end_once_drained(&self, entry: &Entry) {
        let tag = entry.tag();
        if !tag.is_draining() || entry.has_waiters() || !entry.tag.replace_if(tag.0, tag.closing().0) {
            return;
        }
        let (address, site) = (entry.key.get(), entry.site.get());
        let group = if site == 0 { None } else { self.find_or_insert(site, tag.group(), site) };
        if let Some(group) = group {
            group.absorb(entry);
        }
        entry.tag.set(if group.is_some() { tag.absorbed() } else { tag.ended() }.0);
        self.sweep(address);
    }
}
