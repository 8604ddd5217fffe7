//! The report for people. Unless more is asked for it fits one screen, and what cost most comes first.

mod blame;
pub mod problems;
mod stacks;
mod table;

use super::options::{CONDVAR_KEY, Options};
use super::ranking::{doubts, lack_of_locks, missing_debug_files, spinning_is_unseen, worst_processes};
use crate::locks::model::{Change, Group, Kind, LockProfile, Process};
use crate::text::table::write_table;
use crate::text::units::{counted, duration};
use blame::{write_blame, write_waking};
use std::cmp::Reverse;
use std::io::{self, Write};
use table::write_groups;
use tracekit_core::locks::LockStats;

/// How much of a process is shown.
#[derive(Clone, Copy)]
struct Budget {
    locks: usize,
    condvars: usize,
    /// Holders and waiters for the first locks; the rest get none.
    stacks: &'static [(usize, usize)],
    /// Every stack of every lock shown, whole.
    is_full: bool,
}

const ONLY: Budget = Budget { locks: 5, condvars: 2, stacks: &[(3, 2), (1, 1)], is_full: false };
const FIRST: Budget = Budget { locks: 3, condvars: 1, stacks: &[(3, 1)], is_full: false };
const LATER: Budget = Budget { locks: 0, condvars: 0, stacks: &[], is_full: false };
const USUAL_PROCESSES: usize = 5;
const USUAL_CHANGES: usize = 5;

pub fn write(out: &mut impl Write, profile: &LockProfile, options: &Options) -> io::Result<()> {
    let processes = &profile.processes;
    let users = worst_processes(processes);
    let (mut shown, mut is_cut) = (0, false);
    for &process in &users {
        let budget = match options.max {
            Some(max) => Budget { locks: max, condvars: max, stacks: &[], is_full: true },
            None if users.len() == 1 => ONLY,
            None if shown == 0 => FIRST,
            None if shown < USUAL_PROCESSES || process.severity() > 0 => LATER,
            None => break,
        };
        if shown == 1 || (shown > 0 && budget.is_full) {
            writeln!(out)?;
        }
        is_cut |= write_process(out, process, options, budget)?;
        shown += 1;
    }
    if let Some(changes) = &profile.changes {
        is_cut |= write_changes(out, changes, options.max.unwrap_or(USUAL_CHANGES))?;
    }
    let mut notes = Vec::from_iter(lack_of_locks(processes));
    if shown < users.len() {
        let others = counted((users.len() - shown) as u64, "more process");
        notes.push(format!("{others} used locks, and waited less."));
    }
    if is_cut || shown < users.len() {
        notes.push("--all shows every lock, with whole stacks.".into());
    }
    notes.extend(spinning_is_unseen(processes).map(String::from));
    let mut lines =
        if notes.len() > 2 { notes } else { Vec::from_iter((!notes.is_empty()).then(|| notes.join(" "))) };
    lines.extend(doubts(&users));
    let missing =
        missing_debug_files(&users).into_iter().take(if options.max.is_some() { usize::MAX } else { 1 });
    lines.extend(missing.map(|sentence| sentence.replace("; ", ";\n  ")));
    if lines.is_empty() {
        Ok(())
    } else {
        writeln!(
            out,
            "{}{}",
            if shown > 0 || profile.changes.is_some() { "\n" } else { "" },
            lines.join("\n")
        )
    }
}

/// Returns whether there is more to show.
fn write_changes(out: &mut impl Write, changes: &[Change], max: usize) -> io::Result<bool> {
    let time = |ns: Option<u64>| ns.map_or("-".into(), duration);
    let row = |change: &Change| {
        vec![change.title(changes), time(change.before_ns), time(change.now_ns), change.amount()]
    };
    let (headings, total) = (
        ["waiting, against the baseline", "before", "now", "change"].map(String::from),
        Change::total(changes),
    );
    write_table(out, headings.into(), [&total].into_iter().chain(changes.iter().take(max)).map(row))?;
    Ok(changes.len() > max)
}

