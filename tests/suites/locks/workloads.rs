//! Counts that are known by construction.

use super::*;
use std::collections::HashMap;

fn meets_expectations(options: &str, mode: &str) -> Report {
    let (ran, report) = profile_command(options, &scenario(&format!("workloads {mode}")));
    let output = ran.ok();
    let lines: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("expect ")).collect();
    assert!(!lines.is_empty() && lines.len() == report.rows().count(), "{output}{}", report.0);
    for line in lines {
        let expected: HashMap<_, _> = line.split(' ').filter_map(|pair| pair.split_once('=')).collect();
        let address = ["mutex", "rwlock", "cond"].iter().find_map(|kind| expected.get(kind));
        let row = report.rows().find(|row| address.is_none_or(|address| row["address"] == *address)).unwrap();
        let lifetimes: u64 = expected.get("mutexes").map_or(1, |count| count.parse().unwrap());
        assert_eq!((number(&row["lifetimes"]), number(&row["inconsistent"])), (lifetimes, 0), "{line}");
        for (key, value) in expected {
            let member = match key {
                "locked" | "write_locked" => "acquired",
                "read_locked" => "read_acquired",
                "changed" => "owner_changes",
                "contended" | "waits" | "signals" => key,
                _ => continue,
            };
            assert_eq!(row[member], value.parse::<u64>().unwrap() * lifetimes, "{member}: {line}");
        }
    }
    report
}

#[test]
fn every_count_is_exact_with_and_without_sampling() {
    for options in ["", "--sample 16", "--lock-order -r"] {
        for mode in ["solo", "private", "shared", "many", "churn", "hold 10", "rwlock", "pingpong 2000"] {
            meets_expectations(options, mode);
        }
    }
}

#[test]
fn times_agree_with_the_programs_own_clock() {
    let (ran, report) = profile_command("", &scenario("workloads hold 25 8000"));
    let (output, lock) = (ran.ok(), &report["cells"]);
    let printed_ns = |key: &str| {
        output.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap().parse::<f64>().unwrap()
            * 1e6
    };
    let (held, waited) = (number(&lock["hold_ns"]) as f64, number(&lock["wait_ns"]) as f64);
    // The program's holds lie inside the agent's, and the agent's waits inside the program's.
    let elapsed = number(&report.processes()[0]["elapsed_ns"]) as f64;
    assert!((printed_ns("measured_hold_ms=") * 0.99..elapsed).contains(&held), "{output}{lock}");
    assert!(
        (printed_ns("min_ms=") * 0.99..printed_ns("measured_wait_ms=") * 1.01).contains(&waited),
        "{output}{lock}"
    );
    let caused = number(&lock["holders"][0]["wait_ns"]) as f64;
    assert!((printed_ns("min_ms=") * 0.99..waited * 1.01).contains(&caused), "{lock}");
}

#[test]
fn percentiles_tell_the_usual_hold_from_the_rare_one() {
    let report = profile("", "calls spread");
    let [median, p99, max] =
        ["p50_ns", "p99_ns", "max_ns"].map(|member| number(&report["plain"]["holds"][member]));
    assert!(median < 1_000_000 && 9_000_000 < p99 && p99 <= max, "{}", report.0);
}

#[test]
fn sampling_times_only_some_holds() {
    // With the largest N, the chance that any of a few holds is timed is nil.
    let report = meets_expectations("--sample 4294967295", "hold 3");
    report.has("cells", "hold_ns=0 holds=null");
    assert!(number(&report["cells"]["holders"][0]["wait_ns"]) >= 5_900_000);
}

#[test]
fn ten_million_lifetimes_fit_a_small_table() {
    meets_expectations("--capacity 4", "churn 10000000");
    profile("--capacity 200", "calls heap 100000 100").has("make_lock", "lifetimes=100000 acquired=100000");
}

#[test]
fn the_default_capacity_is_generous_and_overflow_is_reported() {
    profile("", "calls spinlocks 250000").has("spinlocks", "lifetimes=250000");
    profile("--capacity 4", "calls heap 250000 250000").has("make_lock", "lifetimes=250000");
    let (ran, report) = profile_command("--capacity 100", &scenario("calls spinlocks 150"));
    ran.exits(0).says("the table was full, so 150 calls went uncounted; raise --capacity");
    report.has("spinlocks", "lifetimes=100 acquired=100 inconsistent=0");
    assert_eq!(report.processes()[0]["dropped"]["lifetimes"], 50);
}
