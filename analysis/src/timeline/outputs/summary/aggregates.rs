//! Adds up a timeline by the labels of its states, links, events and variables. Only a label's kind makes it a wait, a
//! collection or a loss.

use super::durations::Durations;
use super::locations::{Locations, json_of};
use super::report::{EventRow, MessageRow, Report, StateRow, Title, VariableRow};
use crate::profile::Profile;
use crate::timeline::load::{Load, LoadReport};
use crate::timeline::model::{Container, Event, Interval, Label, OpenState, OwnedFields, Totals, entry_for};
use std::cmp::Reverse;
use std::rc::Rc;
use tracekit_core::timeline::ValueKind;

type ByLabel<T> = Vec<Option<(Rc<Label>, T)>>;

#[derive(Default)]
pub struct Aggregates {
    /// With their self time.
    states: ByLabel<(Durations, u64)>,
    /// With their bytes.
    links: ByLabel<(Durations, Option<u64>)>,
    events: ByLabel<u64>,
    variables: ByLabel<Values>,
    blocked: Locations,
    collections: Locations,
    lost_events: u64,
    /// Tasks and interrupts that run share one row of states.
    running: Option<Rc<Label>>,
}

#[derive(Default)]
struct Values {
    count: u64,
    min: f64,
    max: f64,
    /// Weighted by time.
    mean: f64,
    time: f64,
}

fn aggregate_of<'a, T: Default>(table: &'a mut ByLabel<T>, label: &Rc<Label>) -> &'a mut T {
    &mut entry_for(table, label).get_or_insert_with(|| (label.clone(), T::default())).1
}

/// The heaviest first, and otherwise in the order of definition.
fn rows_of<T, R>(table: &ByLabel<T>, row: impl Fn(Title, &T) -> R, weight: impl Fn(&R) -> u64) -> Vec<R> {
    let title = |label: &Label| Title {
        type_name: label.type_name.to_string(),
        name: label.name.to_string(),
        is_load: Load::counts(label.kind),
        idle: label.kind == ValueKind::Idle,
    };
    let mut rows: Vec<R> =
        table.iter().flatten().map(|(label, aggregate)| row(title(label), aggregate)).collect();
    rows.sort_by_key(|row| Reverse(weight(row)));
    rows
}

impl Aggregates {
    #[inline]
    pub fn add_state(
        &mut self,
        container: &Rc<Container>,
        state: &OpenState<Option<Box<OwnedFields>>>,
        end: u64,
    ) {
        let duration = end - state.start;
        let label = match state.label.kind {
            ValueKind::RunningTask | ValueKind::RunningInterrupt => {
                self.running.get_or_insert_with(|| state.label.clone())
            }
            _ => &state.label,
        };
        let (durations, self_time) = aggregate_of(&mut self.states, label);
        durations.add(duration);
        *self_time = self_time.saturating_add(duration - state.nested_time);
        if let Some(fields) = &state.data {
            self.add_location(container, state.label.kind, duration, fields);
        }
    }

    fn add_location(
        &mut self,
        container: &Rc<Container>,
        kind: ValueKind,
        duration: u64,
        fields: &OwnedFields,
    ) {
        fields.with(|fields| match (kind, fields.get(0)) {
            (ValueKind::LockWait, Some(lock)) => {
                self.blocked
                    .add(container.parent.as_ref(), Some(lock.to_string()), duration, || json_of(fields, 1));
            }
            (ValueKind::Contention, _) => self.blocked.add(Some(container), None, duration, || {
                let of_container = container.fields.iter().flat_map(|own| own.with(|own| json_of(own, 0)));
                of_container.chain(json_of(fields, 0)).collect()
            }),
            (ValueKind::Collection, _) => {
                self.collections.add(Some(container), None, duration, || json_of(fields, 0))
            }
            _ => {}
        });
    }

    pub fn add_event(&mut self, event: &Event<'_>) {
        *aggregate_of(&mut self.events, event.label) += 1;
        if event.label.kind == ValueKind::Loss {
            let count = event.fields.get(0).and_then(|field| field.count());
            // A gap of unknown size has a count of 0.
            self.lost_events = self.lost_events.saturating_add(count.unwrap_or(0).max(1));
        }
    }

    pub fn add_interval(&mut self, &Interval { ref label, ref span, value, .. }: &Interval) {
        let (values, time) = (aggregate_of(&mut self.variables, label), (span.end - span.start) as f64);
        if values.count == 0 {
            (values.min, values.max) = (value, value);
        }
        (values.count, values.time) = (values.count + 1, values.time + time);
        (values.min, values.max) = (values.min.min(value), values.max.max(value));
        let share = if values.time > 0.0 { time / values.time } else { 1.0 };
        values.mean = (values.mean * (1.0 - share) + value * share).clamp(values.min, values.max);
    }

    pub fn add_link(&mut self, start: &Event<'_>, end: &Event<'_>) {
        let (durations, bytes) = aggregate_of(&mut self.links, start.label);
        durations.add(end.time - start.time);
        let size_at = |half: &Event<'_>| half.fields.get(half.fields.list.size_field.get()?)?.count();
        if let Some(size) = size_at(start).or_else(|| size_at(end)) {
            *bytes = Some(bytes.unwrap_or(0).saturating_add(size));
        }
    }

    pub fn into_report(self, totals: &Totals, profile: &Profile<'_>, load: LoadReport) -> Report {
        let span = totals.span.clone().unwrap_or_default();
        Report {
            version: 1,
            start_ns: span.start,
            end_ns: span.end,
            container_count: totals.containers,
            lost_event_count: self.lost_events,
            load,
            states: rows_of(
                &self.states,
                |title, (durations, self_ns)| StateRow {
                    title,
                    self_ns: *self_ns,
                    spread: durations.spread(),
                },
                |row| row.self_ns,
            ),
            function_weight: profile.weight.clone(),
            function_total: profile.total(),
            functions: profile.functions(),
            blocked: self.blocked.into_rows(),
            collections: self.collections.into_rows(),
            messages: rows_of(
                &self.links,
                |title, (durations, bytes)| MessageRow { title, bytes: *bytes, spread: durations.spread() },
                |row| row.spread.count,
            ),
            events: rows_of(&self.events, |title, &count| EventRow { title, count }, |row| row.count),
            variables: rows_of(
                &self.variables,
                |title, &Values { count, min, mean, max, .. }| VariableRow {
                    name: title.name,
                    count,
                    min,
                    mean,
                    max,
                },
                |row| row.count,
            ),
        }
    }
}
