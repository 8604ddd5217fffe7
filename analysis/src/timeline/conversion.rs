//! A whole conversion: from a trace or a Paje file, through a window, to a finished output.

use super::converter::Converter;
use super::format::Format;
use super::options::Options;
use super::pipeline::{self, OpenDestination, Output};
use super::window::{ALL_TIME, Window};
use crate::diagnostics::explain;
use anyhow::ensure;
use std::ops::Range;
use tracekit_core::Cause;
use tracekit_core::dictionary::CodeNames;
use tracekit_core::io::Source;
use tracekit_core::rastro::Merge;
use tracekit_core::views::{self, Inputs, View};

const WINDOW_FLAGS: [&str; 2] = ["--from", "--to"];

pub struct Conversion {
    pub format: Format,
    /// In nanoseconds.
    pub window: Range<u64>,
    /// Its rate is that of nanoseconds.
    pub options: Options,
    /// Whether the output may have a thread of its own. The options' load then stays empty.
    pub uses_thread: bool,
    /// What errors call the destination.
    pub output_name: String,
}

pub struct Outcome {
    /// The events of a trace, or the lines of a Paje file.
    pub records: u64,
    /// Whether some of a Paje file was corrupt and left out.
    pub is_corrupt: bool,
}

impl Conversion {
    /// With no `view`, the first events decide. A corrupt input is reported to `inputs`, and the others go on.
    pub fn convert_trace<S: Source>(
        &self,
        merge: &mut Merge<'_, S>,
        view: Option<View>,
        code: &mut dyn CodeNames,
        inputs: &mut dyn Inputs<S>,
        destination: OpenDestination,
    ) -> anyhow::Result<Outcome> {
        // Paje keeps the trace's own ticks, unless a window in nanoseconds may cut between them.
        let keeps_rate = self.format == Format::Paje && self.window == ALL_TIME;
        let ticks_per_second =
            if keeps_rate { merge.ticks_per_second() } else { self.options.ticks_per_second };
        let mut timeline = self.open(destination, &Options { ticks_per_second, ..self.options.clone() })?;
        let views::Outcome { events, skipped_events, .. } =
            timeline.add_trace(merge, view, code, inputs).map_err(|cause| self.failure(cause))?;
        ensure!(
            events == 0 || skipped_events < events,
            "none of the trace's {events} events belongs in this view; try without --view"
        );
        timeline.finish().map_err(|cause| self.failure(cause))?;
        timeline.warn_if_missed(WINDOW_FLAGS);
        Ok(Outcome { records: events, is_corrupt: false })
    }

    /// `name` is what messages call the source.
    pub fn convert_paje(
        &self,
        source: &mut impl Source,
        name: &str,
        destination: OpenDestination,
    ) -> anyhow::Result<Outcome> {
        let mut timeline = self.open(destination, &self.options)?;
        let read = timeline.add_paje(source, name).map_err(|error| match error.cause {
            Cause::Write(_) => self.failure(error.cause),
            _ => explain(error).context(name.to_string()),
        })?;
        timeline.finish().map_err(|cause| self.failure(cause))?;
        timeline.warn_if_missed(WINDOW_FLAGS);
        Ok(Outcome { records: read.lines, is_corrupt: read.is_corrupt })
    }

    fn open(&self, destination: OpenDestination, options: &Options) -> Result<Converter, Cause> {
        // A profile adds to the call tree as it goes, and so does the symbolizer.
        let output = match self.uses_thread && !matches!(self.format, Format::Profile(_)) {
            true => pipeline::open(self.format, destination, options)?,
            false => Output::Here(self.format.open(destination(), options)?),
        };
        Converter::new(Window::new(output, self.window.clone()), 0, &self.options.warn)
    }

    /// Only a failed write is the output's fault.
    fn failure(&self, cause: Cause) -> anyhow::Error {
        match cause {
            Cause::Write(_) => explain(cause).context(self.output_name.clone()),
            _ => explain(cause),
        }
    }
}
