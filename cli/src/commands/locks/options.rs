//! The options, and the variables of mutrace's that stand in for them.

use super::verdict::Fault;
use crate::files::output::{extension_of, refuse_foreign};
use crate::terminal::messages::warn;
use anyhow::{Context, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueHint, value_parser};
use nix::unistd::{AccessFlags, access};
use std::ffi::OsString;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tracekit_analysis::locks::outputs::{CONDVAR_KEY, Filter, Format, LOCK_WAIT_KEY, Options};
use tracekit_analysis::text::time::parse_argument;
use tracekit_core::locks::{CondvarStats, LockStats, Stats};

const FILTERS: &str = "Which rows";
const COUNTING: &str = "What is counted";

/// Run a program and report which lock cost most, who waited, and who made them wait
#[derive(Args)]
#[command(
    infer_long_args = true,
    args_override_self = true,
    after_help = "The report goes to standard error \
    when the program ends, and on SIGUSR1 to this command. The exit status is the program's, or 4 for --fail-on.\n\nExamples:\n  \
    tracekit locks ./server --port 8080\n  tracekit locks -o locks.html ./server\n  \
    tracekit locks --fail-on deadlock,inversion make check\n  tracekit locks --pid 4242 --to 10s\n  \
    tracekit locks --from 5s --baseline before.json ./server\n  tracekit locks --trace trace ./server\n  \
    tracekit locks --report /var/tmp/locks --all\n  tracekit locks --report java-trace-1 -o locks.html"
)]
pub struct Arguments {
    // First, since reading the others takes their positions away.
    #[command(flatten)]
    before_all: BeforeAll,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required_unless_present_any = ["report", "pid"], trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    pub program: Vec<OsString>,
    /// Write the report to this file; - is standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The kind of report [default: html, json, folded or pprof if FILE ends so, else text]
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
    /// Run nothing, and report on a trace, on the lock files in a directory, on one of them, or on a saved JSON report
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["program", "sample", "lock_order", "capacity", "trace"])]
    #[arg(value_hint = ValueHint::AnyPath)]
    pub report: Option<PathBuf>,
    /// Run nothing, and sample this running process until --to, Ctrl-C or its end
    #[arg(long, value_parser = value_parser!(u32).range(1..=i32::MAX.into()))]
    #[arg(conflicts_with_all = ["program", "report", "sample", "lock_order", "capacity", "trace", "frames", "track_rt", "trap"])]
    pub pid: Option<u32>,
    /// Show what grew and what shrank since this JSON report
    #[arg(long, value_name = "OLD.json", value_hint = ValueHint::FilePath)]
    pub baseline: Option<PathBuf>,
    /// Exit with 4 on any of: deadlock (which also ends the program), inversion, priority-inversion, inconsistent, wait=TIME
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',', value_parser = Fault::parse)]
    pub fail_on: Vec<Fault>,
    /// In mutrace's format, give frames as file and line
    #[arg(short, long)]
    debug_info: bool,
    /// A function, class or namespace that only takes locks for its callers, so that lines lead with those
    #[arg(long = "wrapper", value_name = "NAME")]
    pub wrappers: Vec<String>,

    /// Count from this time after the start, such as 1.5s; for firmware, on the board's clock
    #[arg(long, value_name = "TIME", value_parser = parse_argument, help_heading = COUNTING)]
    pub from: Option<u64>,
    /// Count until this time, and report then
    #[arg(long, value_name = "TIME", value_parser = parse_argument, help_heading = COUNTING)]
    pub to: Option<u64>,
    /// Time one hold in N; counts, waits and blame stay exact [default: 1, and 64 for busy locks]
    #[arg(long, value_name = "N", value_parser = parse_positive, help_heading = COUNTING)]
    sample: Option<u32>,
    /// Find locks that are taken in opposite orders
    #[arg(long, help_heading = COUNTING)]
    lock_order: bool,
    /// Record waits, contended holds and hand-offs in this directory, for `tracekit convert`
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = COUNTING)]
    pub trace: Option<PathBuf>,
    /// Room for this many spinlocks, semaphores and condition variables in each process, and for stacks [default: 262144]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 30), help_heading = COUNTING)]
    capacity: Option<u32>,
    /// mutrace's way to raise the default capacity to at least N
    #[arg(long, value_name = "N", value_parser = parse_positive, help_heading = COUNTING)]
    hash_size: Option<u32>,
    /// Frames in a stack; at most 64 are kept [default: 16]
    #[arg(long, value_name = "N", value_parser = parse_positive, help_heading = COUNTING)]
    frames: Option<u32>,
    /// Flag the locks that real-time threads use
    #[arg(short = 'r', long, help_heading = COUNTING)]
    track_rt: bool,
    /// Raise SIGTRAP at an inconsistent use
    #[arg(long, help_heading = COUNTING)]
    trap: bool,

    /// Show every lock of every process, with whole stacks
    #[arg(short, long, help_heading = FILTERS)]
    all: bool,
    /// Rows in each table, with whole stacks; 0 is no limit
    #[arg(long, value_name = "N", value_parser = parse_number, help_heading = FILTERS)]
    max: Option<u32>,
    /// Only locks with this many exclusive acquisitions
    #[arg(long, value_name = "N", value_parser = parse_number, help_heading = FILTERS)]
    locked_min: Option<u32>,
    /// Only locks that changed threads this often
    #[arg(long, value_name = "N", value_parser = parse_number, help_heading = FILTERS)]
    owner_changed_min: Option<u32>,
    /// Only locks with this many contended exclusive acquisitions
    #[arg(long, value_name = "N", value_parser = parse_number, help_heading = FILTERS)]
    contended_min: Option<u32>,
    /// Only locks with this many read acquisitions
    #[arg(long, value_name = "N", value_parser = parse_number, help_heading = FILTERS)]
    read_locked_min: Option<u32>,
    /// Only locks with this many contended read acquisitions
    #[arg(long, value_name = "N", value_parser = parse_number, help_heading = FILTERS)]
    read_contended_min: Option<u32>,
    /// Only condition variables with this many waits
    #[arg(long, value_name = "N", value_parser = parse_number, help_heading = FILTERS)]
    wait_min: Option<u32>,
    /// Sort locks by this [default: nsec-blocked-total]
    #[arg(long, value_name = "KEY", value_parser = PossibleValuesParser::new(LockStats::keys()), help_heading = FILTERS)]
    mutex_order: Option<String>,
    /// Sort condition variables by this [default: n-wait-contended]
    #[arg(long, value_name = "KEY", value_parser = PossibleValuesParser::new(CondvarStats::keys()), help_heading = FILTERS)]
    cond_order: Option<String>,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name))
        .try_map(|name| Format::ALL.into_iter().find(|format| format.name() == name).ok_or("no such format"))
}

