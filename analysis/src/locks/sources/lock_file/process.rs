//! From a lock file to its process in the model.

use super::aggregates::Aggregates;
use super::deadlocks::{blocked_threads, find_deadlocks, find_inversions};
use super::groups::gather;
use super::mapping::{LockFile, text_of};
use crate::diagnostics::explain;
use crate::locks::model::{Dropped, Process};
use crate::locks::sources::native::NativeNames;
use crate::text::units::counted;
use std::io;
use tracekit_core::locks::file::layout::{Header, MAX_WAITERS, TRACKS_ORDER, TRACKS_REAL_TIME};
use tracekit_core::locks::{CondvarStats, LockStats, LockTable, Query, Stats};

/// What the caller knows of a process. Its file tells only of an orderly exit.
#[derive(Clone, Copy, Default)]
pub struct Sighting {
    pub is_running: bool,
    /// When it was last seen running or found to have ended, on `CLOCK_MONOTONIC`.
    pub at_ns: Option<u64>,
}

impl LockFile {
    /// What the program has done so far.
    pub fn read(&self, names: &mut NativeNames, sighting: Sighting) -> anyhow::Result<Process> {
        let (reader, table) = self.view()?;
        let (first, now) = (&self.header, reader.header());
        let exited_ns = Some(now.exited_ns).filter(|&ns| ns != 0);
        let end_ns = exited_ns.or(sighting.at_ns);
        let mut process = Process {
            pid: self.pid,
            program: text_of(&first.program),
            started_ns: first.started_ns,
            elapsed_ns: end_ns.map(|end_ns| end_ns.saturating_sub(first.started_ns)),
            is_running: sighting.is_running && exited_ns.is_none(),
            sample: first.sample,
            tracks_real_time: first.features & TRACKS_REAL_TIME != 0,
            tracks_order: first.features & TRACKS_ORDER != 0,
            has_failed: now.failure != 0,
            lacks_trace: now.lacks_trace != 0,
            dropped: Dropped {
                calls: table.map_or(0, |table| table.dropped_events()),
                lifetimes: table.map_or(0, |table| table.dropped_lifetimes()),
                stacks_and_durations: table.map_or(0, |table| table.dropped_records()),
                waiters: now.dropped_waiters,
                lock_orders: now.dropped_orders != 0,
            },
            ..Process::default()
        };
        process.warnings = warnings(now, process.dropped);
        let Some(table) = table else { return Ok(process) };

        // The aggregates come last, so that they have all that the others refer to.
        let (locks, condvars) = (entries::<LockStats>(&table)?, entries::<CondvarStats>(&table)?);
        let waiters = blocked_threads(&reader);
        let mut aggregates = Aggregates::read(table, names);
        (process.deadlocks, process.blocked) = find_deadlocks(&waiters, &locks, &mut aggregates, end_ns);
        process.inversions = find_inversions(&mut aggregates);
        process.locks = gather(&locks, &mut aggregates);
        process.condvars = gather(&condvars, &mut aggregates);
        Ok(process)
    }
}

fn entries<S: Stats + Default + Clone>(table: &LockTable<'_>) -> anyhow::Result<Vec<S>> {
    let (mut entries, query) = (Vec::new(), Query { order: Some(b"id"), minimums: &[] });
    // A running program may add some between the two calls.
    loop {
        let matched = table.snapshot(&query, &mut entries).map_err(explain)?;
        if matched <= entries.len() {
            entries.truncate(matched);
            entries.reverse();
            return Ok(entries);
        }
        entries.resize(matched + matched / 8, S::default());
    }
}

fn warnings(header: &Header, dropped: Dropped) -> Vec<String> {
    let Dropped { calls, stacks_and_durations, waiters, lock_orders, .. } = dropped;
    let warnings = [
        (header.failure != 0).then(|| {
            let reason = io::Error::from_raw_os_error(header.failure as i32);
            format!("not profiled: no room for its table: {reason}")
        }),
        (header.lacks_trace != 0).then(|| "cannot write to the folder for its trace".into()),
        (header.unseen_forks > 0).then(|| {
            format!("{} could open no file, and went unprofiled", counted(header.unseen_forks, "fork"))
        }),
        (calls > 0).then(|| {
            format!("the table was full, so {} went uncounted; raise --capacity", counted(calls, "call"))
        }),
        (stacks_and_durations > 0).then(|| {
            let lost = counted(stacks_and_durations, "stack or time");
            format!("no room for {lost}; raise --capacity or lower --frames")
        }),
        (waiters > 0).then(|| {
            format!("over {MAX_WAITERS} threads waited at once, so a deadlock may have been missed")
        }),
        lock_orders.then(|| "lock order was checked for the first 50000 pairs of locks only".into()),
    ];
    warnings.into_iter().flatten().collect()
}
