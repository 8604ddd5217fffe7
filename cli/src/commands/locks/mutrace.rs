//! The report as mutrace lays it out, for those who read it with scripts.

use super::image::mark;
use super::options::View;
use super::profile::{Group, Profile};
use super::text;
use std::io::{self, Write};
use tracekit_core::locks::{CondvarStats, Kind, LockStats};

const USUAL_ROWS: usize = 10;

const LEGEND: &str = "
Flags, in order (. does not apply):
  object:         M mutex, W rwlock, S spinlock
  state:          ! inconsistent, x dead
  use:            R by a real-time thread
  mutex type:     r recursive, e error-checking, a adaptive
  mutex protocol: i inherit, p protect
  rwlock kind:    r prefer reader, w prefer writer, W prefer writer, non-recursive
An rwlock's second row is for reads. Condition variables have state and use only.";

/// How one kind of object is shown.
trait Columns: Sized {
    const NOUNS: [&str; 2];
    const LABEL: &str;
    const HEADINGS: [&str; 7];
    const WIDTHS: [usize; 7];
    /// Its number, address and lifetimes.
    fn identity(&self) -> [u64; 3];
    fn rows(group: &Group<Self>, tracks_real_time: bool) -> Vec<([String; 7], String)>;
}

pub fn write(out: &mut impl Write, profiles: &[Profile], view: &View) -> io::Result<()> {
    let is_any_used = profiles.iter().any(Profile::has_locks);
    for profile in
        profiles.iter().filter(|profile| profile.has_locks()).chain(profiles.first().filter(|_| !is_any_used))
    {
        let (header, found) = (&profile.header, &profile.found);
        writeln!(out, "\nmutrace: Showing statistics for process {} (PID: {}).", header.program, header.pid)?;
        let locks =
            write_part(out, profile, view, &found.locks, view.locks.pick(&found.locks), &view.locks.order)?;
        let condvars = view.condvars.pick(&found.condvars);
        if write_part(out, profile, view, &found.condvars, condvars, &view.condvars.order)? | locks {
            writeln!(out, "{LEGEND}")?;
        }
        if let Some(elapsed_ns) = profile.elapsed_ns {
            writeln!(out, "\nmutrace: Total runtime is {} ms.", milliseconds(elapsed_ns, 1))?;
        }
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        writeln!(out, "\nmutrace: Results for SMP with {processors} processors.")?;
        let of_locks: u128 = found.locks.iter().map(|lock| u128::from(lock.stats.inconsistent)).sum();
        let of_condvars: u128 =
            found.condvars.iter().map(|condvar| u128::from(condvar.stats.inconsistent)).sum();
        for (count, noun) in [(of_locks, "mutex"), (of_condvars, "condition variable")] {
            if count > 0 {
                writeln!(out, "\nmutrace: WARNING: {count} inconsistent {noun} uses detected.")?;
            }
        }
        text::problems::write_cycles(out, profile, true)?;
    }
    Ok(())
}

/// Returns whether there was a table.
fn write_part<R: Columns>(
    out: &mut impl Write,
    profile: &Profile,
    view: &View,
    all: &[Group<R>],
    picked: Vec<&Group<R>>,
    order: &str,
) -> io::Result<bool> {
    let [noun, nouns] = R::NOUNS;
    if all.is_empty() {
        return writeln!(out, "\nmutrace: No {nouns} used.").map(|()| false);
    }
    let used: u128 = all.iter().map(|group| u128::from(group.stats.identity()[2])).sum();
    writeln!(out, "\nmutrace: {used} {nouns} used.")?;
    let shown = &picked[..picked.len().min(view.max.unwrap_or(USUAL_ROWS))];
    if shown.is_empty() {
        return writeln!(out, "\nmutrace: No {noun} contended according to filtering parameters.")
            .map(|()| false);
    }
    for group in shown {
        let [number, address, _] = group.stats.identity();
        writeln!(out, "\n{} #{number} ({address:#x}) first referenced by:", R::LABEL)?;
        for frame in &group.origin {
            match (&frame.file, frame.line, frame.module.as_deref().unwrap_or_default()) {
                (Some(file), Some(line), _) if view.has_source_lines => {
                    writeln!(out, "\t{file}:{line}\t{}()", frame.title())
                }
                (_, _, module) => writeln!(
                    out,
                    "\t{module}({}) [{:#x}]",
                    frame.function.as_deref().unwrap_or_default(),
                    frame.address
                ),
            }?;
        }
        writeln!(out, "\tknown as {}", group.name)?;
    }
    writeln!(
        out,
        "\nmutrace: Showing {} {nouns} in order of {}:\n",
        shown.len(),
        heading(order, R::LABEL == "Mutex")
    )?;
    let mut rows = vec![(R::HEADINGS.map(String::from), "Flags".into())];
    rows.extend(shown.iter().flat_map(|group| R::rows(group, profile.header.tracks_real_time)));
    rows.extend((shown.len() < picked.len()).then(|| (["..."; 7].map(String::from), String::new())));
    for (cells, flags) in rows {
        let cells = cells.iter().zip(R::WIDTHS).map(|(cell, width)| format!("{cell:>width$} "));
        writeln!(out, "{}", (cells.collect::<String>() + &flags).trim_end())?;
    }
    Ok(true)
}

