//! A profile's stacks merged by their functions' names, for the formats that know no addresses.

use super::model::Profile;
use foldhash::HashMap;

pub struct Node<'a> {
    pub name: &'a str,
    /// From 0 for an outermost function.
    pub depth: usize,
    pub own: u128,
    pub total: u128,
}

/// Each node comes before its callees, which are in the order of their names. None has a total of 0.
pub fn merged_by_name<'a>(profile: &Profile<'a>) -> Vec<Node<'a>> {
    let (mut nodes, mut callees) = (Vec::new(), HashMap::<(Option<usize>, &str), usize>::default());
    for sample in profile.samples.iter().filter(|sample| sample.sums.weight > 0) {
        let names: Vec<_> =
            profile.tree.lines(profile.path(sample)).map(|(function, _)| &*function.name).collect();
        let mut caller = None;
        for (depth, &name) in names.iter().rev().enumerate() {
            let index = *callees.entry((caller, name)).or_insert_with(|| {
                nodes.push(Node { name, depth, own: 0, total: 0 });
                nodes.len() - 1
            });
            nodes[index].total += sample.sums.weight;
            caller = Some(index);
        }
        caller.inspect(|&innermost| nodes[innermost].own += sample.sums.weight);
    }
    let mut edges: Vec<_> = callees.into_iter().collect();
    edges.sort_unstable();
    let callees_of = |caller| {
        let range =
            edges.partition_point(|edge| edge.0.0 < caller)..edges.partition_point(|edge| edge.0.0 <= caller);
        edges[range].iter().rev().map(|edge| edge.1)
    };
    let (mut ordered, mut unvisited) = (Vec::with_capacity(nodes.len()), Vec::from_iter(callees_of(None)));
    while let Some(index) = unvisited.pop() {
        ordered.push(Node { ..nodes[index] });
        unvisited.extend(callees_of(Some(index)));
    }
    ordered
}
