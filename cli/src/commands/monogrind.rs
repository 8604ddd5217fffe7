//! `tracekit monogrind`

pub mod annotate;
mod channel;
mod jit_map;
mod log;
mod options;

use crate::files::viewers::{Viewer, say_written};
use crate::programs::child::{Running, adopt_orphans, exit_like, inherited};
use crate::terminal::messages::{Done, warn};
use annotate::annotate;
use anyhow::{Context, bail};
use channel::{Report, path_of};
use clap::error::ErrorKind;
use clap::{Args, ValueHint};
use jit_map::JitMaps;
use options::Options;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::{env, thread};

const USAGE: &str = "tracekit monogrind [VALGRIND OPTIONS] PROGRAM.exe [ARGS...]";

/// Run a Mono program under Valgrind, with method names in the report
#[derive(Args)]
#[command(override_usage = USAGE, after_help = "The report goes to standard error, or to --log-file. \
    The exit status is the program's.\n\nExamples:\n  tracekit monogrind App.exe input.txt\n  \
    tracekit monogrind --leak-check=full --log-file=report.%p App.exe")]
pub struct Arguments {
    /// Valgrind's options, the program, and its arguments
    #[arg(value_name = "PROGRAM.exe", required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    #[arg(value_hint = ValueHint::FilePath)]
    words: Vec<OsString>,
}

/// Returns only on failure; otherwise this process ends as the program did.
pub fn run(Arguments { words }: &Arguments) -> anyhow::Result<Done> {
    // An option of Valgrind's is always one word.
    let Some(program) = words.iter().position(|word| !word.as_encoded_bytes().starts_with(b"-")) else {
        clap::Error::raw(ErrorKind::MissingRequiredArgument, format!("no program given\n\nUsage: {USAGE}\n"))
            .exit()
    };
    let (given, program) = words.split_at(program);
    check_present(Path::new(&program[0]))?;
    let options = Options::gather(given);
    let log = options.log()?;

    let ((pipe, valgrinds_end), (end, keep_reading)) = (io::pipe()?, io::pipe()?);
    let mut command = Command::new("valgrind");
    command.args(options.defaults()).args(given.iter().filter(|&option| option != "--"));
    let traces_children = options.traces_children();
    if traces_children {
        command.arg(format!("--log-file={}", path_of(&valgrinds_end)?));
        adopt_orphans().context("cannot follow the program's children")?;
    } else {
        command.arg(format!("--log-fd={}", inherited(&valgrinds_end)?));
    }
    command.args(["mono", "--jitmap"]).args(program).env("MONO_DEBUG", mono_debug());
    let maps =
        JitMaps::attach(&mut command, traces_children).context("cannot prepare Mono's map of methods")?;

    let mut running = Running::start(&mut command).context("cannot run valgrind")?;
    let (pid, child) = (running.child.id(), &mut running.child);
    let (log, path) = log.open(pid).inspect_err(|_| _ = child.kill().and_then(|()| child.wait()))?;
    let copier = thread::spawn(move || copy_report(Report { pipe, end }, log, maps));
    // A child that outlives the program still reports through this process.
    let status =
        if traces_children { running.forward_until_all_exit() } else { running.forward_until_exit() };
    let status = status.context("cannot wait for valgrind")?;
    drop(keep_reading);
    if let (Ok(true), Some(path)) = (copier.join(), path) {
        say_written("Valgrind's report", &path, Viewer::Pager);
    }
    exit_like(status)
}

fn check_present(program: &Path) -> anyhow::Result<()> {
    for (tool, package) in [("valgrind", "valgrind"), ("mono", "mono-runtime")] {
        if which::which(tool).is_err() {
            bail!("{tool} is not on the PATH; Debian and Ubuntu have it in the package {package}");
        }
    }
    let found = File::open(program).and_then(|file| file.metadata());
    if found.with_context(|| program.display().to_string())?.is_dir() {
        bail!("{}: is a directory, not a program", program.display());
    }
    Ok(())
}

/// Without frame pointers, Valgrind cannot unwind through compiled methods. And it kills a program
/// whose NullReferenceException comes from a caught SIGSEGV.
fn mono_debug() -> OsString {
    let mut settings = OsString::from("disable_omit_fp,explicit-null-checks");
    if let Some(given) = env::var_os("MONO_DEBUG").filter(|given| !given.is_empty()) {
        settings.extend([",".into(), given]);
    }
    settings
}

/// Returns whether all of it was written.
fn copy_report(mut report: Report, log: impl Write, mut maps: JitMaps) -> bool {
    let Err(error) = annotate(&mut report, log, |pid, address| maps.name_of(pid?, address)) else {
        return true;
    };
    if error.kind() != io::ErrorKind::BrokenPipe {
        warn(format_args!("cannot write the report: {error}"));
    }
    // The program runs on undisturbed.
    _ = io::copy(&mut report, &mut io::sink());
    false
}
