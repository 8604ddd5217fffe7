//! The open states of all containers.

use super::containers::Container;
use super::fields::Fields;
use super::names::Label;
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use tracekit_core::Cause;
use tracekit_core::timeline::{At, TypeId};

/// Up to this many stacks stay when they are empty.
const LEAST_SWEEP: usize = 1024;

pub struct OpenState<T> {
    pub label: Rc<Label>,
    pub start: u64,
    /// The time in states directly inside it, so far.
    pub nested_time: u64,
    /// What the output notes at its beginning, to have at its end.
    pub data: T,
}

/// A state's beginning or its end.
pub struct Transition<'a, T> {
    pub is_end: bool,
    pub container: &'a Rc<Container>,
    /// Each type has its own stack.
    pub of: TypeId,
    pub time: u64,
    /// Those that came with this beginning or end.
    pub fields: Fields<'a>,
    /// Outermost first.
    pub around: &'a [OpenState<T>],
    pub own: &'a mut OpenState<T>,
}

pub(super) struct Stack<T> {
    pub container: Rc<Container>,
    pub states: Vec<OpenState<T>>,
}

/// Empty stacks are swept away now and then, so memory follows the open states and not the containers.
pub(super) struct Stacks<T> {
    /// By container and type.
    stacks: HashMap<(u32, u32), Stack<T>>,
    next_sweep: usize,
}

impl<T> Stacks<T> {
    pub fn new() -> Self {
        Self { stacks: HashMap::default(), next_sweep: LEAST_SWEEP }
    }

    #[inline]
    pub fn get(&mut self, at: At, containers: &HashMap<u32, Rc<Container>>) -> Result<&mut Stack<T>, Cause> {
        if self.stacks.len() > self.next_sweep {
            self.sweep();
        }
        Ok(match self.stacks.entry((at.container, at.of.0)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let container = containers.get(&at.container).ok_or(Cause::UnknownHandle)?.clone();
                entry.insert(Stack { container, states: Vec::with_capacity(1) })
            }
        })
    }

    #[cold]
    fn sweep(&mut self) {
        self.stacks.retain(|_, stack| !stack.states.is_empty());
        self.next_sweep = (2 * self.stacks.len()).max(LEAST_SWEEP);
        self.stacks.shrink_to(2 * self.next_sweep);
    }
}
