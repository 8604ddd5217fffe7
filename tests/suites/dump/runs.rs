//! Several runs in one directory.

use super::scenes::*;
use crate::support::*;

fn summary(stage: &Stage, options: &[&str]) -> Ran {
    run(tracekit("summary", &stage.trace).arg("--format=json").args(options))
}

#[test]
fn runs_are_listed_and_can_be_picked() {
    let stage = Stage::new();
    (1..=3).for_each(|spans| stage.record(10 * spans, spans));
    let unasked =
        summary(&stage, &[]).says("the trace holds 3 runs").says("  run 2: 20").says(", process 30\n");
    assert_eq!(span_count(&unasked.ok()), 6);
    for (choice, spans) in [("1", 1), ("2", 2), ("last", 3), ("all", 6)] {
        let ran = summary(&stage, &["--run", choice]).exits(0);
        assert_eq!((span_count(&ran.stdout), &*ran.stderr), (spans, ""));
    }
    assert_eq!(run(tracekit("dump", &stage.trace).arg("--run=2")).ok().matches("begin step").count(), 2);
    summary(&stage, &["--run=4"]).exits(1).says("there is no run 4: the trace holds 3 runs");
    summary(&stage, &["--run=0"]).exits(2);
    run(&mut stage.scene("runs")).ok();
}

#[test]
fn processes_that_overlap_or_share_a_job_are_one_run() {
    let stage = Stage::new();
    let server = stage.hold(1, 1);
    (2..=3).for_each(|client| stage.record(client, 1));
    release(server);
    assert_eq!(summary(&stage, &[]).exits(0).stderr, "");

    for rank in ["4", "5"] {
        run(stage.scene("hold").args([rank, "2"]).env("PMIX_NAMESPACE", "job")).ok();
    }
    summary(&stage, &[]).says("holds 2 runs").says("process 1 and 2 more\n").says("process 4 and 1 more\n");
    assert_eq!(span_count(&summary(&stage, &["--run=last"]).ok()), 4);
}

#[test]
fn a_killed_run_ends_at_its_last_event() {
    let stage = Stage::new();
    let mut killed = stage.hold(1, 1);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    stage.record(1, 2);
    summary(&stage, &[]).says("holds 2 runs");
    assert_eq!(span_count(&summary(&stage, &["--run=last"]).ok()), 2);
}

#[test]
fn a_directory_for_each_run_gets_no_warning() {
    let stage = Stage::new();
    let first = stage.directory.path().join("first");
    stage.record(1, 1);
    std::fs::rename(&stage.trace, &first).unwrap();
    stage.record(2, 1);
    assert_eq!(summary(&stage, &[first.to_str().unwrap()]).exits(0).stderr, "");
}

#[test]
fn a_trace_of_another_tool_is_one_run() {
    let dump = |options: &[&str]| run(tracekit("dump", data("rastro/g1-tiny")).args(options));
    assert_eq!(dump(&["--run=last"]).ok(), dump(&[]).ok());
    dump(&["--run=2"]).exits(1).says("holds 1 run");
}
