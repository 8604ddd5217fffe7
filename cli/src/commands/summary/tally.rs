//! Adds up a timeline by the names of its states, links, events and variables.
//!
//! A timeline does not say which of its states are waits or collections. The constants here are all that a summary
//! knows of any view, and they hold for the same trace in Paje too.

use super::durations::Durations;
use super::report::{EventRow, MessageRow, PlaceRow, Report, StateRow, Title, VariableRow};
use crate::drawing::{
    Container, Drawing, Event, Field, Fields, LOST_EVENTS, Label, Level, State, Totals, entry_for, path_of,
};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::io::{self, Write};
use std::rc::Rc;

/// A state of this type, or on a container of this type, is one thread that waits for the container.
const MONITOR_STATE_TYPE: &str = "Monitor State";
const MONITOR_TYPE: &str = "Monitor";
/// A state of this name is a wait for the lock in this field.
const WAIT: (&str, &str) = ("wait", "lock");
const COLLECTION: &str = "Garbage Collection";
/// A link's size is in one of these fields.
const SIZE_FIELDS: [&str; 2] = ["size", "bytes"];

type Format = fn(&mut dyn Write, Report, usize) -> io::Result<()>;
type ByLabel<T> = Vec<Option<(Rc<Label>, T)>>;

pub struct Tally {
    format: Format,
    rows: usize,
    /// With their self time.
    states: ByLabel<(Durations, u64)>,
    /// With their bytes.
    links: ByLabel<(Durations, Option<u64>)>,
    events: ByLabel<u64>,
    variables: ByLabel<Levels>,
    blocked: Places,
    collections: Places,
    lost_events: u64,
}

#[derive(Default)]
struct Levels {
    count: u64,
    min: f64,
    max: f64,
    /// Weighted by time.
    mean: f64,
    time: f64,
}

/// By a container, and for what is inside it a name.
#[derive(Default)]
struct Places(HashMap<(u32, Option<String>), Place>);

struct Place {
    container: Option<Rc<Container>>,
    durations: Durations,
    longest: Option<u64>,
    fields: serde_json::Map<String, serde_json::Value>,
}

fn tally_of<'a, T: Default>(table: &'a mut ByLabel<T>, label: &Rc<Label>) -> &'a mut T {
    &mut entry_for(table, label).get_or_insert_with(|| (label.clone(), T::default())).1
}

/// The heaviest first, and otherwise in the order of definition.
fn rows_of<T, R>(table: &ByLabel<T>, row: impl Fn(Title, &T) -> R, weight: impl Fn(&R) -> u64) -> Vec<R> {
    let title = |label: &Label| Title { type_name: label.type_name.to_string(), name: label.name.clone() };
    let mut rows: Vec<R> = table.iter().flatten().map(|(label, tally)| row(title(label), tally)).collect();
    rows.sort_by_key(|row| Reverse(weight(row)));
    rows
}

impl Places {
    fn add<'a>(
        &mut self,
        container: Option<&Rc<Container>>,
        name: Option<String>,
        duration: u64,
        fields: impl Iterator<Item = (&'a str, Field<'a>)>,
    ) {
        let place =
            self.0.entry((container.map_or(0, |container| container.id), name)).or_insert_with(|| {
                let (durations, longest, fields) = Default::default();
                Place { container: container.cloned(), durations, longest, fields }
            });
        place.durations.add(duration);
        if place.longest < Some(duration) {
            place.longest = Some(duration);
            place.fields = fields.map(|(name, field)| (name.into(), serde_json::json!(field))).collect();
        }
    }

    fn into_rows(self) -> Vec<PlaceRow> {
        let row = |((_, name), place): ((u32, Option<String>), Place)| {
            let (parent, name) = match (place.container.as_deref(), name) {
                (Some(own), None) => (own.parent.as_deref(), own.name.clone()),
                (around, name) => (around, name.unwrap_or_default()),
            };
            PlaceRow {
                name,
                parent: path_of(parent),
                parent_name: parent.map(|parent| parent.name.clone()),
                fields: place.fields,
                spread: place.durations.spread(),
            }
        };
        let mut places: Vec<_> = self.0.into_iter().collect();
        places.sort_by(|a, b| a.0.cmp(&b.0));
        let mut rows: Vec<_> = places.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.spread.total_ns));
        rows
    }
}

