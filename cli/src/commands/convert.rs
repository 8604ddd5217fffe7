//! `tracekit convert`

use crate::code_names::SymbolArguments;
use crate::input::is_standard_stream;
use crate::output::Output;
use crate::report::{Done, explain, warn};
use crate::traces::TraceArguments;
use anyhow::{Context, bail};
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use tracekit_core::memory::Heap;
use tracekit_core::timeline::{Paje, TimelineWriter};
use tracekit_core::views;

/// Turn a trace into a timeline
#[derive(Args)]
#[command(after_help = "Examples:\n  tracekit convert traces/ -o run.paje\n  \
    tracekit convert uart.bin --symbols firmware.elf -o board.paje\n  \
    tracekit convert rastro-*.rst --sync sync.txt --view objects -o objects.paje")]
pub struct Arguments {
    #[command(flatten)]
    traces: TraceArguments,
    #[command(flatten)]
    symbols: SymbolArguments,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// How to draw the events [default: named, threads, mpi or plain, by the trace's first events]
    #[arg(long, value_enum)]
    view: Option<View>,
    /// [default: by OUT's ending, else paje]
    #[arg(long, value_enum)]
    format: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum View {
    /// A recorder's trace: spans, instants, counters and flows, by name
    Named,
    /// Java: a row per thread and per contended monitor
    Threads,
    /// Java: a row per object
    Objects,
    /// Java: a row per object, grouped by class
    Classes,
    /// akypuera: a row per MPI rank, an arrow per message
    Mpi,
    /// Any trace: a row per file, an instant per event
    Plain,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Paje,
}

/// Endings of formats that are not written, where Paje under that name would only mislead.
const OTHER_FORMATS: [&str; 3] = ["pftrace", "csv", "svg"];

pub fn run(arguments: &Arguments) -> anyhow::Result<Done> {
    let path = &arguments.output;
    let name =
        || if is_standard_stream(path) { "standard output".into() } else { path.display().to_string() };
    if arguments.format.is_none()
        && path.extension().is_some_and(|ending| OTHER_FORMATS.iter().any(|other| ending == *other))
    {
        bail!("{}: only Paje can be written; to use this name anyway, give --format paje", name());
    }
    let (mut merge, mut files) = arguments.traces.open()?;
    let mut code = arguments.symbols.open()?;
    arguments.symbols.paths().for_each(|source| files.protect(source));
    if files.contains(path) {
        bail!("{}: the output would replace one of the inputs", name());
    }
    let view = arguments.view.map(|view| match view {
        View::Named => views::View::Named,
        View::Threads => views::View::Threads,
        View::Objects => views::View::Objects,
        View::Classes => views::View::Classes,
        View::Mpi => views::View::Mpi,
        View::Plain => views::View::Plain,
    });

    let mut output = Output::create(path).with_context(name)?;
    let mut draw = || {
        let paje = Paje::new(&mut output, merge.ticks_per_second(), Heap::GLOBAL)?;
        let mut timeline = TimelineWriter::new(paje, 0, Heap::GLOBAL)?;
        let outcome =
            views::convert_naming(&mut merge, &mut timeline, view, &mut code, |damage| files.report(damage))?;
        timeline.finish().map(|warnings| (outcome, warnings))
    };
    let (outcome, warnings) = draw().map_err(explain).with_context(name)?;
    if outcome.events > 0 && outcome.skipped_events == outcome.events {
        bail!("none of the trace's {} events belongs in this view; try without --view", outcome.events);
    }
    output.commit().with_context(name)?;
    warnings.describe(|sentence| warn(String::from_utf8_lossy(sentence)));
    Ok(files.done())
}
