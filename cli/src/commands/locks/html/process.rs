//! The table of processes, and a section for each.

use super::card::{Carded, left_out};
use super::figures::{Share, count, time};
use super::listing::{Listing, Row};
use super::long_names::code;
use super::problems;
use crate::commands::locks::columns::{Figure, Tabled};
use crate::commands::locks::digest::sum;
use crate::commands::locks::options::{Choice, View};
use crate::commands::locks::profile::{Group, Profile};
use maud::{Markup, html};
use tracekit_analysis::text::units::counted;

/// Unless `--max` or `--all` is given. A browser is slow with many more.
const USUAL_ROWS: usize = 5000;
const USUAL_STACKS: usize = 20;
/// Shown without being asked for. Any other card appears when a link leads to it.
const OPEN_CARDS: usize = 3;

fn id_of(position: usize) -> String {
    format!("p{}", position + 1)
}

fn acquired(profile: &Profile) -> u64 {
    sum(profile.found.locks.iter().map(Group::acquired))
}

fn contended(profile: &Profile) -> u64 {
    sum(profile.found.locks.iter().map(Group::contended))
}

/// `programs` also counts those that used no lock.
pub fn overview(users: &[&Profile], programs: usize) -> Markup {
    let row = |(position, profile): (usize, &&Profile)| Row {
        name: html! { a href={ "#" (id_of(position)) } { (code(&profile.title())) } (problems::tags(profile)) },
        figures: vec![
            Figure::unless_zero(profile.blocked_ns()),
            Figure::Count(contended(profile)),
            Figure::Count(acquired(profile)),
            Figure::Count(profile.lock_count()),
            profile.elapsed_ns.map_or(Figure::Absent, Figure::Nanoseconds),
        ],
    };
    let listing = Listing {
        id: "processes",
        title: html! { h2 { (count(users.len() as u64)) " processes" } },
        noun: "process",
        headings: vec!["waited", "contended", "acquired", "locks", "ran for"],
        rows: users.iter().enumerate().map(row).collect(),
        is_sorted_by_first: users.is_sorted_by_key(|profile| !profile.blocked_ns()),
    };
    html! {
        (listing)
        @if programs > users.len() {
            p.note { (counted((programs - users.len()) as u64, "more program")) " used no locks." }
        }
    }
}

pub fn section(profile: &Profile, position: usize, is_open: bool, view: &View) -> Markup {
    let (id, found) = (id_of(position), &profile.found);
    html! {
        section.process.on-request[!is_open] id=(id) {
            .heading { h2 { (profile.title()) } (totals(profile)) }
            @if profile.header.sample > 1 {
                p.note { "1 hold in " (profile.header.sample) " was timed, so hold times are estimates." }
            }
            (problems::all(profile))
            (table_and_cards(&format!("{id}-locks"), &found.locks, &view.locks, view.max))
            (table_and_cards(&format!("{id}-condvars"), &found.condvars, &view.condvars, view.max))
        }
    }
}

fn totals(profile: &Profile) -> Markup {
    let waited = match profile.blocked_ns() {
        0 if profile.is_stuck() => "without end".into(),
        blocked_ns => time(blocked_ns),
    };
    let totals = [
        ("waited", Some(waited)),
        (if profile.is_running { "still running after" } else { "ran for" }, profile.elapsed_ns.map(time)),
        ("locks", Some(count(profile.lock_count()))),
        ("acquired", Some(count(acquired(profile)))),
        ("contended", Some(Share::of(contended(profile), acquired(profile)).percent())),
    ];
    html! {
        dl.totals {
            @for (label, value) in totals { @if let Some(value) = value { div { dt { (label) } dd { (value) } } } }
        }
    }
}

fn tags<R: Tabled>(group: &Group<R>) -> Markup {
    html! {
        @if group.stats.lifetimes() > 1 { " " span.tag { (count(group.stats.lifetimes())) " of them" } }
        @if group.is_real_time() { " " span.tag { "real-time" } }
    }
}

fn table_and_cards<R>(id: &str, groups: &[Group<R>], choice: &Choice<R>, max: Option<usize>) -> Markup
where
    R: Carded + tracekit_core::locks::Row,
{
    let mut picked = choice.pick(groups);
    let filtered = groups.len() - picked.len();
    let cut = picked.len().saturating_sub(max.unwrap_or(USUAL_ROWS));
    picked.truncate(picked.len() - cut);
    let card_id = |position: usize| format!("{id}-{}", position + 1);
    let row = |(position, group): (usize, &&Group<R>)| Row {
        name: html! { a href={ "#" (card_id(position)) } { (code(&group.name)) } (tags(group)) },
        figures: R::COLUMNS.iter().map(|column| (column.figure)(group)).collect(),
    };
    let listing = Listing {
        id,
        title: html! { h3 { (R::TABLE_TITLE) } },
        noun: R::NOUN,
        headings: R::COLUMNS.iter().map(|column| column.heading).collect(),
        rows: picked.iter().enumerate().map(row).collect(),
        is_sorted_by_first: choice.order == R::WAITED_KEY,
    };
    html! {
        @if !picked.is_empty() { (listing) }
        @if cut > 0 { (left_out(cut, "row")) }
        @if filtered > 0 { p.note { "The filters left out " (counted(filtered as u64, &format!("{} row", R::NOUN))) "." } }
        @for (position, group) in picked.iter().enumerate() {
            article.card.on-request[position >= OPEN_CARDS || !R::is_telling(group)] id=(card_id(position)) {
                .heading { h4 { (code(&group.name)) (tags(group)) } a href={ "#" (id) } { "↑ Table" } }
                (R::card(group, max.map_or(USUAL_STACKS, |_| usize::MAX)))
            }
            "\n"
        }
    }
}
