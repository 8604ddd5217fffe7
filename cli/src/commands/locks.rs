//! `tracekit locks`, which is also `mutrace`.
//!
//! The agent (agents/locks) counts in a file that it shares with this command. `receiver` gets those files from
//! running programs, which `watch` also samples from outside. The analysis crate reads both and makes the reports.

mod options;
mod receiver;
mod reporter;
mod unprofiled;
mod verdict;
mod watch;

pub use options::Arguments;

use crate::files::input::{is_standard_stream, name_of};
use crate::files::viewers::shell_word;
use crate::programs::agent::{self, Agent};
use crate::programs::child::{Running, exit_like, record_as_one_run};
use crate::terminal::messages::{Done, exit_for_usage, say, warn, warnings};
use anyhow::{Context, ensure};
use clap::{Args, FromArgMatches};
use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1};
use nix::sys::signal::{SigSet, kill};
use nix::sys::signalfd::SignalFd;
use nix::unistd::Pid;
use receiver::Receiver;
use reporter::Reporter;
use std::ffi::OsString;
use std::path::Path;
use std::process::{self, Command};
use tracekit_analysis::locks::model::{LockProfile, Wrappers};
use tracekit_analysis::locks::outputs::Format;
use tracekit_analysis::locks::sources::sampled::Survey;
use tracekit_analysis::locks::sources::stored::{Stored, StoredKind};
use tracekit_analysis::locks::sources::{NativeNames, stored};
use tracekit_analysis::symbolizer::Symbolizer;
use verdict::{FAILED_STATUS, Fault};
use watch::{Event, Watch};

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
    if arguments.to.is_some_and(|to| to <= arguments.from.unwrap_or(0)) {
        exit_for_usage("--to must be later than --from");
    }
    let mut names = NativeNames::new(Symbolizer::new(None, warnings()), Wrappers(arguments.wrappers.clone()));
    let baseline = arguments.baseline.as_deref();
    let baseline = baseline.map(|path| read_stored(path, arguments, &mut names)).transpose()?;
    let mut reporter = Reporter::new(arguments, baseline.map(|baseline| baseline.profile))?;
    let (mut profile, done) = match (&arguments.report, arguments.pid) {
        (Some(path), _) => {
            let Stored { profile, is_damaged, kind } = read_stored(path, arguments, &mut names)?;
            if kind != StoredKind::Trace && arguments.from.or(arguments.to).is_some() {
                exit_for_usage("--from and --to cannot be used with a --report that is not of a trace");
            }
            ensure!(
                kind == StoredKind::LockFiles || arguments.format() != Format::Mutrace,
                "a {} lacks what mutrace's format needs",
                if kind == StoredKind::Trace { "trace" } else { "saved report" }
            );
            (profile, if is_damaged { Done::DespiteDamage } else { Done::Whole })
        }
        (None, Some(pid)) => (watch_process(pid, arguments, names, &mut reporter)?, Done::Whole),
        (None, None) => return run_program(arguments, names, &mut reporter),
    };
    reporter.write(&mut profile)?;
    let is_unchecked = profile.processes.iter().any(|process| process.has_locks() && !process.tracks_order);
    ensure!(
        !(is_unchecked && arguments.fail_on.contains(&Fault::Inversion)),
        "cannot fail on an inversion, since lock order was not tracked; for firmware, there is priority-inversion"
    );
    exit_on_faults(arguments, &profile);
    Ok(done)
}

fn read_stored(path: &Path, arguments: &Arguments, names: &mut NativeNames) -> anyhow::Result<Stored> {
    let file = if is_standard_stream(path) { Path::new("/dev/stdin") } else { path };
    let window = arguments.from.unwrap_or(0)..arguments.to.unwrap_or(u64::MAX);
    stored::read(file, window, names, &warnings()).with_context(|| name_of(path))
}

fn exit_on_faults(arguments: &Arguments, profile: &LockProfile) {
    let found: Vec<_> = arguments.fail_on.iter().filter_map(|fault| fault.found_in(profile)).collect();
    if !found.is_empty() {
        say(format_args!("failed on {}", found.join("; ")));
        process::exit(FAILED_STATUS);
    }
}

