//! A whole conversion: from a trace or a Paje file, through a window, to a finished output.

use super::destination::Destination;
use super::format::{Format, Options, open_paje};
use super::paje;
use super::window::{ALL_TIME, Window, Writer};
use crate::diagnostics::{Warn, explain};
use crate::text::escape::Printable;
use crate::text::time::{NANOSECONDS_PER_SECOND, decimal};
use anyhow::ensure;
use std::cmp::Reverse;
use std::ops::Range;
use tracekit_core::Cause;
use tracekit_core::dictionary::CodeNames;
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{Damage, Merge};
use tracekit_core::timeline::{Timeline, TimelineWriter, Warnings};
use tracekit_core::views::{self, View};

/// Of the spans that often lack their ends, this many are named.
const NAMED_SPANS: usize = 3;

pub struct Conversion {
    pub format: Format,
    /// In nanoseconds.
    pub window: Range<u64>,
    /// In each table of a summary.
    pub max_rows: usize,
    /// What errors call the destination.
    pub output_name: String,
    pub warn: Warn,
}

pub struct Outcome {
    /// The events of a trace, or the lines of a Paje file.
    pub records: u64,
    /// Whether some of the input was corrupt and left out.
    pub is_corrupt: bool,
}

impl Conversion {
    /// With no `view`, the first events decide. A corrupt input goes to `on_damage`, and the others go on.
    pub fn convert_trace<S: Source>(
        &self,
        merge: &mut Merge<'_, S>,
        view: Option<View>,
        code: &mut dyn CodeNames,
        on_damage: &mut dyn FnMut(Damage),
        destination: Destination,
    ) -> anyhow::Result<Outcome> {
        // With no window between them, the Paje writer is inlined into the view.
        if self.format == Format::Paje && self.window == ALL_TIME {
            let paje = open_paje(destination, merge.ticks_per_second())?;
            return self.run_view(
                merge,
                view,
                code,
                on_damage,
                &mut TimelineWriter::new(paje, 0, Heap::GLOBAL)?,
            );
        }
        let mut timeline = self.open(destination)?;
        let outcome = self.run_view(merge, view, code, on_damage, &mut timeline)?;
        self.warn_if_missed(timeline.output_mut());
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
        let read =
            paje::read(source, name, &self.warn, &mut timeline).map_err(|error| match error.cause {
                Cause::Write(_) => self.failure(error.cause),
                _ => explain(error).context(name.to_string()),
            })?;
        self.warn_of_repairs(&read.warnings);
        self.warn_if_missed(timeline.output_mut());
        Ok(Outcome { records: read.lines, is_corrupt: read.is_corrupt })
    }

    fn open(&self, destination: Destination) -> Result<Writer, Cause> {
        let options = Options {
            ticks_per_second: NANOSECONDS_PER_SECOND,
            max_rows: self.max_rows,
            warn: self.warn.clone(),
        };
        let output = self.format.open(destination, &options)?;
        TimelineWriter::new(Window::new(output, self.window.clone()), 0, Heap::GLOBAL)
    }

    fn run_view<S: Source, T: Timeline>(
        &self,
        merge: &mut Merge<'_, S>,
        view: Option<View>,
        code: &mut dyn CodeNames,
        on_damage: &mut dyn FnMut(Damage),
        timeline: &mut TimelineWriter<T>,
    ) -> anyhow::Result<Outcome> {
        let (mut unended, mut is_corrupt) = (Vec::new(), false);
        let mut on_unended = |name: &[u8], count: u64| unended.push((Reverse(count), name.to_vec()));
        let views::Outcome { events, skipped_events, .. } =
            views::convert_naming(merge, timeline, view, code, &mut on_unended, |damage| {
                is_corrupt = true;
                on_damage(damage)
            })
            .map_err(|cause| self.failure(cause))?;
        ensure!(
            events == 0 || skipped_events < events,
            "none of the trace's {events} events belongs in this view; try without --view"
        );
        self.warn_of_repairs(&timeline.finish().map_err(|cause| self.failure(cause))?);
        // Once is usual, in a program that was stopped.
        unended.retain(|span| span.0.0 > 1);
        unended.sort();
        for (Reverse(count), name) in unended.iter().take(NAMED_SPANS) {
            (self.warn)(format_args!("the span \"{}\" lacks its end {count} times", Printable(name)));
        }
        Ok(Outcome { records: events, is_corrupt })
    }

    fn warn_of_repairs(&self, warnings: &Warnings) {
        warnings.describe(|sentence| (self.warn)(format_args!("{}", Printable(sentence))));
    }

    fn warn_if_missed(&self, window: &Window) {
        if let Some(end) = window.early_end() {
            (self.warn)(format_args!("the trace ends at {} s, before --from", decimal(end, 9)));
        }
        if let Some(start) = window.late_start() {
            (self.warn)(format_args!("the trace starts at {} s, after --to", decimal(start, 9)));
        }
    }

    /// Only a failed write is the output's fault.
    fn failure(&self, cause: Cause) -> anyhow::Error {
        match cause {
            Cause::Write(_) => explain(cause).context(self.output_name.clone()),
            _ => explain(cause),
        }
    }
}
