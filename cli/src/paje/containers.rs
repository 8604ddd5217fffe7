//! A file's containers.
//!
//! A link can be drawn only once both halves are known, and may name a container that has just been destroyed. So the
//! timeline learns of a container's end a little later, when nothing holds it any more.

use super::Scene;
use super::directory::{Directory, ROOT};
use super::flaws::{Fault, Flaw, Flaws};
use super::layouts::Role;
use super::record::Record;
use super::types::Nature;
use slab::Slab;
use std::collections::{BTreeSet, VecDeque};
use std::ops::{Index, IndexMut};
use tracekit_core::Cause;
use tracekit_core::timeline::{ContainerId, Extras, TypeId};

/// This many destroyed containers are still known.
const REMEMBERED: usize = 64;
const DEPTH_LIMIT: usize = 256;

/// A container on the timeline, and its type there.
pub type Drawn = (ContainerId, TypeId);

pub struct Container {
    /// Its type in the file.
    pub of: usize,
    pub drawn: Drawn,
    alias: Box<[u8]>,
    name: Box<[u8]>,
    parent: usize,
    live_children: BTreeSet<usize>,
    variables: Vec<usize>,
    /// The time and the line.
    end: Option<(u64, u64)>,
    /// One for being known, and one for each child and each half of a link.
    holds: u64,
}

impl Container {
    fn new(of: usize, drawn: Drawn, (alias, name): (&[u8], &[u8]), parent: usize) -> Self {
        let (live_children, variables, end) = Default::default();
        Self {
            of,
            drawn,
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
        let is_new = !self.variables.contains(&variable);
        if is_new {
            self.variables.push(variable);
        }
        is_new
    }
}

pub struct Containers {
    directory: Directory,
    slab: Slab<Container>,
    /// Oldest first.
    ended: VecDeque<usize>,
    root_row: Option<Drawn>,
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
        Self { directory: Directory::new(), slab, ended: VecDeque::new(), root_row: None }
    }

    pub fn find(&self, word: &[u8], flaws: &mut Flaws<'_>) -> Result<usize, Fault> {
        self.directory.find(word, flaws).ok_or_else(|| Flaw::UnknownContainer.of(word))
    }

    pub fn find_alive(&self, word: &[u8], flaws: &mut Flaws<'_>) -> Result<usize, Fault> {
        let number = self.find(word, flaws)?;
        if self[number].end.is_none() { Ok(number) } else { Err(Flaw::EndedContainer.of(word)) }
    }

    /// From a container up to the root.
    pub fn lineage(&self, number: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(number), |&child| (child != ROOT).then(|| self[child].parent))
    }

    /// Children first.
    fn end_tree(&mut self, top: usize, end: (u64, u64)) {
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

impl Scene<'_, '_> {
    pub fn create_container(&mut self, record: &Record<'_>) -> Result<(), Fault> {
        let (time, parent, of) = self.place(record, Nature::Container)?;
        let (alias, name) = (record.alias(), record.get(Role::Name));
        if self.containers.lineage(parent).count() > DEPTH_LIMIT {
            return Err(Flaw::DeepContainer.of(alias));
        }
        let (holder, holder_type) = self.containers[parent].drawn;
        let drawn_type = self.types.draw(of, holder_type, None, self.timeline)?.id;
        let id = record
            .lend_extras(|extras| self.timeline.create_container(time, holder, drawn_type, name, extras))?;
        let number = self.containers.slab.insert(Container::new(of, (id, drawn_type), (alias, name), parent));
        self.containers.directory.add(alias, name, number, &mut self.flaws);
        self.containers[parent].live_children.insert(number);
        self.containers[parent].hold();
        Ok(())
    }

    pub fn destroy_container(&mut self, record: &Record<'_>) -> Result<(), Fault> {
        let end = (self.time(record)?, self.flaws.line);
        let number = self.containers.find_alive(record.get(Role::Container), &mut self.flaws)?;
        self.containers.end_tree(number, end);
        self.release_ended(REMEMBERED)
    }

    /// Lets go of all but the last few that were destroyed.
    pub fn release_ended(&mut self, kept: usize) -> Result<(), Fault> {
        while self.containers.ended.len() > kept
            && let Some(oldest) = self.containers.ended.pop_front()
        {
            self.release(oldest)?;
        }
        Ok(())
    }

    pub fn release(&mut self, number: usize) -> Result<(), Fault> {
        let container = &mut self.containers[number];
        container.holds -= 1;
        let (0, Some((time, line))) = (container.holds, container.end) else { return Ok(()) };
        let Container { drawn, alias, name, parent, .. } = self.containers.slab.remove(number);
        self.containers.directory.remove(&alias, &name, number);
        let current_line = std::mem::replace(&mut self.flaws.line, line);
        self.minding_time(|scene| Ok(scene.timeline.destroy_container(time, drawn.0)?))?;
        self.flaws.line = current_line;
        self.release(parent)
    }

    /// A timeline's root can have no variable and no end of a link, so a row of the same name stands in for it.
    pub fn row_of(&mut self, number: usize) -> Result<Drawn, Cause> {
        match (number, self.containers.root_row) {
            (ROOT, Some(row)) => Ok(row),
            (ROOT, None) => {
                let of = self.types.draw(ROOT, TypeId::ROOT, None, self.timeline)?.id;
                let id = self.timeline.create_container(0, ContainerId::ROOT, of, b"0", Extras::NONE)?;
                Ok(*self.containers.root_row.insert((id, of)))
            }
            _ => Ok(self.containers[number].drawn),
        }
    }
}
