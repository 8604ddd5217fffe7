//! A whole profile.

use super::comparison::{Change, compare};
use super::process::Process;
use std::collections::HashMap;

pub struct LockProfile {
    /// In the order that they started.
    pub processes: Vec<Process>,
    /// If it has been compared with a baseline.
    pub changes: Option<Vec<Change>>,
}

impl LockProfile {
    pub fn new(mut processes: Vec<Process>) -> Self {
        processes.sort_by_key(|process| process.started_ns);
        let mut seen = HashMap::new();
        for process in &mut processes {
            process.earlier_programs = *seen.entry(process.pid).and_modify(|count| *count += 1).or_default();
        }
        Self { processes, changes: None }
    }

    pub fn compare_with(&mut self, baseline: &Self) {
        self.changes = Some(compare(&baseline.processes, &self.processes));
    }

    /// Each starts with its process.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.processes.iter().flat_map(|process| {
            process.warnings.iter().map(|warning| format!("{}: {warning}", process.title()))
        })
    }
}
