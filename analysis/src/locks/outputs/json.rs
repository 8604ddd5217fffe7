//! The report for programs. Members are only ever added; docs/lock-reports.md lists them.

use super::options::Options;
use crate::locks::model::{
    Blocked, Charge, Distribution, Dropped, Group, Kind, LockProfile, PriorityInversion, Process, Stack,
    StackOf, Step, Task, Use,
};
use serde_json::Value;
use std::io::{self, Write};
use tracekit_core::locks::{CondvarStats, LockStats};

/// Unlike `json!`, it moves the values in, and so copies no stack again at each level.
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        Value::Object([$((String::from($name), Value::from($value))),*].into_iter().collect())
    };
}

pub fn write(out: &mut impl Write, profile: &LockProfile, options: &Options) -> io::Result<()> {
    write!(out, r#"{{"version":1,"processes":"#)?;
    write_list(out, &profile.processes, |out, process| write_process(out, process, options))?;
    if let Some(changes) = &profile.changes {
        write!(out, r#","changes":"#)?;
        write_list(out, changes, |out, change| {
            let (program, name) = (&*change.program, &*change.name);
            write!(
                out,
                "{}",
                object! { "program": program, "name": name, "before_ns": change.before_ns, "now_ns": change.now_ns }
            )
        })?;
    }
    writeln!(out, "}}")
}

/// An item on each line, and only one in memory at a time.
fn write_list<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, "[")?;
    for (position, item) in items.into_iter().enumerate() {
        writeln!(out, "{}", if position == 0 { "" } else { "," })?;
        write_item(out, item)?;
    }
    write!(out, "]")
}

