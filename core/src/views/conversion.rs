//! Chooses a view, and feeds it the events of a merge.

use super::clock::Clock;
use super::inputs::Inputs;
use super::interpreter::Interpreter;
use super::{java, mpi, named, plain};
use crate::Cause;
use crate::dictionary::{CodeNames, NoCodeNames};
use crate::io::Source;
use crate::memory::hash_of;
use crate::merge::{is_hello, is_ring};
use crate::rastro::{Damage, Merge};
use crate::ticks::{WALL_CLOCK_SECONDS, rescale};
use crate::timeline::{PartDefinition, Timeline, TimelineWriter};

/// A way to show a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Java: a track per thread and per contended monitor.
    Threads,
    /// Java: a track per object.
    Objects,
    /// Java: a track per object, grouped by class.
    Classes,
    /// akypuera: a track per MPI rank, and an arrow per message.
    Mpi,
    /// Any trace: a track per file, and an instant per event.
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

/// Converts all that is left in `merge`, starting at the timeline's origin. With no `view`, the first
/// events decide. A damaged input is passed to `on_damage`, and the others go on.
pub fn convert<S: Source, T: Timeline>(
    merge: &mut Merge<'_, S>,
    timeline: &mut TimelineWriter<T>,
    view: Option<View>,
    mut on_damage: impl FnMut(Damage),
) -> Result<Outcome, Cause> {
    convert_naming(merge, timeline, view, &mut NoCodeNames, &mut |_, _| {}, &mut on_damage)
}

/// Like [`convert`], with names for the fields that are declared as code addresses. In the end,
/// `on_unended` gets the name of each recorded span whose end was missing, and how often it was.
#[doc(hidden)]
pub fn convert_naming<S: Source, T: Timeline>(
    merge: &mut Merge<'_, S>,
    timeline: &mut TimelineWriter<T>,
    view: Option<View>,
    code: &mut dyn CodeNames,
    on_unended: &mut dyn FnMut(&[u8], u64),
    inputs: &mut dyn Inputs<S>,
) -> Result<Outcome, Cause> {
    start_merge(merge, inputs)?;
    let view = view.unwrap_or_else(|| recognise(merge));
    if matches!(view, View::Threads | View::Objects | View::Classes) {
        merge.rank_inputs(java::tie_rank);
    }
    if timeline.output_mut().is_part() {
        timeline.output_mut().define_part(PartDefinition::Identity(identity_of(merge)));
    }
    let skipped_before = timeline.warnings_mut().skipped_events;
    let events = match view {
        View::Threads => run(java::thread_view(timeline)?, merge, timeline, inputs),
        View::Objects => run(java::object_view(timeline, false)?, merge, timeline, inputs),
        View::Classes => run(java::object_view(timeline, true)?, merge, timeline, inputs),
        View::Mpi => run(mpi::MpiView::new(timeline)?, merge, timeline, inputs),
        View::Plain => run(plain::PlainView::new(timeline)?, merge, timeline, inputs),
        View::Named => run(named::NamedView::new(timeline, code, on_unended)?, merge, timeline, inputs),
    }?;
    Ok(Outcome { view, events, skipped_events: timeline.warnings_mut().skipped_events - skipped_before })
}

fn start_merge<S: Source>(merge: &mut Merge<'_, S>, inputs: &mut dyn Inputs<S>) -> Result<(), Cause> {
    while let Err(damage) = merge.start() {
        report(damage, inputs)?;
    }
    Ok(())
}

fn report<S>(damage: Damage, inputs: &mut dyn Inputs<S>) -> Result<(), Cause> {
    if damage.error.cause == Cause::NoMemory {
        return Err(Cause::NoMemory);
    }
    inputs.report(damage);
    Ok(())
}

/// Applications own every type number, so a kind of trace needs most files to begin as its own do.
fn recognise<S: Source>(merge: &Merge<'_, S>) -> View {
    let is_most = |count: usize| count * 2 > merge.upcoming().count();
    if java::is_java(merge) {
        View::Threads
    } else if is_most(merge.upcoming().filter(|(_, event)| is_hello(event)).count()) {
        View::Named
    } else if is_most(merge.upcoming().filter(|(origin, event)| mpi::begins_a_file(origin, event)).count()) {
        View::Mpi
    } else {
        View::Plain
    }
}

/// Two parts share no file, so they differ in who wrote them or when.
fn identity_of<S: Source>(merge: &Merge<'_, S>) -> u64 {
    merge
        .upcoming()
        .fold(0, |hash, (origin, event)| hash_of((hash, origin.host(), origin.id1, origin.id2, event.ticks)))
}

/// A board's clock counts from its reset, which is a better zero than the first event that a capture happens to have.
fn counts_from_reset<S: Source>(merge: &Merge<'_, S>) -> bool {
    merge.upcoming().next().is_some()
        && merge.upcoming().all(|(origin, event)| {
            is_ring(origin) && rescale(event.ticks, event.ticks_per_second, 1) < WALL_CLOCK_SECONDS
        })
}

#[inline(never)]
fn run<I: Interpreter, S: Source, T: Timeline>(
    mut interpreter: I,
    merge: &mut Merge<'_, S>,
    timeline: &mut TimelineWriter<T>,
    inputs: &mut dyn Inputs<S>,
) -> Result<u64, Cause> {
    let keeps_clock = timeline.output_mut().is_part() || inputs.keeps_clock() || counts_from_reset(merge);
    let rates = (merge.ticks_per_second(), timeline.ticks_per_second());
    let (mut clock, mut events) = (Clock::new(rates, timeline.origin(), keeps_clock), 0);
    interpreter.expect_inputs(merge.input_count(), merge.origins())?;
    loop {
        start_merge(merge, inputs)?;
        let has_more = merge.for_each_event(
            #[inline(always)]
            |merged| {
                events += 1;
                let time = match clock.advance_quickly(merged.time) {
                    Some(time) => time,
                    None => {
                        clock.advance(merged.time, I::starts_the_clock(merged.kind), timeline.warnings_mut())
                    }
                };
                interpreter.event(timeline, time, merged)
            },
        )?;
        if !has_more {
            if !inputs.wait_for_more(merge, events)? {
                break;
            }
            start_merge(merge, inputs)?;
            interpreter.expect_inputs(merge.input_count(), merge.origins())?;
        }
    }
    interpreter.finish(timeline, clock.now())?;
    Ok(events)
}
