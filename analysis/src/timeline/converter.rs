//! An open timeline that takes traces and Paje files, and says what it had to repair.

use super::destination::Destination;
use super::format::Format;
use super::options::Options;
use super::paje;
use super::pipeline::Output;
use super::window::Window;
use crate::diagnostics::Warn;
use crate::text::escape::Printable;
use crate::text::time::{NANOSECONDS_PER_SECOND, decimal};
use std::cmp::Reverse;
use std::ops::Range;
use tracekit_core::dictionary::CodeNames;
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::timeline::{TimelineWriter, Warnings};
use tracekit_core::views::{self, Inputs, View};
use tracekit_core::{Cause, Error};

/// Of the spans that often lack their ends, this many are named.
const NAMED_SPANS: usize = 3;
/// Fewer events than this may well come within one tick of a slow clock.
const TIMELESS_EVENTS: u64 = 100;

pub struct Converter {
    /// Takes records directly, too.
    pub writer: TimelineWriter<Window>,
    origin: u64,
    warn: Warn,
    /// How often each span lacked its end.
    unended: Vec<(Reverse<u64>, Vec<u8>)>,
    /// The moved times that have had a warning of their own.
    reported_moves: u64,
}

impl Converter {
    pub(super) fn new(output: Window, origin: u64, warn: &Warn) -> Result<Self, Cause> {
        let writer = TimelineWriter::new(output, origin, Heap::GLOBAL)?;
        Ok(Self { writer, origin, warn: warn.clone(), unended: Vec::new(), reported_moves: 0 })
    }

    /// With no `view`, the first events decide. A corrupt input is reported to `inputs`, and the others go on.
    pub fn add_trace<S: Source>(
        &mut self,
        merge: &mut Merge<'_, S>,
        view: Option<View>,
        code: &mut dyn CodeNames,
        inputs: &mut dyn Inputs<S>,
    ) -> Result<views::Outcome, Cause> {
        // Once is usual, in a program that was stopped.
        let mut on_unended = |name: &[u8], count: u64| {
            self.unended.extend((count > 1).then(|| (Reverse(count), name.to_vec())));
        };
        let outcome = views::convert_naming(merge, &mut self.writer, view, code, &mut on_unended, inputs)?;
        // A container may end one tick after its last event.
        if outcome.events >= TIMELESS_EVENTS && self.writer.latest_time() <= 1 {
            (self.warn)(format_args!("all events have the same time: the recorder's clock did not run"));
        }
        Ok(outcome)
    }

    /// Completes the output, and warns of what was repaired.
    pub fn finish(&mut self) -> Result<Warnings, Cause> {
        let counts = self.writer.finish()?;
        let mut unreported = counts;
        unreported.moved_times -= self.reported_moves;
        unreported.describe(|sentence| (self.warn)(format_args!("{}", Printable(sentence))));
        self.unended.sort();
        for (Reverse(count), name) in self.unended.iter().take(NAMED_SPANS) {
            (self.warn)(format_args!("the span \"{}\" lacks its end {count} times", Printable(name)));
        }
        Ok(counts)
    }

    /// `origin` is the time that is shown as zero, and `window` is in ticks since then.
    pub fn open(
        format: Format,
        destination: Destination,
        options: &Options,
        origin: u64,
        window: Range<u64>,
    ) -> Result<Self, Cause> {
        Self::new(
            Window::new(Output::Here(format.open(destination, options)?), window),
            origin,
            &options.warn,
        )
    }

    /// A Paje file keeps its own times, which are read as nanoseconds.
    pub fn takes_paje(&self) -> bool {
        (self.writer.ticks_per_second(), self.origin) == (NANOSECONDS_PER_SECOND, 0)
    }

    /// `name` is what warnings call the source.
    pub fn add_paje(&mut self, source: &mut impl Source, name: &str) -> Result<paje::Outcome, Error> {
        let moved_before = self.writer.warnings().moved_times;
        let read = paje::read(source, name, &self.warn, &mut self.writer);
        self.reported_moves += self.writer.warnings().moved_times - moved_before;
        read
    }

    /// For a finished timeline. The arguments are what the user calls the window's start and end.
    pub fn warn_if_missed(&mut self, [from, to]: [&str; 2]) {
        let rate = u128::from(self.writer.ticks_per_second());
        let seconds = |ticks: u64| {
            let nanoseconds = u128::from(ticks) * u128::from(NANOSECONDS_PER_SECOND) / rate;
            decimal(nanoseconds.try_into().unwrap_or(u64::MAX), 9)
        };
        let window = self.writer.output_mut();
        if let Some(end) = window.early_end() {
            (self.warn)(format_args!("the trace ends at {} s, before {from}", seconds(end)));
        }
        if let Some(start) = window.late_start() {
            (self.warn)(format_args!("the trace starts at {} s, after {to}", seconds(start)));
        }
    }
}
