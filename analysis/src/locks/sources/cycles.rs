//! Deadlocks and lock-order inversions. Both are cycles of steps, each "holds this lock, and asks for that".

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

/// Searching is slow in a large graph, and nobody reads more.
const MAX_CYCLES: usize = 100;
/// In one search. Without gates there is at most one for each request.
const MAX_PATHS: usize = 200_000;

/// A lock that is held or asked for. The numbers are the source's own, and are only compared.
#[derive(Clone, Copy)]
pub struct Claim {
    /// Tells this lock from all others, also from earlier ones at its address.
    pub lifetime: u64,
    pub is_shared: bool,
    pub site: u64,
    pub stack: u64,
}

pub struct Step {
    pub held: Claim,
    pub wanted: Claim,
    /// The other locks that were held.
    pub gates: Vec<Claim>,
    pub blocks_only_readers: bool,
}

impl Step {
    /// Whether a third lock lets only one of the two be under way at a time.
    fn excludes(&self, other: &Self) -> bool {
        let shuts_out = |own: &Self, other: &Self| {
            own.gates.iter().any(|gate| {
                let mut held = other.gates.iter().chain([&other.held]);
                held.any(|held| held.lifetime == gate.lifetime && !(held.is_shared && gate.is_shared))
            })
        };
        shuts_out(self, other) || shuts_out(other, self)
    }
}

/// A lock's lifetime, and whether it is asked for as a reader.
type Request = (u64, bool);
/// Each edge has the positions of its steps.
type Graph = DiGraphMap<Request, Vec<usize>>;

/// The positions of the steps in each cycle. Steps that are alike, in their locks' sites and their stacks,
/// are shown only once, but every kind of step that is in any cycle is in one of those returned.
pub fn find(steps: &[Step]) -> Vec<Vec<usize>> {
    let mut graph = Graph::new();
    for (position, Step { held, wanted, blocks_only_readers, .. }) in steps.iter().enumerate() {
        let is_in_the_way =
            |&of_reader: &bool| if of_reader { !held.is_shared } else { !blocks_only_readers };
        for by_reader in [false, true].into_iter().filter(is_in_the_way) {
            let (from, to) = ((held.lifetime, by_reader), (wanted.lifetime, wanted.is_shared));
            match graph.edge_weight_mut(from, to) {
                Some(positions) => positions.push(position),
                None => _ = graph.add_edge(from, to, vec![position]),
            }
        }
    }
    let components = kosaraju_scc(&graph).into_iter().enumerate();
    let component: HashMap<Request, usize> = components
        .flat_map(|(number, members)| members.into_iter().map(move |member| (member, number)))
        .collect();

    let likeness =
        |position: usize| [steps[position].held, steps[position].wanted].map(|lock| (lock.site, lock.stack));
    let (mut shown, mut cycles) = (HashSet::new(), Vec::new());
    for (from, to, positions) in graph.all_edges().filter(|(from, to, _)| component[from] == component[to]) {
        let mut unshown = positions.iter().filter(|&&position| !shown.contains(&likeness(position)));
        if cycles.len() < MAX_CYCLES
            && let Some(cycle) = unshown.find_map(|&first| shortest_cycle(steps, &graph, first, (from, to)))
        {
            shown.extend(twins(steps, &graph, &cycle).map(likeness));
            cycles.push(cycle);
        }
    }
    cycles
}

/// The steps that have the same two locks as one of a cycle's.
fn twins<'a>(steps: &'a [Step], graph: &'a Graph, cycle: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
    let befores = cycle.iter().cycle().skip(cycle.len() - 1);
    let request = |&position: &usize| (steps[position].wanted.lifetime, steps[position].wanted.is_shared);
    befores
        .zip(cycle)
        .flat_map(move |(before, step)| graph.edge_weight(request(before), request(step)))
        .flatten()
        .copied()
}

/// One that starts with that step, and whose steps can all be under way at once.
fn shortest_cycle(
    steps: &[Step],
    graph: &Graph,
    first: usize,
    (from, to): (Request, Request),
) -> Option<Vec<usize>> {
    let gates_of = |path: &[usize]| -> BTreeSet<Request> {
        path.iter()
            .flat_map(|&position| &steps[position].gates)
            .map(|gate| (gate.lifetime, gate.is_shared))
            .collect()
    };
    let (mut paths, mut seen) = (VecDeque::from([(to, vec![first])]), HashSet::new());
    while let Some((end, path)) = paths.pop_front().filter(|_| seen.len() < MAX_PATHS) {
        if end == from {
            return Some(path);
        }
        for (_, next, positions) in graph.edges(end) {
            for &position in positions {
                if path.iter().any(|&earlier| steps[earlier].excludes(&steps[position])) {
                    continue;
                }
                let longer = [&path[..], &[position]].concat();
                if next != to && seen.insert((next, gates_of(&longer))) || next == from {
                    paths.push_back((next, longer));
                }
            }
        }
    }
    None
}