fn write_process<W: Write>(out: &mut W, process: &Process, options: &Options) -> io::Result<()> {
    let max = options.max.unwrap_or(usize::MAX);
    let Dropped { calls, lifetimes, stacks_and_durations, waiters, lock_orders } = process.dropped;
    let members = object! {
        "pid": process.pid,
        "image": process.earlier_programs,
        "program": &*process.program,
        "running": process.is_running,
        "skipped_ns": process.skipped_ns,
        "elapsed_ns": process.elapsed_ns,
        "sample": process.sample().map_or(1, |(sample, _)| sample),
        "lock_order": process.tracks_order,
        "only_sampled": process.is_only_sampled,
        "from_trace": process.is_from_trace,
        "board": process.is_board,
        "partly_unseen": process.is_partly_unseen,
        "warnings": process.warnings.clone(),
        "dropped": object! {
            "calls": calls,
            "lifetimes": lifetimes,
            "details": stacks_and_durations,
            "waiters": waiters,
            "lock_orders": lock_orders,
        },
        "deadlocks": list(&process.deadlocks, |threads| object! { "threads": list(threads, blocked) }),
        "blocked": list(&process.blocked, blocked),
        "inversions": list(&process.inversions, |steps| object! { "steps": list(steps, step) }),
        "priority_inversions": list(&process.priority_inversions, priority_inversion),
    };
    write!(out, r#"{},"locks":"#, members.to_string().strip_suffix('}').unwrap_or_default())?;
    write_list(out, options.locks.pick(&process.locks).into_iter().take(max), |out, group| {
        write!(out, "{}", lock(group))
    })?;
    let is_condvar = |group: &&Group<_>| group.kind == Kind::Condvar;
    let (condvars, others): (Vec<_>, _) =
        options.condvars.pick(&process.idle).into_iter().partition(is_condvar);
    for (member, groups) in [("condvars", condvars), ("idle", others)] {
        write!(out, r#","{member}":"#)?;
        write_list(out, groups.into_iter().take(max), |out, group| write!(out, "{}", idle(group)))?;
    }
    write!(out, "}}")
}

fn lock(group: &Group<LockStats>) -> Value {
    let stats = &group.stats;
    object! {
        "name": group.name.to_string(),
        "address": hex(stats.address),
        "kind": group.kind.name(),
        "lifetimes": stats.lifetimes,
        "acquired": stats.acquired,
        "contended": stats.contended,
        "owner_changes": stats.owner_changes,
        "failed_tries": stats.failed_tries,
        "timeouts": stats.timeouts,
        "inconsistent": stats.inconsistent,
        "real_time": group.is_real_time,
        "wait_ns": stats.wait_ns,
        "hold_ns": stats.hold_ns,
        "timeout_ns": stats.timeout_ns,
        "read_acquired": stats.read_acquired,
        "read_contended": stats.read_contended,
        "read_wait_ns": stats.read_wait_ns,
        "read_hold_ns": stats.read_hold_ns,
        "waits": group.waits.as_ref().map(distribution),
        "holds": group.holds.as_ref().map(distribution),
        "unfinished_wait_ns": group.unfinished_wait_ns,
        "estimated": group.is_estimate,
        "purpose_unknown": group.has_unknown_purpose,
        "holds_estimated": group.has_sampled_holds,
        "unseen_holds": group.has_unseen_holds,
        "only_waits": group.has_only_waits,
        "holders": list(&group.holders, charge),
        "failed_try_holders": list(&group.refusers, charge),
        "waiters": list(&group.waiters, charge),
        "inconsistencies": list(&group.misuses, charge),
        "origin": stack(&group.origin),
    }
}

fn idle(group: &Group<CondvarStats>) -> Value {
    let stats = &group.stats;
    object! {
        "name": group.name.to_string(),
        "address": hex(stats.address),
        "kind": group.kind.name(),
        "lifetimes": stats.lifetimes,
        "waits": stats.waits,
        "timeouts": stats.timeouts,
        "signals": stats.signals,
        "broadcasts": stats.broadcasts,
        "unheard_signals": stats.unheard_signals,
        "contended_waits": stats.contended_waits,
        "inconsistent": stats.inconsistent,
        "real_time": group.is_real_time,
        "wait_ns": stats.wait_ns,
        "wait_max_ns": stats.wait_max_ns,
        "estimated": group.is_estimate,
        "purpose_unknown": group.has_unknown_purpose,
        "like_lock": group.is_like_lock,
        "only_waits": group.has_only_waits,
        "wakers": list(&group.holders, charge),
        "waiters": list(&group.waiters, charge),
        "inconsistencies": list(&group.misuses, charge),
        "origin": stack(&group.origin),
    }
}

fn distribution(durations: &Distribution) -> Value {
    let buckets = list(&durations.buckets, |&(ns, count)| vec![ns, count].into());
    object! { "p50_ns": durations.median_ns, "p99_ns": durations.p99_ns, "max_ns": durations.max_ns, "buckets": buckets }
}

fn charge(charge: &Charge) -> Value {
    let mut members = object! {
        "count": charge.count,
        "wait_ns": charge.wait_ns,
        "wait_max_ns": Some(charge.wait_max_ns).filter(|&ns| ns > 0 || charge.wait_ns == 0),
        "stack": stack(&charge.stack),
    };
    match charge.stack_of {
        StackOf::Call => {}
        StackOf::Release => members["stack_of"] = "release".into(),
        StackOf::Sample => members["stack_of"] = "sample".into(),
    }
    if let Some(released_in) = &charge.released_in {
        members["released_in"] = stack(released_in);
    }
    if !charge.behind.is_empty() {
        members["behind"] = list(&charge.behind, |root| {
            object! { "name": root.lock.to_string(), "wait_ns": root.wait_ns, "stack": stack(&root.stack) }
        });
    }
    for (name, _) in
        [("stall", charge.is_stall), ("estimated", charge.is_estimate)].iter().filter(|flag| flag.1)
    {
        members[name] = true.into();
    }
    members
}

fn blocked(thread: &Blocked) -> Value {
    let mut members =
        object! { "thread": thread.thread, "thread_name": &*thread.thread_name, "wait_ns": thread.wait_ns };
    if let Some(held) = &thread.holds {
        members["holds"] = lock_use(held);
    }
    members["wants"] = lock_use(&thread.wants);
    members["holder"] = thread.holder.into();
    members["holder_stack"] = stack(&thread.holder_stack);
    if let Some(name) = &thread.holder_name {
        members["holder_name"] = name.as_str().into();
    }
    if thread.has_sampled_holds {
        members["holds_sampled"] = true.into();
    }
    members
}

fn priority_inversion(inversion: &PriorityInversion) -> Value {
    let task = |task: &Task| object! { "name": &*task.name, "priority": task.priority };
    object! {
        "lock": &*inversion.lock,
        "waiter": task(&inversion.waiter),
        "holder": task(&inversion.holder),
        "preempted": task(&inversion.preempted),
        "count": inversion.count,
        "wait_ns": inversion.wait_ns,
        "wait_max_ns": inversion.wait_max_ns,
        "worst_at_ns": inversion.worst_at_ns,
        "ran_instead": list(&inversion.ran_instead, |(task, cpu_ns)| {
            object! { "name": &*task.name, "priority": task.priority, "cpu_ns": *cpu_ns }
        }),
    }
}

fn step(step: &Step) -> Value {
    object! { "holds": lock_use(&step.holds), "wants": lock_use(&step.wants) }
}

fn lock_use(lock: &Use) -> Value {
    object! {
        "name": lock.name.to_string(),
        "address": hex(lock.address),
        "read": lock.is_read,
        "stack": stack(&lock.stack),
    }
}

fn stack(frames: &Stack) -> Value {
    list(frames, |frame| {
        object! {
            "function": frame.function.as_deref(),
            "file": frame.location.as_ref().map(|location| &*location.file),
            "line": frame.location.as_ref().map(|location| location.line),
            "module": frame.module.as_deref(),
            "address": frame.address.map(hex),
        }
    })
}

fn list<T>(items: &[T], value: impl Fn(&T) -> Value) -> Value {
    items.iter().map(value).collect()
}

/// Not every reader of JSON keeps all 64 bits of a number.
fn hex(address: u64) -> String {
    format!("{address:#x}")
}
