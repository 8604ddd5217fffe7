//! The report as mutrace lays it out, for those who read it with scripts.

use super::options::{Filter, Options};
use super::text;
use crate::locks::model::{
    Group, Kind, LockProfile, MutexProtocol, MutexType, Process, RwLockPreference, SourceLocation,
};
use std::io::{self, Write};
use tracekit_core::locks::{CondvarStats, LockStats, Stats};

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
    fn has_kind(kind: Kind) -> bool;
    /// Its number, address and lifetimes.
    fn identity(&self) -> [u64; 3];
    fn rows(group: &Group<Self>, tracks_real_time: bool) -> Vec<([String; 7], String)>;
}

pub fn write(out: &mut impl Write, profile: &LockProfile, options: &Options) -> io::Result<()> {
    let processes = &profile.processes;
    let is_any_used = processes.iter().any(uses_pthreads);
    for process in processes
        .iter()
        .filter(|process| uses_pthreads(process))
        .chain(processes.first().filter(|_| !is_any_used))
    {
        writeln!(
            out,
            "\nmutrace: Showing statistics for process {} (PID: {}).",
            process.program, process.pid
        )?;
        let locks = write_part(out, process, options, &process.locks, &options.locks)?;
        if write_part(out, process, options, &process.idle, &options.condvars)? | locks {
            writeln!(out, "{LEGEND}")?;
        }
        if let Some(elapsed_ns) = process.elapsed_ns {
            writeln!(out, "\nmutrace: Total runtime is {} ms.", milliseconds(elapsed_ns, 1))?;
        }
        writeln!(out, "\nmutrace: Results for SMP with {} processors.", options.processors)?;
        let of_locks: u128 = process.locks.iter().map(|lock| u128::from(lock.stats.inconsistent)).sum();
        let of_condvars: u128 =
            process.idle.iter().map(|condvar| u128::from(condvar.stats.inconsistent)).sum();
        for (count, noun) in [(of_locks, "mutex"), (of_condvars, "condition variable")] {
            if count > 0 {
                writeln!(out, "\nmutrace: WARNING: {count} inconsistent {noun} uses detected.")?;
            }
        }
        text::problems::write_cycles(out, process, true)?;
    }
    Ok(())
}

/// mutrace has counts of these, and no place for the rest.
fn is_of_pthreads<S: Columns>(group: &&Group<S>) -> bool {
    S::has_kind(group.kind) && !group.is_estimate
}

fn uses_pthreads(process: &Process) -> bool {
    process.locks.iter().any(|lock| is_of_pthreads(&lock))
        || process.idle.iter().any(|idle| is_of_pthreads(&idle))
}

