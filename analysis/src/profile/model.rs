//! What every profile is.

use crate::symbolizer::{CallTree, LocationId, NodeId, ROOT};
use crate::text::escape::Printable;
use crate::text::units::{duration, size};
use foldhash::HashMap;
use serde::Serialize;
use std::cmp::Reverse;

pub struct Profile<'a> {
    pub tree: &'a CallTree,
    pub weight: Weight,
    /// A stack may come more than once.
    pub samples: Vec<Sample>,
}

/// What the weights measure, in pprof's words.
#[derive(Clone, Serialize)]
pub struct Weight {
    pub name: String,
    pub unit: String,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub stack: NodeId,
    /// A further, outermost frame.
    pub root: Option<LocationId>,
    pub sums: Sums,
}

/// Packed, since a trace may have several for each task.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
pub struct Sums {
    pub count: u64,
    pub weight: u128,
}

/// The weight in a function itself, and in it with all that it calls.
#[derive(Serialize)]
pub struct FunctionRow {
    pub name: String,
    #[serde(rename = "self")]
    pub own: u128,
    pub total: u128,
}

impl Weight {
    pub fn new(name: &str, unit: &str) -> Self {
        let [name, unit] = [name, unit].map(|text| Printable(text.as_bytes()).to_string());
        Self { name, unit }
    }

    /// An amount for people.
    pub fn show(&self, amount: u128) -> String {
        match (&*self.unit, u64::try_from(amount)) {
            ("nanoseconds", Ok(amount)) => duration(amount),
            ("bytes", Ok(amount)) => size(amount),
            ("count", _) => amount.to_string(),
            (unit, _) => format!("{amount} {unit}"),
        }
    }
}

impl Profile<'_> {
    pub fn total(&self) -> u128 {
        self.samples.iter().map(|sample| sample.sums.weight).sum()
    }

    /// The innermost first.
    pub fn path(&self, sample: &Sample) -> impl Iterator<Item = LocationId> {
        self.tree.path(sample.stack).chain(sample.root)
    }

    /// The heaviest first. A recursive function counts once in each stack.
    pub fn functions(&self) -> Vec<FunctionRow> {
        let mut by_name = HashMap::<&str, (u128, u128, usize)>::default();
        for (sample, number) in self.samples.iter().zip(1..) {
            for (depth, (function, _)) in self.tree.lines(self.path(sample)).enumerate() {
                let (own, total, latest) = by_name.entry(&function.name).or_default();
                *own += if depth == 0 { sample.sums.weight } else { 0 };
                *total += if std::mem::replace(latest, number) == number { 0 } else { sample.sums.weight };
            }
        }
        let mut rows: Vec<_> = by_name.into_iter().collect();
        rows.sort_unstable_by_key(|&(name, (own, total, _))| (Reverse((own, total)), name));
        rows.into_iter()
            .map(|(name, (own, total, _))| FunctionRow { name: name.into(), own, total })
            .collect()
    }
}

impl Sample {
    /// An empty stack gets a frame, so that its weight is seen.
    pub fn new(stack: NodeId, sums: Sums, tree: &mut CallTree) -> Self {
        let label = (stack == ROOT).then(|| tree.label("(no stack)"));
        Self { stack: label.map_or(stack, |label| tree.callee(ROOT, label)), root: None, sums }
    }
}
