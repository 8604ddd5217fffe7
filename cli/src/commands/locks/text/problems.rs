//! What is wrong, and not merely slow: deadlocks, stuck threads, inversions and inconsistent uses.

use super::stacks::write_stack;
use crate::commands::locks::digest::ORDER_IS_SOUND;
use crate::commands::locks::profile::{Blocked, Profile, Use};
use std::io::{self, Write};
use tracekit_analysis::text::units::{counted, duration};

/// Of each kind, unless all are asked for.
const USUAL_COUNT: usize = 2;

pub fn write_all(out: &mut impl Write, profile: &Profile, is_ample: bool) -> io::Result<()> {
    write_cycles(out, profile, is_ample)?;
    write_some(out, profile.stuck_threads(), "blocked thread", is_ample, |out, thread| {
        writeln!(out, "\nStill blocked: {}", thread_title(thread))?;
        write_use(out, "wants", &thread.wants, is_ample)?;
        let holder =
            thread.holder.map_or("was last taken".into(), |holder| format!("thread {holder} had taken"));
        write_stack(out, &format!("    which {holder} at "), &thread.holder_stack, is_ample)
    })?;
    write_some(out, profile.misuses(), "inconsistent use", is_ample, |out, (name, misuse)| {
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
    if profile.has_sound_order() {
        writeln!(out, "{ORDER_IS_SOUND}")?;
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
    write_stack(
        out,
        &format!("    {verb} {}{} at ", lock.title(), if lock.read { " to read" } else { "" }),
        &lock.stack,
        is_ample,
    )
}
