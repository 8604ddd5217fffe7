//! What `convert` and `summary` share: their arguments, their files, and what they show on the terminal.

use crate::arguments::symbols::SymbolArguments;
use crate::arguments::traces::{Trace, TraceArguments};
use crate::files::following::Following;
use crate::files::output::{Output, name_of_output};
use crate::files::viewers::{Viewer, say_written};
use crate::files::write_behind::{has_several_cores, write_behind};
use crate::out_of_memory;
use crate::terminal::messages::{Done, exit_for_usage, warn, warnings};
use crate::terminal::progress::{self, Progress};
use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use indicatif::DecimalBytes;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use tracekit_analysis::profile::ProfileFormat;
use tracekit_analysis::text::time;
use tracekit_analysis::text::units::counted;
use tracekit_analysis::timeline::{
    ALL_TIME, Conversion, Destination, Format, OpenDestination, Options, Selection,
};
use tracekit_core::rastro::ClockSync;
use tracekit_core::ticks::WALL_CLOCK_SECONDS;
use tracekit_core::views;

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.help(
    "Recorded directories, rastro (.rst) files, captured packets, RAM dumps, one Paje file, or - for standard input"
)))]
pub struct ConversionArguments {
    #[command(flatten)]
    traces: TraceArguments,
    #[command(flatten)]
    symbols: SymbolArguments,
    /// How to show the events [default: named, threads, mpi or plain, by the trace's first events]
    #[arg(long, value_enum)]
    view: Option<View>,
    /// Start at this time of the timeline, such as 1.5 (seconds), 20ms or 300us
    #[arg(long, value_name = "TIME", value_parser = time::parse_argument)]
    from: Option<u64>,
    /// Leave out what begins at this time or later
    #[arg(long, value_name = "TIME", value_parser = time::parse_argument)]
    to: Option<u64>,
    /// Make a profile, or a summary's functions, of only the events with this name
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Weigh them by this field, rather than count them or time them
    #[arg(long, value_name = "FIELD")]
    weight: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum View {
    /// A recorder's trace: spans, instants, counters and flows, by name
    Named,
    /// Java: a track per thread and per contended monitor
    Threads,
    /// Java: a track per object
    Objects,
    /// Java: a track per object, grouped by class
    Classes,
    /// akypuera: a track per MPI rank, an arrow per message
    Mpi,
    /// Any trace: a track per file, an instant per event
    Plain,
}

impl From<View> for views::View {
    fn from(view: View) -> Self {
        match view {
            View::Named => Self::Named,
            View::Threads => Self::Threads,
            View::Objects => Self::Objects,
            View::Classes => Self::Classes,
            View::Mpi => Self::Mpi,
            View::Plain => Self::Plain,
        }
    }
}

/// The format that the output's extension asks for. One that is not among the `choices` is wrong usage.
pub fn format_for(path: &Path, choices: &'static [Format]) -> Format {
    Format::for_path(path, choices)
        .unwrap_or_else(|error| exit_for_usage(format_args!("{error}, or give --format")))
}

impl ConversionArguments {
    /// `max_rows` is for each table of a summary.
    pub fn run(
        &self,
        format: Format,
        max_rows: usize,
        path: &Path,
        following: Option<Following>,
    ) -> anyhow::Result<Done> {
        self.convert(format, max_rows, path, following, false)
    }

    /// For a table of some of a run's files.
    pub fn run_part(&self, format: Format, path: &Path) -> anyhow::Result<Done> {
        self.convert(format, usize::MAX, path, None, true)
    }

