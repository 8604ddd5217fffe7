//! What is wrong, and not merely slow: deadlocks, stuck threads, inversions and inconsistent uses.

use super::layout::write_stack;
use crate::commands::locks::profile::{Blocked, Charge, Group, Profile, Use};
use crate::commands::locks::units::{counted, duration};
use std::io::{self, Write};

/// Of each kind, unless all are asked for.
const USUAL_COUNT: usize = 2;
/// A thread that is caught in a shorter wait is just busy.
const STUCK_NS: u64 = 100_000_000;

fn stuck_threads(profile: &Profile) -> impl Iterator<Item = &Blocked> {
    profile.found.blocked.iter().filter(|thread| thread.wait_ns.is_none_or(|ns| ns >= STUCK_NS))
}

fn misuses(profile: &Profile) -> impl Iterator<Item = (&str, &Charge)> {
    fn of<R>(groups: &[Group<R>]) -> impl Iterator<Item = (&str, &Charge)> {
        groups.iter().flat_map(|group| group.misuses.iter().map(|misuse| (&*group.name, misuse)))
    }
    of(&profile.found.locks).chain(of(&profile.found.condvars))
}

pub fn is_stuck(profile: &Profile) -> bool {
    !profile.found.deadlocks.is_empty() || stuck_threads(profile).next().is_some()
}

/// 0 if nothing is wrong.
pub fn gravity(profile: &Profile) -> u8 {
    let is_suspect = !profile.found.inversions.is_empty() || misuses(profile).next().is_some();
    u8::from(is_stuck(profile)) * 2 + u8::from(is_suspect)
}

pub fn write_all(out: &mut impl Write, profile: &Profile, is_ample: bool) -> io::Result<()> {
    write_cycles(out, profile, is_ample)?;
    write_some(out, stuck_threads(profile), "blocked thread", is_ample, |out, thread| {
        writeln!(out, "\nStill blocked: {}", thread_title(thread))?;
        write_use(out, "wants", &thread.wants, is_ample)?;
        let holder =
            thread.holder.map_or("was last taken".into(), |holder| format!("thread {holder} had taken"));
        write_stack(out, &format!("    which {holder} at "), &thread.holder_stack, is_ample)
    })?;
    write_some(out, misuses(profile), "inconsistent use", is_ample, |out, (name, misuse)| {
        writeln!(out, "\nInconsistent use of {name}, {}:", counted(misuse.count, "time"))?;
        write_stack(out, "  at ", &misuse.stack, is_ample)
    })
}

pub fn write_cycles(out: &mut impl Write, profile: &Profile, is_ample: bool) -> io::Result<()> {
    write_some(out, profile.found.deadlocks.iter(), "deadlock", is_ample, |out, threads| {
        writeln!(out, "\nDeadlock of {}:", counted(threads.len() as u64, "thread"))?;
        threads.iter().try_for_each(|thread| {
            writeln!(out, "  {}", thread_title(thread))?;
            thread.holds.iter().try_for_each(|held| write_use(out, "holds", held, is_ample))?;
            write_use(out, "wants", &thread.wants, is_ample)
        })
    })?;
    if profile.header.tracks_order && profile.found.inversions.is_empty() && !profile.dropped.lock_orders {
        writeln!(out, "No locks were taken in opposite orders.")?;
    }
    write_some(out, profile.found.inversions.iter(), "inversion", is_ample, |out, steps| {
        writeln!(out, "\nLock-order inversion, which can deadlock if these run at once:")?;
        steps.iter().zip(1..).try_for_each(|(step, number)| {
            writeln!(out, "  path {number}")?;
            write_use(out, "holds", &step.holds, is_ample)?;
            write_use(out, "wants", &step.wants, is_ample)
        })
    })
}

fn write_some<W: Write, T>(
    out: &mut W,
    mut items: impl Iterator<Item = T>,
    noun: &str,
    is_ample: bool,
    mut write_item: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    items
        .by_ref()
        .take(if is_ample { usize::MAX } else { USUAL_COUNT })
        .try_for_each(|item| write_item(out, item))?;
    match items.count() {
        0 => Ok(()),
        rest => writeln!(out, "\n--all shows {}.", counted(rest as u64, &format!("more {noun}"))),
    }
}

fn thread_title(thread: &Blocked) -> String {
    let waited = thread.wait_ns.map(|ns| format!(", for {}", duration(ns))).unwrap_or_default();
    format!("thread {} ({}){waited}", thread.thread, thread.thread_name)
}

fn write_use(out: &mut impl Write, verb: &str, lock: &Use, is_ample: bool) -> io::Result<()> {
    let name =
        if lock.is_variable { lock.name.clone() } else { format!("{:#x} of {}", lock.address, lock.name) };
    write_stack(
        out,
        &format!("    {verb} {name}{} at ", if lock.read { " to read" } else { "" }),
        &lock.stack,
        is_ample,
    )
}
