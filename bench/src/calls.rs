//! What tracing adds to a C call, beside uftrace recording the same arguments and result.

use crate::measure::{Row, built_command};
use crate::peers::{compile, output_of};
use std::path::Path;
use std::process::Command;

const RECORDED_CALLS: usize = 1_000_000;
const UNTRACED_CALLS: usize = 100_000_000;
const TURNS: usize = 9;

/// Each side prints the time of its own loop, which leaves out starting and stopping.
fn compare(row: &Row<'_>, mut ours: impl FnMut() -> Command, mut theirs: impl FnMut() -> Command) {
    let time = |mut command: Command| output_of(&mut command).parse::<f64>().expect("a time");
    let best = |(our_ns, their_ns): (f64, f64), _| (our_ns.min(time(ours())), their_ns.min(time(theirs())));
    let (our_ns, their_ns) = (0..TURNS).fold((f64::MAX, f64::MAX), best);
    row.print(our_ns, their_ns);
}

fn calling(mut command: Command, function: &str, count: usize) -> Command {
    command.arg(function).arg(count.to_string());
    command
}

fn emptied(directory: &Path) -> &Path {
    _ = std::fs::remove_dir_all(directory);
    directory
}

pub fn run() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let place = |name: &str| directory.path().join(name);
    let traced = compile("c/calls.c", place("traced"), &["../build/lib/libtracekit.a", "-pthread"]);
    let bare = compile("c/calls.c", place("bare"), &["-DTK_NO_TRACE"]);
    let row = Row { work: "a C call with tracing off", peer: "the bare call", target: None, operations: 1 };
    let untraced = |program: &Path| calling(Command::new(program), "numbers", UNTRACED_CALLS);
    compare(&row, || untraced(&traced), || untraced(&bare));

    if Command::new("uftrace").arg("--version").output().is_err() {
        return println!("(not beside uftrace: run `make deps`)");
    }
    let (profiled, ours, theirs) =
        (compile("c/calls.c", place("pg"), &["-DTK_NO_TRACE", "-pg"]), place("ours"), place("theirs"));
    for (work, function, first, target) in [
        ("record a C call with three numbers", "numbers", "i32", Some(2.0)),
        ("the same with a string for one of them", "string", "s", None),
    ] {
        let record = || {
            let mut command = Command::new(&traced);
            command.env("TRACEKIT_CALLS", format!("record=\"{}\"", emptied(&ours).display()));
            calling(command, function, RECORDED_CALLS)
        };
        let uftrace = || {
            let mut command = Command::new("uftrace");
            command.args(["record", "--no-libcall", "--no-event", "-d"]).arg(emptied(&theirs));
            command
                .arg(format!("-A{function}@arg1/{first},arg2/i32,arg3/i64"))
                .arg(format!("-R{function}@retval/i32"));
            command.arg(&profiled).current_dir(&directory);
            calling(command, function, RECORDED_CALLS)
        };
        compare(&Row { work, peer: "uftrace", target, ..row }, record, uftrace);

        let dumped = output_of(Command::new(built_command()).arg("dump").arg(&ours));
        assert_eq!(dumped.matches(&format!("end {function}  return=")).count(), RECORDED_CALLS);
        let report = output_of(Command::new("uftrace").args(["report", "--no-pager", "-d"]).arg(&theirs));
        assert!(report.contains(&format!(" {RECORDED_CALLS}  {function}")), "{report}");
    }
}
