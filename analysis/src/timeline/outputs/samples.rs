//! Adds up a timeline's stacks, for a profile or a summary.

use crate::diagnostics::Warn;
use crate::profile::{Sample, Sums, Weight};
use crate::symbolizer::{CallTree, NodeId};
use crate::text::units::counted;
use crate::timeline::model::{Event, Fields, Label};
use crate::timeline::options::Selection;
use foldhash::{HashMap, HashSet};
use tracekit_core::timeline::{StackField, size_field};

/// What can make a profile. They count different things, so only the first that a trace has is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    InstantsWithStacks,
    SpansWithStacks,
    NestedSpans,
    InstantsWithCode,
}

pub struct Samples {
    selection: Selection,
    /// By the label's id, unless that tells nothing more than the stack does.
    sums: HashMap<(Source, Option<usize>, NodeId), Sums>,
    names: HashMap<usize, String>,
    /// The events whose weight was no number from 0 up.
    unweighed: u64,
}

/// Its stack in the call tree, and what it was made from.
pub fn stack_in(fields: Fields<'_>) -> Option<(NodeId, StackField)> {
    let (position, kind) = fields.list.stack_field.get()?;
    Some((fields.get(position)?.count()? as NodeId, kind))
}

impl Samples {
    pub fn new(selection: Selection) -> Self {
        let (sums, names, unweighed) = Default::default();
        Self { selection, sums, names, unweighed }
    }

    pub fn is_weighted(&self) -> bool {
        self.selection.weight.is_some()
    }

    pub fn add_event(&mut self, event: &Event<'_>) {
        let Some((stack, kind)) = stack_in(event.fields) else { return };
        let source =
            if kind == StackField::Stack { Source::InstantsWithStacks } else { Source::InstantsWithCode };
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
        if is_named {
            self.names.entry(label.id).or_insert_with(|| label.name.to_string());
        }
        let sums = self.sums.entry((source, is_named.then_some(label.id), stack)).or_default();
        (sums.count, sums.weight) = (sums.count + 1, sums.weight + u128::from(weight));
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
        let source = self.sums.keys().map(|key| key.0).min();
        let mut sums: Vec<_> = self.sums.drain().filter(|(key, _)| Some(key.0) == source).collect();
        sums.sort_unstable_by_key(|(key, _)| *key);
        let has_roots = sums.iter().map(|(key, _)| key.1).collect::<HashSet<_>>().len() > 1;
        let samples = sums.into_iter().map(|((_, label, stack), sums)| Sample {
            root: label.filter(|_| has_roots).map(|label| tree.label(&self.names[&label])),
            ..Sample::new(stack, sums, tree)
        });
        let samples = samples.collect();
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
