//! Finds, adds and removes entries without ever waiting.
//!
//! Each hash chain has one head word: its first entry, a flag, and a version that every change to
//! the chain raises. Entries are recycled, so a reader believes what it saw only if the head has not
//! changed. Insertion is one compare-and-swap of the head, which rules out duplicates. One thread at
//! a time unlinks ended entries; any other leaves its own to that thread and goes on. If that thread is
//! off the processor for long, the entries that wait for it are used again where they are.

use super::entry::Entry;
use super::layout::LockTable;
use super::tag::Tag;
use crate::Cause;
use crate::stacks::Word;

/// An entry's position plus one; 0 ends a chain.
const LINK: u64 = (1 << 31) - 1;
const SWEEPING: u64 = 1 << 31;
const VERSION: u64 = 1 << 32;

fn relinked(head: u64, link: u64) -> u64 {
    (head & !LINK | link).wrapping_add(VERSION)
}

impl<'a> LockTable<'a> {
    #[inline(always)]
    fn head(&self, key: u64) -> Option<&Word> {
        let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        self.heads.get(((hash * self.heads.len() as u64) >> 32) as usize)
    }

    #[inline(always)]
    fn linked(&self, link: u64) -> Option<&'a Entry> {
        self.entries.get(((link & LINK) as usize).wrapping_sub(1))
    }

    #[inline(always)]
    pub(super) fn find(&self, key: u64, tag: Tag) -> Option<&'a Entry> {
        self.search(self.head(key)?, key, tag).ok()
    }

    /// On a miss, returns the head under which the key was absent.
    #[inline(always)]
    fn search(&self, head: &Word, key: u64, tag: Tag) -> Result<&'a Entry, u64> {
        'again: loop {
            let seen = head.get();
            let mut link = seen;
            // The bound matters only if the program has scribbled a cycle into the table.
            for _ in 0..self.entries.len() {
                let Some(entry) = self.linked(link) else { break };
                let is_it = entry.key.get() == key && entry.tag().matches(tag);
                link = if is_it { link } else { entry.next.get() };
                if head.get() != seen {
                    continue 'again;
                }
                if is_it {
                    return Ok(entry);
                }
            }
            return Err(seen);
        }
    }

    /// `None` if the table is full.
    #[inline(never)]
    pub(super) fn find_or_insert(&self, key: u64, tag: Tag, site: u64) -> Option<&'a Entry> {
        let head = self.head(key)?;
        let mut fresh = None;
        loop {
            let seen = match self.search(head, key, tag) {
                Ok(entry) => {
                    fresh.inspect(|&link| self.free(link));
                    return Some(entry);
                }
                Err(seen) => seen,
            };
            let Some(link) = fresh.or_else(|| self.allocate(tag)) else {
                // Another thread may have used the last entry for this very key.
                return self.find(key, tag);
            };
            fresh = Some(link);
            let entry = self.linked(link)?;
            entry.reset(key, tag, site);
            entry.next.set(seen & LINK);
            if head.replace_if(seen, relinked(seen, link)) {
                return Some(entry);
            }
        }
    }

    /// Counts a call that found no entry.
    #[cold]
    pub(super) fn drop_event(&self) -> Cause {
        self.header.has_overflowed.set(1);
        self.header.dropped_events.add(1);
        Cause::LockTableFull
    }

    #[inline]
    pub(super) fn lifetime_of(&self, entry: &Entry) -> u64 {
        let offset = core::ptr::from_ref(entry).addr().wrapping_sub(self.entries.as_ptr().addr());
        entry.reuses.get() << 31 | (offset / size_of::<Entry>()) as u64
    }

    /// Unlinks the ended entries in this key's chain, and frees those that a group has absorbed.
    pub(super) fn sweep(&self, key: u64) {
        let Some(head) = self.head(key) else { return };
        // The new version sends a thread that is already sweeping round once more.
        if head.update(|old| Some((old | SWEEPING).wrapping_add(VERSION))) & SWEEPING != 0 {
            return;
        }
        loop {
            let seen = head.get();
            let Some((before, link, entry)) = self.first_where(seen, Tag::has_ended) else {
                if head.replace_if(seen, seen & !SWEEPING) {
                    return;
                }
                continue;
            };
            // An absorbed entry goes to whoever claims it first: this, or `revive`.
            let tag = entry.tag();
            if !tag.has_ended() || (tag.is_absorbed() && !entry.tag.replace_if(tag.0, tag.swept().0)) {
                continue;
            }
            match before {
                Some(before) => {
                    before.next.set(entry.next.get());
                    head.add(VERSION);
                }
                None if head.replace_if(seen, relinked(seen, entry.next.get())) => {}
                None => continue,
            }
            if entry.tag().is_swept() {
                self.free(link);
            }
        }
    }

    /// Uses an absorbed entry that is still in the chain, for a key that no other thread is adding.
    pub(super) fn revive(&self, key: u64, tag: Tag, site: u64) -> Option<&'a Entry> {
        let head = self.head(key)?;
        loop {
            let seen = head.get();
            let Some((_, _, entry)) = self.first_where(seen, Tag::is_absorbed) else {
                if head.get() == seen {
                    return None;
                }
                continue;
            };
            let old = entry.tag();
            if !old.is_absorbed() || !entry.tag.replace_if(old.0, old.closing().0) {
                continue;
            }
            // A recycled entry may have led the walk into another chain.
            let own_key = entry.key.get();
            if self.head(own_key).is_some_and(|own_head| core::ptr::eq(own_head, head)) {
                head.add(VERSION);
                entry.reset(key, tag, site);
                return Some(entry);
            }
            entry.tag.set(old.0);
            self.sweep(own_key);
        }
    }

    /// The entry before it, its link, and the entry.
    fn first_where(&self, head: u64, is_it: fn(Tag) -> bool) -> Option<(Option<&'a Entry>, u64, &'a Entry)> {
        let (mut before, mut link) = (None, head & LINK);
        for _ in 0..self.entries.len() {
            let entry = self.linked(link)?;
            if is_it(entry.tag()) {
                return Some((before, link, entry));
            }
            (before, link) = (Some(entry), entry.next.get());
        }
        None
    }

    fn allocate(&self, tag: Tag) -> Option<u64> {
        let popped = self.header.free_list.update(|top| Some(relinked(top, self.linked(top)?.next.get())));
        if popped & LINK != 0 {
            return Some(popped & LINK);
        }
        let capacity = self.entries.len() as u64;
        let touched = self.header.touched.update(|touched| (touched < capacity).then(|| touched + 1));
        if touched < capacity {
            self.linked(touched + 1)?.reuses.set(0);
            return Some(touched + 1);
        }
        tag.is_group().then(|| self.header.spare.update(|_| Some(0))).filter(|&link| link != 0)
    }

    fn free(&self, link: u64) {
        let Some(entry) = self.linked(link) else { return };
        entry.tag.set(Tag::FREE.0);
        if self.header.spare.get() == 0 && self.header.spare.replace_if(0, link) {
            return;
        }
        self.header.free_list.update(|top| {
            entry.next.set(top & LINK);
            Some(relinked(top, link))
        });
    }
}
