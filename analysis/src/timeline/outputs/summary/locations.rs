//! Durations by where they were spent: at a lock, or in a runtime that collects garbage.

use super::durations::Durations;
use super::report::LocationRow;
use crate::timeline::model::{Container, Fields, path_of};
use foldhash::HashMap;
use serde_json::{Map, Value, json};
use std::cmp::Reverse;
use std::rc::Rc;

/// By a container, and for what is inside it a name.
#[derive(Default)]
pub struct Locations(HashMap<(u32, Option<String>), Location>);

struct Location {
    container: Option<Rc<Container>>,
    durations: Durations,
    longest: Option<u64>,
    fields: Map<String, Value>,
}

/// Leaves out the first `skipped`.
pub fn json_of(fields: Fields<'_>, skipped: usize) -> Map<String, Value> {
    fields.iter().skip(skipped).map(|(name, field)| (name.into(), json!(field))).collect()
}

impl Locations {
    /// `fields` is called only for the longest so far.
    pub fn add(
        &mut self,
        container: Option<&Rc<Container>>,
        name: Option<String>,
        duration: u64,
        fields: impl FnOnce() -> Map<String, Value>,
    ) {
        let location =
            self.0.entry((container.map_or(0, |container| container.id), name)).or_insert_with(|| {
                let (durations, longest, fields) = Default::default();
                Location { container: container.cloned(), durations, longest, fields }
            });
        location.durations.add(duration);
        if location.longest < Some(duration) {
            location.longest = Some(duration);
            location.fields = fields();
        }
    }

    pub fn into_rows(self) -> Vec<LocationRow> {
        let row = |((_, name), location): ((u32, Option<String>), Location)| {
            let (parent, name) = match (location.container.as_deref(), name) {
                (Some(own), None) => (own.parent.as_deref(), own.name.to_string()),
                (around, name) => (around, name.unwrap_or_default()),
            };
            LocationRow {
                name,
                parent: path_of(parent),
                parent_name: parent.map(|parent| parent.name.to_string()),
                fields: location.fields,
                spread: location.durations.spread(),
            }
        };
        let mut locations: Vec<_> = self.0.into_iter().collect();
        locations.sort_by(|a, b| a.0.cmp(&b.0));
        let mut rows: Vec<_> = locations.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.spread.total_ns));
        rows
    }
}
