//! What these tests share: their programs, and reading folded stacks.

use crate::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Builds a file of tests/data/stacks.
pub fn build(compiler: &str, source: &str, output: PathBuf, options: &[&str]) -> PathBuf {
    let mut command = Command::new(compiler);
    command.args(["-O2", "-g", "-pthread", "-I"]).arg(repository().join("include"));
    run(command.arg(data("stacks").join(source)).args(options).arg("-o").arg(&output)).ok();
    output
}

/// Two libraries with the same addresses, and other frames and names.
pub fn plugins(compiler: &str, directory: &Path, options: &[&str]) -> [PathBuf; 2] {
    [("alpha", 200), ("omega", 900)].map(|(name, bytes)| {
        let own = ["-shared", "-fPIC", &format!("-DNAME={name}"), &format!("-DFRAME_BYTES={bytes}")];
        build(compiler, "plugin.c", directory.join(format!("lib{name}.so")), &[&own, options].concat())
    })
}

/// Plays a scene of tests/c/stack_traces.c, and gives its directory and what it printed.
pub fn record(scene: &str, arguments: &[&str]) -> (TempDir, String) {
    let directory = scratch();
    let program = directory.path().join("program");
    let mut compiler = compiler("tests/c/stack_traces.c", &program);
    run(compiler.arg("-fno-align-functions").arg(built("lib/libtracekit.a"))).ok();
    let printed = run(Command::new(program).arg(scene).args(arguments).current_dir(&directory)).ok();
    (directory, printed)
}

/// The command, on the trace that `record` made.
pub fn on_trace(directory: &TempDir, subcommand: &str, options: &[&str]) -> Ran {
    run(tracekit(subcommand, "trace").args(options).current_dir(directory))
}

/// Runs a program with one of the preloadable examples, which writes `profile`.
pub fn preloaded(example: &str, program: impl AsRef<Path>, profile: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env("LD_PRELOAD", built(&format!("examples/lib{example}.so"))).env("PROFILE", profile);
    command.current_dir(profile.parent().unwrap());
    command
}

/// The sum of the folded stacks that are wanted.
pub fn weight(folded: &str, is_wanted: impl Fn(&str) -> bool) -> u64 {
    let lines = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.filter(|line| is_wanted(line.0)).map(|line| line.1.parse::<u64>().unwrap()).sum()
}
