//! The open states of all containers.

use super::containers::Container;
use super::fields::Fields;
use super::names::Label;
use foldhash::HashMap;
use slab::Slab;
use std::rc::Rc;
use tracekit_core::Cause;
use tracekit_core::timeline::{At, TypeId};

/// Up to this many stacks stay when they are empty.
const LEAST_SWEEP: usize = 1024;
const RECENT: usize = 64;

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
    stacks: Slab<Stack<T>>,
    /// By container and type.
    positions: HashMap<(u32, u32), usize>,
    /// Some of those, each at the place that its container's number gives.
    recent: [Option<((u32, u32), usize)>; RECENT],
    next_sweep: usize,
}

impl<T> Stacks<T> {
    pub fn new() -> Self {
        Self {
            stacks: Slab::new(),
            positions: HashMap::default(),
            recent: [None; _],
            next_sweep: LEAST_SWEEP,
        }
    }

    #[inline(always)]
    pub fn get(&mut self, at: At, containers: &HashMap<u32, Rc<Container>>) -> Result<&mut Stack<T>, Cause> {
        let (key, place) = ((at.container, at.of.0), at.container as usize % RECENT);
        let position = match self.recent[place] {
            Some((recent, position)) if recent == key => position,
            _ => {
                let position =
                    self.positions.get(&key).copied().map_or_else(|| self.add(key, containers), Ok)?;
                self.recent[place] = Some((key, position));
                position
            }
        };
        Ok(&mut self.stacks[position])
    }

    #[inline(never)]
    fn add(&mut self, key: (u32, u32), containers: &HashMap<u32, Rc<Container>>) -> Result<usize, Cause> {
        let container = containers.get(&key.0).ok_or(Cause::UnknownHandle)?.clone();
        if self.stacks.len() > self.next_sweep {
            self.sweep();
        }
        let position = self.stacks.insert(Stack { container, states: Vec::with_capacity(1) });
        self.positions.insert(key, position);
        Ok(position)
    }

    #[cold]
    fn sweep(&mut self) {
        self.recent = [None; _];
        self.positions.retain(|_, &mut position| {
            let is_empty = self.stacks[position].states.is_empty();
            is_empty.then(|| self.stacks.remove(position)).is_none()
        });
        self.next_sweep = (2 * self.stacks.len()).max(LEAST_SWEEP);
        self.positions.shrink_to(2 * self.next_sweep);
    }
}