fn watch_process(
    pid: u32,
    arguments: &Arguments,
    names: NativeNames,
    reporter: &mut Reporter,
) -> anyhow::Result<LockProfile> {
    let caught = SigSet::from_iter([SIGHUP, SIGINT, SIGTERM, SIGUSR1]);
    caught.thread_block()?;
    let (signals, mut watch) =
        (SignalFd::new(&caught)?, Watch::new(names, None, Survey::attach(pid)?, arguments));
    if arguments.to.is_none() {
        say(format_args!("watching process {pid} until it ends, or until Ctrl-C"));
    }
    while let Event::Signal = watch.next_event(&signals)?
        && signals.read_signal()?.is_some_and(|signal| signal.ssi_signo == SIGUSR1 as u32)
    {
        reporter.write_interim(&mut watch.profile(false));
    }
    Ok(watch.profile(true))
}

fn run_program(arguments: &Arguments, names: NativeNames, reporter: &mut Reporter) -> anyhow::Result<Done> {
    let (program, program_arguments) = arguments.program.split_first().context("no program given")?;
    let mut command = Command::new(program);
    let receiver = Receiver::open().context("cannot listen for the agent")?;
    let agent = Agent::provide(&agent::LOCKS)?;
    agent.preload(&mut command);
    command.args(program_arguments).envs(arguments.for_agent()?).env(receiver::VARIABLE, receiver.address());
    if arguments.trace.is_some() {
        record_as_one_run(&mut command)?;
    }
    let mut running = Running::start_or_exit(&mut command);
    let pid = running.child.id();
    let mut watch = Watch::new(names, Some(receiver), Survey::of_child(pid), arguments);

    // The report, once it has been written, and how that went.
    let (mut reported, mut is_killed) = (None, false);
    let status = loop {
        if let Some(status) = running.child.try_wait().context("cannot wait for the program")? {
            break status;
        }
        let event = watch.next_event(&running)?;
        if matches!(event, Event::EndOfStretch | Event::FatalDeadlock(_)) && reported.is_none() {
            let mut profile = watch.profile(matches!(event, Event::EndOfStretch));
            reported = Some((reporter.write(&mut profile), profile));
        }
        match event {
            Event::Signal if running.next_signal(Some(SIGUSR1))?.is_some() && reported.is_none() => {
                reporter.write_interim(&mut watch.profile(false));
            }
            Event::FatalDeadlock(stuck) => {
                stuck
                    .into_iter()
                    .chain([pid])
                    .for_each(|pid| _ = kill(Pid::from_raw(pid.cast_signed()), SIGKILL));
                is_killed = true;
            }
            Event::Signal | Event::EndOfStretch | Event::Exit => {}
        }
    };
    if !watch.has_agent_in(pid) {
        warn(format_args!(
            "{} was only sampled from outside, and not profiled: {}",
            program.display(),
            unprofiled::reason(program)
        ));
    }
    let (written, profile) = reported.unwrap_or_else(|| {
        let mut profile = watch.final_profile();
        (reporter.write(&mut profile), profile)
    });
    match written {
        Err(error) if status.success() => return Err(error),
        Err(error) => say(format_args!("{error:#}")),
        Ok(()) => {}
    }
    let has_trace = profile
        .processes
        .iter()
        .any(|process| process.has_locks() && !process.lacks_trace && !process.is_only_sampled);
    if let Some(directory) = arguments.trace.as_deref().filter(|_| has_trace) {
        let advice = format!("draw it with: tracekit convert {} -o locks.pftrace", shell_word(directory));
        say(format_args!("wrote a trace in {}; {advice}", directory.display()));
    }
    if is_killed {
        say("failed on a deadlock, and ended the program");
        process::exit(FAILED_STATUS);
    }
    if status.success() {
        exit_on_faults(arguments, &profile);
    }
    exit_like(status)
}
