//! All that is known of one row: for a lock, who held it, who waited, and how long.

use super::figures::{Share, count, time};
use super::histogram::histograms;
use super::long_names::{code, shortened};
use super::stacks;
use crate::locks::model::{Charge, Group};
use crate::locks::outputs::columns::TableRow;
use crate::locks::outputs::ranking::{Call, Waiting, by_innermost_calls, sum};
use crate::text::units::counted;
use maud::{Markup, html};
use std::cmp::Reverse;
use tracekit_core::locks::{CondvarStats, LockStats};

/// Of holders, and of waiters; the rest are a click away.
const OPEN_CALLS: usize = 5;

pub trait Card: TableRow {
    const TABLE_TITLE: &str;
    /// Whether it has more to tell than its row.
    fn has_stacks(group: &Group<Self>) -> bool;
    /// A call shows at most `most_stacks` of the ways to it.
    fn card(group: &Group<Self>, most_stacks: usize) -> Markup;
}

impl Card for LockStats {
    const TABLE_TITLE: &str = "Locks";

    fn has_stacks(lock: &Group<Self>) -> bool {
        !(lock.waiters.is_empty() && lock.holders.is_empty() && lock.refusers.is_empty())
    }

    fn card(lock: &Group<Self>, most_stacks: usize) -> Markup {
        let stats = &lock.stats;
        let counts = [
            (if lock.has_only_waits { 0 } else { lock.acquired() }, "acquired"),
            (stats.read_acquired, "to read"),
            (lock.contended(), "contended"),
            (stats.owner_changes, "changed threads"),
            (stats.failed_tries, "tried in vain"),
            (stats.timeouts, "timed out"),
        ];
        let Waiting { all_ns, unheld_ns, unheld_label } = Waiting::of(lock);
        let blame = Blame { all_ns, most_stacks };
        html! {
            (facts(lock, stats.address, &counts))
            @if !(lock.waiters.is_empty() && lock.holders.is_empty()) {
                .pair {
                    .holds {
                        h5 { "Who held it " small { "and the waiting that they caused" } }
                        (blame.calls(&lock.holders))
                        @if unheld_ns > 0 {
                            p.between { (blame.amount(unheld_ns, None)) small { (unheld_label) } }
                        }
                    }
                    .waits { h5 { "Who waited" } (blame.calls(&lock.waiters)) }
                }
            } @else if all_ns == 0 {
                p.note { "No thread finished a wait for it." }
            }
            @if !lock.refusers.is_empty() {
                h5 { "Who held it " small { "when tries failed" } }
                @for call in by_innermost_calls(&lock.refusers).iter().take(most_stacks) {
                    @let about = if call.sum.is_estimate { "about " } else { "" };
                    (stacks::folded(html! { (about) (count(call.sum.count)) "×" }, &call.sum.stack))
                }
            }
            (histograms(lock))
        }
    }
}

impl Card for CondvarStats {
    const TABLE_TITLE: &str = "Idle waits";

    fn has_stacks(idle: &Group<Self>) -> bool {
        idle.is_like_lock
    }

    fn card(idle: &Group<Self>, most_stacks: usize) -> Markup {
        let stats = &idle.stats;
        let counts = [(stats.waits, "waited on"), (stats.contended_waits, "beside another thread")];
        let blame = Blame {
            all_ns: stats.wait_ns.max(sum(idle.holders.iter().map(|charge| charge.wait_ns))),
            most_stacks,
        };
        html! {
            (facts(idle, stats.address, &counts))
            @if idle.is_like_lock { p.note { "Its waiters also signal it, as in a lock." } }
            @if !idle.waiters.is_empty() {
                .pair {
                    .holds { h5 { "Who woke them " small { "and the waiting since the wake-up before" } } (blame.calls(&idle.holders)) }
                    .waits { h5 { "Who waited" } (blame.calls(&idle.waiters)) }
                }
            }
        }
    }
}

fn facts<S: TableRow>(group: &Group<S>, address: u64, counts: &[(u64, &str)]) -> Markup {
    let name = group.name.to_string();
    html! {
        p.facts {
            (group.kind.name())
            @if address != 0 {
                @if group.stats.lifetimes() > 1 { ", one of them" } " at " code { (format!("{address:#x}")) }
            }
            @for &(number, label) in counts { @if number > 0 { " · " (count(number)) "× " (label) } }
        }
        @if shortened(&name).is_some() {
            details { summary { small { "whole name" } } code { (name) } }
        }
        @if !group.origin.is_empty() { (stacks::folded(html! { small { "first seen in" } }, &group.origin)) }
    }
}

/// For what is past the page's limits.
pub fn left_out(number: usize, noun: &str) -> Markup {
    html! { p.note { code { "--all" } " adds " (counted(number as u64, &format!("more {noun}"))) "." } }
}

struct Blame {
    all_ns: u64,
    most_stacks: usize,
}

impl Blame {
    fn calls(&self, charges: &[Charge]) -> Markup {
        let mut calls = by_innermost_calls(charges);
        calls.sort_by_key(|call| Reverse(call.sum.wait_ns));
        let (open, rest) = calls.split_at(calls.len().min(OPEN_CALLS));
        let rest_ns = sum(rest.iter().map(|call| call.sum.wait_ns));
        html! {
            @for call in open { (self.call(call)) }
            @if !rest.is_empty() {
                details.more {
                    summary { (counted(rest.len() as u64, "more call")) ", " (Share::of(rest_ns, self.all_ns).percent()) }
                    @for call in rest { (self.call(call)) }
                }
            }
        }
    }

    fn call(&self, call: &Call<'_>) -> Markup {
        let (sum, mut ways) = (&call.sum, call.ways());
        ways.sort_by_key(|way| Reverse(way.wait_ns));
        html! {
            details.call {
                summary {
                    (self.amount(sum.wait_ns, Some(sum.count)))
                    span {
                        @if let Some(preface) = call.stack_of.preface() { small { (preface) " " } } @else if sum.is_stall { small { "stalls of " } }
                        (stacks::brief(call.frames))
                        @if let Some(root) = sum.behind.first() { small { ", stuck behind " } (code(&root.lock.without_locations())) }
                    }
                }
                @for root in sum.behind.iter().take(self.most_stacks) {
                    @let lead = html! { (time(root.wait_ns)) " while stuck behind " (code(&root.lock.to_string())) };
                    @if root.stack.is_empty() { p.note { (lead) } } @else {
                        (stacks::folded(html! { (lead) ", taken in" }, &root.stack))
                    }
                }
                @for way in ways.iter().take(self.most_stacks) {
                    p.note {
                        (count(way.count)) "× this way: " (time(way.wait_ns)) " in all"
                        @if way.wait_max_ns > 0 { ", " (time(way.wait_max_ns)) " at most" }
                    }
                    (stacks::whole(&way.stack))
                    @if let Some(released_in) = &way.released_in { p.note { "released in" } (stacks::whole(released_in)) }
                }
                @if ways.len() > self.most_stacks {
                    (left_out(ways.len() - self.most_stacks, "stack"))
                }
            }
        }
    }

    fn amount(&self, ns: u64, times: Option<u64>) -> Markup {
        let share = Share::of(ns, self.all_ns);
        html! {
            span.amount {
                b { (share.percent()) } " " span { (time(ns)) } " "
                small { @if let Some(times) = times { (count(times)) "×" } } " " (share.bar())
            }
        }
    }
}
