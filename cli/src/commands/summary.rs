//! `tracekit summary`

mod durations;
mod folded;
mod report;
mod tally;
mod text;

use crate::closing::shell_word;
use crate::conversion::ConversionArguments;
use crate::report::Done;
use clap::{Args, ValueEnum};
use folded::Folded;
use std::path::PathBuf;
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
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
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
    /// The same in nanoseconds, for programs
    Json,
    /// Stacks of states with their self time, for flame graphs
    Folded,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let (conversion, word) = (arguments.conversion.open(&arguments.output)?, shell_word(&arguments.output));
    let rows =
        |default| Some(arguments.max.unwrap_or(default)).filter(|&rows| rows > 0).unwrap_or(usize::MAX);
    match arguments.format {
        Format::Text => conversion.draw(
            &mut Tally::new(text::write, rows(15)),
            ["a summary", &format!("read it with: less {word}")],
        ),
        Format::Json => conversion.draw(
            &mut Tally::new(report::write_json, rows(0)),
            ["a summary", &format!("read it with: jq . {word}")],
        ),
        Format::Folded => conversion
            .draw(&mut Folded::default(), ["folded stacks", "open it with flamegraph.pl or speedscope"]),
    }
}
