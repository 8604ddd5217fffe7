//! There is a report however a process ends, and a section for each.

use super::*;
use nix::sys::signal::{SIGTERM, SIGUSR1, kill};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;

#[test]
fn every_kind_of_end_is_reported_and_unchanged() {
    for (how, status, output, acquired) in [
        ("exit", 4, "unflushed at exit\n", &[4][..]),
        ("_exit", 5, "", &[3]),
        ("quick_exit", 6, "", &[3]),
        ("exec", 0, "", &[3, 1]),
        ("6", -1, "", &[3]),
        ("9", -1, "", &[3]),
        ("11", -1, "", &[3]),
    ] {
        let (ran, report) = profile_unnoticed(&mut scenario(&format!("lives ending {how}")));
        assert_eq!(
            (ran.status, &*ran.stdout, &*report.acquisitions("mutex")),
            (status, output, acquired),
            "{how}"
        );
        for (process, image) in report.processes().iter().zip(0..) {
            assert_eq!((&process["pid"], number(&process["image"])), (&report.processes()[0]["pid"], image));
        }
    }
    assert_eq!(locks("", &scenario("lives ending 9")).output().unwrap().status.signal(), Some(9));
}

#[test]
fn a_daemon_may_close_its_descriptors_and_give_up_its_rights() {
    let directory = scratch();
    let own_file = directory.path().join("own");
    let ran = run(&mut locks("--format json", scenario("lives daemon_like").arg(&own_file))).exits(0);
    assert_eq!(
        (Report::parse(&ran.stderr).acquisitions("mutex"), read(own_file)),
        (vec![3, 2], String::new())
    );
}

#[test]
fn children_count_only_their_own_even_if_forked_amid_locking() {
    const CHILDREN: usize = 300;
    let mut few_descriptors = Command::new("sh");
    few_descriptors.args(["-c", "ulimit -n 32 && exec \"$0\" locks \"$@\""]).arg(built("bin/tracekit"));
    let ran =
        run(&mut under(few_descriptors, "--format json", &scenario(&format!("lives forks {CHILDREN}"))));
    let report = Report::parse(&ran.exits(0).stderr);
    assert_eq!(report.acquisitions("mutex"), [&[CHILDREN as u64][..], &[2; CHILDREN]].concat());
    assert_eq!(report.total("inconsistent"), 0);
    let text = run(&mut locks("", &scenario("lives forks 50"))).says("46 more processes used locks").stderr;
    assert!(text.lines().count() <= 24, "{text}");
}

#[test]
fn vfork_and_forks_that_run_no_handlers_leave_the_parents_table_alone() {
    assert_eq!(profile("", "lives bare_forks").acquisitions("mutex"), [2, 5]);
}

#[test]
fn children_print_nothing_of_ours() {
    let mut shell = Command::new("sh");
    shell.args(["-c", "for i in 1 2 3; do \"$0\" once; done 2>&1; exit 7"]).arg(program("lives"));
    let (ran, report) = profile_unnoticed(&mut shell);
    assert_eq!((&*ran.exits(7).stdout, report.acquisitions("mutex")), ("", vec![0, 1, 1, 1]));
}

#[test]
fn sigusr1_reports_and_other_signals_are_passed_on() {
    let directory = scratch();
    let path = directory.path().join("report");
    let mut running = Background::start(&mut locks(
        &format!("--format json -o {}", path.display()),
        &scenario("lives serve"),
    ));
    for round in 1..=3 {
        writeln!(running.0.stdin.as_mut().unwrap()).unwrap();
        running.expect_line("locked");
        kill(running.pid(), SIGUSR1).unwrap();
        assert_eq!(
            Report::parse(&eventually(|| std::fs::read_to_string(&path).ok())).acquisitions("mutex"),
            [round]
        );
        std::fs::remove_file(&path).unwrap();
    }
    let _input = running.0.stdin.take();
    kill(running.pid(), SIGTERM).unwrap();
    assert_eq!(running.0.wait().unwrap().signal(), Some(SIGTERM as i32));
    assert_eq!(Report::parse(&read(path)).acquisitions("mutex"), [3]);
}

#[test]
fn hooks_survive_signal_handlers_and_small_stacks() {
    profile("", "lives handlers").has("busy", "lifetimes=100000 acquired=200000 inconsistent=0");
    assert_eq!(profile("", "lives small_stack").total("acquired"), 1);
}

#[test]
fn hooks_never_call_the_allocator() {
    let directory = scratch();
    let allocator = build("allocator.c", "allocator.so", &["-shared", "-fPIC"]);
    for options in [String::new(), format!("--lock-order -r --trace {}", directory.path().display())] {
        let (ran, report) =
            profile_command(&options, scenario("blame wrapper").env("LD_PRELOAD", &allocator));
        ran.ok();
        assert!(number(&report.has("heap_lock", "inconsistent=0")["heap_lock"]["acquired"]) > 2);
    }
}
