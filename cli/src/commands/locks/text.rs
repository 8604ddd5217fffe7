//! The report for people. Unless more is asked for it fits one screen, and what cost most comes first.

pub mod problems;
mod stacks;

use super::columns::Tabled;
use super::digest::{Waiting, by_innermost_calls, lack_of_locks, worst_processes};
use super::json::kind_name;
use super::options::View;
use super::profile::{Group, Profile};
use stacks::write_stack;
use std::io::{self, Write};
use tracekit_analysis::text::table::write_table;
use tracekit_analysis::text::units::{counted, duration};
use tracekit_core::locks::LockStats;

/// How much of a process is shown.
#[derive(Clone, Copy)]
struct Room {
    locks: usize,
    condvars: usize,
    /// Holders and waiters for the first locks; the rest get none.
    stacks: &'static [(usize, usize)],
    /// Every stack of every lock shown, whole.
    is_ample: bool,
}

const ALONE: Room = Room { locks: 5, condvars: 2, stacks: &[(3, 2), (1, 1)], is_ample: false };
const FIRST: Room = Room { locks: 3, condvars: 1, stacks: &[(3, 1)], is_ample: false };
const LATER: Room = Room { locks: 0, condvars: 0, stacks: &[], is_ample: false };
const USUAL_PROCESSES: usize = 5;

pub fn write(out: &mut impl Write, profiles: &[Profile], view: &View) -> io::Result<()> {
    let users = worst_processes(profiles);
    let (mut shown, mut is_cut) = (0, false);
    for &profile in &users {
        let room = match view.max {
            Some(max) => Room { locks: max, condvars: max, stacks: &[], is_ample: true },
            None if users.len() == 1 => ALONE,
            None if shown == 0 => FIRST,
            None if shown < USUAL_PROCESSES || profile.gravity() > 0 => LATER,
            None => break,
        };
        if shown == 1 || (shown > 0 && room.is_ample) {
            writeln!(out)?;
        }
        is_cut |= write_process(out, profile, view, room)?;
        shown += 1;
    }
    let mut notes = Vec::from_iter(lack_of_locks(profiles));
    if shown < users.len() {
        let others = counted((users.len() - shown) as u64, "more process");
        notes.push(format!("{others} used locks, and waited less."));
    }
    if is_cut || shown < users.len() {
        notes.push("--all shows every lock, with whole stacks.".into());
    }
    if notes.is_empty() {
        Ok(())
    } else {
        writeln!(out, "{}{}", if shown > 0 { "\n" } else { "" }, notes.join(" "))
    }
}

/// Returns whether there is more to show.
fn write_process(out: &mut impl Write, profile: &Profile, view: &View, room: Room) -> io::Result<bool> {
    let found = &profile.found;
    let (mut locks, mut condvars) = (view.locks.pick(&found.locks), view.condvars.pick(&found.condvars));
    writeln!(out, "{}", summary(profile))?;
    problems::write_all(out, profile, room.is_ample)?;
    // A deadlock needs the screen more.
    let room = if found.deadlocks.is_empty() || room.is_ample { room } else { LATER };

    let is_cut = locks.len() > room.locks
        || condvars.len() > room.condvars
        || locks.iter().any(|lock| !lock.waiters.is_empty());
    locks.retain(|lock| {
        room.is_ample || lock.stats.acquired > 0 || lock.stats.read_acquired > 0 || !lock.waiters.is_empty()
    });
    locks.truncate(room.locks);
    write_groups(out, &locks)?;
    let least_ns =
        if room.is_ample { 0 } else { locks.first().map_or(0, |lock| lock.stats.blocked_ns() / 100) };
    let is_worth_stacks =
        |lock: &&&Group<LockStats>| !lock.waiters.is_empty() && lock.stats.blocked_ns() >= least_ns;
    for (position, lock) in locks.iter().filter(is_worth_stacks).enumerate() {
        let stacks = if room.is_ample { Some(&(usize::MAX, usize::MAX)) } else { room.stacks.get(position) };
        stacks.map_or(Ok(()), |&stacks| write_blame(out, lock, stacks, room.is_ample))?;
    }
    condvars.retain(|condvar| room.is_ample || condvar.stats.waits > 0);
    condvars.truncate(room.condvars);
    write_groups(out, &condvars)?;
    Ok(is_cut && !room.is_ample)
}

