//! Adds up a timeline's stacks, for a profile or a summary.

use crate::diagnostics::Warn;
use crate::profile::{Sample, Sums, Weight};
use crate::symbolizer::{CallTree, NodeId};
use crate::text::units::counted;
use crate::timeline::model::{Event, Fields, Label};
use crate::timeline::options::Selection;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::BuildHasher;
use tracekit_core::timeline::{StackField, size_field};

/// What can make a profile. They count different things, so only the first that a trace has is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    InstantsWithStacks,
    SpansWithStacks,
    /// Sampled program counters, in a trace of tasks. They say more than who ran.
    ProgramCounters,
    NestedSpans,
    InstantsWithCode,
}

pub struct Samples {
    selection: Selection,
    /// The first that has been met. Only its samples are kept.
    source: Option<Source>,
    /// Until the end, a root is the id of the event's label, unless that tells nothing more than the stack does.
    samples: Vec<Sample>,
    /// In `samples`, by root and stack.
    positions: HashTable<u32>,
    hasher: RandomState,
    names: HashMap<u32, String>,
    /// The events whose weight was no number from 0 up.
    unweighed: u64,
    has_schedule: bool,
}

/// Its stack in the call tree, and what it was made from.
pub fn stack_in(fields: Fields<'_>) -> Option<(NodeId, StackField)> {
    let (position, kind) = fields.list.stack_field.get()?;
    Some((fields.get(position)?.count()? as NodeId, kind))
}

impl Samples {
    pub fn new(selection: Selection) -> Self {
        let (source, samples, positions, hasher, names, unweighed) = Default::default();
        Self { selection, source, samples, positions, hasher, names, unweighed, has_schedule: false }
    }

    pub fn is_weighted(&self) -> bool {
        self.selection.weight.is_some()
    }

    /// The trace tells which task or interrupt runs.
    pub fn expect_schedule(&mut self) {
        self.has_schedule = true;
    }

    pub fn add_event(&mut self, event: &Event<'_>) {
        let Some((stack, kind)) = stack_in(event.fields) else { return };
        let source = match kind {
            StackField::Stack => Source::InstantsWithStacks,
            StackField::NamingCode if self.has_schedule => Source::ProgramCounters,
            _ => Source::InstantsWithCode,
        };
        self.add(source, event.label, kind != StackField::NamingCode, stack, &[event.fields], 1);
    }

    /// `fields` are those of its beginning and its end.
    pub fn add_span(&mut self, label: &Label, fields: [Fields<'_>; 2], duration: u64) {
        if let Some((stack, _)) = stack_in(fields[0]) {
            self.add(Source::SpansWithStacks, label, true, stack, &fields, duration);
        }
    }

    pub fn add(
        &mut self,
        source: Source,
        label: &Label,
        is_named: bool,
        stack: NodeId,
        fields: &[Fields<'_>],
        usual_weight: u64,
    ) {
        if self.selection.event.as_ref().is_some_and(|wanted| **wanted != *label.name) {
            return;
        }
        let Some(weight) = self.weight_in(fields, usual_weight) else { return };
        match self.source {
            Some(kept) if kept < source => return,
            Some(kept) if kept == source => {}
            _ => (self.source, self.samples, self.positions) = (Some(source), Vec::new(), HashTable::new()),
        }
        if is_named {
            self.names.entry(label.id as u32).or_insert_with(|| label.name.to_string());
        }
        let sums = self.sums_of(is_named.then_some(label.id as u32), stack);
        (sums.count, sums.weight) = (sums.count + 1, sums.weight + u128::from(weight));
    }

    fn sums_of(&mut self, root: Option<u32>, stack: NodeId) -> &mut Sums {
        let Self { samples, positions, hasher, .. } = self;
        let key_at = |&position: &u32| (samples[position as usize].root, samples[position as usize].stack);
        let entry = positions.entry(
            hasher.hash_one((root, stack)),
            |at| key_at(at) == (root, stack),
            |at| hasher.hash_one(key_at(at)),
        );
        let add = || {
            samples.push(Sample { stack, root, sums: Sums::default() });
            samples.len() as u32 - 1
        };
        let position = *entry.or_insert_with(add).get();
        &mut samples[position as usize].sums
    }

    fn weight_in(&mut self, fields: &[Fields<'_>], usual: u64) -> Option<u64> {
        let Some(wanted) = &self.selection.weight else { return Some(usual) };
        let (fields, position) = fields
            .iter()
            .find_map(|own| Some((own, own.list.names.iter().position(|name| name == wanted)?)))?;
        let is_stack = fields.list.stack_field.get().is_some_and(|stack| stack.0 == position);
        let weight = fields.get(position)?.count().filter(|_| !is_stack);
        self.unweighed += u64::from(weight.is_none());
        weight
    }

    /// Events of several names each get theirs as the outermost frame.
    pub fn finish(&mut self, tree: &mut CallTree, warn: &Warn) -> (Weight, Vec<Sample>) {
        let (source, mut samples) = (self.source.take(), std::mem::take(&mut self.samples));
        self.positions = HashTable::new();
        let has_roots = samples.iter().any(|sample| sample.root != samples[0].root);
        for sample in &mut samples {
            let root = sample.root.filter(|_| has_roots).map(|label| tree.label(&self.names[&label]));
            *sample = Sample { root, ..Sample::new(sample.stack, sample.sums, tree) };
        }
        self.warn_of_selection(source.is_none(), warn);
        let weight = match (self.selection.weight.as_deref(), source) {
            (Some(name), _) if size_field(&[name.as_bytes()]).is_some() => Weight::new(name, "bytes"),
            (Some(name), _) => Weight::new(name, if name.ends_with("_ns") { "nanoseconds" } else { "count" }),
            (None, Some(Source::SpansWithStacks | Source::NestedSpans)) => Weight::new("time", "nanoseconds"),
            (None, _) => Weight::new("samples", "count"),
        };
        (weight, samples)
    }

    fn warn_of_selection(&self, is_empty: bool, warn: &Warn) {
        match (&self.selection.event, &self.selection.weight) {
            (_, Some(field)) if self.unweighed > 0 => {
                warn(format_args!(
                    "left out {} whose \"{field}\" is no number from 0 up",
                    counted(self.unweighed, "event")
                ));
            }
            _ if !is_empty => {}
            (Some(event), Some(field)) => warn(format_args!(
                "no stack, sample or span is named \"{event}\" and has a field \"{field}\""
            )),
            (Some(event), None) => warn(format_args!("no stack, sample or span is named \"{event}\"")),
            (None, Some(field)) => warn(format_args!("no stack, sample or span has a field \"{field}\"")),
            (None, None) => {}
        }
    }
}
