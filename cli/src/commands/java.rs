//! `tracekit java`

use crate::files::viewers::shell_word;
use crate::programs::agent::{self, Agent};
use crate::programs::child::record_as_one_run;
use crate::programs::child::{Running, exit_like};
use crate::terminal::messages::{Done, say, warn};
use anyhow::{Context, ensure};
use clap::Args;
use nix::unistd::{AccessFlags, access};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, io};
use tracekit_jvm::{Options, archives, escape};

/// Run a JVM and record its threads, locks and collections, and on request its calls
#[derive(Args)]
#[command(
    after_help = "The exit status is the program's. A program other than `java`, such as a script, has \
    every JVM that it starts recorded.\n\nExamples:\n  tracekit java -o trace -- java -jar app.jar\n  \
    tracekit java -o trace --select 'com.shop.*' --exceptions -- java -jar app.jar\n  \
    tracekit java --events events.txt --methods methods.txt -- java Bakery"
)]
pub struct Arguments {
    /// `java` and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    program: Vec<OsString>,
    /// The directory for the trace [default: a new one, java-trace-N]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Record the calls of these classes or methods, such as 'com.shop.*' or com.shop.Cart.add
    #[arg(long, value_name = "PATTERN")]
    select: Vec<OsString>,
    /// Leave these out of what is selected
    #[arg(long, value_name = "PATTERN")]
    skip: Vec<OsString>,
    /// JRastro's file of methods to select
    #[arg(long, value_name = "FILE")]
    methods: Vec<PathBuf>,
    /// JRastro's file of events to record
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Record thrown exceptions
    #[arg(long)]
    exceptions: bool,
    /// Record allocations and frees: sampled, exact, or the bytes between samples, such as 64K
    #[arg(long, value_name = "HOW")]
    allocations: Option<OsString>,
    /// Make calls cheaper by not saying which object they are on
    #[arg(long)]
    no_receivers: bool,
    /// Frames in a waiter's or a holder's stack, up to 64 [default: 16]
    #[arg(long, value_name = "FRAMES")]
    stack: Option<OsString>,
    /// Stop recording once a JVM's files have this size, such as 500M
    #[arg(long, value_name = "BYTES")]
    limit: Option<OsString>,
    /// Let other users read the trace, as far as the umask allows
    #[arg(long)]
    share: bool,
}

impl Arguments {
    /// Paths are made absolute, for a JVM that is started in another directory.
    fn agent_options(&self, directory: &Path) -> io::Result<Vec<u8>> {
        let mut items = Vec::new();
        let mut add = |name: &str, value: &OsStr| {
            items.push([name.as_bytes(), b"=", &escape(value.as_bytes())].concat())
        };
        add("dir", path::absolute(directory)?.as_os_str());
        for (name, paths) in [("methods", &self.methods[..]), ("events", self.events.as_slice())] {
            paths.iter().try_for_each(|path| path::absolute(path).map(|path| add(name, path.as_os_str())))?;
        }
        for (name, values) in [
            ("select", &self.select[..]),
            ("skip", &self.skip),
            ("allocations", self.allocations.as_slice()),
            ("stack", self.stack.as_slice()),
            ("limit", self.limit.as_slice()),
        ] {
            values.iter().for_each(|value| add(name, value));
        }
        items.extend(self.exceptions.then(|| b"exceptions".to_vec()));
        items.extend(self.no_receivers.then(|| b"receivers=no".to_vec()));
        items.extend(self.share.then(|| b"share".to_vec()));
        Ok(items.join(&b','))
    }
}

/// It returns only on failure; otherwise this process ends as the program did.
pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let directory = arguments.output.clone().unwrap_or_else(unused_directory_name);
    let options = arguments.agent_options(&directory)?;
    if let Err(message) = Options::parse(&options) {
        say(message);
        process::exit(2);
    }
    let (program, program_arguments) = arguments.program.split_first().context("no program given")?;
    ensure!(
        !program.as_bytes().starts_with(b"-"),
        "`{}` is no program; after -- comes the whole command, such as `java -jar app.jar`",
        program.display()
    );
    let agent = Agent::provide(&agent::JVM)?;
    let writable = |()| Ok(access(&directory, AccessFlags::W_OK | AccessFlags::X_OK)?);
    let mode = if arguments.share { 0o777 } else { 0o700 };
    let created = fs::DirBuilder::new().recursive(true).mode(mode).create(&directory);
    created.and_then(writable).with_context(|| directory.display().to_string())?;
    let old_files = count_files(&directory);
    if old_files > 0 {
        warn(format_args!("{} has a trace already; the two will be read as one", directory.display()));
    }

    let flag = [b"-agentpath:", agent.path.as_os_str().as_bytes(), b"=", &options].concat();
    let mut command = Command::new(program);
    let is_java = Path::new(program).ends_with("java");
    if is_java {
        command.arg(OsString::from_vec(flag));
    } else {
        append_to_variable(&mut command, "JAVA_TOOL_OPTIONS", &quoted(&flag));
    }
    let mut cancelling = archives::cancelling_options(&with_named_files(&arguments.program));
    if !cancelling.is_empty() {
        // A script may give the option only to the JVMs that know it.
        cancelling.extend((!is_java).then_some("-XX:+IgnoreUnrecognizedVMOptions"));
        append_to_variable(&mut command, "_JAVA_OPTIONS", cancelling.join(" ").as_bytes());
    }
    record_as_one_run(&mut command)?;
    let mut running = Running::start_or_exit(command.args(program_arguments));
    let status = running.forward_until_exit().context("cannot wait for the program")?;
    if count_files(&directory) > old_files {
        let word = shell_word(&directory);
        say(format_args!(
            "recorded in {word}; draw it with `tracekit convert {word} -o run.pftrace`, \
             or see who waited and who held with `tracekit locks --report {word}`"
        ));
    } else {
        warn("no JVM was recorded");
    }
    exit_like(status)
}

fn append_to_variable(command: &mut Command, name: &str, options: &[u8]) {
    let words = [env::var_os(name).unwrap_or_default().as_bytes(), options].join(&b' ');
    command.env(name, OsStr::from_bytes(words.trim_ascii_start()));
}

/// The words, and the text of the scripts and files of options that they name.
fn with_named_files(words: &[OsString]) -> String {
    const LARGEST_BYTES: u64 = 1 << 20;
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let named =
        words.iter().map(|word| word.trim_start_matches('@').trim_start_matches("-XX:VMOptionsFile=").into());
    let is_small =
        |path: &PathBuf| path.metadata().is_ok_and(|found| found.is_file() && found.len() < LARGEST_BYTES);
    let files = named.chain(words.first().and_then(|program| which::which(&**program).ok())).filter(is_small);
    let texts = files.map(|path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned());
    texts.chain([words.join(" ")]).collect()
}

fn unused_directory_name() -> PathBuf {
    let mut names = (1..).map(|number: u32| PathBuf::from(format!("java-trace-{number}")));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

fn count_files(directory: &Path) -> usize {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().as_bytes().ends_with(b".rst")).count()
}

/// The JVM splits that variable at spaces outside quotes, and knows no escapes.
fn quoted(word: &[u8]) -> Vec<u8> {
    let pieces: Vec<_> = word.split(|&byte| byte == b'"').collect();
    [b"\"", &pieces.join(&b"\"'\"'\""[..])[..], b"\""].concat()
}
