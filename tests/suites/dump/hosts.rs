//! Sync files that spell hosts in their own way.

use super::scenes::Stage;
use crate::support::*;
use tracekit_core::rastro::Generation::G2;

/// The corrected time of each host's event at 1000, and the messages.
fn corrected(hosts: &[&str], sync: &str) -> (Vec<String>, String) {
    let directory = scratch();
    (0..).zip(hosts).for_each(|(id, host)| write_trace(directory.path(), G2, (host, id, 0), "1000 7"));
    let mut command = tracekit("dump", directory.path());
    let ran = run_with_input(command.args(["--sync=-", "--format=tsv"]), sync.as_bytes()).exits(0);
    let mut rows = table(&ran.stdout);
    rows.sort_by_key(|row| row[2]);
    (rows.iter().map(|row| row[0].into()).collect(), ran.stderr)
}

#[test]
fn a_host_is_found_in_any_case_and_with_or_without_its_domain() {
    let long = "n".repeat(70);
    for (in_trace, in_sync) in [
        ("beta", "BETA"),
        ("beta", "beta.cluster.example"),
        ("Beta.cluster.example", "beta"),
        ("beta.cluster", "beta.cluster."),
        (&long[..64], &long),
    ] {
        let (times, messages) = corrected(&["alpha", in_trace], &format!("ALPHA.example 100 {in_sync} 500"));
        assert_eq!((times, messages), (vec!["1000".into(), "600".into()], String::new()), "{in_trace}");
    }
}

#[test]
fn a_host_that_is_missing_or_ambiguous_is_named_and_left_alone() {
    for (hosts, sync, named) in [
        (&["a", "beta"][..], "a 100 betamax 500", "beta"),
        (&["a", "beta"], "a 100 beta.east 500\na 100 beta.west 700", "beta"),
        (&["a", "beta.east", "beta.west"], "a 100 beta 500", "beta.east, beta.west"),
        (&["a", "beta.east"], "a 100 beta.west 500", "beta.east"),
        (&["a", "10.0.0.1"], "a 100 10 500", "10.0.0.1"),
    ] {
        let (times, messages) = corrected(hosts, sync);
        assert!(times.iter().all(|time| time == "1000"), "{sync}");
        assert!(messages.ends_with(&format!("were not corrected: {named}\n")), "{messages}");
    }
}

#[test]
fn c_is_told_which_hosts_were_not_corrected() {
    let stage = Stage::new();
    for (id, host) in (0..).zip(["alpha", "beta", "gamma", "gamma"]) {
        write_trace(&stage.trace, G2, (host, id, 0), "1000 7");
    }
    let sync = stage.directory.path().join("sync.txt");
    std::fs::write(&sync, "alpha 1 beta.example 2\n").unwrap();
    assert_eq!(run(stage.scene("unsynced").arg(sync)).ok(), "gamma\n");
}
