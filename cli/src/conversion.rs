//! What `convert` and `summary` share: from their inputs, through a view and a window, to a finished output.

use crate::closing::{Viewer, say_written};
use crate::drawing::{Drawing, Resolver};
use crate::input::Input;
use crate::output::{Output, name_of_output};
use crate::progress::Progress;
use crate::report::{Done, exit_for_usage, warn};
use crate::symbol_arguments::SymbolArguments;
use crate::traces::{Files, Trace, TraceArguments};
use crate::window::{ALL_TIME, Window};
use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use indicatif::DecimalBytes;
use std::io::{BufWriter, IsTerminal, Write};
use std::ops::Range;
use std::path::Path;
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::diagnostics::write_failure;
use tracekit_analysis::symbolizer::TraceSymbolizer;
use tracekit_analysis::text::time::{self, NANOSECONDS_PER_SECOND};
use tracekit_analysis::text::units::counted;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::timeline::{Paje, Timeline, TimelineWriter, Warnings};
use tracekit_core::{Cause, views};

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.help(
    "Rastro files, folders of them, captured packets, RAM dumps, one Paje file, or - for standard input"
)))]
pub struct ConversionArguments {
    #[command(flatten)]
    traces: TraceArguments,
    #[command(flatten)]
    symbols: SymbolArguments,
    /// How to draw the events [default: named, threads, mpi or plain, by the trace's first events]
    #[arg(long, value_enum)]
    view: Option<View>,
    /// Start at this time of the timeline, such as 1.5 (seconds), 20ms or 300us
    #[arg(long, value_name = "TIME", value_parser = time::parse_argument)]
    from: Option<u64>,
    /// Leave out what begins at this time or later
    #[arg(long, value_name = "TIME", value_parser = time::parse_argument)]
    to: Option<u64>,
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

/// A trace that is ready to be read, and the file that it is to become.
pub struct Conversion<'a> {
    trace: Trace,
    reading: Reading,
    path: &'a Path,
    output: Output,
}

struct Reading {
    files: Files,
    code: TraceSymbolizer,
    view: Option<views::View>,
    span: Range<u64>,
    output_name: String,
    progress: Option<Progress>,
}

struct Outcome {
    /// How much was read, in words.
    amount: String,
    warnings: Warnings,
    done: Done,
}

impl ConversionArguments {
    pub fn open<'a>(&self, path: &'a Path) -> anyhow::Result<Conversion<'a>> {
        let span = self.from.unwrap_or(ALL_TIME.start)..self.to.unwrap_or(ALL_TIME.end);
        if span.is_empty() {
            exit_for_usage("--to must be later than --from");
        }
        let output_name = name_of_output(path);
        let (trace, mut files) = self.traces.open_any()?;
        if let Trace::Paje { name, .. } = &trace
            && (self.view.is_some() || self.symbols.paths().next().is_some())
        {
            exit_for_usage(format_args!(
                "{name}: --view and --symbols are not for Paje files, which are drawn already"
            ));
        }
        let code = self.symbols.open()?;
        self.symbols.paths().for_each(|source| _ = files.guard.protect(source));
        files.guard.check(path)?;
        let view = self.view.map(|view| match view {
            View::Named => views::View::Named,
            View::Threads => views::View::Threads,
            View::Objects => views::View::Objects,
            View::Classes => views::View::Classes,
            View::Mpi => views::View::Mpi,
            View::Plain => views::View::Plain,
        });
        let output = Output::create(path).with_context(|| output_name.clone())?;
        Ok(Conversion {
            trace,
            reading: Reading { files, code, view, span, output_name, progress: None },
            path,
            output,
        })
    }
}

