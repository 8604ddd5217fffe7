//! `locks --report` on the trace of an RTOS.

use super::board::rtos_trace;
use crate::support::*;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use tracekit_core::recorder::ObjectKind::{Mutex, Semaphore};

fn trace(directory: &Path, script: &str) -> PathBuf {
    let tasks = [("urgent", 5), ("high", 4), ("<medium>", 3), ("middle", 2), ("low", 1), ("idle", 0)];
    rtos_trace(
        directory,
        &tasks,
        &[("bus", Semaphore), ("a", Mutex), ("b", Mutex), ("tick", Semaphore)],
        script,
    )
}

fn locks(source: &Path, options: &[&str]) -> Ran {
    run(tracekit("locks", "--report").arg(source).arg("-o-").args(options))
}

fn report(source: &Path, options: &[&str]) -> Value {
    serde_json::from_str::<Value>(&locks(source, &[options, &["--format=json"]].concat()).ok()).unwrap()["processes"][0].take()
}

/// Of the wait of 1000 us, <medium> runs for 600. The rest is a handler's, a more urgent task's and the holder's own.
const INVERSION: &str = "0 switch low; 5 give bus; 10 take bus; 90 ready high; 90 switch high; 100 wait bus; 100 switch low; \
    200 ready <medium>; 200 switch <medium>; 300 enter 15; 350 ready urgent; 350 switch urgent; 400 return; 500 sleep; \
    500 switch <medium>; 1000 sleep; 1000 switch low; 1090 give bus; 1090 ready high; 1095 switch high; 1100 take bus; 1150 give bus";

#[test]
fn a_priority_inversion_is_named_in_every_report() {
    let directory = scratch();
    let trace = trace(directory.path(), INVERSION);
    let process = report(&trace, &[]);
    let task = |name, priority| json!({"name": name, "priority": priority});
    assert_eq!(
        process["priority_inversions"],
        json!([{
            "lock": "bus", "waiter": task("high", 4), "holder": task("low", 1), "preempted": task("low", 1),
            "count": 1, "wait_ns": 1_000_000, "wait_max_ns": 1_000_000, "worst_at_ns": 100_000,
            "ran_instead": [{"name": "<medium>", "priority": 3, "cpu_ns": 600_000}],
        }])
    );
    let lock = &process["locks"][0];
    assert_eq!(
        ["acquired", "contended", "wait_ns", "hold_ns"].map(|member| lock[member].clone()),
        [2, 1, 1_000_000, 1_130_000]
    );
    assert_eq!(
        [&lock["holders"][0], &lock["waiters"][0]].map(|charge| &charge["stack"][0]["function"]),
        ["low", "high"]
    );
    assert_eq!(lock["holders"][0]["wait_ns"], 990_000);

    let text = locks(&trace, &[]).ok();
    assert!(
        text.contains("Priority inversion on bus")
            && text.contains("<medium> (priority 3) ran instead for 600 us"),
        "{text}"
    );
    let page = locks(&trace, &["--format=html"]).ok();
    assert!(
        page.contains("Priority inversion on")
            && page.contains("&lt;medium&gt;")
            && !page.contains("<medium>")
    );
    locks(&trace, &["--fail-on=priority-inversion"]).exits(4).says("failed on 1 priority inversion");

    let [saved, from_c, program] = ["saved.json", "c.json", "report"].map(|name| directory.path().join(name));
    std::fs::write(&saved, locks(&trace, &["--format=json"]).ok()).unwrap();
    assert_eq!((report(&saved, &[]), locks(&saved, &[]).ok()), (process, text));
    let source = b"#include <tracekit/analysis.h>\nint main(int argc, char **argv) {\n\
        return tk_lock_report_write(argv[1], &(tk_lock_report_options){sizeof(tk_lock_report_options), argv[2]}, 0); }";
    let mut compiler = Command::new("cc");
    compiler
        .args(["-Iinclude", "-xc", "-", "-xnone"])
        .arg(built("lib/libtracekit-analysis.a"))
        .args(["-ldl", "-lm", "-o"]);
    run_with_input(compiler.arg(&program).current_dir(repository()), source).ok();
    run(Command::new(program).args([&from_c, &trace])).ok();
    assert_eq!(read(from_c), read(saved));
}

#[test]
fn a_window_counts_its_part_of_a_wait() {
    let directory = scratch();
    let trace = trace(directory.path(), INVERSION);
    let inversion = &report(&trace, &["--from=250us", "--to=700us"])["priority_inversions"][0];
    assert_eq!([&inversion["wait_ns"], &inversion["ran_instead"][0]["cpu_ns"]], [450_000, 250_000]);
    for window in ["--to=200us", "--from=1ms"] {
        assert_eq!(report(&trace, &[window])["priority_inversions"], json!([]));
    }
    // The percentiles of one wait are not rounded.
    assert_eq!(report(&trace, &[])["locks"][0]["waits"]["p50_ns"], 1_000_000);
    locks(&trace, &["--from=2s"]).says("its trace ends at 0.00115 s, outside the stretch");
    locks(&data("stored/2/freertos.packets"), &["--to=2s"]).says("its trace starts at 171.");
}

