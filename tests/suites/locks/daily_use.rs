//! Stretches of time, reports while a program runs, and failing a test suite.

use super::*;
use nix::sys::signal::{SIGUSR1, kill};

#[test]
fn a_stretch_has_its_part_of_a_wait_that_crosses_both_ends_and_nothing_else() {
    let report = profile("--from 1.5s --to 2.5s", "services phases");
    let (process, lock) = (&report.processes()[0], &report["index_lock"]);
    report.has("store_lock", "acquired=0 wait_ns=0 holders=[] waiters=[] waits=null");
    let (elapsed_ns, holder) = (number(&process["elapsed_ns"]), &lock["holders"][0]);
    assert!(elapsed_ns < 1_500_000_000 && functions(&holder["stack"]).contains("crosses"), "{process}");
    for waited in [lock, holder, &lock["waiters"][0], &report["never"]] {
        assert!(number(&waited["wait_ns"]).abs_diff(elapsed_ns) < elapsed_ns / 100, "{process}");
    }
}

#[test]
fn a_warm_up_is_left_out() {
    let report = profile("--from 1.5s", "services phases");
    let lock = &report.has("store_lock", "acquired=2 contended=1")["store_lock"];
    let [holder] = list(&lock["holders"]) else { panic!("{lock}") };
    assert!(
        functions(&holder["stack"]).contains("compact") && number(&lock["waits"]["p50_ns"]) > 45_000_000,
        "{lock}"
    );
    run(&mut locks("--from 100s", &scenario("lives once"))).exits(0).says("the time of --from has not come");
    run(&mut locks("--from 2s --to 1s", &scenario("lives once"))).exits(2).says("--to must be later");
}

#[test]
fn each_report_on_a_signal_stays() {
    let directory = scratch();
    let mut running =
        Background::start(locks("-o my.locks.json", &scenario("services serve")).current_dir(&directory));
    running.expect_line("ready");
    let times = ["my.locks.1.json", "my.locks.2.json"].map(|name| {
        kill(running.pid(), SIGUSR1).unwrap();
        number(
            &Report::parse(&eventually(|| std::fs::read_to_string(directory.path().join(name)).ok()))
                .processes()[0]["elapsed_ns"],
        )
    });
    drop(running.0.stdin.take());
    assert!(running.0.wait().unwrap().success() && times[0] < times[1]);
    entries(directory.path(), 3, |_| true);
}

#[test]
fn a_deadlock_is_told_once_while_the_program_hangs() {
    let directory = scratch();
    let errors = directory.path().join("errors");
    let mut command = locks("", &scenario("services deadlock"));
    let mut running = Background::start(command.stderr(std::fs::File::create(&errors).unwrap()));
    let text = eventually(|| Some(read(&errors)).filter(|text| text.contains("wants")));
    assert!(
        text.contains(") is stuck\n\nDeadlock of 2 threads:") && running.0.try_wait().unwrap().is_none(),
        "{text}"
    );
}

#[test]
fn fail_on_gives_4_only_for_what_it_names() {
    for (options, words, status, message) in [
        ("deadlock", "services deadlock", 4, "failed on a deadlock, and ended the program"),
        ("inversion", "holders gated_but_once", 4, "failed on 1 lock-order inversion"),
        ("inconsistent,inversion", "services misuse", 4, "failed on 1 inconsistent use"),
        ("wait=10ms", "services stalls 20 0", 4, "of waiting, which is over 10.0 ms"),
        ("deadlock,inversion,inconsistent,wait=100s", "services stalls 20 0", 0, "store_lock"),
        ("wait=100ms", "services park", 0, "no waiting"),
        ("wait=0", "lives ending _exit", 5, "mutex"),
        (
            "stall",
            "lives once",
            2,
            "expected deadlock, inversion, priority-inversion, inconsistent or wait=TIME",
        ),
    ] {
        run(&mut locks(&format!("--fail-on {options}"), &scenario(words))).exits(status).says(message);
    }
}

#[test]
fn a_release_is_not_charged_with_waiting_from_before_the_stretch() {
    let report = profile("--from 1s", "services gate_opens_late");
    let lock = &report.processes()[0]["locks"][0];
    assert!(
        (1..=number(&lock["wait_ns"]) + 1000).contains(&number(&lock["holders"][0]["wait_ns"])),
        "{lock}"
    );
}

#[test]
fn a_deadlock_of_futexes_is_found_once_every_thread_sleeps() {
    let ran = run(&mut locks("--fail-on deadlock", super::other_waits::rust_plot().arg("deadlock")));
    ran.exits(4).says("Deadlock of 2 threads").says(" at lock_plot::deadlock");
}
