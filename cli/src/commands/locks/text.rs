//! The report for people. Unless more is asked for it fits one screen, and what cost most comes first.

pub mod layout;
pub mod problems;

use super::image::mark;
use super::json::kind_name;
use super::names::through_wrappers;
use super::options::View;
use super::profile::{Charge, Group, Profile, Spread};
use super::units::{counted, duration};
use layout::{write_stack, write_table};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use tracekit_core::locks::{CondvarStats, LockStats};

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
    let mut users: Vec<_> = profiles.iter().filter(|profile| profile.has_locks()).collect();
    users.sort_by_cached_key(|profile| Reverse((problems::gravity(profile), profile.blocked_ns())));
    let (mut shown, mut is_cut) = (0, false);
    for &profile in &users {
        let room = match view.max {
            Some(max) => Room { locks: max, condvars: max, stacks: &[], is_ample: true },
            None if users.len() == 1 => ALONE,
            None if shown == 0 => FIRST,
            None if shown < USUAL_PROCESSES || problems::gravity(profile) > 0 => LATER,
            None => break,
        };
        if shown == 1 || (shown > 0 && room.is_ample) {
            writeln!(out)?;
        }
        is_cut |= write_process(out, profile, view, room)?;
        shown += 1;
    }
    let mut notes = Vec::new();
    match (profiles, users.len()) {
        ([], _) => {}
        (_, 0) if profiles.iter().any(Profile::has_failed) => {}
        ([only], 0) => notes.push(format!("{} used no locks.", only.title())),
        (_, 0) => notes.push(format!("None of the {} programs run used a lock.", profiles.len())),
        (_, all) if all > shown => notes
            .push(format!("{} used locks, and waited less.", counted((all - shown) as u64, "more process"))),
        _ => {}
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
    write_table(out, LOCK_HEADINGS, locks.iter().map(|lock| lock_row(lock)))?;
    let least_ns =
        if room.is_ample { 0 } else { locks.first().map_or(0, |lock| lock.stats.blocked_ns() / 100) };
    let is_worth_stacks =
        |lock: &&&Group<LockStats>| !lock.waiters.is_empty() && lock.stats.blocked_ns() >= least_ns;
    for (position, lock) in locks.iter().filter(is_worth_stacks).enumerate() {
        let stacks = if room.is_ample { Some(&(usize::MAX, usize::MAX)) } else { room.stacks.get(position) };
        stacks.map_or(Ok(()), |&stacks| write_blame(out, lock, stacks, room.is_ample))?;
    }
    condvars.retain(|condvar| room.is_ample || condvar.stats.waits > 0);
    write_table(
        out,
        CONDVAR_HEADINGS,
        condvars.iter().take(room.condvars).map(|condvar| condvar_row(condvar)),
    )?;
    Ok(is_cut && !room.is_ample)
}

fn summary(profile: &Profile) -> String {
    let lifetimes =
        profile.found.locks.iter().fold(0u64, |sum, lock| sum.saturating_add(lock.stats.lifetimes));
    let waiting = match profile.blocked_ns() {
        0 if problems::is_stuck(profile) => "waits that never ended".into(),
        0 => "no waiting".into(),
        blocked_ns => format!("{} of waiting", duration(blocked_ns)),
    };
    let elapsed = profile.elapsed_ns.map(|ns| format!(" in {}", duration(ns))).unwrap_or_default();
    let running = if profile.is_running { " so far; still running" } else { "" };
    let sample = profile.header.sample;
    let sampled = if sample > 1 { format!("; 1 hold in {sample} timed") } else { String::new() };
    format!("{}: {}, {waiting}{elapsed}{running}{sampled}", profile.title(), counted(lifetimes, "lock"))
}

fn marked_name<R>(group: &Group<R>, lifetimes: u64) -> String {
    let many = if lifetimes > 1 { format!("{lifetimes} x ") } else { String::new() };
    format!("{many}{}{}", group.name, if group.marks & mark::REAL_TIME != 0 { " [real-time]" } else { "" })
}

const LOCK_HEADINGS: [&str; 10] =
    ["lock", "waited", "contended", "acquired", "wait p50", "p99", "max", "hold p50", "p99", "max"];

