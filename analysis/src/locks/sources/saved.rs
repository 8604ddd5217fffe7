//! A JSON report, read back. What an earlier release did not write is left empty.

use crate::locks::model::{self, Kind, LockName, Sampling, SourceLocation, StackOf, Wrappers};
use crate::text::escape::Printable;
use anyhow::{Context, ensure};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::rc::Rc;
use tracekit_core::locks::{CondvarStats, LockStats};

pub fn read(bytes: &[u8], wrappers: &Wrappers) -> anyhow::Result<Vec<model::Process>> {
    const FOREIGN: &str = "not a JSON report of `tracekit locks`";
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let Versioned { version } = serde_json::from_str(&text).context(FOREIGN)?;
    ensure!(version == 1, "the report is of version {version}, which a later tracekit wrote");
    let Report { processes } = serde_json::from_str(&text).context(FOREIGN)?;
    Ok(processes
        .into_iter()
        .zip(0..)
        .map(|(process, position)| process.into_model(position, wrappers))
        .collect())
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize)]
struct Report {
    processes: Vec<Process>,
}

/// The model's texts are printable.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
struct Text(String);

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(Printable(text.as_bytes()).to_string())
    }
}

#[derive(Default)]
struct Address(u64);

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let text = String::deserialize(source)?;
        let number = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        number.map(Self).ok_or_else(|| D::Error::custom("expected an address, such as \"0x4040\""))
    }
}

struct KindName(Kind);

impl<'de> Deserialize<'de> for KindName {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let name = String::deserialize(source)?;
        Kind::ALL
            .into_iter()
            .find(|kind| kind.name() == name)
            .map(Self)
            .ok_or_else(|| D::Error::custom("unknown kind"))
    }
}

