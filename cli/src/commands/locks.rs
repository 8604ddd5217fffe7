//! `tracekit locks`, which is also `mutrace`.
//!
//! The agent (agents/locks) counts in a file that it shares with this command. `image` reads such a file,
//! `profile` names and groups what is in it, and a module for each format writes that out.

mod agent;
mod cycles;
mod folded;
mod folder;
mod image;
mod inbox;
mod json;
mod mutrace;
mod names;
mod options;
mod profile;
pub mod text;
pub mod units;
mod unseen;

pub use options::Arguments;

use crate::child::{Running, exit_like};
use crate::input::name_of;
use crate::output::Output;
use crate::report::{Done, explain, say, warn};
use anyhow::Context;
use clap::{Args, FromArgMatches};
use inbox::Inbox;
use names::Names;
use nix::sys::signal::Signal::SIGUSR1;
use options::{Format, View};
use profile::Profile;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{self, Command, ExitStatus};
use tracekit_core::io::Sink;

/// mutrace has its own format and filters, and exits with 1 on wrong usage.
pub fn run_as_mutrace(words: Vec<OsString>) -> anyhow::Result<Done> {
    let parser = Arguments::augment_args(clap::Command::new("mutrace").version(env!("CARGO_PKG_VERSION")));
    let parser = parser.mut_arg("format", |format| format.default_value("mutrace"));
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
        let (profiles, done) = folder::read(path).with_context(|| name_of(path))?;
        return reporter.write(profiles).map(|()| done);
    }
    let (program, program_arguments) = arguments.program.split_first().context("no program given")?;
    let mut command = Command::new(program);
    let mut inbox = Inbox::open().context("cannot listen for the agent")?;
    let agent = agent::Agent::provide()?;
    agent.preload(&mut command);
    command.args(program_arguments).envs(arguments.for_agent()?).env(inbox::VARIABLE, inbox.directions());
    let mut running = Running::start(&mut command).unwrap_or_else(|error| {
        say(format_args!("{}: {error}", program.display()));
        process::exit(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
    });

    let mut names = Names::default();
    let status =
        watch(&mut running, &mut inbox, &mut names, &mut reporter).context("cannot wait for the program")?;
    let profiles = inbox.profiles(&mut names);
    if !profiles.iter().any(|profile| profile.header.pid == running.child.id()) {
        warn(format_args!("{} was not profiled: {}", program.display(), unseen::reason(program)));
    }
    match reporter.write(profiles) {
        Err(error) if status.success() => return Err(error),
        Err(error) => say(format_args!("{error:#}")),
        Ok(()) => {}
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

struct Reporter<'a> {
    view: View,
    path: Option<&'a Path>,
    /// Opened before the program runs, so that a bad path costs no run.
    first_output: Option<Output>,
}

impl<'a> Reporter<'a> {
    fn new(arguments: &'a Arguments) -> anyhow::Result<Self> {
        let path = arguments.output.as_deref();
        Ok(Self { view: arguments.view()?, path, first_output: path.map(Self::open).transpose()? })
    }

    fn open(path: &Path) -> anyhow::Result<Output> {
        Output::create(path).with_context(|| path.display().to_string())
    }

    fn write(&mut self, mut profiles: Vec<Profile>) -> anyhow::Result<()> {
        profile::number_images(&mut profiles);
        profiles.iter().flat_map(Profile::warnings).for_each(warn);
        let mut report = Vec::new();
        match self.view.format {
            Format::Text => text::write(&mut report, &profiles, &self.view),
            Format::Json => json::write(&mut report, &profiles, &self.view),
            Format::Folded => folded::write(&mut report, &profiles, &self.view),
            Format::Mutrace => mutrace::write(&mut report, &profiles, &self.view),
        }?;
        let Some(path) = self.path else {
            // A closed standard error is no reason to change the program's status.
            _ = io::stderr().write_all(&report);
            return Ok(());
        };
        let mut output = self.first_output.take().map_or_else(|| Self::open(path), Ok)?;
        let written = output.write(&report).map_err(explain).and_then(|()| Ok(output.commit()?));
        written.with_context(|| path.display().to_string())
    }
}
