//! From a lock file to its process in the model.

use super::mapping::LockFile;
use crate::locks::model::{Dropped, Process, Sampling};
use crate::locks::sources::counts::contents::Summary;
use crate::locks::sources::counts::{describe, window};
use crate::locks::sources::native::NativeNames;
use crate::text::units::counted;
use std::io;
use tracekit_core::locks::file::layout::*;
use tracekit_core::locks::file::v1::layout::MAX_WAITERS;

/// What the caller knows of a process. Its file tells only of an orderly exit.
#[derive(Clone, Copy, Default)]
pub struct Sighting {
    pub is_running: bool,
    /// When it was last seen running or found to have ended, on `CLOCK_MONOTONIC`.
    pub at_ns: Option<u64>,
    /// That time is the end of the stretch that is wanted.
    pub ends_stretch: bool,
    /// None of its threads has run for a while, and nothing but those could wake one.
    pub is_stuck: bool,
}

impl LockFile {
    /// Leaves out all that has been counted so far. The time is on `CLOCK_MONOTONIC`.
    pub fn skip_until(&mut self, now_ns: u64) -> anyhow::Result<()> {
        let mut contents = self.contents()?;
        window::count_open_waits(&mut contents, now_ns);
        self.skipped = Some((contents, now_ns));
        Ok(())
    }

    /// What the program has done so far.
    pub fn read(&self, names: &mut NativeNames, sighting: Sighting) -> anyhow::Result<Process> {
        let (first, mut contents) = (&self.first, self.contents()?);
        let now = &contents.summary.clone();
        let end_ns = now.exited_ns.or(sighting.at_ns);
        if let Some(end_ns) = end_ns.filter(|_| sighting.ends_stretch || self.skipped.is_some()) {
            window::count_open_waits(&mut contents, end_ns);
        }
        self.skipped.iter().for_each(|(skipped, _)| window::subtract(&mut contents, skipped));
        let start_ns = self.skipped.as_ref().map_or(first.started_ns, |skipped| skipped.1);
        let mut found = describe(contents, names, end_ns);
        // A futex does not tell who holds it, so no cycle can be found through one.
        if sighting.is_stuck && found.deadlocks.is_empty() && !found.blocked.is_empty() {
            found.deadlocks.push(std::mem::take(&mut found.blocked));
        }
        Ok(Process {
            pid: self.pid,
            program: first.program.clone(),
            started_ns: first.started_ns,
            skipped_ns: start_ns.saturating_sub(first.started_ns),
            elapsed_ns: end_ns.map(|end_ns| end_ns.saturating_sub(start_ns)),
            is_running: sighting.is_running && now.exited_ns.is_none(),
            sampling: match first.sample {
                0 if found.locks.iter().any(|lock| lock.has_sampled_holds) => {
                    Sampling::OfBusyLocks(BUSY_SAMPLE.into())
                }
                0 | 1 => Sampling::None,
                sample => Sampling::OfAllLocks(sample),
            },
            tracks_real_time: first.features & TRACKS_REAL_TIME != 0,
            tracks_order: first.features & TRACKS_ORDER != 0,
            is_partly_unseen: now.failure != 0
                || now.notices & HAS_OTHER_LIBC != 0
                || now.unseen_forks > 0
                || now.dropped.calls > 0
                || !now.unseen_library.is_empty(),
            lacks_trace: now.notices & LACKS_TRACE != 0,
            dropped: now.dropped,
            warnings: warnings(now),
            ..found
        })
    }
}

fn warnings(header: &Summary) -> Vec<String> {
    let Dropped { calls, stacks_and_durations, waiters, lock_orders, .. } = header.dropped;
    let notice = |bit: u64, text: &str| (header.notices & bit != 0).then(|| text.to_string());
    let warnings = [
        (header.failure != 0).then(|| {
            let reason = io::Error::from_raw_os_error(header.failure as i32);
            format!("not profiled: no room for its table: {reason}")
        }),
        notice(HAS_OTHER_LIBC, "not profiled: its C library is not glibc"),
        notice(LACKS_TRACE, "cannot write to the directory for its trace"),
        notice(IS_SANDBOXED, "it installed a seccomp filter, so its stacks have one frame from then on"),
        (!header.unseen_library.is_empty()).then(|| {
            let library = &header.unseen_library;
            format!("the agent cannot see the locks of {library}, since that was opened with RTLD_DEEPBIND or dlmopen")
        }),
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