impl Conversion<'_> {
    pub fn is_to_terminal(&self) -> bool {
        self.output.file().is_terminal()
    }

    pub fn write_paje(mut self) -> anyhow::Result<Done> {
        self.show_progress(true);
        let (reading, output) = (&mut self.reading, &mut self.output);
        let outcome = match &mut self.trace {
            // With no window between them, the writer is inlined into the view.
            Trace::Events(merge) if reading.span == ALL_TIME => {
                let paje = Paje::new(output, merge.ticks_per_second(), Heap::GLOBAL)?;
                reading.interpret(merge, &mut TimelineWriter::new(paje, 0, Heap::GLOBAL)?)
            }
            trace => reading.read(trace, &mut Paje::new(output, NANOSECONDS_PER_SECOND, Heap::GLOBAL)?),
        }?;
        self.close(&outcome, "a Paje timeline", Viewer::Vite)
    }

    /// `what` and `viewer` are for the closing line.
    pub fn draw(mut self, drawing: &mut dyn Drawing, what: &str, viewer: Viewer) -> anyhow::Result<Done> {
        self.show_progress(drawing.writes_as_it_goes());
        let mut out = BufWriter::with_capacity(1 << 16, self.output.file());
        let mut resolver = Resolver::new(drawing, &mut out);
        let outcome = self.reading.read(&mut self.trace, &mut resolver)?;
        self.reading.progress = None;
        resolver
            .finish()
            .and_then(|()| out.flush())
            .map_err(|error| self.reading.failure(write_failure(error)))?;
        drop(out);
        self.close(&outcome, what, viewer)
    }

    /// A bar would garble output that goes to the same screen meanwhile.
    fn show_progress(&mut self, writes_meanwhile: bool) {
        if !(writes_meanwhile && self.is_to_terminal()) {
            self.reading.progress = Some(Progress::start(self.reading.files.total_bytes()));
        }
    }

    fn close(mut self, outcome: &Outcome, what: &str, viewer: Viewer) -> anyhow::Result<Done> {
        self.reading.progress = None;
        let size = DecimalBytes(self.output.file().metadata().map_or(0, |found| found.len()));
        self.output.commit().context(self.reading.output_name)?;
        outcome.warnings.describe(|sentence| warn(String::from_utf8_lossy(sentence)));
        say_written(format_args!("{what} ({size}, from {})", outcome.amount), self.path, viewer);
        Ok(outcome.done)
    }
}

impl Reading {
    fn read(&mut self, trace: &mut Trace, output: &mut dyn Timeline) -> anyhow::Result<Outcome> {
        let mut timeline = TimelineWriter::new(Window::new(output, self.span.clone()), 0, Heap::GLOBAL)?;
        let outcome = match trace {
            Trace::Events(merge) => self.interpret(merge, &mut timeline)?,
            Trace::Paje { input, name } => {
                let read =
                    crate::paje::read(input, name, &mut timeline).map_err(|error| match error.cause {
                        Cause::Write(_) => self.failure(error.cause),
                        _ => explain(error).context(name.clone()),
                    })?;
                Outcome { amount: counted(read.lines, "line"), warnings: read.warnings, done: read.done }
            }
        };
        if let Some(end) = timeline.output_mut().early_end() {
            warn(format_args!("the trace ends at {} s, before --from", time::decimal(end, 9)));
        }
        if let Some(start) = timeline.output_mut().late_start() {
            warn(format_args!("the trace starts at {} s, after --to", time::decimal(start, 9)));
        }
        Ok(outcome)
    }

    fn interpret<T: Timeline>(
        &mut self,
        merge: &mut Merge<'static, Input>,
        timeline: &mut TimelineWriter<T>,
    ) -> anyhow::Result<Outcome> {
        let (views::Outcome { events, skipped_events, .. }, warnings) =
            views::convert_naming(merge, timeline, self.view, &mut self.code, |damage| {
                self.files.report(damage)
            })
            .and_then(|outcome| Ok((outcome, timeline.finish()?)))
            .map_err(|cause| self.failure(cause))?;
        ensure!(
            events == 0 || skipped_events < events,
            "none of the trace's {events} events belongs in this view; try without --view"
        );
        Ok(Outcome { amount: counted(events, "event"), warnings, done: self.files.done() })
    }

    fn failure(&self, cause: Cause) -> anyhow::Error {
        explain(cause).context(self.output_name.clone())
    }
}
