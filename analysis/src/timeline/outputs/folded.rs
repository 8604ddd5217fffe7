//! Folded stacks, for flame graphs: `outer container;inner container;type;outer state;inner state nanoseconds`.

use crate::diagnostics::{Warn, write_failure};
use crate::timeline::destination::{Buffered, Destination};
use crate::timeline::model::{Model, Transition, forward_definitions};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::io::{self, Write};
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange, Warnings,
};

const ROOT: usize = 0;
/// Each line repeats its whole stack, so spans that never end would make the output grow with the square of their number.
const DEPTH_LIMIT: usize = 256;
/// Stands for all between the limit and the innermost state.
const OMITTED: &str = "(deeper states)";

pub struct Folded {
    /// A state keeps its node.
    model: Model<usize>,
    tree: Tree,
    out: Buffered,
}

/// Containers of one name share a node, so memory follows the distinct stacks.
struct Tree {
    nodes: Vec<Node>,
    /// By container, its node. Only those that have had a state are here.
    containers: HashMap<u32, usize>,
    /// Until it has been used.
    warn: Option<Warn>,
}

#[derive(Default)]
struct Node {
    children: BTreeMap<Box<str>, usize>,
    self_time: u128,
}

fn child(nodes: &mut Vec<Node>, parent: usize, name: &str) -> usize {
    nodes[parent].children.get(name).copied().unwrap_or_else(|| {
        let new = nodes.len();
        nodes.push(Node::default());
        nodes[parent].children.insert(name.into(), new);
        new
    })
}

impl Tree {
    fn node_of(&mut self, state: &Transition<'_, usize>) -> usize {
        let (nodes, label) = (&mut self.nodes, &state.own.label);
        let parent = match state.around {
            [] => {
                let container = *self.containers.entry(state.container.id).or_insert_with(|| {
                    state
                        .container
                        .lineage()
                        .iter()
                        .fold(ROOT, |parent, each| child(nodes, parent, &each.name))
                });
                child(nodes, container, &label.type_name)
            }
            [.., outer] if state.around.len() < DEPTH_LIMIT => outer.data,
            around => {
                if let Some(warn) = self.warn.take() {
                    warn(format_args!(
                        "stacks deeper than {DEPTH_LIMIT} states are shortened, first at \"{}\"",
                        label.name
                    ));
                }
                child(nodes, around[DEPTH_LIMIT - 1].data, OMITTED)
            }
        };
        child(nodes, parent, &label.name)
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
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

impl Folded {
    pub fn new(destination: Destination, ticks_per_second: u64, warn: &Warn) -> Result<Self, Cause> {
        let tree =
            Tree { nodes: vec![Node::default()], containers: HashMap::default(), warn: Some(warn.clone()) };
        Ok(Self { model: Model::new(ticks_per_second, warn)?, tree, out: destination.buffered() })
    }
}

impl Timeline for Folded {
    forward_definitions!();

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.model.create_container(at, parent, name, extras).map(drop)
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        self.tree.containers.remove(&at.container);
        self.model.destroy_container(at).map(drop)
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(state) = self.model.state(at, change, extras)? else { return Ok(()) };
        if state.is_end {
            self.tree.nodes[state.own.data].self_time +=
                u128::from(state.time - state.own.start - state.own.nested_time);
        } else {
            state.own.data = self.tree.node_of(&state);
        }
        Ok(())
    }

    fn event(&mut self, _: At, _: ValueId, _: Extras<'_>) -> Result<(), Cause> {
        Ok(())
    }

    fn variable(&mut self, _: At, _: VariableChange, _: f64, _: Extras<'_>) -> Result<(), Cause> {
        Ok(())
    }

    fn link(&mut self, _: At, _: LinkHalf, _: Extras<'_>) -> Result<(), Cause> {
        Ok(())
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.out.flush().map_err(write_failure)
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.tree.write(&mut self.out).map_err(write_failure)?;
        self.flush(warnings)
    }
}
