//! What one program of one process did with its locks: named, grouped, and no longer tied to its file.

mod groups;
mod tallies;

pub use groups::{Charge, Group, Spread};

use super::cycles;
use super::image::{self, Header, Image, Progress, mark};
use super::names::{Names, Stack};
use serde::Serialize;
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use tallies::Tallies;
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::text::units::{counted, hex};
use tracekit_core::locks::{CondvarStats, LockStats, LockTable, Query, Row};

/// A lock, and where and how a thread took it or asked for it.
#[derive(Clone, Serialize)]
pub struct Use {
    pub name: String,
    #[serde(skip)]
    is_variable: bool,
    #[serde(serialize_with = "hex")]
    pub address: u64,
    pub read: bool,
    pub stack: Stack,
}

impl Use {
    /// Many locks may have the name of the call that made them.
    pub fn title(&self) -> String {
        if self.is_variable { self.name.clone() } else { format!("{:#x} of {}", self.address, self.name) }
    }
}

/// A thread that is blocked on a lock.
#[derive(Clone, Serialize)]
pub struct Blocked {
    pub thread: u64,
    pub thread_name: String,
    pub wait_ns: Option<u64>,
    /// In a deadlock, what the thread before it waits for. A writer can be in the way just by waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holds: Option<Use>,
    pub wants: Use,
    /// Who had that lock when this thread blocked, unless readers did, and where they took it.
    pub holder: Option<u64>,
    pub holder_stack: Stack,
}

#[derive(Clone, Serialize)]
pub struct Step {
    pub holds: Use,
    pub wants: Use,
}

/// What there was no room for.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Dropped {
    pub calls: u64,
    pub lifetimes: u64,
    pub details: u64,
    pub waiters: u64,
    pub lock_orders: bool,
}

#[derive(Clone, Default)]
pub struct Findings {
    pub locks: Vec<Group<LockStats>>,
    pub condvars: Vec<Group<CondvarStats>>,
    pub deadlocks: Vec<Vec<Blocked>>,
    /// Those that are in no deadlock's cycle, longest first.
    pub blocked: Vec<Blocked>,
    pub inversions: Vec<Vec<Step>>,
}

#[derive(Clone)]
pub struct Profile {
    pub header: Header,
    /// How many programs the pid had run before.
    pub image: usize,
    pub is_running: bool,
    pub elapsed_ns: Option<u64>,
    pub dropped: Dropped,
    pub found: Rc<Findings>,
    progress: Progress,
}

/// Puts them in the order that they started in, and counts each pid's.
pub fn number_images(profiles: &mut [Profile]) {
    profiles.sort_by_key(|profile| profile.header.started_ns);
    let mut seen = HashMap::new();
    for profile in profiles {
        profile.image = *seen.entry(profile.header.pid).and_modify(|count| *count += 1).or_default();
    }
}

impl Profile {
    /// `seen_ns` is when it was last seen running or found to have ended, if that is known.
    pub fn read(
        image: &Image,
        names: &mut Names,
        is_running: bool,
        seen_ns: Option<u64>,
    ) -> anyhow::Result<Self> {
        let (header, progress, table) = (image.header.clone(), image.progress(), image.table()?);
        let end_ns = progress.exited_ns.or(seen_ns);
        let count = |counter: fn(&LockTable<'_>) -> u64| table.as_ref().map_or(0, counter);
        let found = table.map(|table| Findings::read(image, &table, names, end_ns)).transpose()?;
        Ok(Self {
            image: 0,
            is_running: is_running && progress.exited_ns.is_none(),
            elapsed_ns: end_ns.map(|end_ns| end_ns.saturating_sub(header.started_ns)),
            dropped: Dropped {
                calls: count(|table| table.dropped_events()),
                lifetimes: count(|table| table.dropped_lifetimes()),
                details: count(|table| table.dropped_details()),
                waiters: progress.dropped_waiters,
                lock_orders: progress.has_dropped_orders,
            },
            found: found.unwrap_or_default().into(),
            progress,
            header,
        })
    }

    pub fn title(&self) -> String {
        let image = if self.image == 0 { String::new() } else { format!(", image {}", self.image) };
        format!("{} (pid {}{image})", self.header.program, self.header.pid)
    }

    pub fn has_failed(&self) -> bool {
        self.progress.failure.is_some()
    }

    pub fn has_locks(&self) -> bool {
        !(self.found.locks.is_empty() && self.found.condvars.is_empty())
    }

    /// Given that one was asked for.
    pub fn has_trace(&self) -> bool {
        self.has_locks() && !self.progress.lacks_trace
    }

    pub fn blocked_ns(&self) -> u64 {
        self.found.locks.iter().fold(0, |sum, lock| sum.saturating_add(lock.stats.blocked_ns()))
    }

    /// What the report lacks.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let Dropped { calls, details, waiters, lock_orders, .. } = self.dropped;
        let lacks = [
            self.progress.failure.map(|number| {
                format!("not profiled: no room for its table: {}", io::Error::from_raw_os_error(number))
            }),
            self.progress.lacks_trace.then(|| "cannot write to the folder for its trace".into()),
            (self.progress.unseen_forks > 0).then(|| {
                format!(
                    "{} could open no file, and went unprofiled",
                    counted(self.progress.unseen_forks, "fork")
                )
            }),
            (calls > 0).then(|| {
                format!("the table was full, so {} went uncounted; raise --capacity", counted(calls, "call"))
            }),
            (details > 0).then(|| {
                format!(
                    "no room for {}; raise --capacity or lower --frames",
                    counted(details, "stack or time")
                )
            }),
            (waiters > 0)
                .then(|| "over 1024 threads waited at once, so a deadlock may have been missed".into()),
            lock_orders.then(|| "lock order was checked for the first 50000 pairs of locks only".into()),
        ];
        lacks.into_iter().flatten().map(|lack| format!("{}: {lack}", self.title()))
    }
}

