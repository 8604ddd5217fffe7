//! `summary`, `convert` and `dump` on recorded traces, beside those of release 1.0.0.

use crate::measure::{Row, built_command};
use crate::peers::{compile, output_of};
use std::path::Path;
use std::process::{Command, Stdio};

const EVENTS: usize = 5_000_000;

const COMMANDS: [(&str, &str, f64); 6] = [
    ("summary", "summary", 5.0),
    ("convert to Perfetto", "convert -o- --format=perfetto", 4.0),
    ("convert to Paje", "convert -o- --format=paje", 4.0),
    ("convert to CSV", "convert -o- --format=csv", 4.0),
    ("dump", "dump", 4.0),
    ("dump as TSV", "dump --format=tsv", 1.0),
];

fn run_on(command: &Path, words: &str, trace: &Path) -> Option<u64> {
    output_of(Command::new(command).args(words.split(' ')).arg(trace).stdout(Stdio::null()));
    None
}

pub fn run() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let (ours, old) = (built_command(), std::env::var_os("TRACEKIT_1_0_0"));
    if old.is_none() {
        println!("(not beside 1.0.0: set TRACEKIT_1_0_0 to its command)");
    }
    for (name, source, job) in [("one span", "c/scale.c", &["record"][..]), ("a server", "c/server.c", &[])] {
        let (program, trace) = (directory.path().join("record"), directory.path().join(name));
        let program = compile(source, program, &["../build/lib/libtracekit.a", "-pthread"]);
        output_of(Command::new(program).args(job).arg(EVENTS.to_string()).arg(&trace));
        let row = |work: &str, words: &str, peer: (&str, &Path, &str), target: Option<f64>| {
            Row { work: &format!("{work}, {name}"), peer: peer.0, target, operations: EVENTS }
                .beside_floor(|| run_on(&ours, words, &trace), || run_on(peer.1, peer.2, &trace));
        };
        for (work, words, target) in COMMANDS {
            match &old {
                Some(old) => row(work, words, ("1.0.0", Path::new(old), words), Some(target)),
                None => row(work, words, ("our dump as TSV", &ours, "dump --format=tsv"), None),
            }
        }
        let csv = ("our CSV", &*ours, "convert -o- --format=csv");
        row("convert to Parquet", "convert -o- --format=parquet", csv, None);
    }
}