fn summary(profile: &Profile) -> String {
    let waiting = match profile.blocked_ns() {
        0 if profile.is_stuck() => "waits that never ended".into(),
        0 => "no waiting".into(),
        blocked_ns => format!("{} of waiting", duration(blocked_ns)),
    };
    let elapsed = profile.elapsed_ns.map(|ns| format!(" in {}", duration(ns))).unwrap_or_default();
    let running = if profile.is_running { " so far; still running" } else { "" };
    let sample = profile.header.sample;
    let sampled = if sample > 1 { format!("; 1 hold in {sample} timed") } else { String::new() };
    format!(
        "{}: {}, {waiting}{elapsed}{running}{sampled}",
        profile.title(),
        counted(profile.lock_count(), "lock")
    )
}

fn marked_name<R: Tabled>(group: &Group<R>) -> String {
    let lifetimes = group.stats.lifetimes();
    let many = if lifetimes > 1 { format!("{lifetimes} x ") } else { String::new() };
    format!("{many}{}{}", group.name, if group.is_real_time() { " [real-time]" } else { "" })
}

fn write_groups<R: Tabled>(out: &mut impl Write, groups: &[&Group<R>]) -> io::Result<()> {
    let columns = R::COLUMNS.iter().filter(|column| column.in_text.is_some());
    let headings = [R::NOUN].into_iter().chain(columns.clone().filter_map(|column| column.in_text));
    let rows = groups.iter().map(|group| {
        let figures = columns.clone().map(|column| (column.figure)(group).to_string());
        [marked_name(group)].into_iter().chain(figures).collect()
    });
    write_table(out, headings.map(String::from).collect(), rows)
}

fn write_blame(
    out: &mut impl Write,
    lock: &Group<LockStats>,
    (holders, waiters): (usize, usize),
    is_ample: bool,
) -> io::Result<()> {
    let (Waiting { all_ns, between_holds_ns }, stats) = (Waiting::of(lock), &lock.stats);
    let percent = |ns: u64| format!("{:.0}%", ns as f64 * 100.0 / all_ns.max(1) as f64);
    let mut facts = vec![kind_name(stats).to_string()];
    for (count, noun) in
        [(stats.read_acquired, "read"), (stats.failed_tries, "failed try"), (stats.timeouts, "timeout")]
    {
        facts.extend((count > 0).then(|| counted(count, noun)));
    }
    if between_holds_ns >= all_ns / 10 {
        facts.push(format!("{} of the waiting fell between holds", percent(between_holds_ns)));
    }
    writeln!(out, "\n{}: {}", lock.name, facts.join(", "))?;
    if is_ample {
        write_stack(out, "  first seen in  ", &lock.origin, true)?;
    }
    for (heading, charges, count) in
        [("held by", &lock.holders, holders), ("waited in", &lock.waiters, waiters)]
    {
        let charges = match is_ample {
            true => charges.clone(),
            false => by_innermost_calls(charges).into_iter().map(|call| call.sum).collect(),
        };
        for (position, charge) in charges.iter().take(count).enumerate() {
            let (heading, times) = (if position == 0 { heading } else { "" }, format!("{}x", charge.count));
            let start = format!(
                "  {heading:<9} {:>4} {:>8} {times:>7}  ",
                percent(charge.wait_ns),
                duration(charge.wait_ns)
            );
            write_stack(out, &start, &charge.stack, is_ample)?;
        }
    }
    Ok(())
}
