//! Unwinding beside libunwind, and the heap example beside heaptrack.

use crate::measure::{Row, built_command};
use crate::peers::{compile, output_of};
use std::path::Path;
use std::process::Command;

const TURNS: usize = 5;

pub fn run_unwinding() {
    if !output_of(Command::new("cc").arg("-print-file-name=libunwind.so")).contains('/') {
        return println!("(no unwinding: install libunwind-dev)");
    }
    let directory = tempfile::tempdir().expect("a temporary directory");
    let options = ["-fomit-frame-pointer", "../build/lib/libtracekit.a", "-lunwind"];
    let program = compile("peers/libunwind.c", directory.path().join("unwind"), &options);
    let printed = output_of(&mut Command::new(program));
    let times: Vec<f64> = printed.split(' ').map(|time| time.parse().expect("a time")).collect();
    Row {
        work: "unwind 30 frames, no frame pointers",
        peer: "unw_backtrace",
        target: Some(1.0),
        operations: 1,
    }
    .print(times[0], times[1]);
}

/// The best processor time in milliseconds, children included, and the bytes that the script leaves in its directory.
/// `$0` is the directory of the examples.
fn cost_of(script: &str, examples: &Path) -> [f64; 2] {
    let turn = |_| {
        let directory = tempfile::tempdir().expect("a temporary directory");
        let mut shell = Command::new("bash");
        let timed = format!("TIMEFORMAT='%3U %3S'; {{ time {script} >/dev/null 2>&1; }} 2>&1");
        let printed = output_of(shell.args(["-c", &timed]).arg(examples).current_dir(&directory));
        let seconds: f64 = printed.split(' ').map(|time| time.parse::<f64>().expect("a time")).sum();
        let files = std::fs::read_dir(&directory).expect("its files").flatten();
        [seconds * 1e3, files.filter_map(|file| file.metadata().ok()).map(|file| file.len() as f64).sum()]
    };
    (0..TURNS).map(turn).min_by(|a, b| a[0].total_cmp(&b[0])).expect("a turn")
}

pub fn run_heap() {
    if Command::new("heaptrack").arg("--version").output().is_err() {
        return println!("(no heap profiling: install heaptrack)");
    }
    let examples = built_command().with_file_name("../examples");
    // With no display, heaptrack cannot go on to open its viewer.
    let [bare, theirs] = ["$0/indexer", "env -u DISPLAY -u WAYLAND_DISPLAY heaptrack -o out $0/indexer"]
        .map(|script| cost_of(script, &examples));
    let peer = format!("heaptrack (bare: {:.0})", bare[0]);
    for (work, variable) in
        [("profile a program's heap, in ms", ""), ("the same with a trace, in ms", "TRACE=.")]
    {
        let ours = cost_of(&format!("{variable} LD_PRELOAD=$0/libheap.so $0/indexer"), &examples);
        let row = Row { work, peer: &peer, target: None, operations: 1 };
        row.print(ours[0], theirs[0]);
        Row { work: "  its files, in kB", peer: "heaptrack", ..row }.print(ours[1] / 1e3, theirs[1] / 1e3);
    }
}
