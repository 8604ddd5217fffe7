//! What a summary says. This is also its JSON.

use super::durations::Spread;
use crate::profile::{FunctionRow, Weight};
use crate::timeline::load::LoadReport;
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    pub container_count: u64,
    pub lost_event_count: u64,
    #[serde(flatten)]
    pub load: LoadReport,
    pub states: Vec<StateRow>,
    pub function_weight: Weight,
    pub function_total: u128,
    pub functions: Vec<FunctionRow>,
    pub blocked: Vec<LocationRow>,
    pub collections: Vec<LocationRow>,
    pub messages: Vec<MessageRow>,
    pub events: Vec<EventRow>,
    pub variables: Vec<VariableRow>,
}

#[derive(Serialize)]
pub struct Title {
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
    /// Whether the tables of tasks and interrupts have the same time.
    #[serde(skip)]
    pub is_load: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub idle: bool,
}

#[derive(Serialize)]
pub struct StateRow {
    #[serde(flatten)]
    pub title: Title,
    pub self_ns: u64,
    #[serde(flatten)]
    pub spread: Spread,
}

/// A lock, or a runtime that collects garbage.
#[derive(Serialize)]
pub struct LocationRow {
    pub name: String,
    /// The path of the container around it.
    pub parent: String,
    #[serde(skip)]
    pub parent_name: Option<String>,
    /// Those of the longest span, and of a monitor's container.
    pub fields: serde_json::Map<String, serde_json::Value>,
    #[serde(flatten)]
    pub spread: Spread,
}

#[derive(Serialize)]
pub struct MessageRow {
    #[serde(flatten)]
    pub title: Title,
    pub bytes: Option<u64>,
    #[serde(flatten)]
    pub spread: Spread,
}

#[derive(Serialize)]
pub struct EventRow {
    #[serde(flatten)]
    pub title: Title,
    pub count: u64,
}

#[derive(Serialize)]
pub struct VariableRow {
    pub name: String,
    pub count: u64,
    pub min: f64,
    pub mean: f64,
    pub max: f64,
}

pub fn write_json(out: &mut dyn Write, mut report: Report, rows: usize) -> io::Result<()> {
    report.load.tasks.truncate(rows);
    report.load.interrupts.truncate(rows);
    report.states.truncate(rows);
    report.functions.truncate(rows);
    report.blocked.truncate(rows);
    report.collections.truncate(rows);
    report.messages.truncate(rows);
    report.events.truncate(rows);
    report.variables.truncate(rows);
    serde_json::to_writer_pretty(&mut *out, &report)?;
    writeln!(out)
}
