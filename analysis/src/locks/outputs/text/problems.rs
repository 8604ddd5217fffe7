//! What is wrong, and not merely slow: deadlocks, stuck threads, inversions and inconsistent uses.

use super::stacks::write_stack;
use crate::locks::model::{Blocked, Process, Use};
use crate::locks::outputs::ranking::ORDER_IS_SOUND;
use crate::text::units::{counted, duration};
use std::io::{self, Write};

/// Of each kind, unless all are asked for.
const USUAL_COUNT: usize = 2;

pub fn write_all(out: &mut impl Write, process: &Process, is_full: bool) -> io::Result<()> {
    write_cycles(out, process, is_full)?;
    write_some(out, process.priority_inversions.iter(), "priority inversion", is_full, |out, inversion| {
        writeln!(out, "\nPriority inversion on {}, {}:", inversion.lock, counted(inversion.count, "time"))?;
        inversion.story().iter().try_for_each(|clause| writeln!(out, "  {clause}"))
    })?;
    write_some(out, process.stuck_threads(), "blocked thread", is_full, |out, thread| {
        writeln!(out, "\nStill blocked: {}", thread_title(thread))?;
        write_use(out, ["wants", " at"], &thread.wants, is_full)?;
        if thread.holder.is_none() && thread.holder_stack.is_empty() {
            return writeln!(out, "    whose holder is unknown");
        }
        if thread.holder_stack.is_empty() {
            return writeln!(out, "    {}", thread.holder_clause());
        }
        write_stack(out, &format!("    {} ", thread.holder_clause()), &thread.holder_stack, is_full)
    })?;
    write_some(out, process.misuses(), "inconsistent use", is_full, |out, (name, misuse)| {
        writeln!(out, "\nInconsistent use of {name}, {}:", counted(misuse.count, "time"))?;
        write_stack(out, "  at ", &misuse.stack, is_full)
    })
}

pub fn write_deadlocks(out: &mut impl Write, process: &Process, is_full: bool) -> io::Result<()> {
    write_some(out, process.deadlocks.iter(), "deadlock", is_full, |out, threads| {
        writeln!(out, "\nDeadlock of {}:", counted(threads.len() as u64, "thread"))?;
        threads.iter().try_for_each(|thread| {
            writeln!(out, "  {}", thread_title(thread))?;
            thread
                .holds
                .iter()
                .try_for_each(|held| write_use(out, ["holds", thread.hold_preposition()], held, is_full))?;
            write_use(out, ["wants", " at"], &thread.wants, is_full)
        })
    })
}

pub fn write_cycles(out: &mut impl Write, process: &Process, is_full: bool) -> io::Result<()> {
    write_deadlocks(out, process, is_full)?;
    if process.has_sound_order() {
        writeln!(out, "{ORDER_IS_SOUND}")?;
    }
    write_some(out, process.inversions.iter(), "inversion", is_full, |out, steps| {
        writeln!(out, "\nLock-order inversion, which can deadlock if these run at once:")?;
        steps.iter().zip(1..).try_for_each(|(step, number)| {
            writeln!(out, "  path {number}")?;
            write_use(out, ["holds", " at"], &step.holds, is_full)?;
            write_use(out, ["wants", " at"], &step.wants, is_full)
        })
    })
}

fn write_some<W: Write, T>(
    out: &mut W,
    mut items: impl Iterator<Item = T>,
    noun: &str,
    is_full: bool,
    mut write_item: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    items
        .by_ref()
        .take(if is_full { usize::MAX } else { USUAL_COUNT })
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

fn write_use(
    out: &mut impl Write,
    [verb, preposition]: [&str; 2],
    lock: &Use,
    is_full: bool,
) -> io::Result<()> {
    let start = format!("    {verb} {}{}", lock.title(), if lock.is_read { " to read" } else { "" });
    if lock.stack.is_empty() {
        return writeln!(out, "{start}");
    }
    write_stack(out, &format!("{start}{preposition} "), &lock.stack, is_full)
}
