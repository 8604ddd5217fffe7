//! Each kind of lock and call. The programs check their own return values and `errno`.

use super::*;

fn unnoticed(name: &str) -> Report {
    let (ran, report) = profile_unnoticed(&mut scenario(&format!("calls {name}")));
    ran.ok();
    report
}

#[test]
fn calls_that_fail_are_not_taken_for_success() {
    let report = unnoticed("failures");
    report
        .has("plain", "acquired=1 contended=0 failed_tries=1 timeouts=2 lifetimes=1")
        .has("rwlock", "acquired=1 read_acquired=0 failed_tries=2 timeouts=4")
        .has("spinlock", "acquired=1 failed_tries=1 kind=\"spinlock\"")
        .has("c11_mutex", "acquired=1 failed_tries=1 timeouts=1")
        .has("checked", "acquired=1 contended=0");
    // The unlock that failed did not end the hold, which lasted through all seven timeouts.
    assert!(number(&report["checked"]["hold_ns"]) >= 13_000_000);
    assert!(list(&report.processes()[0]["condvars"]).is_empty());
}

#[test]
fn try_timed_clock_and_c11_calls_are_counted() {
    unnoticed("successes")
        .has("plain", "acquired=5 contended=0")
        .has("condvar", "waits=3 timeouts=3 signals=1 broadcasts=1 unheard_signals=2")
        .has("rwlock", "acquired=3 read_acquired=4 kind=\"rwlock\"")
        .has("c11_mutex", "acquired=3")
        .has("c11_condvar", "waits=1 timeouts=1 signals=1 broadcasts=1");
}

#[test]
fn a_static_recursive_mutex_is_billed_once_at_any_depth() {
    let report = unnoticed("recursion");
    let lock = &report.has("recursive", "acquired=50")["recursive"];
    assert!(number(&lock["hold_ns"]) >= 19_000_000 && lock["hold_ns"] == lock["holds"]["max_ns"], "{lock}");
}

#[test]
fn a_dead_owners_mutex_counts_as_acquired() {
    unnoticed("owner_death").has("robust", "acquired=4 owner_changes=3");
}

#[test]
fn a_cancelled_wait_gives_the_mutex_back() {
    unnoticed("cancellation").has("plain", "acquired=4").has("condvar", "waits=1 unheard_signals=1");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn callers_of_the_old_condvar_functions_reach_those() {
    unnoticed("old_condvars").has("plain", "acquired=2").has("small", "waits=1 timeouts=1");
}

#[test]
fn variables_keep_their_names_through_many_lifetimes() {
    unnoticed("reuse").has("plain", "lifetimes=4 acquired=3").has("other", "lifetimes=4 acquired=6");
    unnoticed("types").has("cache+0x40", "acquired=6");
}

#[test]
fn inconsistent_uses_are_counted_and_placed() {
    let report = profile("", "calls misuse");
    for name in ["plain", "other", "rwlock", "condvar"] {
        report.has(name, "inconsistent=1");
    }
    assert!(functions(&report["plain"]["inconsistencies"][0]["stack"]).starts_with("unlock_twice misuse"));
    run(&mut locks("", &scenario("calls misuse")))
        .says("Inconsistent use of plain, 1 time:\n  at unlock_twice (calls.c:");
}

#[test]
fn a_trap_stops_at_the_first_inconsistency_and_still_reports() {
    let (ran, report) = profile_command("--trap", &scenario("calls misuse"));
    assert_eq!((ran.status, report.total("inconsistent")), (-1, 1));
    profile("--trap", "calls failures");
}

#[test]
fn the_cpp_librarys_locks_are_named_past_its_own_frames() {
    for level in ["-O0", "-O2"].into_iter().filter(|_| has(&["c++"])) {
        let program = build("standard.cpp", &format!("standard{level}"), &["-std=c++17", level]);
        let (ran, report) = profile_unnoticed(&mut Command::new(program));
        assert_eq!(ran.ok(), "served 1\nunwinding\n0\n1\n");
        report
            .has("shop::till", "acquired=2 contended=1")
            .has("shop::ledger", "acquired=2")
            .has("shop::prices", "acquired=1 read_acquired=2")
            .has("shop::door", "acquired=1 timeouts=1")
            .has("shop::bell", "waits=1 timeouts=1")
            .has("shop::Shelf::restock", "lifetimes=1000 acquired=1000");
        let [holder, waiter] =
            ["holders", "waiters"].map(|role| functions(&report["shop::till"][role][0]["stack"]));
        assert_eq!((&*holder, &*waiter), ("shop::count_cash(std::thread&) main", "shop::serve(int)"));
    }
}

#[test]
fn the_agent_runs_on_arm() {
    for (triple, prefix, emulator) in [
        ("aarch64-unknown-linux-gnu", "aarch64-linux-gnu", "qemu-aarch64"),
        ("armv7-unknown-linux-gnueabihf", "arm-linux-gnueabihf", "qemu-arm"),
    ] {
        let cc = format!("{prefix}-gcc");
        let Some(archive) = crate::targets::archive(triple, &[&cc, emulator]) else { continue };
        let directory = scratch();
        let (agent, program, tables) = (
            directory.path().join("agent.so"),
            directory.path().join("calls"),
            directory.path().join("tables"),
        );
        let link =
            format!("{cc} -O2 -Wall -Wextra -Werror @agents/locks/flags agents/locks/*.c \"$0\" -o \"$1\"");
        run(Command::new("sh").args(["-c", &link]).args([&archive, &agent]).current_dir(repository())).ok();
        let mut compiler = Command::new(cc);
        compiler.args([
            "-O2",
            "-g",
            "-pthread",
            "-funwind-tables",
            "-D_TIME_BITS=64",
            "-D_FILE_OFFSET_BITS=64",
        ]);
        run(compiler.arg(data("locks/calls.c")).arg("-o").arg(&program)).ok();
        let mut emulated = Command::new(emulator);
        emulated.args(["-L", &format!("/usr/{prefix}"), "-E", &format!("LD_PRELOAD={}", agent.display())]);
        run(emulated.arg(&program).arg("successes").env("TRACEKIT_LOCKS_DIR", &tables)).ok();
        let report = Report::parse(
            &run(tracekit("locks", "--report").arg(tables).args(["--format=json", "-o-"])).ok(),
        );
        report
            .has("plain", "acquired=5 inconsistent=0")
            .has("condvar", "waits=3")
            .has("rwlock", "read_acquired=4");
        assert_eq!(functions(&report["plain"]["origin"]), "successes main");
    }
}
