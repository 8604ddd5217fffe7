//! A timeline as a profile. A state's stack is its containers, its type, and the states around it.

use super::samples::{Samples, Source, stack_in};
use crate::diagnostics::Warn;
use crate::profile::{Profile, ProfileFormat};
use crate::symbolizer::{LocationId, NodeId, ROOT, SharedCallTree};
use crate::timeline::destination::Destination;
use crate::timeline::model::{Model, OwnedFields, Transition, entry_for, forward_definitions};
use crate::timeline::options::Options;
use foldhash::HashMap;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange, Warnings,
};

/// Formats repeat each whole stack, so spans that never end would make the output grow with the square of their number.
const DEPTH_LIMIT: usize = 256;
/// Stands for all between the limit and the innermost state.
const OMITTED: &str = "(deeper states)";

/// A state's node, and the fields of its beginning if they have a stack or may have a weight.
type Open = (NodeId, Option<Box<OwnedFields>>);

pub struct Profiler {
    model: Model<Open>,
    nesting: Nesting,
    samples: Samples,
    format: ProfileFormat,
    warn: Warn,
    out: Destination,
}

struct Nesting {
    tree: SharedCallTree,
    /// The nodes of the containers that are alive and have had a state.
    containers: HashMap<u32, NodeId>,
    /// Each label's type name and name.
    labels: Vec<Option<[LocationId; 2]>>,
    /// Until it has been used.
    warn: Option<Warn>,
}

impl Nesting {
    fn node_of(&mut self, state: &Transition<'_, Open>) -> NodeId {
        let (mut tree, label) = (self.tree.borrow_mut(), &state.own.label);
        let [type_name, name] = *entry_for(&mut self.labels, label)
            .get_or_insert_with(|| [tree.label(&label.type_name), tree.label(&label.name)]);
        let parent = match state.around {
            [] => {
                let container = *self.containers.entry(state.container.id).or_insert_with(|| {
                    state.container.lineage().iter().fold(ROOT, |parent, each| {
                        let name = tree.label(&each.name);
                        tree.callee(parent, name)
                    })
                });
                tree.callee(container, type_name)
            }
            [.., outer] if state.around.len() < DEPTH_LIMIT => outer.data.0,
            around => {
                if let Some(warn) = self.warn.take() {
                    let name = &label.name;
                    warn(format_args!(
                        "stacks deeper than {DEPTH_LIMIT} states are shortened, first at \"{name}\""
                    ));
                }
                let omitted = tree.label(OMITTED);
                tree.callee(around[DEPTH_LIMIT - 1].data.0, omitted)
            }
        };
        tree.callee(parent, name)
    }
}

impl Profiler {
    pub fn new(out: Destination, options: &Options, format: ProfileFormat) -> Result<Self, Cause> {
        let (warn, (containers, labels)) = (options.warn.clone(), Default::default());
        let nesting =
            Nesting { tree: options.call_tree.clone(), containers, labels, warn: Some(warn.clone()) };
        let (model, samples) =
            (Model::new(options.ticks_per_second, &warn)?, Samples::new(options.selection.clone()));
        Ok(Self { model, nesting, samples, format, warn, out })
    }
}

impl Timeline for Profiler {
    forward_definitions!();

    fn takes_stacks(&self) -> bool {
        true
    }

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
        self.nesting.containers.remove(&at.container);
        self.model.destroy_container(at).map(drop)
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(state) = self.model.state(at, change, extras)? else { return Ok(()) };
        match state.own.label.kind {
            // This time is also someone else's.
            ValueKind::Processor | ValueKind::Ready => return Ok(()),
            ValueKind::RunningTask | ValueKind::RunningInterrupt => self.samples.expect_schedule(),
            _ => {}
        }
        if !state.is_end {
            let keeps_fields = self.samples.is_weighted() || stack_in(state.fields).is_some();
            state.own.data = (
                self.nesting.node_of(&state),
                keeps_fields.then(|| Box::new(OwnedFields::new(state.fields))),
            );
            return Ok(());
        }
        let (own, duration) = (&*state.own, state.time - state.own.start);
        let self_time = duration - own.nested_time;
        match &own.data.1 {
            Some(beginning) => beginning.with(|beginning| {
                self.samples.add_span(&own.label, [beginning, state.fields], duration);
                self.samples.add(
                    Source::NestedSpans,
                    &own.label,
                    false,
                    own.data.0,
                    &[beginning, state.fields],
                    self_time,
                );
            }),
            None => self.samples.add(Source::NestedSpans, &own.label, false, own.data.0, &[], self_time),
        }
        Ok(())
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        self.samples.add_event(&self.model.event(at, value, extras)?);
        Ok(())
    }

    fn variable(&mut self, _: At, _: VariableChange, _: f64, _: Extras<'_>) -> Result<(), Cause> {
        Ok(())
    }

    fn link(&mut self, _: At, _: LinkHalf, _: Extras<'_>) -> Result<(), Cause> {
        Ok(())
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        Ok(())
    }

    fn finish(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        let mut tree = self.nesting.tree.borrow_mut();
        let (weight, samples) = self.samples.finish(&mut tree, &self.warn);
        tree.shrink();
        self.nesting.containers.shrink_to_fit();
        self.format.write(&Profile { tree: &tree, weight, samples }, &mut self.out)
    }
}
