//! Semaphores, futexes, and waits that are no contention.

use super::*;

pub fn plot(name: &str, flags: &[&str]) -> Command {
    Command::new(build("plot.cpp", name, &[&["-std=c++20"], flags].concat()))
}

pub fn rust_plot() -> Command {
    Command::new(env!("CARGO_BIN_EXE_lock-plot"))
}

fn sum(charges: impl Iterator<Item = impl std::borrow::Borrow<Value>>) -> u64 {
    charges.map(|charge| number(&charge.borrow()["wait_ns"])).sum()
}

/// The program's own clock runs around each wait, so it can only show more.
#[track_caller]
fn blames_culprit(command: &mut Command, kind: &str) -> Report {
    let (ran, report) = profile_command("", command);
    let own_ns: u64 = ran.ok().trim().parse().unwrap();
    let rows: Vec<_> = list(&report.processes()[0]["locks"])
        .iter()
        .filter(|lock| lock["kind"] == kind && lock["estimated"] == false)
        .collect();
    let of = |member: &str, function: &str| {
        sum(rows
            .iter()
            .flat_map(|lock| list(&lock[member]))
            .filter(|charge| functions(&charge["stack"]).contains(function)))
    };
    let (seen_ns, blamed_ns) = (of("waiters", "innocent"), of("holders", "culprit"));
    assert!((own_ns / 2..=own_ns + own_ns / 50).contains(&seen_ns), "{command:?}: {own_ns} {}", report.0);
    assert!(
        blamed_ns > 2 * of("holders", "innocent") && blamed_ns > seen_ns / 2,
        "{command:?}: {}",
        report.0
    );
    assert!(
        sum(list(&report.processes()[0]["locks"]).iter().filter(|lock| lock["estimated"] == true))
            < seen_ns / 4
    );
    report
}

#[test]
fn a_semaphore_that_is_used_as_a_lock_has_holders() {
    let report = blames_culprit(plot("plot", &[]).arg("posix"), "semaphore");
    assert_eq!(report.processes()[0]["locks"][0]["holders"][0].get("stack_of"), None);
}

#[test]
fn cpp_semaphores_and_atomic_waits_blame_the_releaser() {
    for name in ["semaphore", "atomic"] {
        let report = blames_culprit(plot("plot", &[]).arg(name), "futex");
        let lock = &report.processes()[0]["locks"][0];
        assert!(
            lock["name"].as_str().unwrap().ends_with("::gate") && lock["holders"][0]["stack_of"] == "release",
            "{lock}"
        );
    }
}

#[test]
fn glib_abseil_and_tbb_blame_the_releaser() {
    for (name, package) in [("GLIB", "glib-2.0"), ("ABSEIL", "absl_synchronization"), ("TBB", "tbb")] {
        let Some(flags) = Command::new("pkg-config")
            .args(["--cflags", "--libs", package])
            .output()
            .ok()
            .filter(|ran| ran.status.success())
        else {
            report_missing(package);
            continue;
        };
        let flags = format!("-D{name} -Wl,--no-as-needed {}", String::from_utf8(flags.stdout).unwrap());
        blames_culprit(
            plot(&format!("plot-{name}"), &Vec::from_iter(flags.split_whitespace())).arg("library"),
            "futex",
        );
    }
}

#[test]
fn rusts_locks_are_one_row_each_and_lead_with_the_users_code() {
    for name in ["mutex", "rwlock", "parking_lot"] {
        blames_culprit(rust_plot().arg(name), "futex");
    }
    let text =
        run(&mut locks("", rust_plot().arg("mutex"))).exits(0).says("\nlock_plot::main::GATE: futex").stderr;
    let holder = text.lines().find(|line| line.contains("held by")).unwrap();
    assert!(holder.contains("x  released in lock_plot::culprit") && !text.contains("std::"), "{text}");
}

