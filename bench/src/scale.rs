//! Whole processes at the usual size and at ten times that, to see how time and memory grow.

use crate::measure::{Usage, built_command, usage_of};
use crate::peers::compile;
use std::path::Path;
use std::process::Command;

const TURNS: usize = 3;

/// `run` does the job for a count, and checks its answer.
fn compare(work: &str, usual: usize, mut run: impl FnMut(usize) -> Usage) {
    let [small, large] = [usual, 10 * usual].map(|count| {
        (0..TURNS).map(|_| run(count)).min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("a turn")
    });
    println!(
        "{work:<44} {:.2} s to {:.2} s ({:.1}x), {:.1} MB to {:.1} MB ({:.1}x)",
        small.seconds,
        large.seconds,
        large.seconds / small.seconds,
        small.peak_mb,
        large.peak_mb,
        large.peak_mb / small.peak_mb
    );
}

fn counted(command: &Command, count: usize) -> Usage {
    let usage = usage_of(command);
    assert_eq!(usage.stdout.trim(), count.to_string());
    usage
}

fn events(program: &Path, directory: &Path) {
    let trace = |count: usize| directory.join(count.to_string());
    compare("record 10M and 100M events", 10_000_000, |count| {
        _ = std::fs::remove_dir_all(trace(count));
        counted(Command::new(program).args(["record", &count.to_string()]).arg(trace(count)), count)
    });
    compare("  their summary", 10_000_000, |count| {
        let usage =
            usage_of(Command::new(built_command()).args(["summary", "--format=json"]).arg(trace(count)));
        let summary: serde_json::Value = serde_json::from_str(&usage.stdout).expect("JSON");
        assert_eq!(summary["states"][0]["count"], count / 2);
        usage
    });
    for format in ["paje", "perfetto", "svg"] {
        compare(&format!("  converting them to {format}"), 10_000_000, |count| {
            let mut convert = Command::new(built_command());
            usage_of(convert.args(["convert", "-o/dev/null", "--format", format]).arg(trace(count)))
        });
    }
}

fn locks(program: &Path, directory: &Path) {
    compare("profile 100k and 1M live locks, and report", 100_000, |count| {
        let (report, number) = (directory.join("locks.json"), count.to_string());
        let mut profile = Command::new(built_command());
        profile.args(["locks", "--capacity", &(2 * count).to_string(), "-o"]).arg(&report);
        let usage = counted(profile.arg(program).args(["locks", &number]), count);
        let report: serde_json::Value =
            serde_json::from_slice(&std::fs::read(report).expect("a report")).expect("JSON");
        assert_eq!(report["processes"][0]["dropped"]["calls"], 0);
        assert_eq!(report["processes"][0]["locks"][0]["acquired"], count, "locks of one origin share a row");
        usage
    });
}

pub fn run() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let program =
        compile("c/scale.c", directory.path().join("scale"), &["../build/lib/libtracekit.a", "-pthread"]);
    events(&program, directory.path());
    compare("build and search 1M and 10M ranges", 1_000_000, |count| {
        counted(Command::new(&program).args(["ranges", &count.to_string()]), count)
    });
    locks(&program, directory.path());
}
