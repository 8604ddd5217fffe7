//! The report as one page, which asks for no other file. All of it is markup, in which `maud` escapes every
//! name; the scripts only sort and filter the tables, and zoom the flame graphs.

mod card;
mod changes;
mod figures;
mod flames;
mod histogram;
mod listing;
mod long_names;
mod problems;
mod process;
mod stacks;

use super::options::Options;
use super::ranking::{lack_of_locks, spinning_is_unseen, worst_processes};
use crate::locks::model::LockProfile;
use crate::profile::flame_graph;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::io::{self, Write};

/// Should markup ever get in, it could still fetch nothing. The icon keeps the browser from asking for one.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; \
    img-src data:; base-uri 'none'; form-action 'none'";

/// Shown without being asked for, after those in which something is wrong.
const OPEN_PROCESSES: usize = 3;

pub fn write(out: &mut impl Write, profile: &LockProfile, options: &Options) -> io::Result<()> {
    let processes = &profile.processes;
    let users = worst_processes(processes);
    let program = users.first().copied().or(processes.first()).map(|process| &process.program);
    let open_count = users.iter().filter(|process| process.severity() > 0).count() + OPEN_PROCESSES;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Lock profile" @if let Some(program) = program { " of " (program) } }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("html/page.css"))) }
            }
            body {
                header { h1 { "Lock profile" } span { "tracekit " (env!("CARGO_PKG_VERSION")) } }
                main {
                    @for warning in profile.warnings() {
                        p.warning { strong { "Warning: " } (warning) }
                    }
                    @if let Some(all) = &profile.changes { (changes::changes(all)) }
                    @match users.len() {
                        0 => p.nothing { (lack_of_locks(processes).as_deref().unwrap_or("Nothing was profiled.")) },
                        1 => {},
                        _ => (process::overview(&users, processes.len())),
                    }
                    @for (position, process) in users.iter().enumerate() {
                        (process::section(process, position, position < open_count, options))
                    }
                }
                footer { @if let Some(note) = spinning_is_unseen(processes) { p { (note) } } @if !users.is_empty() { (glossary()) } }
                script { (PreEscaped(flame_graph::SCRIPT)) }
                script type="module" { (PreEscaped(include_str!("html/tables.js"))) }
            }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn glossary() -> Markup {
    let terms = [
        (
            "Waited",
            "Summed over threads, so it can exceed the run. It includes reads, and waits that timed out.",
        ),
        ("Contended", "Acquisitions that found the lock taken."),
        (
            "Who held it",
            "Each hold is charged with the waiting that ran while it lasted, so a long hold that nobody \
            waited for costs nothing. The first frame is where the lock was taken.",
        ),
        (
            "Between holds",
            "The lock was free and a waiter had yet to wake. If that is most of the waiting, the lock changes \
            hands too often, or there are too many threads.",
        ),
        ("p50, p99", "Half, and 99 in 100, were no longer. These and the histograms are within a sixteenth."),
        ("Idle waits", "For work, a message or another thread. They are no contention, and are in no total."),
        ("Unheard", "Signals and broadcasts that found nobody waiting."),
    ];
    html! {
        h2 { "Reading this page" }
        dl { @for (term, meaning) in terms { div { dt { (term) } dd { (meaning) } } } }
    }
}