macro_rules! objects {
    ($($name:ident { $($member:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct $name { $($member: $type),* }
    )*};
}

type Stack = Vec<Frame>;

objects! {
    Process {
        pid: u32, program: Text, running: bool, skipped_ns: u64, elapsed_ns: Option<u64>, sample: u64,
        lock_order: bool, partly_unseen: bool, only_sampled: bool, from_trace: bool, warnings: Vec<Text>, dropped: Dropped, locks: Vec<Row>,
        condvars: Vec<Row>, idle: Vec<Row>, deadlocks: Vec<Deadlock>, blocked: Vec<Blocked>, inversions: Vec<Inversion>,
        board: bool, priority_inversions: Vec<PriorityInversion>,
    }
    Dropped { calls: u64, lifetimes: u64, details: u64, waiters: u64, lock_orders: bool }
    Row {
        name: Text, address: Address, kind: Option<KindName>, lifetimes: u64, real_time: bool, estimated: bool,
        acquired: u64, contended: u64, owner_changes: u64, failed_tries: u64, timeouts: u64, inconsistent: u64,
        wait_ns: u64, wait_max_ns: u64, hold_ns: u64, timeout_ns: u64, unfinished_wait_ns: u64,
        read_acquired: u64, read_contended: u64, read_wait_ns: u64, read_hold_ns: u64,
        signals: u64, broadcasts: u64, unheard_signals: u64, contended_waits: u64, like_lock: bool, purpose_unknown: bool,
        waits: Option<Waits>, holds: Option<Durations>, holds_estimated: bool, unseen_holds: bool, only_waits: bool, origin: Stack,
        holders: Vec<Charge>, wakers: Vec<Charge>, waiters: Vec<Charge>, failed_try_holders: Vec<Charge>,
        inconsistencies: Vec<Charge>,
    }
    Durations { p50_ns: u64, p99_ns: u64, max_ns: u64, buckets: Vec<(u64, u64)> }
    Charge {
        count: u64, wait_ns: u64, wait_max_ns: Option<u64>, stack: Stack, stack_of: Option<Moment>,
        released_in: Option<Stack>, behind: Vec<Behind>, stall: bool, estimated: bool,
    }
    Behind { name: Text, wait_ns: u64, stack: Stack }
    Frame { function: Option<Text>, file: Option<Text>, line: Option<u32>, module: Option<Text>, address: Option<Address> }
    Deadlock { threads: Vec<Blocked> }
    Blocked {
        thread: u64, thread_name: Text, wait_ns: Option<u64>, holds: Option<Use>, wants: Use, holder: Option<u64>,
        holder_stack: Stack, holder_name: Option<Text>, holds_sampled: bool,
    }
    Use { name: Text, address: Address, read: bool, stack: Stack }
    Inversion { steps: Vec<Step> }
    Step { holds: Use, wants: Use }
    PriorityInversion {
        lock: Text, waiter: Task, holder: Task, preempted: Task, count: u64, wait_ns: u64, wait_max_ns: u64,
        worst_at_ns: u64, ran_instead: Vec<Task>,
    }
    Task { name: Text, priority: Option<u32>, cpu_ns: u64 }
}

/// A lock has their durations, and an idle row their number.
#[derive(Deserialize)]
#[serde(untagged)]
enum Waits {
    Count(u64),
    Durations(Durations),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Moment {
    Release,
    Sample,
}

fn each<T, M>(items: Vec<T>, wrappers: &Wrappers, convert: fn(T, &Wrappers) -> M) -> Vec<M> {
    items.into_iter().map(|item| convert(item, wrappers)).collect()
}

impl Process {
    fn into_model(self, position: u64, wrappers: &Wrappers) -> model::Process {
        let Dropped { calls, lifetimes, details, waiters, lock_orders } = self.dropped;
        let is_timed = |lock: &Row| !lock.holds_estimated && lock.holds.is_some();
        model::Process {
            pid: self.pid,
            program: self.program.0,
            started_ns: position,
            skipped_ns: self.skipped_ns,
            elapsed_ns: self.elapsed_ns,
            is_running: self.running,
            sampling: match self.sample {
                0 | 1 => Sampling::None,
                sample
                    if self.locks.iter().any(is_timed)
                        && self.locks.iter().any(|lock| lock.holds_estimated) =>
                {
                    Sampling::OfBusyLocks(sample)
                }
                sample => Sampling::OfAllLocks(sample),
            },
            tracks_order: self.lock_order,
            is_partly_unseen: self.partly_unseen,
            is_only_sampled: self.only_sampled,
            is_from_trace: self.from_trace,
            dropped: model::Dropped { calls, lifetimes, stacks_and_durations: details, waiters, lock_orders },
            warnings: self.warnings.into_iter().map(|warning| warning.0).collect(),
            locks: self.locks.into_iter().zip(1..).map(|(row, id)| row.into_lock(id, wrappers)).collect(),
            idle: self
                .condvars
                .into_iter()
                .chain(self.idle)
                .zip(1..)
                .map(|(row, id)| row.into_idle(id, wrappers))
                .collect(),
            deadlocks: each(self.deadlocks, wrappers, |deadlock, wrappers| {
                each(deadlock.threads, wrappers, blocked)
            }),
            blocked: each(self.blocked, wrappers, blocked),
            inversions: each(self.inversions, wrappers, |inversion, wrappers| {
                each(inversion.steps, wrappers, step)
            }),
            is_board: self.board,
            priority_inversions: self.priority_inversions.into_iter().map(priority_inversion).collect(),
            ..model::Process::default()
        }
    }
}

macro_rules! stats {
    ($type:ident, $row:ident, $id:ident; $($member:ident)*) => {{
        let mut stats = $type::default();
        (stats.id, stats.address) = ($id, $row.address.0);
        $(stats.$member = $row.$member;)*
        stats
    }};
}

impl Row {
    fn into_lock(self, id: u64, wrappers: &Wrappers) -> model::Group<LockStats> {
        let mut stats = stats!(LockStats, self, id;
            lifetimes acquired contended owner_changes failed_tries timeouts inconsistent wait_ns hold_ns timeout_ns
            read_acquired read_contended read_wait_ns read_hold_ns);
        stats.hold_max_ns = self.holds.as_ref().map_or(0, |holds| holds.max_ns);
        stats.wait_max_ns = if let Some(Waits::Durations(waits)) = &self.waits { waits.max_ns } else { 0 };
        self.into_group(stats, Kind::ALL[0], wrappers)
    }

    fn into_idle(self, id: u64, wrappers: &Wrappers) -> model::Group<CondvarStats> {
        let mut stats = stats!(CondvarStats, self, id;
            lifetimes timeouts inconsistent wait_ns wait_max_ns signals broadcasts unheard_signals contended_waits);
        stats.waits = if let Some(Waits::Count(count)) = self.waits { count } else { 0 };
        self.into_group(stats, Kind::Condvar, wrappers)
    }

    fn into_group<S>(mut self, stats: S, usual_kind: Kind, wrappers: &Wrappers) -> model::Group<S> {
        self.holders.append(&mut self.wakers);
        let kind = self.kind.map_or(usual_kind, |kind| kind.0);
        model::Group {
            name: LockName::Own(self.name.0),
            kind,
            stats,
            is_real_time: self.real_time,
            origin: each(self.origin, wrappers, frame),
            waits: if let Some(Waits::Durations(waits)) = self.waits {
                Some(distribution(waits))
            } else {
                None
            },
            holds: self.holds.map(distribution),
            has_sampled_holds: self.holds_estimated,
            has_unseen_holds: self.unseen_holds,
            has_only_waits: self.only_waits || self.estimated || kind == Kind::Futex,
            is_estimate: self.estimated,
            has_unknown_purpose: self.purpose_unknown,
            is_like_lock: self.like_lock,
            unfinished_wait_ns: self.unfinished_wait_ns,
            holders: each(self.holders, wrappers, charge),
            waiters: each(self.waiters, wrappers, charge),
            refusers: each(self.failed_try_holders, wrappers, charge),
            misuses: each(self.inconsistencies, wrappers, charge),
        }
    }
}

fn distribution(Durations { p50_ns, p99_ns, max_ns, buckets }: Durations) -> model::Distribution {
    model::Distribution { median_ns: p50_ns, p99_ns, max_ns, buckets }
}

fn charge(saved: Charge, wrappers: &Wrappers) -> model::Charge {
    let behind = |root: Behind, wrappers: &Wrappers| model::Behind {
        lock: LockName::Own(root.name.0),
        stack: each(root.stack, wrappers, frame),
        wait_ns: root.wait_ns,
    };
    model::Charge {
        count: saved.count,
        wait_ns: saved.wait_ns,
        wait_max_ns: saved.wait_max_ns.unwrap_or(0),
        stack: each(saved.stack, wrappers, frame),
        stack_of: match saved.stack_of {
            None => StackOf::Call,
            Some(Moment::Release) => StackOf::Release,
            Some(Moment::Sample) => StackOf::Sample,
        },
        released_in: saved.released_in.map(|stack| each(stack, wrappers, frame)),
        behind: each(saved.behind, wrappers, behind),
        is_stall: saved.stall,
        is_estimate: saved.estimated,
    }
}

fn frame(saved: Frame, wrappers: &Wrappers) -> Rc<model::Frame> {
    let frame = model::Frame {
        function: saved.function.map(|function| function.0),
        location: saved.file.zip(saved.line).map(|(file, line)| SourceLocation { file: file.0, line }),
        module: saved.module.map(|module| module.0.into()),
        address: saved.address.map(|address| address.0),
        ..model::Frame::default()
    };
    Rc::new(model::Frame { is_wrapper: wrappers.includes(&frame), ..frame })
}

fn blocked(saved: Blocked, wrappers: &Wrappers) -> model::Blocked {
    model::Blocked {
        thread: saved.thread,
        thread_name: saved.thread_name.0,
        wait_ns: saved.wait_ns,
        holds: saved.holds.map(|held| lock_use(held, wrappers)),
        wants: lock_use(saved.wants, wrappers),
        holder: saved.holder,
        holder_stack: each(saved.holder_stack, wrappers, frame),
        holder_name: saved.holder_name.map(|name| name.0),
        has_sampled_holds: saved.holds_sampled,
    }
}

fn priority_inversion(saved: PriorityInversion) -> model::PriorityInversion {
    let run = |saved: Task| (model::Task { name: saved.name.0, priority: saved.priority }, saved.cpu_ns);
    model::PriorityInversion {
        lock: saved.lock.0,
        waiter: run(saved.waiter).0,
        holder: run(saved.holder).0,
        preempted: run(saved.preempted).0,
        count: saved.count,
        wait_ns: saved.wait_ns,
        wait_max_ns: saved.wait_max_ns,
        worst_at_ns: saved.worst_at_ns,
        ran_instead: saved.ran_instead.into_iter().map(run).collect(),
    }
}

fn step(saved: Step, wrappers: &Wrappers) -> model::Step {
    model::Step { holds: lock_use(saved.holds, wrappers), wants: lock_use(saved.wants, wrappers) }
}

fn lock_use(saved: Use, wrappers: &Wrappers) -> model::Use {
    let (name, stack) = (LockName::Own(saved.name.0), each(saved.stack, wrappers, frame));
    model::Use { name, address: saved.address.0, is_read: saved.read, stack }
}
