//! Times two sides in turn, checks that they agree, and prints the ratio.

use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 7;

pub struct Row<'a> {
    pub work: &'a str,
    pub peer: &'a str,
    /// How many times as fast as the peer we mean to be; below 1 for a floor.
    pub target: Option<f64>,
    pub operations: usize,
}

pub fn print_heading() {
    println!("{:<44} {:>9}  {:<22} {:>9} {:>8}  target", "work", "ns each", "beside", "ns each", "speed");
}

impl Row<'_> {
    /// Each side returns a sum of its answers. The best round of each counts.
    pub fn compare(&self, mut ours: impl FnMut() -> u64, mut theirs: impl FnMut() -> u64) {
        self.beside_floor(|| Some(ours()), || Some(theirs()));
    }

    /// A side that does less than the whole job has no answer to check.
    pub fn beside_floor(
        &self,
        mut ours: impl FnMut() -> Option<u64>,
        mut theirs: impl FnMut() -> Option<u64>,
    ) {
        let (mut our_ns, mut their_ns) = (f64::MAX, f64::MAX);
        for _ in 0..ROUNDS {
            if let (Some(ours), Some(theirs)) =
                (self.time(&mut ours, &mut our_ns), self.time(&mut theirs, &mut their_ns))
            {
                assert_eq!(ours, theirs, "{}: {} gave other answers", self.work, self.peer);
            }
        }
        self.print(our_ns, their_ns);
    }

    /// For sides that time themselves.
    pub fn print(&self, our_ns: f64, their_ns: f64) {
        let ratio = their_ns / our_ns;
        let verdict = self.target.map_or(String::new(), |target| {
            let outcome = if ratio >= target { "met" } else { "MISSED" };
            match target < 1.0 {
                true => format!("{:.2}x its time, against {}x {outcome}", 1.0 / ratio, (1.0 / target) as f32),
                false => format!("{target}x {outcome}"),
            }
        });
        println!(
            "{:<44} {our_ns:>9.1}  {:<22} {their_ns:>9.1} {ratio:>7.2}x  {verdict}",
            self.work, self.peer
        );
    }

    fn time(&self, side: &mut impl FnMut() -> Option<u64>, best_ns: &mut f64) -> Option<u64> {
        let start = Instant::now();
        let answer = std::hint::black_box(side());
        *best_ns = best_ns.min(start.elapsed().as_nanos() as f64 / self.operations as f64);
        answer
    }
}

pub fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).expect("a path without NUL")
}

pub fn built_command() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../build/bin/tracekit")
}

pub struct Usage {
    pub seconds: f64,
    pub peak_mb: f64,
    pub stdout: String,
}

/// Runs a program with its arguments under GNU time.
pub fn usage_of(command: &Command) -> Usage {
    let (mut timed, start) = (Command::new("time"), Instant::now());
    timed.arg("--format=%M").arg(command.get_program()).args(command.get_args());
    let output = timed.output().expect("GNU time: run `make deps`");
    assert!(output.status.success(), "{output:?}");
    let kilobytes: Option<f64> =
        String::from_utf8_lossy(&output.stderr).lines().last().and_then(|line| line.parse().ok());
    Usage {
        seconds: start.elapsed().as_secs_f64(),
        peak_mb: kilobytes.expect("a size from time") * 1024.0 / 1e6,
        stdout: String::from_utf8_lossy(&output.stdout).into(),
    }
}

/// Prints the built command's peak resident memory against a limit.
pub fn print_peak_memory(work: &str, arguments: &[&Path], limit_mb: f64) {
    let peak_mb = usage_of(Command::new(built_command()).args(arguments)).peak_mb;
    println!(
        "{work:<44} {peak_mb:>6.1} MB  {:43}under {limit_mb:.0} MB {}",
        "",
        if peak_mb < limit_mb { "met" } else { "MISSED" }
    );
}
