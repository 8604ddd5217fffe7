//! `tracekit dump`

mod locations;
mod prefix;
pub mod text;
mod tsv;

use crate::arguments::symbols::SymbolArguments;
use crate::arguments::traces::TraceArguments;
use crate::files::following::Following;
use crate::files::output::standard_output;
use crate::files::write_behind::write_behind;
use crate::terminal::messages::Done;
use anyhow::Context;
use clap::{Args, ValueEnum};
use std::io::{self, Write};
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::timeline::Destination;
use tracekit_core::views::Inputs;

/// Print a trace's events in time order
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tracekit dump traces/\n  tracekit dump rastro-*.rst --sync sync.txt --format tsv\n  \
    tracekit dump traces/ --run last --follow"
)]
pub struct Arguments {
    #[command(flatten)]
    traces: TraceArguments,
    #[command(flatten)]
    symbols: SymbolArguments,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Go on as the directories and files grow, until Ctrl-C
    #[arg(short, long)]
    follow: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Seconds, writer, name or type, and fields, for reading
    Text,
    /// Ticks, ticks per second, id1, id2, type and fields, exactly
    Tsv,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let mut text = text::Printer::new(arguments.symbols.open()?)?;
    let (mut merge, mut files) = arguments.traces.open(arguments.follow.then(Following::quietly))?;
    let has_pipe = files.has_pipe();
    let mut out =
        Destination::Stream(standard_output().and_then(write_behind).context("standard output")?).buffered();
    loop {
        let mut print_all = || -> io::Result<()> {
            loop {
                if has_pipe && merge.must_read() {
                    out.flush()?;
                }
                if let Err(damage) = merge.start() {
                    // On a terminal, the message belongs after the events before the damage.
                    out.flush()?;
                    files.report(damage);
                    continue;
                }
                let has_more = merge.for_each_event(
                    #[inline(always)]
                    |merged| {
                        let merged = merged.get();
                        match arguments.format {
                            Format::Text => text.print(&mut out.bytes, &merged),
                            Format::Tsv => tsv::write(&mut out.bytes, merged),
                        }?;
                        out.write_if_full()
                    },
                )?;
                if !has_more {
                    return out.flush();
                }
            }
        };
        print_all().context("standard output")?;
        if !files.wait_for_more(&mut merge, 0).map_err(explain)? {
            return Ok(files.done());
        }
    }
}
