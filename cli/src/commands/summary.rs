//! `tracekit summary`

use crate::arguments::conversion::{ConversionArguments, format_for};
use crate::files::following::Following;
use crate::terminal::messages::Done;
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use tracekit_analysis::timeline::Format;

/// Say where a trace's time went
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit summary traces/\n  \
    tracekit summary simgrid.trace --from 2s --to 3s --format json\n  \
    tracekit summary traces/ --format folded | flamegraph.pl > flames.svg")]
pub struct Arguments {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// [default: by OUT's extension, else text]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// Rows in each table; 0 is no limit [default: 15 in text, no limit in JSON]
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    /// Go on as directories and files grow or a serial device sends, show the load of tasks meanwhile, and give the summary at Ctrl-C
    #[arg(short, long)]
    follow: bool,
    #[command(flatten)]
    conversion: ConversionArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// Tables, for reading
    Text,
    /// The same in nanoseconds, for programs (.json)
    Json,
    /// A profile of the stacks, samples or spans, a line for each stack (.folded)
    Folded,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let format = match arguments.format {
        Some(FormatName::Text) => Format::SummaryText,
        Some(FormatName::Json) => Format::SummaryJson,
        Some(FormatName::Folded) => Format::FOLDED,
        None => format_for(&arguments.output, &[Format::SummaryText, Format::SummaryJson, Format::FOLDED]),
    };
    let max_rows = match arguments.max {
        None if format == Format::SummaryText => 15,
        None | Some(0) => usize::MAX,
        Some(rows) => rows,
    };
    arguments.conversion.run(
        format,
        max_rows,
        &arguments.output,
        arguments.follow.then(Following::with_progress),
    )
}
