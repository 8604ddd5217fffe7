//! `tracekit convert`

use crate::closing::Viewer;
use crate::conversion::ConversionArguments;
use crate::drawing::{Csv, Perfetto, Svg};
use crate::output::{extension_of, refuse_foreign};
use crate::report::Done;
use anyhow::ensure;
use clap::{Args, ValueEnum};
use std::path::{Path, PathBuf};

/// Turn a trace into a timeline: Perfetto, a picture, a table or Paje
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit convert traces/ -o run.pftrace\n  \
    tracekit convert traces/ --from 1.5s --to 1.6s -o detail.svg\n  \
    tracekit convert simgrid.trace -o states.csv\n  \
    tracekit convert uart.bin --symbols firmware.elf -o board.pftrace\n  \
    tracekit convert rastro-*.rst --sync sync.txt --view objects -o objects.paje")]
pub struct Arguments {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// [default: by OUT's ending, else paje]
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    conversion: ConversionArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For ViTE and pj_dump
    Paje,
    /// For ui.perfetto.dev (.pftrace)
    Perfetto,
    /// A row per state, event, variable's value and link (.csv)
    Csv,
    /// A space-time diagram (.svg)
    Svg,
}

impl Format {
    fn by_extension(path: &Path) -> Self {
        match &*extension_of(path) {
            "pftrace" | "perfetto" | "perfetto-trace" => Self::Perfetto,
            "csv" => Self::Csv,
            "svg" => Self::Svg,
            "paje" => Self::Paje,
            ending => {
                refuse_foreign(ending, ".pftrace, .svg, .csv or .paje");
                Self::Paje
            }
        }
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let format = arguments.format.unwrap_or_else(|| Format::by_extension(&arguments.output));
    let conversion = arguments.conversion.open(&arguments.output)?;
    match format {
        Format::Paje => conversion.write_paje(),
        Format::Perfetto => {
            ensure!(!conversion.is_to_terminal(), "a Perfetto trace is not text; give a file with -o");
            conversion.draw(&mut Perfetto::default(), "a Perfetto trace", Viewer::Perfetto)
        }
        Format::Csv => conversion.draw(&mut Csv::default(), "a table", Viewer::Spreadsheet),
        Format::Svg => conversion.draw(&mut Svg::default(), "a picture", Viewer::Browser),
    }
}
