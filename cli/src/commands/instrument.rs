//! `tracekit instrument`

mod config;
mod depth;
mod diff;
mod edits;
mod files;
#[cfg(any(fuzzing, clippy))]
pub mod fuzzing;
mod hdf5;
mod head;
mod known;
mod lexer;
mod library;
mod outline;
mod parameter;
mod removal;

use crate::report::{Done, warn};
use anyhow::{Context, bail};
use clap::Args;
use config::{Config, Rules};
use edits::{Problem, Rewrite};
use lexer::Source;
use library::Library;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tracekit_analysis::text::escape::Printable;

/// Write macros that trace calls into a C library's sources
#[derive(Args)]
#[command(
    after_help = "With neither --header nor --config, HDF5's rules apply. A file that changes is kept as FILE~.\n\n\
    Examples:\n  tracekit instrument --header zlib.h .\n  \
    cc -I TRACEKIT/include *.c libtracekit.a && TRACEKIT_CALLS=trace ./a.out\n  \
    tracekit instrument --config trace.toml --check src\n  \
    tracekit instrument --remove ."
)]
pub struct Arguments {
    /// C files, or directories of them
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Trace the functions that this header declares; may be repeated
    #[arg(long, value_name = "FILE")]
    header: Vec<PathBuf>,
    /// A TOML file that says which functions to trace, and how to show their types
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
    /// Write nothing, and print the changes as a patch
    #[arg(long)]
    diff: bool,
    /// Take the macros out again
    #[arg(long)]
    remove: bool,
}

enum Job<'a> {
    Hdf5(&'a Config),
    Library(Library<'a>),
    Removal(&'a Config),
}

impl<'a> Job<'a> {
    fn new(config: &'a Config, removes: bool) -> anyhow::Result<Self> {
        Ok(match config.rules {
            _ if removes => Self::Removal(config),
            Rules::Hdf5 => Self::Hdf5(config),
            Rules::Library => Self::Library(Library::new(config)?),
        })
    }

    fn rewrite(&mut self, path: &Path, text: &str) -> Rewrite {
        let source = Source::new(text);
        if let Err(problem) = depth::check(&source) {
            return Rewrite { text: text.into(), problems: [problem].into(), functions: 0 };
        }
        match self {
            Self::Hdf5(config) => hdf5::instrument(&source, config),
            Self::Library(library) => library.instrument(path, &source),
            Self::Removal(config) => removal::remove(&source, config),
        }
    }
}

#[derive(Default)]
struct Tally {
    errors: usize,
    changed_files: usize,
    functions: usize,
    has_hdf5_code: bool,
    has_other_code: bool,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn shown(path: &Path) -> Printable<'_> {
    Printable(path.as_os_str().as_encoded_bytes())
}

impl Tally {
    /// In the form that compilers use, which editors can follow.
    fn report(&mut self, path: &Path, problem: &Problem) {
        let (cause, kind) = (lexer::encode(&problem.cause), if problem.is_error { "" } else { "warning: " });
        _ = writeln!(io::stderr(), "{}:{}: {kind}{}", shown(path), problem.line, Printable(&cause));
        self.errors += usize::from(problem.is_error);
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let config = Config::load(arguments.config.as_deref(), &arguments.header)?;
    let mut job = Job::new(&config, arguments.remove)?;
    let (paths, mut tally) = (files::gather(&arguments.paths)?, Tally::default());
    for path in paths.iter().filter(|path| !config.skips(path)) {
        process(path, &mut job, arguments, &mut tally).with_context(|| path.display().to_string())?;
    }
    match job {
        _ if paths.is_empty() => warn("no C files were given"),
        Job::Library(_) if tally.functions == 0 && tally.errors == 0 => {
            warn("these files define none of the functions to be traced");
        }
        Job::Hdf5(_) if tally.has_other_code && !tally.has_hdf5_code && tally.functions == 0 => {
            warn("no function of HDF5's was found; for another library, give --header");
        }
        _ => {}
    }
    if tally.errors > 0 {
        bail!(counted(tally.errors, "error"));
    }
    if arguments.check && tally.changed_files > 0 {
        bail!("{} would change", counted(tally.changed_files, "file"));
    }
    Ok(Done::Whole)
}

fn process(path: &Path, job: &mut Job<'_>, arguments: &Arguments, tally: &mut Tally) -> io::Result<()> {
    let old = files::read(path)?;
    if old.starts_with(b"\xff\xfe") || old.starts_with(b"\xfe\xff") {
        let cause = "this is UTF-16, which C compilers on Linux do not read; save it as UTF-8".into();
        tally.report(path, &Problem { line: 1, cause, is_error: true });
        return Ok(());
    }
    let text = lexer::decode(&old);
    *(if text.contains("H5") { &mut tally.has_hdf5_code } else { &mut tally.has_other_code }) = true;
    let rewrite = job.rewrite(path, &text);
    rewrite.problems.iter().for_each(|problem| tally.report(path, problem));
    tally.functions += rewrite.functions;
    let new = lexer::encode(&rewrite.text);
    if new == old {
        return Ok(());
    }
    tally.changed_files += 1;
    let count = rewrite.functions;
    if arguments.diff {
        return io::stdout().write_all(&diff::unified(path, &old, &new));
    }
    let summary = if arguments.check {
        "would change".into()
    } else {
        files::replace(path, &old, &new)?;
        match arguments.remove {
            true => format!("removed {}", counted(count, "macro")),
            false => format!("instrumented {}", counted(count, "API function")),
        }
    };
    // A reader that has left is no reason to leave the other files undone.
    _ = writeln!(io::stdout(), "{}: {summary}", shown(path));
    Ok(())
}
