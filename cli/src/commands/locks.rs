//! `tracekit locks`, which is also `mutrace`.
//!
//! The agent (agents/locks) counts in a file that it shares with this command. `receiver` gets those files from
//! running programs, and `directory` from a directory. The analysis crate reads them and makes the reports.

mod directory;
mod mappers;
mod options;
mod receiver;
mod reporter;
mod unprofiled;

pub use options::Arguments;

use crate::files::input::name_of;
use crate::files::viewers::shell_word;
use crate::programs::agent::{self, Agent};
use crate::programs::child::record_as_one_run;
use crate::programs::child::{Running, exit_like};
use crate::terminal::messages::{Done, say, warn, warnings};
use anyhow::Context;
use clap::{Args, FromArgMatches};
use nix::sys::signal::Signal::SIGUSR1;
use receiver::Receiver;
use reporter::Reporter;
use std::ffi::OsString;
use std::io;
use std::process::{self, Command, ExitStatus};
use tracekit_analysis::locks::model::Wrappers;
use tracekit_analysis::locks::sources::NativeNames;
use tracekit_analysis::symbolizer::Symbolizer;

/// mutrace has its own format and filters, and exits with 1 on wrong usage.
pub fn run_as_mutrace(words: Vec<OsString>) -> anyhow::Result<Done> {
    let parser = Arguments::augment_args(clap::Command::new("mutrace").version(env!("CARGO_PKG_VERSION")));
    let parser =
        parser.mut_arg("format", |format| format.default_value("mutrace").help("The kind of report"));
    match parser.try_get_matches_from(words).and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(arguments) => run(&arguments),
        Err(error) => {
            _ = error.print();
            process::exit(error.use_stderr().into())
        }
    }
}

/// Given a program, it returns only on failure; otherwise this process ends as the program did.
pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let mut reporter = Reporter::new(arguments)?;
    let mut names = NativeNames::new(Symbolizer::new(None, warnings()), Wrappers(arguments.wrappers.clone()));
    if let Some(path) = &arguments.report {
        let (profile, done) = directory::read(path, &mut names).with_context(|| name_of(path))?;
        return reporter.write(&profile).map(|()| done);
    }
    let (program, program_arguments) = arguments.program.split_first().context("no program given")?;
    let mut command = Command::new(program);
    let mut receiver = Receiver::open(names).context("cannot listen for the agent")?;
    let agent = Agent::provide(&agent::LOCKS)?;
    agent.preload(&mut command);
    command.args(program_arguments).envs(arguments.for_agent()?).env(receiver::VARIABLE, receiver.address());
    if arguments.trace.is_some() {
        record_as_one_run(&mut command)?;
    }
    let mut running = Running::start_or_exit(&mut command);

    let status = watch(&mut running, &mut receiver, &mut reporter).context("cannot wait for the program")?;
    let profile = receiver.final_profile();
    if !profile.processes.iter().any(|process| process.pid == running.child.id()) {
        warn(format_args!("{} was not profiled: {}", program.display(), unprofiled::reason(program)));
    }
    let has_trace = profile.processes.iter().any(|process| process.has_locks() && !process.lacks_trace);
    match reporter.write(&profile) {
        Err(error) if status.success() => return Err(error),
        Err(error) => say(format_args!("{error:#}")),
        Ok(()) => {}
    }
    if let Some(directory) = arguments.trace.as_deref().filter(|_| has_trace) {
        let advice = format!("draw it with: tracekit convert {} -o locks.pftrace", shell_word(directory));
        say(format_args!("wrote a trace in {}; {advice}", directory.display()));
    }
    exit_like(status)
}

fn watch(running: &mut Running, receiver: &mut Receiver, reporter: &mut Reporter) -> io::Result<ExitStatus> {
    loop {
        if let Some(status) = running.child.try_wait()? {
            return Ok(status);
        }
        receiver.receive_until_readable(running)?;
        if running.next_signal(Some(SIGUSR1))?.is_some()
            && let Err(error) = reporter.write(&receiver.profile())
        {
            warn(format_args!("{error:#}"));
        }
    }
}