fn heading(key: &str, is_for_locks: bool) -> String {
    let words: Vec<&str> = key.split('-').collect();
    let (side, words) = match words[..] {
        [unit, "read", ref rest @ ..] => ("(read)", [&[unit], rest].concat()),
        _ => ("(write)", words),
    };
    let how = |ending| match ending {
        "avg" => "average",
        "max" => "maximum",
        _ => "total",
    };
    match words[..] {
        ["id"] => format!("{} number", if is_for_locks { "mutex" } else { "condition variable" }),
        ["n", "locked"] => format!("{side} lock count"),
        ["n", "contended"] => format!("{side} contention count"),
        ["n", "owner", "changed"] => "owner change count".into(),
        ["n", what @ ("wait" | "signal" | "broadcast")] => format!("{what} count"),
        ["n", what, "contended"] => format!("{what} contention count"),
        ["nsec", what @ ("locked" | "contended"), ending] => format!("{} time {side} {what}", how(ending)),
        ["nsec", "wait", ending] => format!("{} wait time", how(ending)),
        ["nsec", "wait", "contended", ending] => format!("{} contended wait time", how(ending)),
        _ => key.into(),
    }
}

fn milliseconds(total_ns: u64, count: u64) -> String {
    format!("{:.3}", total_ns as f64 / count.max(1) as f64 / 1e6)
}

fn letter(marks: u64, letters: &[(u64, char)], otherwise: char) -> char {
    letters.iter().find(|(mark, _)| marks & mark != 0).map_or(otherwise, |found| found.1)
}

fn state_and_use(inconsistent: u64, is_live: u32, marks: u64, tracks_real_time: bool) -> String {
    let state = match (inconsistent, is_live) {
        (1.., _) => '!',
        (0, 0) => 'x',
        _ => '-',
    };
    format!("{state}{}", letter(marks, &[(mark::REAL_TIME, 'R')], if tracks_real_time { '-' } else { '.' }))
}

impl Columns for LockStats {
    const NOUNS: [&str; 2] = ["mutex", "mutexes"];
    const LABEL: &str = "Mutex";
    const HEADINGS: [&str; 7] =
        ["Mutex #", "Locked", "Changed", "Cont.", "cont.Time[ms]", "tot.Time[ms]", "avg.Time[ms]"];
    const WIDTHS: [usize; 7] = [8, 8, 8, 8, 13, 12, 12];

    fn identity(&self) -> [u64; 3] {
        [self.id.saturating_sub(1), self.address, self.lifetimes]
    }

    fn rows(&Group { stats, marks, .. }: &Group<Self>, tracks_real_time: bool) -> Vec<([String; 7], String)> {
        let cells = |[number, changes]: [String; 2], [acquired, contended, wait_ns, hold_ns]: [u64; 4]| {
            let (waited, held, average) =
                (milliseconds(wait_ns, 1), milliseconds(hold_ns, 1), milliseconds(hold_ns, acquired));
            [number, acquired.to_string(), changes, contended.to_string(), waited, held, average]
        };
        let own = [stats.identity()[0], stats.owner_changes].map(|count| count.to_string());
        let writes = cells(own, [stats.acquired, stats.contended, stats.wait_ns, stats.hold_ns]);
        let common = state_and_use(stats.inconsistent, stats.is_live, marks, tracks_real_time);
        if stats.kind == Kind::RwLock as u32 {
            let kind =
                letter(marks, &[(mark::PREFER_WRITER, 'w'), (mark::PREFER_WRITER_NONRECURSIVE, 'W')], 'r');
            let reads = [stats.read_acquired, stats.read_contended, stats.read_wait_ns, stats.read_hold_ns];
            return vec![
                (writes, format!("W{common}..{kind}")),
                (cells(Default::default(), reads), String::new()),
            ];
        }
        if stats.kind == Kind::SpinLock as u32 {
            return vec![(writes, format!("S{common}..."))];
        }
        let kind =
            letter(marks, &[(mark::RECURSIVE, 'r'), (mark::ERROR_CHECKING, 'e'), (mark::ADAPTIVE, 'a')], '-');
        let protocol = letter(marks, &[(mark::INHERIT, 'i'), (mark::PROTECT, 'p')], '-');
        vec![(writes, format!("M{common}{kind}{protocol}."))]
    }
}

impl Columns for CondvarStats {
    const NOUNS: [&str; 2] = ["condition variable", "condition variables"];
    const LABEL: &str = "Condvar";
    const HEADINGS: [&str; 7] =
        ["Cond #", "Waits", "Signals", "Cont.", "tot.Time[ms]", "cont.Time[ms]", "avg.Time[ms]"];
    const WIDTHS: [usize; 7] = [8, 8, 8, 8, 12, 13, 12];

    fn identity(&self) -> [u64; 3] {
        [self.id.saturating_sub(1), self.address, self.lifetimes]
    }

    fn rows(&Group { stats, marks, .. }: &Group<Self>, tracks_real_time: bool) -> Vec<([String; 7], String)> {
        let counts = [
            stats.identity()[0],
            stats.waits,
            stats.signals.saturating_add(stats.broadcasts),
            stats.contended_waits,
        ];
        let [number, waits, signals, contended] = counts.map(|count| count.to_string());
        let times = [(stats.wait_ns, 1), (stats.contended_ns, 1), (stats.contended_ns, stats.waits)];
        let [waited, contended_time, average] = times.map(|(total_ns, count)| milliseconds(total_ns, count));
        let flags = state_and_use(stats.inconsistent, stats.is_live, marks, tracks_real_time);
        vec![([number, waits, signals, contended, waited, contended_time, average], format!("{flags:>6}"))]
    }
}