#[test]
fn a_stripped_lock_is_known_by_how_it_is_used() {
    let directory = scratch();
    let stripped = directory.path().join("stripped");
    run(Command::new("strip").arg(rust_plot().get_program()).arg("-o").arg(&stripped)).ok();
    let waited = |name| {
        sum(list(&profile_command("", Command::new(&stripped).arg(name)).1.processes()[0]["locks"]).iter())
    };
    assert!(waited("mutex") > 100_000_000 && waited("idle") < 100_000_000);
    run(&mut locks("", Command::new(&stripped).arg("idle")))
        .says("is listed as idle, but no name tells")
        .says("stripped, so");
}

#[test]
fn idle_threads_have_a_table_of_their_own_with_who_woke_them() {
    for (mut command, kinds) in [(plot("plot", &[]), "futex futex join semaphore"), (rust_plot(), "futex")] {
        let (_, report) = profile_command("", command.arg("idle"));
        let process = &report.processes()[0];
        let long: Vec<_> =
            list(&process["idle"]).iter().filter(|idle| number(&idle["wait_ns"]) > 200_000_000).collect();
        let mut found: Vec<_> = long.iter().map(|idle| idle["kind"].as_str().unwrap()).collect();
        found.sort_unstable();
        assert_eq!(found.join(" "), kinds, "{process}");
        assert!(long.iter().all(|idle| !list(&idle["waiters"]).is_empty()
            && list(&idle["wakers"]).is_empty() == (idle["kind"] == "join")));
        assert!(sum(list(&process["locks"]).iter()) < 100_000_000, "{process}");
    }
}

#[test]
fn a_lock_made_of_a_flag_and_a_condition_variable_is_in_the_default_text() {
    let text = run(&mut locks("", plot("plot", &[]).arg("flag"))).exits(0).stderr;
    let paragraph = text.split("\n\n").find(|paragraph| paragraph.contains("as in a lock")).expect(&text);
    assert!(
        paragraph.lines().nth(1).is_some_and(|line| line.contains("woken by") && line.contains("culprit")),
        "{text}"
    );
}

#[test]
fn threads_that_an_event_loop_keeps_parked_are_idle() {
    let report = profile("", "services park");
    let process = &report.has("store_lock", "acquired=2 wait_ns=0").processes()[0];
    let parked: Vec<_> = list(&process["idle"]).iter().filter(|idle| idle["kind"] == "mutex").collect();
    assert!(
        parked.len() == 2 && parked.iter().all(|idle| number(&idle["wait_ns"]) >= 140_000_000),
        "{process}"
    );
    assert!(list(&process["blocked"]).is_empty());
    run(&mut locks("", &scenario("services park")))
        .says("2 locks, no waiting")
        .says("Spinning outside pthread's spinlocks");
}

#[test]
fn pythons_locks_are_contention_and_its_joins_and_queues_are_not() {
    const SCRIPT: &str = "
import concurrent.futures, queue, sys, threading, time
lock, jobs = threading.Lock(), queue.Queue()
def work():
    with lock:
        jobs.get()
    time.sleep(0.5)
worker = threading.Thread(target=work)
if sys.argv[1] == 'lock':
    lock.acquire()
worker.start()
time.sleep(0.5)
if sys.argv[1] == 'lock':
    lock.release()
jobs.put(1)
worker.join()
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    for _ in range(2):
        list(pool.map(time.sleep, [0.01] * 3))
        time.sleep(0.2)";
    if has(&["python3"]) {
        let waited = |mode| {
            let (_, report) = profile_command("", Command::new("python3").args(["-c", SCRIPT, mode]));
            sum(report.rows().filter(|row| row["kind"] == "semaphore"))
        };
        assert!(waited("lock") > 250_000_000 && waited("queue") < 250_000_000);
    }
}

#[test]
fn a_semaphore_is_a_lock_though_it_is_never_posted_or_another_process_made_it() {
    let report = profile("", "services gate_never_opens");
    assert!(functions(&report.processes()[0]["blocked"][0]["wants"]["stack"]).starts_with("pass_gate"));
    assert_eq!(report.processes()[0]["locks"][0]["kind"], "semaphore");
    let report = profile("", "services gate_of_two_processes");
    assert!(
        report.processes()[1]["locks"][0]["contended"] == 1
            && list(&report.processes()[1]["idle"]).is_empty()
    );
}
