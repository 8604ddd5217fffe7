//! Folded stacks, for flame graphs: `outer container;inner container;type;outer state;inner state nanoseconds`.

use crate::drawing::{Container, Drawing, Fields, State, Totals};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::io::{self, Write};
use tracekit_core::timeline::TypeId;

const ROOT: usize = 0;

pub struct Folded {
    /// A tree. Containers of one name share a node, so memory follows the distinct stacks.
    nodes: Vec<Node>,
    /// For each container and type, the node of the type and those of the open states.
    stacks: HashMap<u32, HashMap<TypeId, Vec<usize>>>,
}

#[derive(Default)]
struct Node {
    children: BTreeMap<String, usize>,
    self_time: u128,
}

impl Default for Folded {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], stacks: HashMap::default() }
    }
}

fn child(nodes: &mut Vec<Node>, parent: usize, name: &str) -> usize {
    nodes[parent].children.get(name).copied().unwrap_or_else(|| {
        let new = nodes.len();
        nodes.push(Node::default());
        nodes[parent].children.insert(name.into(), new);
        new
    })
}

impl Drawing for Folded {
    fn end_container(&mut self, container: &Container) {
        self.stacks.remove(&container.id);
    }

    fn begin_state(&mut self, _: &mut dyn Write, state: &State<'_>) -> io::Result<()> {
        let label = &state.own.label;
        let stack = self.stacks.entry(state.container.id).or_default().entry(state.of).or_insert_with(|| {
            let names = state.container.lineage().into_iter().map(|container| &*container.name);
            vec![
                names
                    .chain([&*label.type_name])
                    .fold(ROOT, |parent, name| child(&mut self.nodes, parent, name)),
            ]
        });
        stack.push(child(&mut self.nodes, stack[state.around.len()], &label.name));
        Ok(())
    }

    fn end_state(&mut self, _: &mut dyn Write, state: &State<'_>, end: u64, _: &Fields) -> io::Result<()> {
        if let Some(node) =
            self.stacks.get_mut(&state.container.id).and_then(|stacks| stacks.get_mut(&state.of)?.pop())
        {
            self.nodes[node].self_time += u128::from(end - state.own.start - state.own.nested_time);
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write, _: &Totals) -> io::Result<()> {
        // Stacks can be too deep for recursion.
        let (mut line, mut unvisited) = (String::new(), vec![(0, self.nodes[ROOT].children.iter())]);
        while let Some((prefix_len, children)) = unvisited.last_mut() {
            line.truncate(*prefix_len);
            let Some((name, &node)) = children.next() else {
                unvisited.pop();
                continue;
            };
            // The format has no way to quote its separator.
            line += &name.replace(';', ":");
            if self.nodes[node].self_time > 0 {
                writeln!(out, "{line} {}", self.nodes[node].self_time)?;
            }
            line.push(';');
            unvisited.push((line.len(), self.nodes[node].children.iter()));
        }
        Ok(())
    }
}
