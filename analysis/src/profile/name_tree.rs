//! A profile's stacks merged by their functions' names, for the formats that know no addresses.

use super::model::Profile;
use crate::symbolizer::Interned;

pub struct Node<'a> {
    pub name: &'a str,
    /// From 0 for an outermost function.
    pub depth: usize,
    pub own: u128,
    pub total: u128,
}

/// The caller of the outermost functions.
const NOBODY: u32 = u32::MAX;

/// Each node comes before its callees, which are in the order of their names. None has a total of 0.
pub fn merged_by_name<'a>(profile: &Profile<'a>) -> impl Iterator<Item = Node<'a>> {
    // A node is its caller and its name.
    let (mut names, mut nodes) = (Interned::default(), Interned::default());
    let samples = profile.samples.iter().filter(|sample| sample.sums.weight > 0);
    let innermost = Vec::from_iter(samples.clone().map(|sample| {
        let path: Vec<_> = profile.tree.lines(profile.path(sample)).map(|line| &*line.0.name).collect();
        path.into_iter().rev().fold(NOBODY, |caller, name| nodes.intern((caller, names.intern(name))))
    }));
    names.shrink();
    nodes.shrink();
    let mut totals = vec![0; nodes.items().len()];
    for (sample, mut node) in samples.zip(innermost) {
        while node != NOBODY {
            totals[node as usize] += sample.sums.weight;
            node = nodes[node].0;
        }
    }
    let mut sorted = Vec::from_iter(0..totals.len() as u32);
    sorted.sort_unstable_by_key(|&node| (nodes[node].0, names[nodes[node].1]));
    let outermost = sorted.partition_point(|&node| nodes[node].0 < NOBODY)..sorted.len();
    // For each depth, the positions in `sorted` that are still to come.
    let mut unvisited = vec![outermost];
    std::iter::from_fn(move || {
        while unvisited.pop_if(|positions| positions.start == positions.end).is_some() {}
        let (node, depth) = (sorted[unvisited.last_mut()?.next()?], unvisited.len() - 1);
        let [first, end] =
            [node, node + 1].map(|caller| sorted.partition_point(|&own| nodes[own].0 < caller));
        unvisited.push(first..end);
        let total = totals[node as usize];
        let own = total - sorted[first..end].iter().map(|&callee| totals[callee as usize]).sum::<u128>();
        Some(Node { name: names[nodes[node].1], depth, own, total })
    })
}
