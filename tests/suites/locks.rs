//! `tracekit locks`, on the programs of tests/data/locks and on real ones. Times are checked only against
//! bounds that hold however slow the machine is.

mod blame;
mod calls;
mod daily_use;
mod fragile;
mod holders;
mod layout;
mod lives;
mod manners;
mod mutrace;
mod other_waits;
mod page;
mod real_programs;
mod sampled;
mod saved;
mod surroundings;
mod trace;
mod workloads;

use crate::support::*;
use serde_json::Value;
use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::ops::Index;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

/// Builds a source of tests/data/locks as `name`, once. It is optimised, and has no frame pointers.
fn build(source: &str, name: &str, flags: &[&str]) -> PathBuf {
    static BUILT: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut built = BUILT.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if !built.contains(name) {
        let mut compiler = Command::new(if source.ends_with(".c") { "cc" } else { "c++" });
        compiler.args(["-O2", "-g", "-fomit-frame-pointer", "-pthread"]).args(flags);
        run(compiler.arg(data("locks").join(source)).arg("-o").arg(&program)).ok();
        built.insert(name.into());
    }
    program
}

fn program(name: &str) -> PathBuf {
    build(&format!("{name}.c"), name, &[])
}

/// A program of tests/data/locks and its arguments, given as words.
fn scenario(words: &str) -> Command {
    let mut words = words.split(' ');
    let mut command = Command::new(program(words.next().unwrap()));
    command.args(words);
    command
}

fn under(mut profiler: Command, options: &str, command: &Command) -> Command {
    profiler.args(options.split_whitespace()).arg(command.get_program()).args(command.get_args());
    profiler.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    profiler
}

fn locks(options: &str, command: &Command) -> Command {
    let mut profiler = Command::new(built("bin/tracekit"));
    profiler.arg("locks");
    under(profiler, options, command)
}

/// The JSON report.
#[derive(Debug)]
struct Report(Value);

impl Report {
    #[track_caller]
    fn parse(text: &str) -> Self {
        let report: Value = serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"));
        assert_eq!(report["version"], 1);
        Self(report)
    }

    fn processes(&self) -> &[Value] {
        list(&self.0["processes"])
    }

    /// The locks and condition variables of every process.
    fn rows(&self) -> impl Iterator<Item = &Value> {
        self.processes().iter().flat_map(|process| [&process["locks"], &process["condvars"]]).flat_map(list)
    }

    fn total(&self, member: &str) -> u64 {
        self.rows().filter_map(|row| row[member].as_u64()).sum()
    }

    /// The members of `expected`, given as `member=number` words, are so in the row with this name.
    #[track_caller]
    fn has(&self, name: &str, expected: &str) -> &Self {
        let found = expected.split(' ').map(|pair| pair.split('=').next().unwrap());
        let found: Vec<_> = found.map(|member| format!("{member}={}", self[name][member])).collect();
        assert_eq!(found.join(" "), expected, "{name}");
        self
    }

    /// Each process's acquisitions of a lock.
    fn acquisitions(&self, name: &str) -> Vec<u64> {
        let of = |process: &Value| {
            list(&process["locks"])
                .iter()
                .filter(|lock| lock["name"] == name)
                .map(|lock| number(&lock["acquired"]))
                .sum()
        };
        self.processes().iter().map(of).collect()
    }
}

/// The one row with this name, or made in this function.
impl Index<&str> for Report {
    type Output = Value;

    #[track_caller]
    fn index(&self, name: &str) -> &Value {
        let is_it = |row: &&Value| row["name"].as_str().unwrap().split(" (").next() == Some(name);
        let rows: Vec<_> = self.rows().filter(is_it).collect();
        assert_eq!(rows.len(), 1, "{name} in {}", self.0);
        rows[0]
    }
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// A stack's functions, innermost first, with spaces between.
fn functions(stack: &Value) -> String {
    list(stack).iter().map(|frame| frame["function"].as_str().unwrap_or("?")).collect::<Vec<_>>().join(" ")
}

/// Without the closing lines.
fn profile_command(options: &str, command: &Command) -> (Ran, Report) {
    let directory = scratch();
    let path = directory.path().join("report");
    let mut ran = run(&mut locks(&format!("--format json -o {} {options}", path.display()), command));
    assert!(path.exists(), "{ran:?}");
    ran.stderr.truncate(ran.stderr.rfind("tracekit: wrote the lock report").unwrap());
    (ran, Report::parse(&read(path)))
}

/// Of a scenario that succeeds with no warning.
#[track_caller]
fn profile(options: &str, words: &str) -> Report {
    let (ran, report) = profile_command(options, &scenario(words));
    assert_eq!(ran.exits(0).stderr, "");
    report
}

/// Runs it bare and profiled, and checks that nothing but the report tells the two apart.
#[track_caller]
fn profile_unnoticed(command: &mut Command) -> (Ran, Report) {
    let (bare, (ran, report)) = (run(command), profile_command("", command));
    assert_eq!((ran.status, &ran.stderr), (bare.status, &bare.stderr), "{command:?}\n{:.500}", ran.stdout);
    assert!(ran.stdout == bare.stdout, "{command:?}\n{:.500}\n{:.500}", ran.stdout, bare.stdout);
    assert_eq!(report.total("inconsistent"), 0, "{}", report.0);
    (ran, report)
}

/// A command in a process group of its own, which is killed if the test fails.
struct Background(Child);

impl Background {
    fn start(command: &mut Command) -> Self {
        std::os::unix::process::CommandExt::process_group(command, 0);
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn pid(&self) -> nix::unistd::Pid {
        nix::unistd::Pid::from_raw(self.0.id().cast_signed())
    }

    #[track_caller]
    fn expect_line(&mut self, expected: &str) {
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line.trim_end(), expected);
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            _ = nix::sys::signal::killpg(self.pid(), nix::sys::signal::SIGKILL);
            _ = self.0.wait();
        }
    }
}

#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
