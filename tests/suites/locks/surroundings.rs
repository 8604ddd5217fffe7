//! Preloading by hand, and programs, directories and limits that get in the way.

use super::*;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

fn by_hand(directory: &Path, mut command: Command) -> Command {
    command.env("LD_PRELOAD", built("lib/libtracekit-locks.so")).env("TRACEKIT_LOCKS_DIR", directory);
    command
}

fn report_from(directory: &Path) -> Ran {
    run(tracekit("locks", "--report").arg(directory).args(["--format=json", "-o-"]))
}

fn in_shell(script: &str, words: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{script} && exec \"$@\""), "sh"]);
    under(shell, "", &scenario(words))
}

#[test]
fn a_service_leaves_private_files_to_report_from() {
    let directory = scratch();
    let tables = directory.path().join("tables");
    run(&mut by_hand(&tables, scenario("lives ending exec"))).ok();
    run(&mut by_hand(&tables, scenario("lives ending 9"))).exits(-1);
    let files = entries(&tables, 3, |name| name.ends_with(".locks"));
    assert!(files.iter().chain([&tables]).all(|path| path.metadata().unwrap().mode() & 0o077 == 0));
    let report = Report::parse(&report_from(&tables).ok());
    assert_eq!(report.acquisitions("mutex"), [3, 1, 3]);
    assert!(report.processes().iter().all(|process| process["running"] == false));
    assert_eq!(Report::parse(&report_from(&files[0]).ok()).processes().len(), 1);
}

#[test]
fn a_service_may_give_up_its_rights_before_its_first_lock() {
    let directory = scratch();
    run(by_hand(directory.path(), scenario("lives daemon_like")).arg(directory.path().join("own"))).ok();
    assert_eq!(Report::parse(&report_from(directory.path()).ok()).acquisitions("mutex")[0], 3);
}

#[test]
fn locking_all_memory_leaves_the_table_out() {
    assert!(profile_unnoticed(&mut scenario("lives locked_memory")).0.status == 0);
}

#[test]
fn a_fork_that_can_open_no_file_is_reported() {
    run(&mut locks("", &scenario("lives no_descriptors"))).exits(0).says("1 fork could open no file");
}

#[test]
fn a_program_built_with_address_sanitizer_starts() {
    let mut command = Command::new(build("lives.c", "sanitized", &["-fsanitize=address"]));
    let (ran, report) = profile_command("", command.arg("once").env("ASAN_OPTIONS", "detect_leaks=0"));
    assert!(ran.exits(0).stderr.is_empty() && report.total("acquired") > 0);
}

#[test]
fn the_program_inherits_an_ignored_sigpipe_and_closed_descriptors() {
    let script =
        "trap '' PIPE; exec \"$@\" sh -c 'grep SigIgn /proc/self/status; test -e /proc/$$/fd/0; echo $?' <&-";
    let output = |prefix: &[&Path]| run(Command::new("sh").args(["-c", script, "sh"]).args(prefix)).ok();
    assert_eq!(output(&[&built("bin/tracekit"), Path::new("locks")]), output(&[]));
}

#[test]
fn without_a_usable_directory_the_program_runs_unprofiled() {
    for directory in ["", "/nonexistent/tables"] {
        assert_eq!(run(&mut by_hand(Path::new(directory), scenario("calls successes"))).exits(0).stderr, "");
    }
}

#[test]
fn corrupt_files_are_named_and_the_rest_is_reported() {
    let directory = scratch();
    report_from(directory.path()).exits(1).says("no .locks files");
    run(by_hand(directory.path(), scenario("blame inversion")).env("TRACEKIT_LOCKS_CAPACITY", "8")).ok();
    let whole = fs::read(&entries(directory.path(), 1, |_| true)[0]).unwrap();
    let later =
        [&(u64::from_ne_bytes(whole[..8].try_into().unwrap()) + 1).to_ne_bytes(), &whole[8..]].concat();
    for (name, bytes) in
        [("cut", &whole[..whole.len() / 2]), ("empty", &[0; 999]), ("later", &later), ("text", &[b'x'; 999])]
    {
        fs::write(directory.path().join(format!("{name}.locks")), bytes).unwrap();
    }
    let ran = report_from(directory.path())
        .exits(3)
        .says("cut.locks: the file is cut")
        .says("empty.locks: the file is empty");
    let ran = ran
        .says("later.locks: written by another version")
        .says("text.locks: not a file of the lock agent's");
    assert_eq!(Report::parse(&ran.stdout).acquisitions("second"), [3]);
}

