//! One row's paragraph: who held the lock or woke the sleepers, and who waited.

use super::stacks::write_stack;
use crate::locks::model::{Behind, Charge, Group, Kind};
use crate::locks::outputs::ranking::{Waiting, by_innermost_calls, sum};
use crate::text::units::{counted, duration};
use std::io::{self, Write};
use tracekit_core::locks::{CondvarStats, LockStats};

/// Where a line's stack starts.
const INDENT: usize = 35;

/// A line's share and time.
type Amount<'a> = &'a dyn Fn(&Charge) -> (String, String);

fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", part as f64 * 100.0 / whole.max(1) as f64)
}

pub fn write_blame(
    out: &mut impl Write,
    lock: &Group<LockStats>,
    (holders, waiters): (usize, usize),
    is_full: bool,
) -> io::Result<()> {
    let (Waiting { all_ns, unheld_ns, unheld_label }, stats) = (Waiting::of(lock), &lock.stats);
    let mut facts = vec![lock.kind.name().to_string()];
    for (count, noun) in
        [(stats.read_acquired, "read"), (stats.failed_tries, "failed try"), (stats.timeouts, "timeout")]
    {
        facts.extend((count > 0).then(|| counted(count, noun)));
    }
    facts.extend(lock.has_unknown_purpose.then(|| "used like a lock".into()));
    facts.extend(lock.is_estimate.then(|| "estimated from samples".into()));
    if unheld_ns > all_ns / 10 {
        let verb = if lock.has_unseen_holds { "was" } else { "fell" };
        facts.push(format!("{} of the waiting {verb} {unheld_label}", percent(unheld_ns, all_ns)));
    }
    writeln!(out, "\n{}: {}", lock.name, facts.join(", "))?;
    if is_full {
        write_stack(out, "  first seen in  ", &lock.origin, true)?;
    }
    let tries = sum(lock.refusers.iter().map(|charge| charge.count)).max(stats.failed_tries);
    let of_waiting = |charge: &Charge| (percent(charge.wait_ns, all_ns), duration(charge.wait_ns));
    let of_tries = |charge: &Charge| (percent(charge.count, tries), String::new());
    let lines = Lines { all_ns, is_full };
    lines.write(out, "held by", &lock.holders, holders, &of_waiting)?;
    if lock.has_only_waits && lock.holders.is_empty() && !lock.is_estimate && lock.kind != Kind::Futex {
        writeln!(out, "{:INDENT$}unknown", "  held by")?;
    }
    lines.write(out, "waited in", &lock.waiters, waiters, &of_waiting)?;
    lines.write(
        out,
        "tries met",
        &lock.refusers,
        if lock.holders.is_empty() { holders } else { waiters },
        &of_tries,
    )
}

pub fn write_waking(
    out: &mut impl Write,
    idle: &Group<CondvarStats>,
    count: usize,
    is_full: bool,
) -> io::Result<()> {
    let like_lock = match (idle.is_like_lock, idle.has_unknown_purpose) {
        (true, _) => " that its waiters also signal, as in a lock",
        (_, true) => ", purpose unknown",
        _ => ", idle",
    };
    writeln!(
        out,
        "\n{}: {}{like_lock}{}",
        idle.name,
        idle.kind.name(),
        if idle.is_estimate { ", estimated from samples" } else { "" }
    )?;
    let all_ns = idle.stats.wait_ns.max(sum(idle.holders.iter().map(|charge| charge.wait_ns)));
    let of_waiting = |charge: &Charge| (percent(charge.wait_ns, all_ns), duration(charge.wait_ns));
    let lines = Lines { all_ns, is_full };
    lines.write(out, "woken by", &idle.holders, count, &of_waiting)?;
    lines.write(out, "waited in", &idle.waiters, count, &of_waiting)
}

#[derive(Clone, Copy)]
struct Lines {
    all_ns: u64,
    is_full: bool,
}

impl Lines {
    fn write(
        self,
        out: &mut impl Write,
        heading: &str,
        charges: &[Charge],
        count: usize,
        amount: Amount<'_>,
    ) -> io::Result<()> {
        let Self { all_ns, is_full } = self;
        let calls = by_innermost_calls(if is_full { &[] } else { charges });
        let brief = calls.iter().map(|call| (&call.sum, call.frames, call.stack_of));
        let whole =
            charges.iter().filter(|_| is_full).map(|charge| (charge, &charge.stack[..], charge.stack_of));
        for (position, (charge, frames, stack_of)) in brief.chain(whole).take(count).enumerate() {
            let (heading, (share, time)) = (if position == 0 { heading } else { "" }, amount(charge));
            let times = format!("{}{}x", if charge.is_estimate { "~" } else { "" }, charge.count);
            let note =
                stack_of.preface().or(charge.is_stall.then_some("stalls of")).map(|note| format!("{note} "));
            let start =
                format!("  {heading:<9} {share:>4} {time:>8} {times:>7}  {}", note.unwrap_or_default());
            write_stack(out, &start, frames, is_full)?;
            if let Some(released_in) = charge.released_in.as_ref().filter(|_| is_full) {
                write_stack(out, &format!("{:INDENT$}released in ", ""), released_in, true)?;
            }
            let is_telling = |root: &&Behind| is_full || root.wait_ns >= all_ns / 10;
            for root in charge.behind.iter().filter(is_telling).take(if is_full { usize::MAX } else { 2 }) {
                write_root(out, root, all_ns, is_full)?;
            }
        }
        Ok(())
    }
}

fn write_root(out: &mut impl Write, root: &Behind, all_ns: u64, is_full: bool) -> io::Result<()> {
    let name = if is_full { root.lock.to_string() } else { root.lock.without_locations() };
    let start = format!(
        "{:12}{:>4} {:>8}{:10}while stuck behind {name}",
        "",
        percent(root.wait_ns, all_ns),
        duration(root.wait_ns),
        ""
    );
    if root.stack.is_empty() {
        return writeln!(out, "{start}");
    }
    write_stack(out, &format!("{start}, taken in "), &root.stack, is_full)
}