impl Tally {
    /// `format` writes the report, with at most `rows` in each table.
    pub fn new(format: Format, rows: usize) -> Self {
        let (states, links, events, variables, blocked, collections) = Default::default();
        Self { format, rows, states, links, events, variables, blocked, collections, lost_events: 0 }
    }
}

impl Drawing for Tally {
    fn end_state(&mut self, _: &mut dyn Write, state: &State<'_>, end: u64, _: &Fields) -> io::Result<()> {
        let (container, own, duration) = (state.container, state.own, end - state.own.start);
        let (durations, self_time) = tally_of(&mut self.states, &own.label);
        durations.add(duration);
        *self_time = self_time.saturating_add(duration - own.nested_time);

        if *own.label.type_name == *MONITOR_STATE_TYPE || *container.type_name == *MONITOR_TYPE {
            self.blocked.add(
                Some(container),
                None,
                duration,
                container.fields.iter().chain(own.fields.iter()),
            );
        } else if own.label.name == COLLECTION {
            self.collections.add(Some(container), None, duration, own.fields.iter());
        } else if own.label.name == WAIT.0
            && let Some(lock) = own.fields.get(WAIT.1)
        {
            let others = own.fields.iter().filter(|field| !field.0.eq_ignore_ascii_case(WAIT.1));
            self.blocked.add(container.parent.as_ref(), Some(lock.to_string()), duration, others);
        }
        Ok(())
    }

    fn event(&mut self, _: &mut dyn Write, event: &Event<'_>) -> io::Result<()> {
        *tally_of(&mut self.events, event.label) += 1;
        if event.label.name == LOST_EVENTS {
            let count = event.fields.get("count").and_then(|field| field.count());
            // A gap of unknown size has a count of 0.
            self.lost_events = self.lost_events.saturating_add(count.unwrap_or(0).max(1));
        }
        Ok(())
    }

    fn level(
        &mut self,
        _: &mut dyn Write,
        &Level { label, ref span, value, .. }: &Level<'_>,
    ) -> io::Result<()> {
        let (levels, time) = (tally_of(&mut self.variables, label), (span.end - span.start) as f64);
        if levels.count == 0 {
            (levels.min, levels.max) = (value, value);
        }
        (levels.count, levels.time) = (levels.count + 1, levels.time + time);
        (levels.min, levels.max) = (levels.min.min(value), levels.max.max(value));
        let share = if levels.time > 0.0 { time / levels.time } else { 1.0 };
        levels.mean = (levels.mean * (1.0 - share) + value * share).clamp(levels.min, levels.max);
        Ok(())
    }

    fn link(&mut self, _: &mut dyn Write, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        let (durations, bytes) = tally_of(&mut self.links, start.label);
        durations.add(end.time - start.time);
        let size_at = |half: &Event<'_>| SIZE_FIELDS.iter().find_map(|name| half.fields.get(name)?.count());
        if let Some(size) = size_at(start).or_else(|| size_at(end)) {
            *bytes = Some(bytes.unwrap_or(0).saturating_add(size));
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write, totals: &Totals) -> io::Result<()> {
        let span = totals.span.clone().unwrap_or_default();
        let report = Report {
            version: 1,
            start_ns: span.start,
            end_ns: span.end,
            container_count: totals.containers,
            lost_event_count: self.lost_events,
            states: rows_of(
                &self.states,
                |title, (durations, self_ns)| StateRow {
                    title,
                    self_ns: *self_ns,
                    spread: durations.spread(),
                },
                |row| row.self_ns,
            ),
            blocked: std::mem::take(&mut self.blocked).into_rows(),
            collections: std::mem::take(&mut self.collections).into_rows(),
            messages: rows_of(
                &self.links,
                |title, (durations, bytes)| MessageRow { title, bytes: *bytes, spread: durations.spread() },
                |row| row.spread.count,
            ),
            events: rows_of(&self.events, |title, &count| EventRow { title, count }, |row| row.count),
            variables: rows_of(
                &self.variables,
                |title, &Levels { count, min, mean, max, .. }| VariableRow {
                    name: title.name,
                    count,
                    min,
                    mean,
                    max,
                },
                |row| row.count,
            ),
        };
        (self.format)(out, report, self.rows)
    }
}