#[test]
fn a_table_that_the_program_scribbled_on_cannot_crash_the_command() {
    let directory = scratch();
    let mut program = by_hand(directory.path(), scenario("blame read_twice"));
    run(program.env("TRACEKIT_LOCKS_CAPACITY", "8").env("TRACEKIT_LOCKS_ORDER", "1")).exits(-1);
    let path = &entries(directory.path(), 1, |_| true)[0];
    let whole = fs::read(path).unwrap();
    let used: Vec<_> = (8..whole.len()).step_by(8).filter(|&at| whole[at..at + 8] != [0; 8]).collect();
    for round in 0..60 {
        let mut bytes = whole.clone();
        for (&at, turn) in used.iter().skip(round % 30).step_by(30).zip(round / 30..) {
            let value = [u64::MAX, used[(round + turn) % used.len()] as u64 / 8 % 4096][turn % 2];
            bytes[at..at + 8].copy_from_slice(&value.to_ne_bytes());
        }
        fs::write(path, bytes).unwrap();
        let ran = run(tracekit("locks", "--report").arg(directory.path()).args([
            "-a",
            "--format",
            ["text", "mutrace"][round % 2],
        ]));
        assert!([0, 1].contains(&ran.status), "{round}: {ran:?}");
    }
}

#[test]
fn limits_on_files_and_memory_shrink_the_table_or_are_reported() {
    for limit in ["ulimit -f 20000", "ulimit -v 200000"] {
        let (ran, report) = profile_command("", &in_shell(limit, "lives once"));
        assert_eq!((&*ran.exits(0).stderr, report.acquisitions("mutex")), ("", vec![0, 1]), "{limit}");
    }
    run(&mut locks("", &in_shell("ulimit -f 8", "lives once")))
        .exits(0)
        .says("not profiled: no room for its table");
    run(&mut locks("", &in_shell("ulimit -f 0", "lives once"))).ok();
}

#[test]
fn the_command_alone_is_enough_whatever_becomes_of_the_temporary_directory() {
    let directory = scratch();
    let (copy, temporary) = (directory.path().join("tracekit"), directory.path().join("scrubbed"));
    fs::hard_link(built("bin/tracekit"), &copy)
        .or_else(|_| std::os::unix::fs::symlink(built("bin/tracekit"), &copy))
        .unwrap();
    fs::create_dir(&temporary).unwrap();
    let mut command =
        under(Command::new(copy), "locks --format json", &in_shell("rm -r \"$TMPDIR\"", "lives once"));
    let ran = run(command.env("TMPDIR", temporary)).exits(0);
    assert_eq!(Report::parse(&ran.stderr).acquisitions("mutex").last(), Some(&1));
}

#[test]
fn programs_that_cannot_be_preloaded_into_are_explained() {
    let directory = scratch();
    let fixed = build("lives.c", "lives-static", &["-static"]);
    run(&mut locks("", Command::new(&fixed).args(["ending", "exit"])))
        .exits(4)
        .says("not profiled: it is statically linked");
    let script = directory.path().join("script");
    run(Command::new("sh")
        .args(["-c", "echo \"#!$0 once\" > \"$1\" && chmod +x \"$1\""])
        .args([&fixed, &script]))
    .ok();
    run(&mut locks("", &Command::new(script))).exits(0).says("lives-static is statically linked");

    // Only root can give a file away.
    let privileged = directory.path().join("privileged");
    if run(Command::new("install").args(["-o", "65534"]).args([&program("lives"), &privileged])).status == 0 {
        fs::set_permissions(&privileged, fs::Permissions::from_mode(0o4755)).unwrap();
        let ran = run(&mut locks("", Command::new(privileged).arg("once"))).exits(0);
        // On a disk mounted nosuid it is an ordinary program.
        assert!(ran.stderr.contains("it is set-uid") || ran.stderr.contains("1 lock"), "{ran:?}");
    }
}

#[test]
fn wrong_usage_is_refused_before_anything_runs() {
    let mut loud = Command::new("echo");
    loud.arg("ran");
    for (options, status, message) in [
        ("--sample 0", 2, "at least 1"),
        ("--capacity 2000000000", 2, "--capacity"),
        ("--mutex-order n-wait", 2, "n-owner-changed"),
        ("-o /nonexistent/report", 1, "/nonexistent/report: No such file"),
        ("--trace /dev/null/trace", 1, "/dev/null/trace: Not a directory"),
    ] {
        assert_eq!(run(&mut locks(options, &loud)).exits(status).says(message).stdout, "");
    }
    run(&mut tracekit("locks", "no-such-program")).exits(127).says("no-such-program: No such file");
    run(&mut tracekit("locks", data("locks/calls.c"))).exits(126).says("Permission denied");
    run(&mut locks("-o /dev/full", &loud)).exits(1).says("No space left");
}
