//! What grew and what shrank since the baseline.

use super::figures::time;
use super::long_names::code;
use crate::locks::model::Change;
use maud::{Markup, html};

/// The rest are a click away.
const OPEN_ROWS: usize = 10;

pub fn changes(all: &[Change]) -> Markup {
    let (total, (open, rest)) = (Change::total(all), all.split_at(all.len().min(OPEN_ROWS)));
    html! {
        section.changes {
            h2 { "Waiting, against the baseline" }
            (table([&total].into_iter().chain(open), all))
            @if !rest.is_empty() { details.more { summary { (rest.len()) " more" } (table(rest.iter(), all)) } }
        }
    }
}

fn table<'a>(rows: impl Iterator<Item = &'a Change>, all: &[Change]) -> Markup {
    html! {
        .scroller tabindex="0" role="group" aria-label="Table of changes" {
            table {
                thead { tr { @for heading in ["lock", "before", "now", "change"] { th scope="col" { (heading) } } } }
                tbody {
                    @for change in rows {
                        tr {
                            th scope="row" { (code(&change.title(all))) }
                            @for ns in [change.before_ns, change.now_ns] { td data-value=[ns] { (ns.map_or("–".into(), time)) } }
                            td.grew[change.growth_ns() > 0] data-value=(change.growth_ns()) { (change.amount().replace("us", "µs")) }
                        }
                    }
                }
            }
        }
    }
}