fn rows<R: Row + Default + Clone>(table: &LockTable<'_>) -> anyhow::Result<Vec<R>> {
    let (mut rows, query) = (Vec::new(), Query { order: Some(b"id"), minimums: &[] });
    // A running program may add some between the two calls.
    loop {
        let matched = table.snapshot(&query, &mut rows).map_err(explain)?;
        if matched <= rows.len() {
            rows.truncate(matched);
            rows.reverse();
            return Ok(rows);
        }
        rows.resize(matched + matched / 8, R::default());
    }
}

impl Findings {
    fn read(
        image: &Image,
        table: &LockTable<'_>,
        names: &mut Names,
        end_ns: Option<u64>,
    ) -> anyhow::Result<Self> {
        // The tallies come last, so that they have all that the others refer to.
        let (locks, condvars, waiters) =
            (rows::<LockStats>(table)?, rows::<CondvarStats>(table)?, image.waiters());
        let mut tallies = Tallies::read(table, names);
        let (deadlocks, blocked) = find_deadlocks(&waiters, &locks, &mut tallies, end_ns);
        let orders = std::mem::take(&mut tallies.orders);
        let mut step = |position: usize| {
            let cycles::Step { held, wanted, .. } = &orders[position];
            Step { holds: tallies.describe(held), wants: tallies.describe(wanted) }
        };
        let inversions = cycles::find(&orders)
            .into_iter()
            .map(|cycle| cycle.into_iter().map(&mut step).collect())
            .collect();
        let (locks, condvars) =
            (groups::gather(&locks, &mut tallies), groups::gather(&condvars, &mut tallies));
        Ok(Self { locks, condvars, deadlocks, blocked, inversions })
    }
}

/// The cycles, and the other threads that are blocked.
fn find_deadlocks(
    waiters: &[image::Waiter],
    locks: &[LockStats],
    tallies: &mut Tallies<'_>,
    end_ns: Option<u64>,
) -> (Vec<Vec<Blocked>>, Vec<Blocked>) {
    let prefers_writers = |address| {
        locks.iter().any(|lock| {
            lock.address == address && lock.is_live != 0 && lock.marks & mark::PREFER_WRITER_NONRECURSIVE != 0
        })
    };
    let (mut steps, mut takers) = (Vec::new(), Vec::new());
    for waiter in waiters.iter().filter(|waiter| !waiter.has_deadline) {
        let wanted = waiter.wanted;
        // Such a writer keeps new readers out, as if it held the lock.
        let queued = Some(wanted).filter(|lock| !lock.is_shared && prefers_writers(lock.address));
        let holds =
            waiter.holds.iter().map(|&held| (held, Some(held))).chain(queued.map(|lock| (lock, None)));
        for (in_the_way, held) in holds {
            // Every thread is shown, however like another it is.
            let like_no_other = image::Use { stack: waiter.thread, ..wanted };
            steps.push(cycles::Step {
                held: in_the_way,
                wanted: like_no_other,
                blocks_only_readers: held.is_none(),
            });
            takers.push((waiter, held));
        }
    }
    let mut describe = |(waiter, held): (&image::Waiter, Option<image::Use>)| Blocked {
        thread: waiter.thread,
        thread_name: waiter.name.clone(),
        wait_ns: end_ns.map(|end_ns| end_ns.saturating_sub(waiter.since_ns)),
        holds: held.map(|held| tallies.describe(&held)),
        wants: tallies.describe(&waiter.wanted),
        holder: waiter.holder,
        holder_stack: tallies.call_at(waiter.holder_address),
    };
    let cycles = cycles::find(&steps).into_iter();
    let deadlocks: Vec<Vec<_>> =
        cycles.map(|cycle| cycle.into_iter().map(|step| describe(takers[step])).collect()).collect();
    let mut others: Vec<_> = waiters.iter().filter(|waiter| !waiter.is_asleep).collect();
    others.retain(|waiter| deadlocks.iter().flatten().all(|member| member.thread != waiter.thread));
    others.sort_by_key(|waiter| waiter.since_ns);
    (deadlocks, others.into_iter().map(|waiter| describe((waiter, None))).collect())
}