fn lock_row(lock: &Group<LockStats>) -> [String; 10] {
    let stats = &lock.stats;
    let lengths = |spread: Option<Spread>| {
        spread.map_or(["-"; 3].map(String::from), |spread| {
            [spread.median_ns, spread.p99_ns, spread.max_ns].map(duration)
        })
    };
    let ([wait_median, wait_p99, wait_max], [hold_median, hold_p99, hold_max]) =
        (lengths(lock.waits), lengths(lock.holds));
    let waited = if stats.blocked_ns() == 0 { "-".into() } else { duration(stats.blocked_ns()) };
    let contended = stats.contended.saturating_add(stats.read_contended).to_string();
    let acquired = stats.acquired.saturating_add(stats.read_acquired).to_string();
    [
        marked_name(lock, stats.lifetimes),
        waited,
        contended,
        acquired,
        wait_median,
        wait_p99,
        wait_max,
        hold_median,
        hold_p99,
        hold_max,
    ]
}

const CONDVAR_HEADINGS: [&str; 8] =
    ["condition variable", "waited", "waits", "longest", "timeouts", "signals", "broadcasts", "unheard"];

fn condvar_row(condvar: &Group<CondvarStats>) -> [String; 8] {
    let stats = &condvar.stats;
    let [waits, timeouts, signals, broadcasts, unheard] =
        [stats.waits, stats.timeouts, stats.signals, stats.broadcasts, stats.unheard_signals]
            .map(|count| count.to_string());
    let name = marked_name(condvar, stats.lifetimes);
    [
        name,
        duration(stats.wait_ns),
        waits,
        duration(stats.wait_max_ns),
        timeouts,
        signals,
        broadcasts,
        unheard,
    ]
}

/// Sums the stacks that differ only beyond the call and its caller, or any wrappers, and keeps what they share.
fn by_innermost_calls(charges: &[Charge]) -> Vec<Charge> {
    let (mut sums, mut positions) = (Vec::<Charge>::new(), BTreeMap::new());
    for charge in charges {
        let calls = charge.stack.iter().take(through_wrappers(&charge.stack).len().max(2));
        let position =
            *positions.entry(calls.map(ToString::to_string).collect::<Vec<_>>()).or_insert(sums.len());
        match sums.get_mut(position) {
            Some(sum) => {
                sum.add(charge);
                let pairs = sum.stack.iter().zip(&charge.stack);
                sum.stack
                    .truncate(pairs.take_while(|(own, other)| own.to_string() == other.to_string()).count());
            }
            None => sums.push(charge.clone()),
        }
    }
    Charge::worst_first(sums)
}

fn write_blame(
    out: &mut impl Write,
    lock: &Group<LockStats>,
    (holders, waiters): (usize, usize),
    is_ample: bool,
) -> io::Result<()> {
    let total =
        |charges: &[Charge]| charges.iter().fold(0u64, |sum, charge| sum.saturating_add(charge.wait_ns));
    // Holders are also charged for waits that have not ended.
    let (caused_ns, stats) = (total(&lock.holders), &lock.stats);
    let all_ns = stats.blocked_ns().max(caused_ns).max(1);
    let percent = |ns: u64| format!("{:.0}%", ns as f64 * 100.0 / all_ns as f64);
    let mut facts = vec![kind_name(stats).to_string()];
    for (count, noun) in
        [(stats.read_acquired, "read"), (stats.failed_tries, "failed try"), (stats.timeouts, "timeout")]
    {
        facts.extend((count > 0).then(|| counted(count, noun)));
    }
    if all_ns - caused_ns >= all_ns / 10 {
        facts.push(format!("{} of the waiting fell between holds", percent(all_ns - caused_ns)));
    }
    writeln!(out, "\n{}: {}", lock.name, facts.join(", "))?;
    if is_ample {
        write_stack(out, "  first seen in  ", &lock.origin, true)?;
    }
    for (heading, charges, count) in
        [("held by", &lock.holders, holders), ("waited in", &lock.waiters, waiters)]
    {
        let charges = if is_ample { charges.clone() } else { by_innermost_calls(charges) };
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
