//! Views give events their meaning, and draw them on a timeline.
//!
//! ```
//! use tracekit_core::timeline::{Paje, TimelineWriter};
//! use tracekit_core::{memory::Heap, rastro::Merge, views};
//! # use tracekit_core::rastro::{Encoder, Generation, Origin};
//! # let mut file = Vec::new();
//! # let mut encoder = Encoder::begin(&mut file, &Origin::new(Generation::G1, 1, 2, b"host")?, 0)?;
//! # (1..=3).try_for_each(|time| encoder.event(&mut file, time, 7, [].into_iter()))?;
//! # encoder.end(&mut file, 3)?;
//!
//! let mut merge = Merge::<&[u8]>::new(None, Heap::GLOBAL);
//! merge.add_slice(&file)?;
//! let mut paje = Vec::new();
//! let mut timeline = TimelineWriter::new(Paje::new(&mut paje, 1_000_000, Heap::GLOBAL)?, 0, Heap::GLOBAL)?;
//! let outcome = views::convert(&mut merge, &mut timeline, None, |damage| eprintln!("{}", damage.error))?;
//! timeline.finish()?;
//! assert_eq!((outcome.view, outcome.events), (views::View::Plain, 3));
//! # Ok::<(), tracekit_core::Cause>(())
//! ```

mod hosts;
mod java;
mod mpi;
mod named;
mod plain;

use crate::dictionary::{CodeNames, NoCodeNames, is_hello};
use crate::io::Source;
use crate::rastro::{Damage, Fields, Merge, Merged};
use crate::ticks::rescale;
use crate::timeline::{Timeline, TimelineWriter};
use crate::{Cause, Value};

/// A way to draw a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Java: a row per thread and per contended monitor.
    Threads,
    /// Java: a row per object.
    Objects,
    /// Java: a row per object, grouped by class.
    Classes,
    /// akypuera: a row per MPI rank, and an arrow per message.
    Mpi,
    /// Any trace: a row per file, and an instant per event.
    Plain,
    /// A self-describing trace: spans, instants, counters and flows, by name.
    Named,
}

/// What a conversion did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The view that was used.
    pub view: View,
    /// How many events were read.
    pub events: u64,
    /// How many of those the view had no use for.
    pub skipped_events: u64,
}

/// Draws all that is left in `merge`, starting at the timeline's origin. With no `view`, the first
/// events decide. A damaged input is passed to `on_damage`, and the others go on.
pub fn convert<S: Source, T: Timeline>(
    merge: &mut Merge<'_, S>,
    timeline: &mut TimelineWriter<T>,
    view: Option<View>,
    on_damage: impl FnMut(Damage),
) -> Result<Outcome, Cause> {
    convert_naming(merge, timeline, view, &mut NoCodeNames, on_damage)
}

/// Like [`convert`], with names for the fields that are declared as code addresses.
#[doc(hidden)]
pub fn convert_naming<S: Source, T: Timeline>(
    merge: &mut Merge<'_, S>,
    timeline: &mut TimelineWriter<T>,
    view: Option<View>,
    code: &mut dyn CodeNames,
    mut on_damage: impl FnMut(Damage),
) -> Result<Outcome, Cause> {
    let mut report = |damage: Damage| {
        if damage.error.cause == Cause::NoMemory {
            return Err(Cause::NoMemory);
        }
        on_damage(damage);
        Ok(())
    };
    while let Err(damage) = merge.start() {
        report(damage)?;
    }
    let view = view.unwrap_or_else(|| recognise(merge));
    if matches!(view, View::Threads | View::Objects | View::Classes) {
        merge.rank_inputs(java::tie_rank);
    }
    let (inputs, skipped_before) = (merge.input_count(), timeline.warnings_mut().skipped_events);
    let events = match view {
        View::Threads => run(java::thread_view(timeline, inputs)?, merge, timeline, report),
        View::Objects => run(java::object_view(timeline, inputs, false)?, merge, timeline, report),
        View::Classes => run(java::object_view(timeline, inputs, true)?, merge, timeline, report),
        View::Mpi => {
            let highest_rank = merge.origins().map(|origin| origin.id1).max().unwrap_or(0);
            run(mpi::MpiView::new(timeline, highest_rank)?, merge, timeline, report)
        }
        View::Plain => run(plain::PlainView::new(timeline, inputs)?, merge, timeline, report),
        View::Named => run(named::NamedView::new(timeline, code)?, merge, timeline, report),
    }?;
    Ok(Outcome { view, events, skipped_events: timeline.warnings_mut().skipped_events - skipped_before })
}

