//! `tracekit locks`, which is also `mutrace`.
//!
//! The agent (agents/locks) counts in a file that it shares with this command. `image` reads such a file,
//! `profile` names and groups what is in it, and a module for each format writes that out.
//! The two for people, `text` and `html`, share `columns` and `digest`.

mod columns;
mod cycles;
mod digest;
mod directory;
mod folded;
#[cfg(any(fuzzing, clippy))]
pub mod fuzzing;
mod html;
mod image;
mod inbox;
mod json;
mod mutrace;
mod names;
mod options;
mod profile;
mod reporter;
mod text;
mod unseen;

pub use options::Arguments;

use crate::agent::{self, Agent};
use crate::child::{Running, exit_like};
use crate::closing::shell_word;
use crate::input::name_of;
use crate::report::{Done, say, warn};
use anyhow::Context;
use clap::{Args, FromArgMatches};
use inbox::Inbox;
use names::Names;
use nix::sys::signal::Signal::SIGUSR1;
use profile::Profile;
use reporter::Reporter;
use std::ffi::OsString;
use std::io;
use std::process::{self, Command, ExitStatus};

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
    if let Some(path) = &arguments.report {
        let (profiles, done) = directory::read(path).with_context(|| name_of(path))?;
        return reporter.write(profiles).map(|()| done);
    }
    let (program, program_arguments) = arguments.program.split_first().context("no program given")?;
    let mut command = Command::new(program);
    let mut inbox = Inbox::open().context("cannot listen for the agent")?;
    let agent = Agent::provide(&agent::LOCKS)?;
    agent.preload(&mut command);
    command.args(program_arguments).envs(arguments.for_agent()?).env(inbox::VARIABLE, inbox.directions());
    let mut running = Running::start_or_exit(&mut command);

    let mut names = Names::default();
    let status =
        watch(&mut running, &mut inbox, &mut names, &mut reporter).context("cannot wait for the program")?;
    let profiles = inbox.profiles(&mut names);
    if !profiles.iter().any(|profile| profile.header.pid == running.child.id()) {
        warn(format_args!("{} was not profiled: {}", program.display(), unseen::reason(program)));
    }
    let has_trace = profiles.iter().any(Profile::has_trace);
    match reporter.write(profiles) {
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

fn watch(
    running: &mut Running,
    inbox: &mut Inbox,
    names: &mut Names,
    reporter: &mut Reporter,
) -> io::Result<ExitStatus> {
    loop {
        if let Some(status) = running.child.try_wait()? {
            return Ok(status);
        }
        inbox.receive_until_readable(running, names)?;
        if running.next_signal(Some(SIGUSR1))?.is_some()
            && let Err(error) = reporter.write(inbox.profiles(names))
        {
            warn(format_args!("{error:#}"));
        }
    }
}
