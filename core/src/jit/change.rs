//! One writer's turn. Lookups see all of it or none.

use super::layout::*;
use super::method::Stored;
use crate::Cause;

/// Holds the lock. Dropping it publishes the draft.
pub(super) struct Change<'a> {
    table: &'a JitTable<'a>,
    time: u64,
}

impl<'a> Change<'a> {
    pub fn begin(table: &'a JitTable<'a>, now: u64) -> Self {
        table.header[LOCK].lock();
        // Threads do not get the lock in the order in which they read the clock.
        Self { table, time: now.max(table.version(table.header[NEWEST].get())[TIME].get()) }
    }

    /// The live method with the greatest start up to `address`.
    pub fn last_up_to(&self, address: u64) -> Option<Stored> {
        self.table.floor(self.table.header[DRAFT].get(), address, || true)
    }

    pub fn end(&self, old: &Stored) {
        let table = self.table;
        table.delete(old.method.start);
        table.retire_method(old);
        table.header[LIVE].update(|live| live - 1);
        table.header[NAME_BYTES].update(|bytes| bytes - old.method.name_len as u64);
    }

    /// The range must be vacant.
    pub fn add(&self, start: u64, size: u64, name: &[u8]) -> Result<(), Cause> {
        let (table, header) = (self.table, self.table.header);
        let (live, name_bytes) = (header[LIVE].get() + 1, header[NAME_BYTES].get() + name.len() as u64);
        if live > header[METHOD_LIMIT].get() || name_bytes > header[NAME_LIMIT].get() {
            header[DROPPED].update(|count| count + 1);
            return Err(Cause::JitTableFull);
        }
        table.insert(start, table.store_method(size, self.time, name));
        header[LIVE].set(live);
        header[NAME_BYTES].set(name_bytes);
        Ok(())
    }
}

impl Drop for Change<'_> {
    fn drop(&mut self) {
        let (table, header) = (self.table, self.table.header);
        let (newest, root) = (header[NEWEST].get(), header[DRAFT].get());
        // A call that changed nothing uses up no history.
        if root != table.version(newest)[ROOT].get() {
            if newest + 1 - header[OLDEST].get() == table.versions.len() as u64 {
                table.forget_oldest();
            }
            let version = table.version(newest + 1);
            version[TIME].set(self.time);
            version[ROOT].set(root);
            version[RETIRED_BY_THEN].set(header[RETIRED].get());
            header[NEWEST].set(newest + 1);
        }
        header[LOCK].unlock();
    }
}
