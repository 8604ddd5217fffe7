//! How long a lock's waits and holds were. The bins end at 1, 2, 5, 10, 20... nanoseconds.

use super::figures::{Share, count, time};
use crate::locks::model::{Distribution, Group};
use crate::locks::outputs::ranking::sum;
use crate::text::units::counted;
use maud::{Markup, html};
use std::collections::BTreeMap;
use std::ops::Range;
use tracekit_core::locks::LockStats;

const STEPS: [u64; 3] = [1, 2, 5];
/// So that one bin does not fill the chart.
const LEAST_DECADES: usize = 4;

fn bin_of(ns: u64) -> usize {
    let decade = ns.max(1).ilog10();
    let step = STEPS.iter().rposition(|&step| step <= ns / 10u64.pow(decade));
    decade as usize * STEPS.len() + step.unwrap_or(0)
}

/// Where a bin starts, as `200 µs`.
fn edge(bin: usize) -> String {
    const UNITS: [&str; 4] = ["ns", "µs", "ms", "s"];
    let decade = bin / STEPS.len();
    let unit = (decade / 3).min(UNITS.len() - 1);
    format!("{}{} {}", STEPS[bin % STEPS.len()], "0".repeat(decade - unit * 3), UNITS[unit])
}

/// At most four characters, to stand on a bar.
fn short_count(count: u64) -> String {
    let scales = [(1e18, "E"), (1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    match scales.into_iter().find(|(scale, _)| count as f64 >= scale * 0.9995) {
        Some((scale, prefix)) => {
            let value = count as f64 / scale;
            format!("{value:.*}{prefix}", usize::from(value < 9.95))
        }
        None => count.to_string(),
    }
}

#[derive(Default)]
struct Bin {
    count: u64,
    total_ns: u64,
}

fn bins(distribution: &Distribution) -> BTreeMap<usize, Bin> {
    let mut bins = BTreeMap::<_, Bin>::new();
    for &(ns, count) in &distribution.buckets {
        let bin = bins.entry(bin_of(ns)).or_default();
        bin.count = bin.count.saturating_add(count);
        bin.total_ns = bin.total_ns.saturating_add(ns.saturating_mul(count));
    }
    bins
}

/// The two have one axis, so that long waits can be traced to long holds.
pub fn histograms(lock: &Group<LockStats>) -> Markup {
    let buckets =
        [&lock.waits, &lock.holds].into_iter().flatten().flat_map(|distribution| &distribution.buckets);
    let decades = buckets.map(|&(ns, _)| bin_of(ns) / STEPS.len());
    let Some((first, last)) = decades.clone().min().zip(decades.max()) else { return html! {} };
    let decades = first..(last + 1).max(first + LEAST_DECADES);
    html! {
        .pair {
            @if let Some(holds) = &lock.holds { figure.holds { (chart("hold", holds, decades.clone())) } }
            @if let Some(waits) = &lock.waits { figure.waits { (chart("wait", waits, decades)) } }
        }
    }
}

/// Counts rise from the axis, and the time that they took hangs below it.
fn chart(noun: &str, distribution: &Distribution, decades: Range<usize>) -> Markup {
    let bins = bins(distribution);
    let (counts, times) = (bins.values().map(|bin| bin.count), bins.values().map(|bin| bin.total_ns));
    let (most, most_ns) = (counts.clone().max().unwrap_or(0), times.clone().max().unwrap_or(0));
    let (all, all_ns) = (sum(counts), sum(times));
    html! {
        figcaption {
            strong { (count(all)) " " (noun) @if all != 1 { "s" } " by length" }
            span { "p50 " (time(distribution.median_ns)) " · p99 " (time(distribution.p99_ns)) " · max " (time(distribution.max_ns)) }
        }
        .chart style={ "--decades:" (decades.len()) } {
            ol.bins {
                @for (&number, bin) in &bins {
                    @let percent = Share::of(bin.total_ns, all_ns).percent();
                    li title={
                        "about " (edge(number)) " to " (edge(number + 1)) ": "
                        (counted(bin.count, noun)) ", " (percent) " of the time"
                    } style={
                        "--column:" (number + 1 - decades.start * STEPS.len())
                        ";--count:" (Share::of(bin.count, most).factor())
                        ";--time:" (Share::of(bin.total_ns, most_ns).factor())
                    } {
                        b { (short_count(bin.count)) }
                        i { @if bin.total_ns >= all_ns.div_ceil(100) { (percent) } }
                    }
                }
            }
            .axis aria-hidden="true" { @for decade in decades { span { (edge(decade * STEPS.len())) } } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_falls_between_the_edges_of_its_bin() {
        let starts =
            [0, 1, 2, 4, 5, 999, 1000, 199_999, 200_000, 5_000_000_000_000].map(|ns| edge(bin_of(ns)));
        assert_eq!(
            starts,
            ["1 ns", "1 ns", "2 ns", "2 ns", "5 ns", "500 ns", "1 µs", "100 µs", "200 µs", "5000 s"]
        );
        assert_eq!(edge(bin_of(u64::MAX) + 1), "20000000000 s");
    }

    #[test]
    fn a_count_on_a_bar_has_at_most_four_characters() {
        let shown = [999, 1000, 9949, 9951, 999_499, 999_501, u64::MAX].map(short_count);
        assert_eq!(shown, ["999", "1.0k", "9.9k", "10k", "999k", "1.0M", "18E"]);
    }
}
