//! `tracekit convert`

use crate::arguments::conversion::{ConversionArguments, format_for};
use crate::terminal::messages::{Done, exit_for_usage};
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use tracekit_analysis::timeline::Format;

/// Turn a trace into a timeline or a profile: Perfetto, a picture, CSV, Parquet, Paje, pprof or a flame graph
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit convert traces/ -o run.pftrace\n  \
    tracekit convert traces/ --from 1.5s --to 1.6s -o detail.svg\n  \
    tracekit convert traces/ --weight size -o heap.pprof\n  \
    tracekit convert simgrid.trace -o states.csv\n  \
    tracekit convert /scratch/run --sync sync.txt --part -o parts/node7.parquet\n  \
    tracekit convert uart.bin --symbols firmware.elf -o board.pftrace\n  \
    tracekit convert rastro-*.rst --sync sync.txt --view objects -o objects.paje")]
pub struct Arguments {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// [default: by OUT's extension, else paje]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// Write a table that is read together with those of the run's other hosts
    #[arg(long)]
    part: bool,
    #[command(flatten)]
    conversion: ConversionArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// For ViTE and pj_dump
    Paje,
    /// For ui.perfetto.dev (.pftrace)
    Perfetto,
    /// A row per state, event, variable's value and link (.csv)
    Csv,
    /// The same rows, typed and compressed, for DuckDB or Spark (.parquet)
    Parquet,
    /// A space-time diagram (.svg)
    Svg,
    /// A profile, for go tool pprof (.pprof or .pb.gz)
    Pprof,
    /// The same as a line for each stack (.folded)
    Folded,
    /// The same as a flame graph: a page for .html, and otherwise SVG
    Flamegraph,
}

const BY_EXTENSION: &[Format] = &[
    Format::Paje,
    Format::Perfetto,
    Format::Svg,
    Format::Csv,
    Format::Parquet,
    Format::PPROF,
    Format::FOLDED,
    Format::FLAME_GRAPH_PAGE,
];

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let format = match arguments.format {
        Some(FormatName::Paje) => Format::Paje,
        Some(FormatName::Perfetto) => Format::Perfetto,
        Some(FormatName::Csv) => Format::Csv,
        Some(FormatName::Parquet) => Format::Parquet,
        Some(FormatName::Svg) => Format::Svg,
        Some(FormatName::Pprof) => Format::PPROF,
        Some(FormatName::Folded) => Format::FOLDED,
        Some(FormatName::Flamegraph) => Format::flame_graph_for(&arguments.output),
        None => format_for(&arguments.output, BY_EXTENSION),
    };
    if arguments.part && !format.is_table() {
        exit_for_usage("--part is for tables; end the output's name in .parquet or .csv");
    }
    if arguments.part {
        return arguments.conversion.run_part(format, &arguments.output);
    }
    arguments.conversion.run(format, usize::MAX, &arguments.output, None)
}
