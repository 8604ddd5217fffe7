//! `tracekit summary`

mod durations;
mod folded;
mod report;
mod tally;
mod text;

use crate::closing::Viewer;
use crate::conversion::ConversionArguments;
use crate::output::{extension_of, refuse_foreign};
use crate::report::Done;
use clap::{Args, ValueEnum};
use folded::Folded;
use std::path::{Path, PathBuf};
use tally::Tally;

/// Say where a trace's time went
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit summary traces/\n  \
    tracekit summary simgrid.trace --from 2s --to 3s --format json\n  \
    tracekit summary traces/ --format folded | flamegraph.pl > flames.svg")]
pub struct Arguments {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// [default: by OUT's ending, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Rows in each table; 0 is no limit [default: 15 in text, no limit in JSON]
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    #[command(flatten)]
    conversion: ConversionArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Tables, for reading
    Text,
    /// The same in nanoseconds, for programs (.json)
    Json,
    /// Stacks of states with their self time, for flame graphs (.folded)
    Folded,
}

impl Format {
    fn by_extension(path: &Path) -> Self {
        match &*extension_of(path) {
            "json" => Self::Json,
            "folded" => Self::Folded,
            ending => {
                refuse_foreign(ending, ".txt, .json or .folded");
                Self::Text
            }
        }
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let format = arguments.format.unwrap_or_else(|| Format::by_extension(&arguments.output));
    let conversion = arguments.conversion.open(&arguments.output)?;
    let rows =
        |default| Some(arguments.max.unwrap_or(default)).filter(|&rows| rows > 0).unwrap_or(usize::MAX);
    match format {
        Format::Text => conversion.draw(&mut Tally::new(text::write, rows(15)), "a summary", Viewer::Pager),
        Format::Json => {
            conversion.draw(&mut Tally::new(report::write_json, rows(0)), "a summary", Viewer::Jq)
        }
        Format::Folded => conversion.draw(&mut Folded::default(), "folded stacks", Viewer::FlameGraph),
    }
}
