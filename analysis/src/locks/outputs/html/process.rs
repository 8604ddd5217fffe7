//! The table of processes, and a section for each.

use super::card::{Card, left_out};
use super::figures::{Share, count, time};
use super::flames::flame_graphs;
use super::listing::{Listing, Row};
use super::long_names::code;
use super::problems;
use crate::locks::model::{Group, Process};
use crate::locks::outputs::columns::{Figure, TableRow};
use crate::locks::outputs::options::{Filter, Options};
use crate::locks::outputs::ranking::{doubts, missing_debug_files, sum};
use crate::text::units::counted;
use maud::{Markup, html};

/// Unless `--max` or `--all` is given. A browser is slow with many more.
const USUAL_ROWS: usize = 5000;
const USUAL_STACKS: usize = 20;
/// Shown without being asked for. Any other card appears when a link leads to it.
const OPEN_CARDS: usize = 3;

fn id_of(position: usize) -> String {
    format!("p{}", position + 1)
}

fn acquired(process: &Process) -> Option<u64> {
    let is_known = process.locks.iter().any(|lock| !lock.has_only_waits) || !process.is_from_trace;
    is_known.then(|| sum(process.locks.iter().map(Group::acquired)))
}

fn contended(process: &Process) -> u64 {
    sum(process.locks.iter().map(Group::contended))
}

/// `programs` also counts those that used no lock.
pub fn overview(users: &[&Process], programs: usize) -> Markup {
    let row = |(position, process): (usize, &&Process)| Row {
        name: html! { a href={ "#" (id_of(position)) } { (code(&process.title())) } (problems::tags(process)) },
        figures: vec![
            Figure::unless_zero(process.blocked_ns()),
            Figure::Count(contended(process)),
            acquired(process).map_or(Figure::Absent, Figure::Count),
            Figure::Count(process.lock_count()),
            process.elapsed_ns.map_or(Figure::Absent, Figure::Nanoseconds),
        ],
    };
    let listing = Listing {
        id: "processes",
        title: html! { h2 { (count(users.len() as u64)) " processes" } },
        noun: "process",
        headings: vec!["waited", "contended", "acquired", "locks", "ran for"],
        rows: users.iter().enumerate().map(row).collect(),
        is_sorted_by_first: users.is_sorted_by_key(|process| !process.blocked_ns()),
    };
    html! {
        (listing)
        @if programs > users.len() {
            p.note { (counted((programs - users.len()) as u64, "more program")) " used no locks." }
        }
    }
}

pub fn section(process: &Process, position: usize, is_open: bool, options: &Options) -> Markup {
    let id = id_of(position);
    html! {
        section.process.on-request[!is_open] id=(id) {
            .heading { h2 { (process.title()) } (totals(process)) }
            @if let Some((sample, place)) = process.sample() {
                p.note { "1 hold in " (sample) " was timed" (place) ", so hold times are estimates." }
            }
            @if let Some(start) = process.start() { p.note { "Counted " (start) " after its start." } }
            @if process.is_only_sampled { p.note { "It was sampled from outside, so all times are estimates." } }
            @for sentence in doubts(&[process]) { p.note { (sentence) } }
            @for sentence in missing_debug_files(&[process]) {
                p.note { (sentence) "." }
            }
            (problems::all(process))
            (table_and_cards(&format!("{id}-locks"), &process.locks, &options.locks, options.max))
            (flame_graphs(process, options))
            (table_and_cards(&format!("{id}-condvars"), &process.idle, &options.condvars, options.max))
        }
    }
}

fn totals(process: &Process) -> Markup {
    let waited = match process.blocked_ns() {
        0 if process.is_stuck() => "without end".into(),
        blocked_ns => time(blocked_ns),
    };
    let totals = [
        ("waited", Some(waited)),
        (if process.is_running { "still running after" } else { "ran for" }, process.elapsed_ns.map(time)),
        ("locks", Some(count(process.lock_count()))),
        ("acquired", acquired(process).map(count)),
        ("contended", acquired(process).map(|all| Share::of(contended(process), all).percent())),
    ];
    html! {
        dl.totals {
            @for (label, value) in totals { @if let Some(value) = value { div { dt { (label) } dd { (value) } } } }
        }
    }
}

fn tags<S: TableRow>(group: &Group<S>) -> Markup {
    html! {
        @if group.stats.lifetimes() > 1 { " " span.tag { (count(group.stats.lifetimes())) " of them" } }
        @if group.is_estimate { " " span.tag { "estimated from samples" } }
        @if group.has_unknown_purpose { " " span.tag { "purpose unknown" } }
        @if group.is_real_time { " " span.tag { "real-time" } }
    }
}

fn table_and_cards<S>(id: &str, groups: &[Group<S>], filter: &Filter<S>, max: Option<usize>) -> Markup
where
    S: Card + tracekit_core::locks::Stats,
{
    let mut picked = filter.pick(groups);
    let filtered = groups.len() - picked.len();
    let cut = picked.len().saturating_sub(max.unwrap_or(USUAL_ROWS));
    picked.truncate(picked.len() - cut);
    let card_id = |position: usize| format!("{id}-{}", position + 1);
    let row = |(position, group): (usize, &&Group<S>)| Row {
        name: html! { a href={ "#" (card_id(position)) } { (code(&group.name.to_string())) } (tags(group)) },
        figures: S::COLUMNS.iter().map(|column| (column.figure)(group)).collect(),
    };
    let listing = Listing {
        id,
        title: html! { h3 { (S::TABLE_TITLE) } },
        noun: S::NOUN,
        headings: S::COLUMNS.iter().map(|column| column.heading).collect(),
        rows: picked.iter().enumerate().map(row).collect(),
        is_sorted_by_first: filter.order == S::WAITED_KEY,
    };
    html! {
        @if !picked.is_empty() { (listing) }
        @if cut > 0 { (left_out(cut, "row")) }
        @if filtered > 0 { p.note { "The filters left out " (counted(filtered as u64, &format!("{} row", S::NOUN))) "." } }
        @for (position, group) in picked.iter().enumerate() {
            article.card.on-request[position >= OPEN_CARDS || !S::has_stacks(group)] id=(card_id(position)) {
                .heading { h4 { (code(&group.name.to_string())) (tags(group)) } a href={ "#" (id) } { "↑ Table" } }
                (S::card(group, max.map_or(USUAL_STACKS, |_| usize::MAX)))
            }
            "\n"
        }
    }
}