/// Applications own every type number, so a kind of trace needs most files to begin as its own do.
fn recognise<S: Source>(merge: &Merge<'_, S>) -> View {
    let is_most = |count: usize| count * 2 > merge.upcoming().count();
    if is_most(merge.upcoming().filter(|(origin, event)| java::begins_a_file(origin, event)).count()) {
        View::Threads
    } else if is_most(merge.upcoming().filter(|(_, event)| is_hello(event)).count()) {
        View::Named
    } else if is_most(merge.upcoming().filter(|(origin, event)| mpi::begins_a_file(origin, event)).count()) {
        View::Mpi
    } else {
        View::Plain
    }
}

/// One kind of trace.
trait Interpreter {
    /// Whether an event of this type may be the one at time zero.
    fn starts_the_clock(_kind: u16) -> bool {
        true
    }

    /// `time` never goes back.
    fn event<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: Merged<'_>,
    ) -> Result<(), Cause>;

    /// Destroys the view's containers.
    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause>;
}

fn run<I: Interpreter, S: Source, T: Timeline>(
    mut interpreter: I,
    merge: &mut Merge<'_, S>,
    timeline: &mut TimelineWriter<T>,
    mut report: impl FnMut(Damage) -> Result<(), Cause>,
) -> Result<u64, Cause> {
    let (from_rate, to_rate, origin) =
        (merge.ticks_per_second(), timeline.ticks_per_second(), timeline.origin());
    let (mut start, mut latest, mut time, mut events) = (None, 0, origin, 0);
    loop {
        let merged = match merge.next_event() {
            Ok(Some(merged)) => merged,
            Ok(None) => break,
            Err(damage) => {
                report(damage)?;
                continue;
            }
        };
        events += 1;
        if start.is_none() && I::starts_the_clock(merged.event.kind) {
            start = Some(merged.time);
        }
        if let Some(start) = start {
            // A recorder dates a module from when it may first have been there.
            if merged.time < latest && I::starts_the_clock(merged.event.kind) {
                timeline.warnings_mut().moved_times += 1;
            }
            latest = latest.max(merged.time);
            time = origin.saturating_add(rescale(latest - start, from_rate, to_rate));
        }
        interpreter.event(timeline, time, merged)?;
    }
    interpreter.finish(timeline, time)?;
    Ok(events)
}

/// An event's fields by kind, since schemas say "the second u32" and the stored order is not theirs.
#[derive(Default)]
struct Picked<'a> {
    ints: [u32; 4],
    int_count: usize,
    long: Option<u64>,
    text: Option<&'a [u8]>,
}

impl<'a> Picked<'a> {
    #[inline(always)]
    fn from(fields: Fields<'a>) -> Self {
        let mut picked = Self::default();
        let (mut ints, mut has_other_widths) = ([0; 4], false);
        let count = fields.small_integers(|position, width, number| {
            has_other_widths |= width & !4 != 0;
            if let Some(int) = ints.get_mut(position) {
                *int = number as u32;
            }
        });
        if let Some(int_count) = count.filter(|_| !has_other_widths) {
            return Self { ints, int_count, ..picked };
        }
        for value in fields {
            match value {
                Value::U32(int) => {
                    picked.ints.iter_mut().skip(picked.int_count).take(1).for_each(|place| *place = int);
                    picked.int_count += 1;
                }
                Value::U64(long) => picked.long = picked.long.or(Some(long)),
                Value::Text(text) => picked.text = picked.text.or(Some(text)),
                _ => {}
            }
        }
        picked
    }

    #[inline(always)]
    fn int(&self, position: usize) -> Option<u32> {
        self.ints.get(position).copied().filter(|_| position < self.int_count)
    }
}