    fn convert(
        &self,
        format: Format,
        max_rows: usize,
        path: &Path,
        following: Option<Following>,
        is_part: bool,
    ) -> anyhow::Result<Done> {
        out_of_memory::exit_when_exhausted();
        let window = self.from.unwrap_or(ALL_TIME.start)..self.to.unwrap_or(ALL_TIME.end);
        if window.is_empty() {
            exit_for_usage("--to must be later than --from");
        }
        if !format.adds_up() && (self.event.is_some() || self.weight.is_some()) {
            exit_for_usage(
                "--event and --weight are for profiles and summaries; end the output's name in .pprof, .folded or .html",
            );
        }
        let (mut trace, mut files) = self.traces.open_any(following)?;
        if let Trace::Paje { name, .. } = &trace
            && (self.view.is_some() || self.symbols.paths().next().is_some())
        {
            exit_for_usage(format_args!(
                "{name}: --view and --symbols are not for Paje files, which are timelines already"
            ));
        }
        if let (Trace::Paje { name, .. }, true) = (&trace, is_part) {
            exit_for_usage(format_args!("{name}: --part is not for Paje files"));
        }
        if let Trace::Events(merge) = &trace
            && format.is_table()
            && !is_part
            && merge.sync().is_some_and(ClockSync::has_absent_host)
        {
            warn(
                "the sync file names hosts with no file here; to read this table together with theirs, give --part",
            );
        }
        let is_wall_clock = |time: u64| time / time::NANOSECONDS_PER_SECOND >= WALL_CLOCK_SECONDS;
        files.keeps_clock = self.from.or(self.to).is_some_and(is_wall_clock);
        let mut code = self.symbols.open()?;
        if format.adds_up() {
            code.leave_out_offsets();
        }
        if let Format::Profile(_) = format {
            code.activate();
        }
        self.symbols.paths().for_each(|source| _ = files.guard.protect(source));
        files.guard.check(path)?;

        let output_name = name_of_output(path);
        let output = Output::create(path).with_context(|| output_name.clone())?;
        output.temporary_path().into_iter().for_each(out_of_memory::remove_when_exhausted);
        let (what, viewer) = describe(format);
        let is_text = ![Format::Perfetto, Format::Parquet, Format::PPROF].contains(&format);
        ensure!(is_text || !output.file().is_terminal(), "{what} is not text; give a file with -o");
        let destination = destination_of(&output, format).with_context(|| output_name.clone())?;

        let options = Options {
            ticks_per_second: time::NANOSECONDS_PER_SECOND,
            max_rows,
            selection: Selection { event: self.event.clone(), weight: self.weight.clone() },
            is_part,
            call_tree: code.call_tree.clone(),
            load: files.following.as_ref().map(|following| following.load.clone()).unwrap_or_default(),
            warn: warnings(),
        };
        let uses_thread = !files.is_followed() && has_several_cores();
        let conversion = Conversion { format, window, options, uses_thread, output_name };
        let progress = Progress::start(files.total_bytes());
        let (outcome, unit) = match &mut trace {
            Trace::Events(merge) => {
                let view = self.view.map(Into::into);
                (conversion.convert_trace(merge, view, &mut code, &mut files, destination)?, "event")
            }
            Trace::Paje { input, name } => (conversion.convert_paje(input, name, destination)?, "line"),
        };
        drop(progress);

        let size = DecimalBytes(output.file().metadata().map_or(0, |found| found.len()));
        output.commit().context(conversion.output_name)?;
        say_written(format_args!("{what} ({size}, from {})", counted(outcome.records, unit)), path, viewer);
        Ok(if outcome.is_corrupt { Done::DespiteDamage } else { files.done() })
    }
}

fn describe(format: Format) -> (&'static str, Viewer) {
    match format {
        Format::Paje => ("a Paje timeline", Viewer::Vite),
        Format::Perfetto => ("a Perfetto trace", Viewer::Perfetto),
        Format::Svg => ("a picture", Viewer::Browser),
        Format::Csv => ("a table", Viewer::Spreadsheet),
        Format::Parquet => ("a Parquet table", Viewer::Program("open it with DuckDB, Spark or pandas")),
        Format::SummaryText => ("a summary", Viewer::Pager),
        Format::SummaryJson => ("a summary", Viewer::Jq),
        Format::Profile(ProfileFormat::Folded) => ("folded stacks", Viewer::FlameGraph),
        Format::Profile(ProfileFormat::Pprof) => ("a pprof profile", Viewer::Pprof),
        Format::Profile(_) => ("a flame graph", Viewer::Browser),
    }
}

fn destination_of(output: &Output, format: Format) -> io::Result<OpenDestination> {
    let file = output.file().try_clone()?;
    let stream: Box<dyn Write + Send> = match output {
        _ if file.is_terminal() => Box::new(Terminal(file)),
        _ if matches!(format, Format::Csv | Format::Perfetto) => write_behind(file)?,
        Output::Replacement(_) => return Ok(Box::new(|| Destination::File(file))),
        Output::Stream(_) => Box::new(file),
    };
    Ok(Box::new(|| Destination::Stream(stream)))
}

/// Ends the progress bar when output begins, since the two would garble each other.
struct Terminal(File);

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::end();
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
