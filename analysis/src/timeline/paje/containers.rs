//! A file's containers.
//!
//! A link can be written only once both halves are known, and may name a container that has just been destroyed. So the
//! timeline learns of a container's end a little later, when nothing holds it any more.

use super::aliases::{Aliases, ROOT};
use super::problems::{LineError, Problem, Problems};
use foldhash::HashSet;
use slab::Slab;
use std::collections::{BTreeSet, VecDeque};
use std::ops::{Index, IndexMut};
use tracekit_core::timeline::{ContainerId, TypeId};

/// A container on the timeline, and its type there.
pub type Target = (ContainerId, TypeId);

pub struct Container {
    /// Its type in the file.
    pub of: usize,
    pub target: Target,
    alias: Box<[u8]>,
    name: Box<[u8]>,
    parent: usize,
    live_children: BTreeSet<usize>,
    variables: HashSet<usize>,
    /// The time and the line.
    end: Option<(u64, u64)>,
    /// One for being known, and one for each child and each half of a link.
    holds: u64,
}

impl Container {
    pub fn new(of: usize, target: Target, (alias, name): (&[u8], &[u8]), parent: usize) -> Self {
        let (live_children, variables, end) = Default::default();
        Self {
            of,
            target,
            alias: alias.into(),
            name: name.into(),
            parent,
            live_children,
            variables,
            end,
            holds: 1,
        }
    }

    pub fn hold(&mut self) {
        self.holds += 1;
    }

    /// True only the first time for each type of variable.
    pub fn first_uses(&mut self, variable: usize) -> bool {
        self.variables.insert(variable)
    }
}

/// A container whose end the timeline is now to learn of.
pub struct Released {
    pub id: ContainerId,
    pub parent: usize,
    pub time: u64,
    pub line: u64,
}

pub struct Containers {
    aliases: Aliases,
    slab: Slab<Container>,
    /// Oldest first.
    ended: VecDeque<usize>,
    pub root_stand_in: Option<Target>,
}

impl Index<usize> for Containers {
    type Output = Container;

    fn index(&self, number: usize) -> &Container {
        &self.slab[number]
    }
}

impl IndexMut<usize> for Containers {
    fn index_mut(&mut self, number: usize) -> &mut Container {
        &mut self.slab[number]
    }
}

impl Containers {
    pub fn new() -> Self {
        let root = Container::new(ROOT, (ContainerId::ROOT, TypeId::ROOT), (b"0", b"0"), ROOT);
        let slab = [(ROOT, root)].into_iter().collect();
        Self { aliases: Aliases::new(), slab, ended: VecDeque::new(), root_stand_in: None }
    }

    pub fn find(&self, word: &[u8], problems: &mut Problems<'_>) -> Result<usize, LineError> {
        self.aliases.find(word, problems).ok_or_else(|| Problem::UnknownContainer.of(word))
    }

    pub fn find_alive(&self, word: &[u8], problems: &mut Problems<'_>) -> Result<usize, LineError> {
        let number = self.find(word, problems)?;
        if self[number].end.is_none() { Ok(number) } else { Err(Problem::EndedContainer.of(word)) }
    }

    /// From a container up to the root.
    pub fn lineage(&self, number: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(number), |&child| (child != ROOT).then(|| self[child].parent))
    }

    pub fn add(&mut self, container: Container, problems: &mut Problems<'_>) {
        let (number, parent) = (self.slab.vacant_key(), container.parent);
        self.aliases.add(&container.alias, &container.name, number, problems);
        self.slab.insert(container);
        self[parent].live_children.insert(number);
        self[parent].hold();
    }

    /// The one that was destroyed first, while more than `count` are still known.
    pub fn pop_ended(&mut self, count: usize) -> Option<usize> {
        if self.ended.len() > count { self.ended.pop_front() } else { None }
    }

    /// Gives up one hold. Returns the container if that was the last and it has ended.
    pub fn release(&mut self, number: usize) -> Option<Released> {
        let container = &mut self[number];
        container.holds -= 1;
        let (0, Some((time, line))) = (container.holds, container.end) else { return None };
        let Container { target, alias, name, parent, .. } = self.slab.remove(number);
        self.aliases.remove(&alias, &name, number);
        Some(Released { id: target.0, parent, time, line })
    }

    /// Children first.
    pub fn end_tree(&mut self, top: usize, end: (u64, u64)) {
        for child in std::mem::take(&mut self[top].live_children) {
            self.end_tree(child, end);
        }
        let parent = self[top].parent;
        self[parent].live_children.remove(&top);
        if top != ROOT {
            self[top].end = Some(end);
            self.ended.push_back(top);
        }
    }
}
