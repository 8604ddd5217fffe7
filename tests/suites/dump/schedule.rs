//! Who had the processor.

use super::board::*;
use crate::support::*;
use serde_json::Value;
use tracekit_core::recorder::ObjectKind;

/// `name=microseconds` of a member, for each row that has it.
fn column(summary: &Value, list: &str, member: &str) -> String {
    let cell = |row: &Value| Some(format!("{}={}", row["name"].as_str()?, row[member].as_u64()? / 1000));
    summary[list].as_array().unwrap().iter().filter_map(cell).collect::<Vec<_>>().join(" ")
}

const NESTED: &str = "boot 0 task 1 control interrupt 1 uart interrupt 2 motor  switch 1 at 1000 enter 1 at 2000 enter 2 \
    at 7000 return at 7500 switch 2 at 8000 return at 10000 step 0";

#[test]
fn an_interrupt_takes_its_time_from_whoever_it_interrupts() {
    let board = Board::new();
    for way in ["memory", "drain"] {
        let trace = board.capture(&format!("{NESTED} {way}"));
        let paje = board.directory.path().join("run.paje");
        run(tracekit("convert", &trace).arg("-o").arg(&paje)).ok();
        for summary in [&trace, &paje].map(|path| summary_of(path, &[])) {
            assert_eq!(column(&summary, "tasks", "cpu_ns"), "task 2=2000 control=1000");
            assert_eq!(column(&summary, "interrupts", "cpu_ns"), "motor=5000 uart=2000");
            assert_eq!(column(&summary, "states", "total_ns"), "running=10000");
            assert_eq!(summary["interrupts"][0]["cpu_share"], 0.5);
        }
        let window = summary_of(&trace, &["--from=500us", "--to=3ms"]);
        assert_eq!(column(&window, "interrupts", "cpu_ns"), "uart=1000 motor=1000");
    }
}

#[test]
fn the_picture_starts_with_the_whole_processor() {
    let board = Board::new();
    let trace = board.capture(&format!("{NESTED} drain"));
    let svg = run(tracekit("convert", trace).args(["--format=svg", "-o-"])).ok();
    let at = |text: &str| svg.find(text).unwrap_or_else(|| panic!("{text} in {svg}"));
    assert!(at(">CPU 0<") < at(">uart<") && at("<title>motor, 5.00 ms") < at("<title>running"));
}

#[test]
fn a_task_that_gets_an_old_id_has_its_own_name_and_time() {
    let board = Board::new();
    let script = "boot 0 task 1 idle task 2 dhcp switch 2 at 1000 switch 1 drain \
        at 2000 task 2 ota switch 2 at 5000 announce drain at 9000 switch 1 drain";
    for script in [script.into(), script.replacen("drain", "", 2), script.replace("drain", "") + "memory"] {
        let summary = summary_of(&board.capture(&script), &[]);
        assert_eq!(column(&summary, "tasks", "cpu_ns"), "ota=7000 dhcp=1000 idle=1000", "{script}");
    }
}

#[test]
fn a_dump_of_the_first_release_cannot_tell_which_task_had_an_id() {
    let summary = summary_of(&data("firmware/reused-id-1.0.0.dump"), &[]);
    assert_eq!(column(&summary, "tasks", "cpu_ns"), "dhcp|ota=8000 idle=1000");
}

#[test]
fn a_task_is_known_after_its_switch_is_overwritten() {
    let board = Board::new();
    let steps: String = (1..=1000).map(|n| format!(" at {n} step {n}")).collect();
    for way in ["memory", "drain"] {
        let summary =
            summary_of(&board.capture(&format!("boot 0 task 1 flasher switch 1 {steps} {way}")), &[]);
        assert!(
            summary["lost_event_count"].as_u64() > Some(0)
                && summary["tasks"][0]["cpu_ns"].as_u64() > Some(0)
        );
        assert_eq!(summary["tasks"][0]["name"], "flasher");
    }
}

#[test]
fn a_task_is_ready_from_its_waking_or_preemption_until_it_runs() {
    let directory = scratch();
    let trace = rtos_trace(
        directory.path(),
        &[("high", 3), ("low", 1), ("starved", 1), ("idle", 0)],
        &[("bus", ObjectKind::Mutex)],
        "0 switch idle; 100 enter 15; 110 ready low; 120 switch low; 130 return; 140 take bus; \
         200 ready high; 210 switch high; 250 wait bus low; 260 switch low; 300 give bus; 300 ready high; 305 switch high; \
         310 take bus; 400 sleep; 400 switch low; 500 ready starved; 510 ready starved; 1000 sleep",
    );
    let summary = summary_of(&trace, &[]);
    assert_eq!(column(&summary, "tasks", "cpu_ns"), "low=725 high=145 idle=100 starved=0");
    assert_eq!(column(&summary, "tasks", "max_ready_ns"), "low=95 high=10 starved=500");
    assert_eq!(column(&summary, "tasks", "max_ready_at_ns"), "low=305 high=200 starved=500");
    assert_eq!(column(&summary, "blocked", "total_ns"), "bus=40");
    let text = run(&mut tracekit("dump", &trace)).ok();
    assert!(
        text.contains("wait for bus  mutex=1  holder=2\n")
            && text.contains("low is ready  task=2  priority=1\n")
    );
}

#[test]
fn after_a_gap_only_what_is_restated_is_known() {
    let directory = scratch();
    let script = "0 ready b; 5 switch a; 10 lost; 50 still b; 60 return; 70 switch a; 100 sleep";
    let trace = rtos_trace(directory.path(), &[("a", 2), ("b", 1), ("idle", 0)], &[], script);
    let summary = summary_of(&trace, &[]);
    assert_eq!(
        [column(&summary, "tasks", "cpu_ns"), column(&summary, "tasks", "max_ready_ns")],
        ["a=35 b=20", "b=5"]
    );
}

#[test]
fn sampled_program_counters_are_the_profile() {
    let board = Board::new();
    let map = board.save("board.map", "1000 100 filter\n1100 100 send\n");
    let trace =
        board.capture("boot 0 switch 1 at 5 sample 0x1000 sample 0x10fe at 9 sample 0x1100 switch 2 drain");
    let folded =
        run(tracekit("convert", &trace).arg("--symbols").arg(&map).args(["--format=folded", "-o-"])).ok();
    assert_eq!(folded, "filter 2\nsend 1\n");
    let summary = summary_of(&trace, &["--symbols", map.to_str().unwrap()]);
    assert_eq!(
        (&summary["functions"][0]["name"], &summary["functions"][0]["self"]),
        (&"filter".into(), &2.into())
    );
}