#[test]
fn a_clock_that_never_ran_is_named() {
    let directory = scratch();
    let trace = trace(directory.path(), &format!("0 switch low{}", "; 0 take a; 0 give a".repeat(50)));
    locks(&trace, &[]).exits(0).says("the recorder's clock did not run");
    run(&mut tracekit("summary", &trace)).exits(0).says("the recorder's clock did not run");
    run(&mut tracekit("locks", &trace)).exits(126).says("use `tracekit locks --report`");
}

#[test]
fn other_waits_are_no_inversions() {
    let directory = scratch();
    let inherited = "0 switch low; 10 take a; 20 ready high; 20 switch high; 30 wait a low; 30 inherit low 4; 30 switch low; \
        40 ready middle; 90 disinherit low 1; 90 give a; 90 ready high; 90 switch high; 95 take a";
    let asleep = "0 switch low; 10 take bus; 15 give bus; 16 take bus; 20 sleep; 20 switch high; 30 wait bus; 30 switch middle; 90 sleep";
    let signalled = "0 switch low; 5 take tick; 20 ready high; 20 switch high; 30 wait tick; 30 switch middle; 80 signal tick; \
        80 ready high; 80 switch high; 90 take tick";
    let consumed = "0 switch low; 5 take tick; 20 ready high; 20 switch high; 30 wait tick; 30 switch middle; 80 enter 15";
    for (script, list) in [(inherited, "locks"), (asleep, "locks"), (signalled, "idle"), (consumed, "idle")] {
        let process = report(&trace(directory.path(), script), &[]);
        assert_eq!(process["priority_inversions"], json!([]), "{script}");
        assert_eq!(process[list][0]["waiters"][0]["stack"][0]["function"], "high", "{script}");
    }
}

#[test]
fn a_task_that_is_suspended_waits_no_longer() {
    let directory = scratch();
    let script = "0 switch low; 1 take a; 2 switch high; 3 wait a low; 3 switch low; 10 suspend high; 20 switch middle; 900 enter 15";
    let process = report(&trace(directory.path(), script), &[]);
    assert_eq!((&process["priority_inversions"], &process["blocked"]), (&json!([]), &json!([])));
    assert_eq!(process["locks"][0]["timeout_ns"], 7000);
}

#[test]
fn a_chain_of_holders_leads_to_the_one_that_was_preempted() {
    let directory = scratch();
    let script = "0 switch low; 1 take b; 2 ready middle; 2 switch middle; 3 take a; 4 wait b low; 4 inherit low 2; 4 switch low; \
        5 ready high; 5 switch high; 10 wait a middle; 10 inherit middle 4; 10 ready <medium>; 10 switch <medium>; 60 sleep";
    let inversion = &report(&trace(directory.path(), script), &[])["priority_inversions"][0];
    assert_eq!(
        ["waiter", "holder", "preempted"].map(|role| &inversion[role]["name"]),
        ["high", "middle", "low"]
    );
    assert_eq!(inversion["ran_instead"][0]["cpu_ns"], 50_000);
}

#[test]
fn tasks_that_wait_for_each_other_are_a_deadlock_unless_one_will_time_out() {
    let directory = scratch();
    let script = "0 switch low; 1 take b; 2 switch high; 3 take a; 4 wait b low; 4 switch low; 5 wait a high; 5 switch idle; 9 enter 15";
    let process = report(&trace(directory.path(), script), &[]);
    let threads = process["deadlocks"][0]["threads"].as_array().unwrap();
    let outline =
        |own: &Value| [&own["thread_name"], &own["holds"]["name"], &own["wants"]["name"]].map(Value::clone);
    assert_eq!(threads.iter().map(outline).collect::<Vec<_>>(), [["low", "b", "a"], ["high", "a", "b"]]);
    assert_eq!(process["deadlocks"][1], Value::Null);
    let process = report(&trace(directory.path(), &format!("{script}; 10 lost")), &[]);
    assert!(
        process["deadlocks"][0].is_object()
            && process["warnings"][0].as_str().unwrap().contains("1 lost event")
    );
    let process = report(&trace(directory.path(), &script.replace("wait a", "wait-briefly a")), &[]);
    assert_eq!((&process["deadlocks"], process["blocked"].as_array().unwrap().len()), (&json!([]), 2));
}
