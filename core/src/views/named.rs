//! Self-describing traces: spans, instants, counters and flows, by the names that they were given.

mod converter;
mod cpus;
mod plain_events;
mod recent;
mod schedule;
mod spans;
mod tracks;

use super::interpreter::Interpreter;
use crate::dictionary::{CodeNames, Decoded, Labels};
use crate::io::Source;
use crate::merge::{MergedRef, is_hello};
use crate::rastro::Merged;
use crate::recorder::vocabulary::{LOST, TIME, is_description};
use crate::recorder::{Loss, TrackKind};
use crate::timeline::{Extras, Timeline, TimelineWriter, ValueKind};
use crate::{Cause, Event, Value};
use converter::Converter;
use schedule::Schedule;
use tracks::Site;

/// The kind of trace that the lock agent records.
const LOCK_TRACE: &[u8] = b"locks";

pub(super) struct NamedView<'a> {
    on_unended: &'a mut dyn FnMut(&[u8], u64),
    code: &'a mut dyn CodeNames,
    labels: Labels,
    converter: Converter,
}

impl<'a> NamedView<'a> {
    pub fn new<T: Timeline>(
        timeline: &mut TimelineWriter<T>,
        code: &'a mut dyn CodeNames,
        on_unended: &'a mut dyn FnMut(&[u8], u64),
    ) -> Result<Self, Cause> {
        let (converter, mut labels) = (Converter::new(timeline)?, Labels::new(timeline.heap())?);
        labels.keeps_stacks = timeline.output_mut().takes_stacks();
        Ok(Self { on_unended, code, labels, converter })
    }
}

impl Interpreter for NamedView<'_> {
    fn starts_the_clock(kind: u16) -> bool {
        !is_description(kind) && kind != LOST && kind != TIME
    }

    #[inline(always)]
    fn event<T: Timeline, S: Source>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: MergedRef<'_, S>,
    ) -> Result<(), Cause> {
        match self.converter.plain(timeline, time, &merged) {
            Some(outcome) => outcome,
            None => self.any_event(timeline, time, merged.get()),
        }
    }

    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        let Converter { tracks, dictionary, .. } = &mut self.converter;
        tracks.finish(timeline, time)?;
        tracks.unended().for_each(|(name, count)| (self.on_unended)(dictionary.text(name), count));
        Ok(())
    }
}

impl NamedView<'_> {
    #[inline(never)]
    fn any_event<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: Merged<'_>,
    ) -> Result<(), Cause> {
        let converter = &mut self.converter;
        let (emitter, decoded) = converter.dictionary.read(&merged, self.code, &mut self.labels)?;
        let site = Site { time, input: emitter.input, origin: merged.origin, emitter };
        if !matches!(decoded, Decoded::Declared(_)) {
            converter.tracks.forget_recent();
        }
        match decoded {
            Decoded::Description if begins_a_lock_trace(&merged.event) => {
                converter.lock_inputs.set(site.input, ())
            }
            Decoded::Description => Ok(()),
            Decoded::Unknown => converter.unknown(timeline, &site, &merged),
            Decoded::Declared(declared) => {
                converter.declared(timeline, &site, merged.event.kind, &declared, self.code)
            }
            Decoded::Kernel(event, declared) => {
                converter.declared(timeline, &site, merged.event.kind, &declared, self.code)?;
                converter.with_schedule(timeline, site, |schedule, scene| schedule.kernel(scene, event))
            }
            // It gets a new track when it next runs.
            Decoded::Named(TrackKind::Task, task, _)
                if converter.tracks.is_renamed(&converter.dictionary, &site, task) =>
            {
                Ok(())
            }
            Decoded::Named(kind, id, name) => match converter.tracks.existing(emitter.process, kind, id) {
                // A track's name is fixed once it has a container.
                Some(container) => {
                    let value = converter.value(timeline, converter.event_type, (name, ValueKind::Plain))?;
                    timeline.event(time, container, value, Extras::NONE)
                }
                None => Ok(()),
            },
            Decoded::Lost(count, loss) => {
                let lost = &mut timeline.warnings_mut().lost_events;
                *lost = lost.saturating_add(count);
                // One event, or a handler's, can be lost with the spans around them whole.
                if !matches!(
                    loss,
                    Some(Loss::Interrupted | Loss::TooLarge | Loss::Mismatched | Loss::Undeclared)
                ) {
                    converter.forget(timeline, site)?;
                }
                let cause = Value::Text(loss.map_or("unknown", Loss::message).as_bytes());
                let names = (converter.dictionary.intern(b"count")?, converter.dictionary.intern(b"cause")?);
                converter.notice(
                    timeline,
                    &site,
                    (b"lost events", ValueKind::Loss),
                    &[(names.0, Value::U64(count)), (names.1, cause)],
                )
            }
            Decoded::Restart => {
                converter.forget(timeline, site)?;
                converter.notice(timeline, &site, (b"restart", ValueKind::Plain), &[])
            }
            Decoded::Switch(task, priority) => converter
                .with_schedule(timeline, site, |schedule, scene| schedule.switch(scene, task, priority)),
            Decoded::Running(task) => {
                converter.with_schedule(timeline, site, |schedule, scene| schedule.restate(scene, task))
            }
            Decoded::Interrupt(number) => {
                converter.with_schedule(timeline, site, |schedule, scene| schedule.interrupt(scene, number))
            }
            Decoded::Return => converter.with_schedule(timeline, site, Schedule::end_interrupt),
            Decoded::End => {
                converter.with_schedule(timeline, site, Schedule::forget)?;
                converter.tracks.end_thread(timeline, &site)
            }
        }
    }
}

fn begins_a_lock_trace(event: &Event<'_>) -> bool {
    let mut texts = event.fields.clone().filter(|value| matches!(value, Value::Text(_)));
    is_hello(event) && texts.nth(1) == Some(Value::Text(LOCK_TRACE))
}
