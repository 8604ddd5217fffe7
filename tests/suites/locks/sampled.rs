//! What no hook sees, and processes that were started without us.

use super::other_waits::{plot, rust_plot};
use super::*;
use std::io::Write;
use std::os::unix::process::CommandExt;

/// Three threads can wait no longer than three times the run.
#[track_caller]
fn sampled_row(command: &mut Command) -> Value {
    let (ran, report) = profile_command("", command);
    let (process, own_ns) = (&report.processes()[0], ran.exits(0).stdout.trim().parse::<u64>().unwrap());
    let lock = &process["locks"][0];
    assert!(
        lock["estimated"] == true && (own_ns / 4..own_ns * 4).contains(&number(&lock["wait_ns"])),
        "{own_ns} {process}"
    );
    assert!(
        list(&lock["waiters"]).iter().any(|waiter| functions(&waiter["stack"]).contains("innocent")),
        "{lock}"
    );
    lock.clone()
}

#[test]
fn waits_in_stdio_are_estimated_with_their_stacks() {
    assert_eq!(sampled_row(plot("plot", &[]).arg("stdio"))["kind"], "futex");
}

#[test]
fn a_static_program_gets_its_mutexes_and_their_holders() {
    let lock = sampled_row(plot("plot-static", &["-static"]).arg("library"));
    assert!(lock["kind"] == "mutex" && lock["name"].as_str().unwrap().ends_with("::gate"), "{lock}");
    assert!(
        list(&lock["holders"])
            .iter()
            .any(|holder| holder["stack_of"] == "sample" && functions(&holder["stack"]).contains("culprit"))
    );
}

#[test]
fn what_the_agent_counts_is_not_sampled_too() {
    let report = profile("", "services stalls 500 0");
    assert!(report.rows().all(|row| row["estimated"] == false), "{}", report.0);
}

fn service(name: &str) -> Background {
    let mut service = Background::start(&mut scenario(&format!("services {name}")));
    service.expect_line("ready");
    service
}

#[test]
fn a_running_process_is_watched_and_left_as_it_was() {
    let mut service = service("serve");
    let ran =
        run(tracekit("locks", format!("--pid={}", service.pid())).args(["--to=1s", "--format=json", "-o-"]));
    let report = Report::parse(&ran.ok());
    let (process, lock) = (&report.processes()[0], &report.has("store_lock", "estimated=true")["store_lock"]);
    assert!(process["running"] == true && process["only_sampled"] == true && lock["kind"] == "mutex");
    assert!(
        functions(&lock["holders"][0]["stack"]).contains("compact")
            && functions(&lock["waiters"][0]["stack"]).contains("fetch"),
        "{lock}"
    );
    writeln!(service.0.stdin.as_ref().unwrap()).unwrap();
    service.expect_line("alive");
    assert!(service.0.wait().unwrap().success());
}

#[test]
fn a_deadlock_is_found_from_outside() {
    let mut service = service("deadlock");
    let ran = run(tracekit("locks", format!("--pid={}", service.pid())).arg("--fail-on=deadlock")).exits(4);
    ran.says("Deadlock of 2 threads").says("wants index_lock at use (").says("holds store_lock");
    assert!(service.0.try_wait().unwrap().is_none());
}

#[test]
fn a_missing_process_and_a_missing_right_are_named() {
    run(&mut tracekit("locks", "--pid=2147483647")).exits(1).says("there is no process 2147483647");
    let (service, directory) = (service("serve"), scratch());
    let copy = directory.path().join("tracekit");
    std::fs::copy(built("bin/tracekit"), &copy).unwrap();
    run(Command::new("chmod").arg("755").arg(directory.path())).ok();
    // Only root can become another user.
    let mut command = Command::new("env");
    if let Ok(output) =
        command.arg(copy).args(["locks", "--to=1s", &format!("--pid={}", service.pid())]).uid(65534).output()
    {
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains("it is another user's, so that takes root or CAP_SYS_PTRACE"), "{said}");
    }
}

fn without_agent(command: &Command) -> Command {
    let mut bare = Command::new("env");
    bare.arg("-uLD_PRELOAD");
    under(bare, "", command)
}

fn only_sampled(command: &Command) -> Value {
    let (_, report) = profile_command("", command);
    report
        .processes()
        .iter()
        .find(|process| process["only_sampled"] == true)
        .unwrap_or_else(|| panic!("{}", report.0))
        .clone()
}

#[test]
#[cfg(target_arch = "x86_64")]
fn stacks_go_on_through_code_with_frame_pointers() {
    let mut unoptimised = plot("plot-unoptimised", &["-O0", "-fno-omit-frame-pointer"]);
    for command in [rust_plot().arg("mutex"), unoptimised.arg("library")] {
        let process = only_sampled(&without_agent(command));
        let stacks = list(&process["locks"]).iter().flat_map(|lock| list(&lock["waiters"]));
        assert!(
            stacks.map(|waiter| functions(&waiter["stack"])).any(|stack| stack.contains("innocent")),
            "{process}"
        );
    }
}

#[test]
fn threads_that_an_event_loop_keeps_parked_are_idle_from_outside_too() {
    let process = only_sampled(&without_agent(&scenario("services park")));
    assert!(list(&process["locks"]).is_empty() && list(&process["idle"]).len() == 2, "{process}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn musls_mutexes_are_locks_and_its_joins_are_not() {
    if has(&["musl-gcc"]) {
        let directory = scratch();
        let program = directory.path().join("musl");
        run(Command::new("musl-gcc")
            .arg("-static")
            .arg(data("locks/stall_then_join.c"))
            .arg("-o")
            .arg(&program))
        .ok();
        let process = only_sampled(&Command::new(program));
        assert!(
            list(&process["locks"]).len() == 1
                && process["locks"][0]["name"].as_str().unwrap().starts_with("gate"),
            "{process}"
        );
        assert_eq!(list(&process["idle"]).len(), 1, "{process}");
    }
}