/// Returns whether there is more to show.
fn write_process(
    out: &mut impl Write,
    process: &Process,
    options: &Options,
    budget: Budget,
) -> io::Result<bool> {
    let (mut locks, mut condvars) =
        (options.locks.pick(&process.locks), options.condvars.pick(&process.idle));
    writeln!(out, "{}", summary(process))?;
    problems::write_all(out, process, budget.is_full)?;
    // A deadlock needs the screen more.
    let budget = if process.deadlocks.is_empty() || budget.is_full { budget } else { LATER };

    let is_cut = locks.len() > budget.locks
        || condvars.len() > budget.condvars
        || locks.iter().any(|lock| !lock.waiters.is_empty());
    locks.retain(|lock| {
        budget.is_full || lock.stats.acquired > 0 || lock.stats.read_acquired > 0 || !lock.waiters.is_empty()
    });
    locks.truncate(budget.locks);
    write_groups(out, &locks)?;
    let least_ns =
        if budget.is_full { 0 } else { locks.first().map_or(0, |lock| lock.stats.blocked_ns() / 100) };
    let is_worth_stacks = |lock: &&&Group<LockStats>| {
        !lock.refusers.is_empty() || (!lock.waiters.is_empty() && lock.stats.blocked_ns() >= least_ns)
    };
    for (position, lock) in locks.iter().filter(is_worth_stacks).enumerate() {
        let stacks =
            if budget.is_full { Some(&(usize::MAX, usize::MAX)) } else { budget.stacks.get(position) };
        stacks.map_or(Ok(()), |&stacks| write_blame(out, lock, stacks, budget.is_full))?;
    }
    // Nearly every program joins its threads as it ends.
    let least_ns = |kind| if kind == Kind::Join { process.elapsed_ns.unwrap_or(0) / 10 } else { 0 };
    condvars.retain(|idle| {
        budget.is_full
            || ((idle.stats.waits > 0 || idle.stats.wait_ns > 0) && idle.stats.wait_ns >= least_ns(idle.kind))
    });
    if !budget.is_full && options.condvars.order == CONDVAR_KEY {
        condvars
            .sort_by_key(|idle| Reverse((idle.is_like_lock, idle.kind != Kind::Join, idle.stats.wait_ns)));
    }
    condvars.truncate(budget.condvars);
    write_groups(out, &condvars)?;
    let has_room = !locks.iter().any(|lock| is_worth_stacks(&lock));
    for idle in condvars.iter().filter(|idle| !idle.waiters.is_empty()).take(if budget.is_full {
        usize::MAX
    } else {
        1
    }) {
        if budget.is_full || idle.is_like_lock || (has_room && idle.kind != Kind::Join) {
            write_waking(out, idle, if budget.is_full { usize::MAX } else { 1 }, budget.is_full)?;
        }
    }
    Ok(is_cut && !budget.is_full)
}

fn summary(process: &Process) -> String {
    let waiting = match process.blocked_ns() {
        0 if process.is_stuck() => "waits that never ended".into(),
        0 => "no waiting".into(),
        blocked_ns => format!("{} of waiting", duration(blocked_ns)),
    };
    let elapsed = process.elapsed_ns.map(|ns| format!(" in {}", duration(ns))).unwrap_or_default();
    let elapsed = elapsed + &process.start().map(|start| format!(" {start}")).unwrap_or_default();
    let outside = if process.is_only_sampled { "; sampled from outside" } else { "" };
    let running = if process.is_running { " so far; still running" } else { "" };
    let sampled = process
        .sample()
        .map(|(sample, place)| format!("; 1 hold in {sample} timed{place}"))
        .unwrap_or_default();
    format!(
        "{}: {}, {waiting}{elapsed}{running}{sampled}{outside}",
        process.title(),
        counted(
            process.lock_count(),
            if process.is_from_trace && !process.is_board { "contended lock" } else { "lock" }
        )
    )
}