/// Returns whether there was a table.
fn write_part<S: Columns + Stats>(
    out: &mut impl Write,
    process: &Process,
    options: &Options,
    all: &[Group<S>],
    filter: &Filter<S>,
) -> io::Result<bool> {
    let (order, picked) =
        (&*filter.order, Vec::from_iter(filter.pick(all).into_iter().filter(is_of_pthreads)));
    let all = Vec::from_iter(all.iter().filter(is_of_pthreads));
    let [noun, nouns] = S::NOUNS;
    if all.is_empty() {
        return writeln!(out, "\nmutrace: No {nouns} used.").map(|()| false);
    }
    let used: u128 = all.iter().map(|group| u128::from(group.stats.identity()[2])).sum();
    writeln!(out, "\nmutrace: {used} {nouns} used.")?;
    let shown = &picked[..picked.len().min(options.max.unwrap_or(USUAL_ROWS))];
    if shown.is_empty() {
        return writeln!(out, "\nmutrace: No {noun} contended according to filtering parameters.")
            .map(|()| false);
    }
    for group in shown {
        let [number, address, _] = group.stats.identity();
        writeln!(out, "\n{} #{number} ({address:#x}) first referenced by:", S::LABEL)?;
        for frame in &group.origin {
            match (&frame.location, frame.module.as_deref().unwrap_or_default()) {
                (Some(SourceLocation { file, line }), _) if options.has_source_lines => {
                    writeln!(out, "\t{file}:{line}\t{}()", frame.title())
                }
                (_, module) => writeln!(
                    out,
                    "\t{module}({}) [{:#x}]",
                    frame.function.as_deref().unwrap_or_default(),
                    frame.address.unwrap_or(0)
                ),
            }?;
        }
        writeln!(out, "\tknown as {}", group.name)?;
    }
    writeln!(
        out,
        "\nmutrace: Showing {} {nouns} in order of {}:\n",
        shown.len(),
        heading(order, S::LABEL == "Mutex")
    )?;
    let mut rows = vec![(S::HEADINGS.map(String::from), "Flags".into())];
    rows.extend(shown.iter().flat_map(|group| S::rows(group, process.tracks_real_time)));
    rows.extend((shown.len() < picked.len()).then(|| (["..."; 7].map(String::from), String::new())));
    for (cells, flags) in rows {
        let cells = cells.iter().zip(S::WIDTHS).map(|(cell, width)| format!("{cell:>width$} "));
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
    let how = |statistic| match statistic {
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
        ["nsec", what @ ("locked" | "contended"), statistic] => {
            format!("{} time {side} {what}", how(statistic))
        }
        ["nsec", "wait", statistic] => format!("{} wait time", how(statistic)),
        ["nsec", "wait", "contended", statistic] => format!("{} contended wait time", how(statistic)),
        _ => key.into(),
    }
}

fn milliseconds(total_ns: u64, count: u64) -> String {
    format!("{:.3}", total_ns as f64 / count.max(1) as f64 / 1e6)
}

fn state_and_use(inconsistent: u64, is_live: u32, is_real_time: bool, tracks_real_time: bool) -> String {
    let state = match (inconsistent, is_live) {
        (1.., _) => '!',
        (0, 0) => 'x',
        _ => '-',
    };
    let usage = match (is_real_time, tracks_real_time) {
        (true, _) => 'R',
        (false, true) => '-',
        (false, false) => '.',
    };
    format!("{state}{usage}")
}

/// The flag before the state and use, and the three after them.
fn kind_flags(kind: Kind) -> (char, String) {
    match kind {
        Kind::Mutex(mutex_type, protocol) => {
            let mutex_type = match mutex_type {
                MutexType::Normal => '-',
                MutexType::Recursive => 'r',
                MutexType::ErrorChecking => 'e',
                MutexType::Adaptive => 'a',
            };
            let protocol = match protocol {
                MutexProtocol::None => '-',
                MutexProtocol::Inherit => 'i',
                MutexProtocol::Protect => 'p',
            };
            ('M', format!("{mutex_type}{protocol}."))
        }
        Kind::RwLock(RwLockPreference::Reader) => ('W', "..r".into()),
        Kind::RwLock(RwLockPreference::Writer) => ('W', "..w".into()),
        Kind::RwLock(RwLockPreference::WriterNonrecursive) => ('W', "..W".into()),
        Kind::SpinLock => ('S', "...".into()),
        Kind::Monitor
        | Kind::Semaphore
        | Kind::Futex
        | Kind::Condvar
        | Kind::Join
        | Kind::Barrier
        | Kind::Park => ('.', "...".into()),
    }
}

impl Columns for LockStats {
    const NOUNS: [&str; 2] = ["mutex", "mutexes"];
    const LABEL: &str = "Mutex";
    const HEADINGS: [&str; 7] =
        ["Mutex #", "Locked", "Changed", "Cont.", "cont.Time[ms]", "tot.Time[ms]", "avg.Time[ms]"];
    const WIDTHS: [usize; 7] = [8, 8, 8, 8, 13, 12, 12];

    fn has_kind(kind: Kind) -> bool {
        matches!(kind, Kind::Mutex(..) | Kind::RwLock(_) | Kind::SpinLock)
    }

    fn identity(&self) -> [u64; 3] {
        [self.id.saturating_sub(1), self.address, self.lifetimes]
    }

    fn rows(group: &Group<Self>, tracks_real_time: bool) -> Vec<([String; 7], String)> {
        let stats = &group.stats;
        let cells = |[number, changes]: [String; 2], [acquired, contended, wait_ns, hold_ns]: [u64; 4]| {
            let (waited, held, average) =
                (milliseconds(wait_ns, 1), milliseconds(hold_ns, 1), milliseconds(hold_ns, acquired));
            [number, acquired.to_string(), changes, contended.to_string(), waited, held, average]
        };
        let own = [stats.identity()[0], stats.owner_changes].map(|count| count.to_string());
        let writes = cells(own, [stats.acquired, stats.contended, stats.wait_ns, stats.hold_ns]);
        let common = state_and_use(stats.inconsistent, stats.is_live, group.is_real_time, tracks_real_time);
        let (object, attributes) = kind_flags(group.kind);
        let mut rows = vec![(writes, format!("{object}{common}{attributes}"))];
        if let Kind::RwLock(_) = group.kind {
            let reads = [stats.read_acquired, stats.read_contended, stats.read_wait_ns, stats.read_hold_ns];
            rows.push((cells(Default::default(), reads), String::new()));
        }
        rows
    }
}

impl Columns for CondvarStats {
    const NOUNS: [&str; 2] = ["condition variable", "condition variables"];
    const LABEL: &str = "Condvar";
    const HEADINGS: [&str; 7] =
        ["Cond #", "Waits", "Signals", "Cont.", "tot.Time[ms]", "cont.Time[ms]", "avg.Time[ms]"];
    const WIDTHS: [usize; 7] = [8, 8, 8, 8, 12, 13, 12];

    fn has_kind(kind: Kind) -> bool {
        kind == Kind::Condvar
    }

    fn identity(&self) -> [u64; 3] {
        [self.id.saturating_sub(1), self.address, self.lifetimes]
    }

    fn rows(group: &Group<Self>, tracks_real_time: bool) -> Vec<([String; 7], String)> {
        let stats = &group.stats;
        let counts = [
            stats.identity()[0],
            stats.waits,
            stats.signals.saturating_add(stats.broadcasts),
            stats.contended_waits,
        ];
        let [number, waits, signals, contended] = counts.map(|count| count.to_string());
        let times = [(stats.wait_ns, 1), (stats.contended_ns, 1), (stats.contended_ns, stats.waits)];
        let [waited, contended_time, average] = times.map(|(total_ns, count)| milliseconds(total_ns, count));
        let flags = state_and_use(stats.inconsistent, stats.is_live, group.is_real_time, tracks_real_time);
        vec![([number, waits, signals, contended, waited, contended_time, average], format!("{flags:>6}"))]
    }
}