/// The options that came before `--all`, which overrides only those.
struct BeforeAll(Vec<String>);

impl FromArgMatches for BeforeAll {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let position =
            |id| matches.index_of(id).filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine));
        let earlier =
            RESET_BY_ALL.into_iter().filter(|&id| position(id).is_some() && position(id) < position("all"));
        Ok(Self(earlier.map(String::from).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl Args for BeforeAll {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

const RESET_BY_ALL: [&str; 4] = ["max", "locked_min", "owner_changed_min", "contended_min"];

/// As C's `strtoul` reads it.
fn parse_number(text: &str) -> Result<u32, &'static str> {
    let parsed = match text.trim_start().as_bytes() {
        [] => Ok(0),
        [b'0', b'x' | b'X', ..] => u32::from_str_radix(&text.trim_start()[2..], 16),
        [b'0', ..] => u32::from_str_radix(text.trim_start(), 8),
        _ => text.trim_start().parse(),
    };
    parsed.map_err(|_| "expected a whole number below 2^32")
}

fn parse_positive(text: &str) -> Result<u32, &'static str> {
    parse_number(text).and_then(|number| if number > 0 { Ok(number) } else { Err("expected at least 1") })
}

fn variable<T>(name: &str, parse: impl Fn(&str) -> Result<T, &'static str>) -> Option<T> {
    let text = env::var_os(name)?;
    parse(&text.to_string_lossy())
        .inspect_err(|reason| warn(format_args!("${name} is ignored: {reason}")))
        .ok()
}

/// Sorted by the key that was given, or else by that of the variable `name`.
fn filter<S: Stats>(
    given: Option<&str>,
    name: &str,
    usual: &str,
    minimums: &[(&[u8], u64)],
) -> anyhow::Result<Filter<S>> {
    let known = |key: &str| S::keys().find(|&known| known == key).ok_or("no such sort key");
    Filter::new(given.or_else(|| variable(name, known)).unwrap_or(usual), minimums)
}

impl Arguments {
    /// An option, or else its variable.
    fn number(&self, id: &str, given: Option<u32>, is_mutrace: bool) -> Option<u32> {
        let given = given.filter(|_| !self.before_all.0.iter().any(|earlier| earlier == id));
        let by_all = (self.all && RESET_BY_ALL.contains(&id)).then_some(0);
        given.or(by_all).or_else(|| {
            let name = format!("MUTRACE_{}", id.to_uppercase());
            // One that was left over from mutrace would hide locks unnoticed.
            variable(&name, parse_number).inspect(|&number| {
                if number > 0 && !is_mutrace {
                    warn(format_args!("${name}={number} may leave rows out of the report"));
                }
            })
        })
    }

    pub fn format(&self) -> Format {
        self.format.or_else(|| Format::for_path(self.output.as_deref()?)).unwrap_or_else(|| {
            refuse_foreign(
                &self.output.as_deref().map(extension_of).unwrap_or_default(),
                ".txt, .html, .json, .folded or .pprof",
            );
            Format::Text
        })
    }

    pub fn report_options(&self, format: Format) -> anyhow::Result<Options> {
        let is_mutrace = format == Format::Mutrace;
        let minimum = |key: &'static str, id, given, in_mutrace| {
            let usual = if is_mutrace { in_mutrace } else { 0 };
            (key.as_bytes(), self.number(id, given, is_mutrace).unwrap_or(usual).into())
        };
        let of_locks = [
            minimum("n-locked", "locked_min", self.locked_min, 1),
            minimum("n-owner-changed", "owner_changed_min", self.owner_changed_min, 2),
            minimum("n-contended", "contended_min", self.contended_min, 0),
            minimum("n-read-locked", "read_locked_min", self.read_locked_min, 0),
            minimum("n-read-contended", "read_contended_min", self.read_contended_min, 0),
        ];
        let of_condvars = [minimum("n-wait", "wait_min", self.wait_min, 1)];
        let (lock_order, condvar_order) = (self.mutex_order.as_deref(), self.cond_order.as_deref());
        let usual_order = if is_mutrace { "n-contended" } else { LOCK_WAIT_KEY };
        Ok(Options {
            locks: filter(lock_order, "MUTRACE_SUMMARY_MUTEX_ORDER", usual_order, &of_locks)?,
            condvars: filter(condvar_order, "MUTRACE_SUMMARY_COND_ORDER", CONDVAR_KEY, &of_condvars)?,
            max: self
                .number("max", self.max, is_mutrace)
                .map(|max| if max == 0 { usize::MAX } else { max as usize }),
            has_source_lines: self.debug_info,
            processors: std::thread::available_parallelism().map_or(1, usize::from),
        })
    }

    /// The variables to set. The agent sees those that are set already for itself.
    pub fn for_agent(&self) -> anyhow::Result<Vec<(&'static str, OsString)>> {
        let numbers = [
            ("TRACEKIT_LOCKS_SAMPLE", self.sample),
            ("TRACEKIT_LOCKS_CAPACITY", self.capacity),
            ("MUTRACE_HASH_SIZE", self.hash_size),
            ("MUTRACE_FRAMES", self.frames),
        ];
        let numbers = numbers.map(|(name, given)| (name, given.or_else(|| variable(name, parse_positive))));
        let flags = [
            ("TRACEKIT_LOCKS_ORDER", self.lock_order || self.fail_on.contains(&Fault::Inversion)),
            ("MUTRACE_TRACK_RT", self.track_rt),
            ("MUTRACE_TRAP", self.trap),
        ];
        let flags = flags.map(|(name, is_given)| (name, is_given.then_some(1)));
        let all = numbers.into_iter().chain(flags);
        let mut variables: Vec<_> =
            all.filter_map(|(name, value)| Some((name, value?.to_string().into()))).collect();
        if let Some(directory) = &self.trace {
            let directory = prepare_trace(directory).with_context(|| directory.display().to_string())?;
            variables.push(("TRACEKIT_LOCKS_TRACE", directory.into()));
        }
        Ok(variables)
    }
}

/// The agent cannot say what is wrong with a directory, so that is found out here.
fn prepare_trace(directory: &Path) -> anyhow::Result<PathBuf> {
    const LONGEST_PATH: usize = 1023;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    access(directory, AccessFlags::W_OK | AccessFlags::X_OK).map_err(io::Error::from)?;
    let is_trace = |entry: fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"rastro-");
    ensure!(
        !fs::read_dir(directory)?.flatten().any(is_trace),
        "it holds a trace already; remove that, or name another directory"
    );
    let directory = fs::canonicalize(directory)?;
    ensure!(directory.as_os_str().len() <= LONGEST_PATH, "the path is longer than {LONGEST_PATH} bytes");
    Ok(directory)
}
