//! The report for programs. Members are only ever added; docs/lock-reports.md lists them.

use super::options::View;
use super::profile::{Group, Profile};
use serde_json::{Value, json};
use std::io::{self, Write};
use tracekit_core::locks::{CondvarStats, Kind, LockStats};

pub fn write(out: &mut impl Write, profiles: &[Profile], view: &View) -> io::Result<()> {
    write!(out, r#"{{"version":1,"processes":"#)?;
    write_list(out, profiles, |out, profile| write_process(out, profile, view))?;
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

fn write_process<W: Write>(out: &mut W, profile: &Profile, view: &View) -> io::Result<()> {
    let (found, max) = (&profile.found, view.max.unwrap_or(usize::MAX));
    let members = json!({
        "pid": profile.header.pid,
        "image": profile.image,
        "program": profile.header.program,
        "running": profile.is_running,
        "elapsed_ns": profile.elapsed_ns,
        "sample": profile.header.sample,
        "dropped": profile.dropped,
        "deadlocks": found.deadlocks.iter().map(|threads| json!({"threads": threads})).collect::<Value>(),
        "blocked": found.blocked,
        "inversions": found.inversions.iter().map(|steps| json!({"steps": steps})).collect::<Value>(),
    });
    write!(out, r#"{},"locks":"#, members.to_string().strip_suffix('}').unwrap_or_default())?;
    write_list(out, view.locks.pick(&found.locks).into_iter().take(max), |out, group| {
        write!(out, "{}", lock(group))
    })?;
    write!(out, r#","condvars":"#)?;
    write_list(out, view.condvars.pick(&found.condvars).into_iter().take(max), |out, group| {
        write!(out, "{}", condvar(group))
    })?;
    write!(out, "}}")
}

pub fn kind_name(lock: &LockStats) -> &'static str {
    match lock.kind {
        kind if kind == Kind::RwLock as u32 => "rwlock",
        kind if kind == Kind::SpinLock as u32 => "spinlock",
        _ => "mutex",
    }
}

fn lock(group: &Group<LockStats>) -> Value {
    let stats = &group.stats;
    json!({
        "name": group.name,
        "address": format!("{:#x}", stats.address),
        "kind": kind_name(stats),
        "lifetimes": stats.lifetimes,
        "acquired": stats.acquired,
        "contended": stats.contended,
        "owner_changes": stats.owner_changes,
        "failed_tries": stats.failed_tries,
        "timeouts": stats.timeouts,
        "inconsistent": stats.inconsistent,
        "real_time": group.is_real_time(),
        "wait_ns": stats.wait_ns,
        "hold_ns": stats.hold_ns,
        "timeout_ns": stats.timeout_ns,
        "read_acquired": stats.read_acquired,
        "read_contended": stats.read_contended,
        "read_wait_ns": stats.read_wait_ns,
        "read_hold_ns": stats.read_hold_ns,
        "waits": group.waits,
        "holds": group.holds,
        "holders": group.holders,
        "waiters": group.waiters,
        "inconsistencies": group.misuses,
        "origin": group.origin,
    })
}

fn condvar(group: &Group<CondvarStats>) -> Value {
    let stats = &group.stats;
    json!({
        "name": group.name,
        "address": format!("{:#x}", stats.address),
        "lifetimes": stats.lifetimes,
        "waits": stats.waits,
        "timeouts": stats.timeouts,
        "signals": stats.signals,
        "broadcasts": stats.broadcasts,
        "unheard_signals": stats.unheard_signals,
        "contended_waits": stats.contended_waits,
        "inconsistent": stats.inconsistent,
        "real_time": group.is_real_time(),
        "wait_ns": stats.wait_ns,
        "wait_max_ns": stats.wait_max_ns,
        "inconsistencies": group.misuses,
        "origin": group.origin,
    })
}
