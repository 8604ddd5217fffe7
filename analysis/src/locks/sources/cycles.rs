//! Deadlocks and lock-order inversions. Both are cycles of steps, each "holds this lock, and asks for that".

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use std::collections::{HashMap, HashSet};

/// Searching is slow in a large graph, and nobody reads more.
const MAX_CYCLES: usize = 100;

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
    pub blocks_only_readers: bool,
}

/// A lock's lifetime, and whether it is asked for as a reader.
type Request = (u64, bool);

/// The positions of the steps in each cycle. Steps that are alike, in their locks' sites and their stacks,
/// start only one search, but every kind of step that is in any cycle is in one of those returned.
pub fn find(steps: &[Step]) -> Vec<Vec<usize>> {
    let mut graph = DiGraphMap::<Request, usize>::new();
    for (position, Step { held, wanted, blocks_only_readers }) in steps.iter().enumerate() {
        let is_in_the_way =
            |&of_reader: &bool| if of_reader { !held.is_shared } else { !blocks_only_readers };
        for by_reader in [false, true].into_iter().filter(is_in_the_way) {
            graph.add_edge((held.lifetime, by_reader), (wanted.lifetime, wanted.is_shared), position);
        }
    }
    let components = kosaraju_scc(&graph).into_iter().enumerate();
    let component: HashMap<Request, usize> = components
        .flat_map(|(number, members)| members.into_iter().map(move |member| (member, number)))
        .collect();

    let likeness =
        |position: usize| [steps[position].held, steps[position].wanted].map(|lock| (lock.site, lock.stack));
    let (mut shown, mut cycles) = (HashSet::new(), Vec::new());
    for (from, to, &position) in graph.all_edges().filter(|(from, to, _)| component[from] == component[to]) {
        if cycles.len() < MAX_CYCLES
            && !shown.contains(&likeness(position))
            && let Some((_, way_back)) = astar(&graph, to, |request| request == from, |_| 1, |_| 0)
        {
            let rest = way_back.windows(2).map(|pair| graph[(pair[0], pair[1])]);
            let cycle: Vec<usize> = [position].into_iter().chain(rest).collect();
            shown.extend(cycle.iter().map(|&position| likeness(position)));
            cycles.push(cycle);
        }
    }
    cycles
}
