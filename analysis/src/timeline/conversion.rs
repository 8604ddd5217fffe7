//! A whole conversion: from a trace or a Paje file, through a window, to a finished output.

use super::converter::Converter;
use super::destination::Destination;
use super::format::{Format, open_paje};
use super::options::Options;
use super::window::ALL_TIME;
use crate::diagnostics::explain;
use anyhow::ensure;
use std::ops::Range;
use tracekit_core::Cause;
use tracekit_core::dictionary::CodeNames;
use tracekit_core::io::Source;
use tracekit_core::rastro::Merge;
use tracekit_core::timeline::Timeline;
use tracekit_core::views::{self, Inputs, View};

const WINDOW_FLAGS: [&str; 2] = ["--from", "--to"];

pub struct Conversion {
    pub format: Format,
    /// In nanoseconds.
    pub window: Range<u64>,
    /// Its rate is that of nanoseconds.
    pub options: Options,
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
        destination: Destination,
    ) -> anyhow::Result<Outcome> {
        // With no window between them, the Paje writer is inlined into the view.
        if self.format == Format::Paje && self.window == ALL_TIME {
            let paje = open_paje(destination, merge.ticks_per_second())?;
            return self.run_view(
                merge,
                view,
                code,
                inputs,
                &mut Converter::new(paje, 0, &self.options.warn)?,
            );
        }
        let mut timeline = self.open(destination)?;
        let outcome = self.run_view(merge, view, code, inputs, &mut timeline)?;
        timeline.warn_if_missed(WINDOW_FLAGS);
        Ok(outcome)
    }

    /// `name` is what messages call the source.
    pub fn convert_paje(
        &self,
        source: &mut impl Source,
        name: &str,
        destination: Destination,
    ) -> anyhow::Result<Outcome> {
        let mut timeline = self.open(destination)?;
        let read = timeline.add_paje(source, name).map_err(|error| match error.cause {
            Cause::Write(_) => self.failure(error.cause),
            _ => explain(error).context(name.to_string()),
        })?;
        timeline.finish().map_err(|cause| self.failure(cause))?;
        timeline.warn_if_missed(WINDOW_FLAGS);
        Ok(Outcome { records: read.lines, is_corrupt: read.is_corrupt })
    }

    fn open(&self, destination: Destination) -> Result<Converter, Cause> {
        Converter::open(self.format, destination, &self.options, 0, self.window.clone())
    }

    fn run_view<S: Source, T: Timeline>(
        &self,
        merge: &mut Merge<'_, S>,
        view: Option<View>,
        code: &mut dyn CodeNames,
        inputs: &mut dyn Inputs<S>,
        timeline: &mut Converter<T>,
    ) -> anyhow::Result<Outcome> {
        let views::Outcome { events, skipped_events, .. } =
            timeline.add_trace(merge, view, code, inputs).map_err(|cause| self.failure(cause))?;
        ensure!(
            events == 0 || skipped_events < events,
            "none of the trace's {events} events belongs in this view; try without --view"
        );
        timeline.finish().map_err(|cause| self.failure(cause))?;
        Ok(Outcome { records: events, is_corrupt: false })
    }

    /// Only a failed write is the output's fault.
    fn failure(&self, cause: Cause) -> anyhow::Error {
        match cause {
            Cause::Write(_) => explain(cause).context(self.output_name.clone()),
            _ => explain(cause),
        }
    }
}
