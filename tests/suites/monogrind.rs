//! Real Valgrind on real Mono.

use crate::support::*;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// A directory with the program and the faulty library that it calls.
fn build(program: &str) -> Option<TempDir> {
    if !has(&["valgrind", "mono", "mcs"]) {
        return None;
    }
    let directory = scratch();
    let library = directory.path().join("libfaulty.so");
    run(compiler("tests/data/monogrind/faulty.c", &library).args(["-O0", "-shared", "-fPIC"])).ok();
    let source = data(&format!("monogrind/{program}.cs"));
    let mut mcs = Command::new("mcs");
    run(mcs.args(["-unsafe", &format!("-out:{program}.exe")]).arg(source).current_dir(&directory)).ok();
    Some(directory)
}

fn monogrind(directory: &TempDir) -> Command {
    let mut command = Command::new(built("bin/monogrind"));
    command.current_dir(directory).env("TMPDIR", directory.path()).env("HOME", directory.path());
    command.env_remove("MONO_DEBUG").env_remove("VALGRIND_OPTS");
    command
}

/// The frames of the first stack after `heading`.
fn stack<'a>(report: &'a str, heading: &str) -> Vec<&'a str> {
    let lines = report.lines().skip_while(|line| !line.contains(heading)).skip(1);
    lines.map_while(|line| Some(line.split_once(": ")?.1)).collect()
}

#[test]
fn faulty_c_shows_its_managed_callers() {
    let Some(directory) = build("Demo") else { return };
    let ran = run(monogrind(&directory).args(["--leak-check=full", "Demo.exe"])).exits(3);
    assert_eq!(ran.stdout, run(Command::new("mono").arg("Demo.exe").current_dir(&directory)).stdout);
    assert_eq!(
        stack(&ran.stderr, "Invalid write of size 4")[..4],
        [
            "overrun (faulty.c:3)",
            "(wrapper managed-to-native) Demo.Native:overrun (int)",
            "Demo.Box`1<long>:Fill (System.Collections.Generic.List`1<long>,int&)",
            "Demo.Program:Main (string[])"
        ]
    );
    assert_eq!(stack(&ran.stderr, "Invalid read of size 4")[0], "Demo.Program:PeekPastEnd (intptr)");
    let leak = stack(&ran.stderr, "4,242 bytes in 1 blocks");
    assert_eq!((leak[1], leak[3]), ("leak (faulty.c:5)", "Demo.Program:Lose ()"));
}

#[test]
fn the_program_keeps_its_arguments_streams_and_status_and_no_file_is_left() {
    let Some(directory) = build("Manners") else { return };
    let arguments = ["two words", "; touch oops", "", "--", "--help", "--log-file=no", "$HOME", "b.exe"];
    let mut command = monogrind(&directory);
    command.args(["--tool=none", "--log-file=%q{NAME}.%p", "Manners.exe"]).args(arguments);
    let ran = run_with_input(command.env("NAME", "log").env("MONO_DEBUG", "casts"), b"typed\n").exits(42);
    let (pid, output) = ran.stdout.split_once('\n').unwrap();
    assert_eq!(
        output,
        format!("[{}]\ndisable_omit_fp,explicit-null-checks,casts\ntyped\n", arguments.join("]\n["))
    );
    let closing = format!("tracekit: wrote Valgrind's report to log.{pid}; read it with: less log.{pid}");
    assert_eq!(ran.stderr, format!("==1==    at 0x1: ???\n{closing}\n"));
    assert!(read(directory.path().join(format!("log.{pid}"))).contains("Command: mono --jitmap Manners.exe"));
    entries(directory.path(), 3, |_| true);
    assert!(!Path::new(&format!("/tmp/perf-{pid}.map")).exists());
}

#[test]
fn names_come_while_the_program_runs_and_a_signal_still_gives_the_summary() {
    let Some(directory) = build("Manners") else { return };
    // As from a terminal, to the whole group; and as from `kill`, to the command alone.
    for (signal, group) in [(2, "-"), (15, "")] {
        let mut command = monogrind(&directory);
        command.args(["Manners.exe", "wait"]).env("VALGRIND_OPTS", "--num-callers=3").process_group(0);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut report = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        report.find(|line| line.ends_with("overrun (faulty.c:3)")).unwrap();
        let callers: Vec<_> = report.by_ref().take(3).collect();
        assert!(callers[1].ends_with(": Manners:Newest ()") && callers[2].contains("Address"), "{callers:?}");
        run(Command::new("sh").arg("-c").arg(format!("kill -{signal} {group}{}", child.id()))).ok();
        assert_eq!(report.filter(|line| line.contains("ERROR SUMMARY")).count(), 1);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
    }
}

#[test]
fn a_traced_child_gets_names_and_its_own_file_even_if_it_outlives_the_program() {
    let Some(directory) = build("Family") else { return };
    let options =
        ["-q", "--undef-value-errors=no", "--trace-children=yes", "--log-file=log.%p", "Family.exe"];
    let ran = run(monogrind(&directory).args(options)).exits(7);
    assert!(ran.stderr.lines().all(|line| line.starts_with("tracekit: ")), "{}", ran.stderr);
    let mut callers = Vec::new();
    for path in entries(directory.path(), 2, |name| name.starts_with("log.")) {
        let (report, pid) = (read(&path), path.extension().unwrap().to_str().unwrap());
        assert!(report.lines().all(|line| line.starts_with(&format!("=={pid}=="))), "{report}");
        assert!(!Path::new(&format!("/tmp/perf-{pid}.map")).exists());
        callers.push(stack(&report, "Invalid write of size 4")[2].to_string());
    }
    callers.sort();
    assert_eq!(callers, ["Family:InChild ()", "Family:InParent ()"]);
}

#[test]
fn a_closed_pipe_loses_only_the_report() {
    let Some(directory) = build("Manners") else { return };
    let mut command = Command::new("sh");
    command.args(["-c", r#"exec "$0" --tool=none --log-fd=3 Manners.exe go 3>&1 >/dev/null"#]);
    command.arg(built("bin/monogrind")).current_dir(&directory).env("HOME", directory.path());
    let output = command.stdout(closed_pipe()).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(42), &b"==1==    at 0x1: ???\n"[..]));
}

#[test]
fn what_is_missing_or_wrong_is_named() {
    let Some(directory) = build("Manners") else { return };
    run(&mut tracekit("monogrind", "--leak-check=full")).exits(2).says("no program given");
    run(&mut tracekit("monogrind", "Absent.exe")).exits(1).says("Absent.exe: No such file");
    for (option, message) in [
        ("--log-file=absent/log", "--log-file=absent/log: No such file"),
        ("--log-file=%z", "after %"),
        ("--log-fd=999", "--log-fd=999: No such file"),
        ("--no-such-option", "Unknown option: --no-such-option"),
    ] {
        run(monogrind(&directory).args([option, "Manners.exe"])).exits(1).says(message);
    }
    let tools = directory.path().join("tools");
    fs::create_dir(&tools).unwrap();
    for tool in ["valgrind", "mono"] {
        let message = format!("{tool} is not on the PATH");
        run(monogrind(&directory).arg("Manners.exe").env("PATH", &tools)).exits(1).says(&message);
        symlink("/bin/false", tools.join(tool)).unwrap();
    }
}
