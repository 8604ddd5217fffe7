//! The command on a Paje file like a simulator's, beside pj_dump.

use crate::measure::{Row, built_command, print_peak_memory};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

const RANKS: u64 = 64;
const ROUNDS: u64 = 125_000;
const LINES_IN_A_ROUND: u64 = 8;

/// Each round has three states, a message and a change of a variable.
fn generate(path: &Path) -> io::Result<()> {
    let sample = include_str!("../../tests/data/paje/all-events.paje");
    let mut out = BufWriter::new(File::create(path)?);
    out.write_all(sample.split_once("6 0 a").expect("the sample's first thread").0.as_bytes())?;
    (0..RANKS).try_for_each(|rank| writeln!(out, "6 0 r{rank} T p rank-{rank}"))?;
    let (mut random, mut nanoseconds) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..ROUNDS {
        let (from, to, load) = (random.u64(..RANKS), random.u64(..RANKS), random.u64(..1000));
        let lines: [_; LINES_IN_A_ROUND as usize] = [
            (12, format!("S r{from} MPI_Send")),
            (15, format!("L p PTP r{from} {from}_{to}_{round}")),
            (13, format!("S r{from}")),
            (12, format!("S r{to} MPI_Recv")),
            (16, format!("L p PTP r{to} {from}_{to}_{round}")),
            (13, format!("S r{to}")),
            (11, format!("S r{to} run")),
            (8, format!("V r{to} {load}.5")),
        ];
        for (event, rest) in lines {
            nanoseconds += random.u64(1..50_000);
            writeln!(
                out,
                "{event} {}.{:09} {rest}",
                nanoseconds / 1_000_000_000,
                nanoseconds % 1_000_000_000
            )?;
        }
    }
    out.flush()
}

fn quietly(command: &mut Command) -> Option<u64> {
    assert!(command.stdout(Stdio::null()).status().is_ok_and(|status| status.success()), "{command:?}");
    None
}

pub fn run() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let file = directory.path().join("ranks.paje");
    generate(&file).expect("room for the trace");
    let command = |program: &Path, arguments: &str| {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).arg(&file);
        command
    };
    let ours = |arguments| command(&built_command(), arguments);
    let theirs = |arguments| command("pj_dump".as_ref(), arguments);
    let states_in = |mut command: Command, start: &[u8]| {
        let output = command.output().ok()?.stdout;
        Some(output.split(|&byte| byte == b'\n').filter(|line| line.starts_with(start)).count())
    };
    let Some(states) = states_in(theirs("-l 9"), b"State,") else {
        return println!("(not beside pj_dump: install pajeng)");
    };
    assert_eq!(states_in(ours("convert --format=csv -o-"), b"state,"), Some(states));

    for (work, our_arguments, peer, their_arguments) in [
        ("read Paje and write CSV, per line", "convert --format=csv -o-", "pj_dump", "-l 9"),
        ("read Paje and write Perfetto, per line", "convert --format=perfetto -o-", "pj_dump", "-l 9"),
        ("read Paje and sum it up, per line", "summary", "pj_dump --quiet", "--quiet"),
    ] {
        Row { work, peer, target: Some(5.0), operations: (ROUNDS * LINES_IN_A_ROUND) as usize }
            .beside_floor(|| quietly(&mut ours(our_arguments)), || quietly(&mut theirs(their_arguments)));
    }
    let arguments = ["convert".as_ref(), &*file, "--format=csv".as_ref(), "-o/dev/null".as_ref()];
    print_peak_memory("  its peak memory", &arguments, 64.0);
}
