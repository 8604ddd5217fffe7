//! What counting adds to a mutex: in the table alone, and under `tracekit locks` beside mutrace.

use crate::measure::{Row, built_command};
use crate::peers::{compile, output_of};
use std::path::{Path, PathBuf};
use std::process::Command;

const ROUNDS: usize = 10_000_000;
const TURNS: usize = 15;

unsafe extern "C" {
    safe fn bench_bare_mutex(rounds: u64) -> u64;
    safe fn bench_counted_mutex(rounds: u64) -> u64;
}

pub fn run() {
    Row {
        work: "lock, count and unlock, without a clock",
        peer: "the bare mutex",
        target: None,
        operations: ROUNDS,
    }
    .compare(|| bench_counted_mutex(ROUNDS as u64), || bench_bare_mutex(ROUNDS as u64));

    let directory = tempfile::tempdir().expect("a temporary directory");
    let workloads =
        compile("../tests/data/locks/workloads.c", directory.path().join("workloads"), &["-g", "-pthread"]);
    let mutrace = std::env::var_os("MUTRACE").map(|prefix| PathBuf::from(prefix).join("lib/libmutrace.so"));
    if mutrace.is_none() {
        println!("(not beside mutrace: set MUTRACE to a prefix with lib/libmutrace.so)");
    }
    for case in CASES {
        case.run(&workloads, mutrace.as_deref());
    }
}

struct Case {
    work: &'static str,
    options: &'static [&'static str],
    /// The workload's mode and its count, and the same for mutrace, which needs fewer to be timed.
    arguments: [&'static str; 2],
    /// Beside the bare program, and beside mutrace.
    targets: [Option<f64>; 2],
}

const fn untargeted(work: &'static str, arguments: [&'static str; 2]) -> Case {
    Case { work, options: &[], arguments, targets: [None; 2] }
}

const CASES: [Case; 7] = [
    Case {
        targets: [Some(1.0 / 2.2), Some(15.0)],
        ..untargeted("profile a lock and unlock", ["solo", "solo 100000"])
    },
    Case {
        options: &["--sample", "1"],
        targets: [Some(1.0 / 4.0), None],
        ..untargeted("the same, every hold timed", ["solo", "solo 100000"])
    },
    Case {
        targets: [None, Some(100.0)],
        ..untargeted("create, lock and destroy a mutex", ["churn 200000", "churn 2000"])
    },
    untargeted("lock 20000 mutexes in scattered order", ["many 1000000", "many 40000"]),
    untargeted("two threads on one mutex", ["shared 500000", "shared 50000"]),
    untargeted("two threads on one rwlock", ["rwlock 500000", "rwlock 50000"]),
    untargeted("a condition variable round trip", ["pingpong 5000", "pingpong 5000"]),
];

impl Case {
    /// The workload times itself in processor time, and the best turn of each side counts.
    fn run(&self, workloads: &Path, mutrace: Option<&Path>) {
        let time = |command: &mut Command, arguments: &str| {
            let output = output_of(command.args(arguments.split(' ')));
            output
                .rsplit_once("cpu_ns_per_op=")
                .and_then(|split| split.1.parse::<f64>().ok())
                .expect("a result line")
        };
        let [mut our_ns, mut bare_ns, mut mutrace_ns] = [f64::MAX; 3];
        for _ in 0..TURNS {
            let mut profiled = Command::new(built_command());
            our_ns =
                our_ns.min(time(profiled.arg("locks").args(self.options).arg(workloads), self.arguments[0]));
            bare_ns = bare_ns.min(time(&mut Command::new(workloads), self.arguments[0]));
            if let Some(library) = mutrace {
                mutrace_ns = mutrace_ns
                    .min(time(Command::new(workloads).env("LD_PRELOAD", library), self.arguments[1]));
            }
        }
        let row = |peer, target| Row { work: self.work, peer, target, operations: 1 };
        row("the bare program", self.targets[0]).print(our_ns, bare_ns);
        if mutrace.is_some() {
            row("mutrace", self.targets[1]).print(our_ns, mutrace_ns);
        }
    }
}
