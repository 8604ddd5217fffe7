//! Folded stacks, for flame graphs: `outer container;inner container;type;outer state;inner state nanoseconds`.

mod tree;

use crate::diagnostics::{Warn, write_failure};
use crate::timeline::destination::{Buffered, Destination};
use crate::timeline::model::{Model, Transition, entry_for, forward_definitions};
use foldhash::HashMap;
use std::io::Write;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange, Warnings,
};
use tree::{NameId, NodeId, ROOT, Tree};

/// Each line repeats its whole stack, so spans that never end would make the output grow with the square of their number.
const DEPTH_LIMIT: usize = 256;
/// Stands for all between the limit and the innermost state.
const OMITTED: &str = "(deeper states)";

pub struct Folded {
    /// A state keeps its node.
    model: Model<NodeId>,
    stacks: Stacks,
    out: Buffered,
}

struct Stacks {
    tree: Tree,
    /// The nodes of the containers that are alive and have had a state.
    containers: HashMap<u32, NodeId>,
    /// Each label's type name and name.
    labels: Vec<Option<[NameId; 2]>>,
    /// Until it has been used.
    warn: Option<Warn>,
}

impl Stacks {
    fn node_of(&mut self, state: &Transition<'_, NodeId>) -> NodeId {
        let (tree, label) = (&mut self.tree, &state.own.label);
        let [type_name, name] = *entry_for(&mut self.labels, label)
            .get_or_insert_with(|| [tree.intern(&label.type_name), tree.intern(&label.name)]);
        let parent = match state.around {
            [] => {
                let container = *self.containers.entry(state.container.id).or_insert_with(|| {
                    state.container.lineage().iter().fold(ROOT, |parent, each| {
                        let name = tree.intern(&each.name);
                        tree.child(parent, name)
                    })
                });
                tree.child(container, type_name)
            }
            [.., outer] if state.around.len() < DEPTH_LIMIT => outer.data,
            around => {
                if let Some(warn) = self.warn.take() {
                    let name = &label.name;
                    warn(format_args!(
                        "stacks deeper than {DEPTH_LIMIT} states are shortened, first at \"{name}\""
                    ));
                }
                let omitted = tree.intern(OMITTED);
                tree.child(around[DEPTH_LIMIT - 1].data, omitted)
            }
        };
        tree.child(parent, name)
    }
}

impl Folded {
    pub fn new(destination: Destination, ticks_per_second: u64, warn: &Warn) -> Result<Self, Cause> {
        let stacks = Stacks {
            tree: Tree::new(),
            containers: HashMap::default(),
            labels: Vec::new(),
            warn: Some(warn.clone()),
        };
        Ok(Self { model: Model::new(ticks_per_second, warn)?, stacks, out: destination.buffered() })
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
        self.stacks.containers.remove(&at.container);
        self.model.destroy_container(at).map(drop)
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(state) = self.model.state(at, change, extras)? else { return Ok(()) };
        if state.is_end {
            self.stacks.tree.add_time(state.own.data, state.time - state.own.start - state.own.nested_time);
        } else {
            state.own.data = self.stacks.node_of(&state);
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
        std::mem::replace(&mut self.stacks.tree, Tree::new()).write(&mut self.out).map_err(write_failure)?;
        self.flush(warnings)
    }
}
