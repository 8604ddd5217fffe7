//! `tracekit instrument`

mod files;

use crate::terminal::messages::{Done, say, warn};
use anyhow::{Context, bail};
use clap::Args;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tracekit_analysis::text::escape::Printable;
use tracekit_instrument::{Config, Problem, Rewriter};

/// Write macros that trace calls into a C library's sources
#[derive(Args)]
#[command(
    after_help = "With neither --header nor --config, HDF5's rules apply. A file that changes is kept as FILE~, \
    or as FILE.~N~ if that is taken.\n\n\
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

#[derive(Default)]
struct Totals {
    errors: usize,
    changed_files: usize,
    numbered_backups: usize,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn shown(path: &Path) -> Printable<'_> {
    Printable(path.as_os_str().as_encoded_bytes())
}

/// In the form that compilers use, which editors can follow.
fn report(path: &Path, problem: &Problem) {
    let (message, kind) =
        (Vec::from_iter(problem.message()), if problem.is_error { "" } else { "warning: " });
    _ = writeln!(io::stderr(), "{}:{}: {kind}{}", shown(path), problem.line, Printable(&message));
}

fn load_config(Arguments { config, header, .. }: &Arguments) -> anyhow::Result<Config> {
    let Some(path) = config else { return Config::parse(&[], Path::new(""), header) };
    Config::parse(&files::read(path).with_context(|| path.display().to_string())?, path, header)
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let config = load_config(arguments)?;
    let mut rewriter = match arguments.remove {
        true => Rewriter::removing(&config),
        false => Rewriter::instrumenting(&config, files::read)?,
    };
    let (paths, mut totals) = (files::gather(&arguments.paths)?, Totals::default());
    for path in paths.iter().filter(|path| !config.skips(path)) {
        process(path, &mut rewriter, arguments, &mut totals).with_context(|| path.display().to_string())?;
    }
    if totals.numbered_backups > 0 {
        let files = counted(totals.numbered_backups, "file");
        say(format_args!("FILE~ was taken for {files}, so the backup is FILE.~N~"));
    }
    if paths.is_empty() {
        warn("no C files were given");
    } else if let Some(warning) = rewriter.final_warning() {
        warn(warning);
    }
    if totals.errors > 0 {
        bail!(counted(totals.errors, "error"));
    }
    if arguments.check && totals.changed_files > 0 {
        bail!("{} would change", counted(totals.changed_files, "file"));
    }
    Ok(Done::Whole)
}

fn process(
    path: &Path,
    rewriter: &mut Rewriter<'_>,
    arguments: &Arguments,
    totals: &mut Totals,
) -> io::Result<()> {
    let old = files::read(path)?;
    let new = rewriter.rewrite(path, &old);
    for problem in &new.problems {
        report(path, problem);
        totals.errors += usize::from(problem.is_error);
    }
    if new.bytes == old {
        return Ok(());
    }
    totals.changed_files += 1;
    if arguments.diff {
        return io::stdout().write_all(&new.patch(path, &old));
    }
    let summary = if arguments.check {
        "would change".into()
    } else {
        totals.numbered_backups += usize::from(files::replace(path, &old, &new.bytes)?);
        match arguments.remove {
            true => format!("removed {}", counted(new.functions, "macro")),
            false => format!("instrumented {}", counted(new.functions, "API function")),
        }
    };
    // A reader that has left is no reason to leave the other files undone.
    _ = writeln!(io::stdout(), "{}: {summary}", shown(path));
    Ok(())
}
