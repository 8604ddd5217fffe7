//! The tree of containers, from creation to the orderly end of a whole branch.

use super::{LinkId, TimelineWriter, Track, is_state, not_before};
use crate::Cause;
use crate::memory::{Handle, Heap, List};
use crate::timeline::{At, Extras, Timeline, TypeId};

/// Names a container until it is destroyed, and nothing after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContainerId(pub(super) Handle);

impl ContainerId {
    /// The container that is always there.
    pub const ROOT: Self = Self::from_bits(0);

    /// From [`bits`](Self::bits). Other numbers give a handle that calls refuse.
    #[doc(hidden)]
    pub const fn from_bits(bits: u64) -> Self {
        Self(Handle::from_bits(bits))
    }

    /// The handle as a number.
    #[doc(hidden)]
    pub const fn bits(self) -> u64 {
        self.0.bits()
    }
}

pub(super) struct Container {
    pub tracks: List<Track>,
    pub of: TypeId,
    pub parent: Option<ContainerId>,
    pub created: u64,
    /// The latest time of what its tracks do not cover: the starts of links, and its children.
    pub latest: u64,
    pub newest_link: Option<LinkId>,
    newest_child: Option<ContainerId>,
    older_sibling: Option<ContainerId>,
    newer_sibling: Option<ContainerId>,
}

impl Container {
    pub fn root(heap: Heap) -> Self {
        Self {
            tracks: List::new(heap),
            of: TypeId::ROOT,
            parent: None,
            created: 0,
            latest: 0,
            newest_link: None,
            newest_child: None,
            older_sibling: None,
            newer_sibling: None,
        }
    }

    pub fn latest_time(&self) -> u64 {
        self.tracks.iter().fold(self.latest, |latest, track| latest.max(track.time))
    }
}

impl<T: Timeline> TimelineWriter<T> {
    /// Creates a container. Its type must have been defined in the type of `parent`.
    pub fn create_container(
        &mut self,
        time: u64,
        parent: ContainerId,
        of: TypeId,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<ContainerId, Cause> {
        self.check_extras(extras)?;
        let (own_type, holder) = (*self.container_type(of)?, self.containers.get(parent.0)?);
        if own_type.parent != holder.of || of == TypeId::ROOT {
            return Err(Cause::WrongType);
        }
        let time = not_before(holder.created, time, self.origin, &mut self.warnings);
        let older_sibling = holder.newest_child;
        let mut container = Container {
            of,
            parent: Some(parent),
            created: time,
            latest: time,
            older_sibling,
            ..Container::root(self.heap())
        };
        container.tracks.reserve_exact(own_type.track as usize)?;
        for (inner, id) in self.types.iter().zip(0..).skip(of.0 as usize) {
            if container.tracks.len() == own_type.track as usize {
                break;
            }
            if inner.parent == of && inner.kind != super::TypeKind::Container {
                container.tracks.push(Track { time, depth: 0, of: TypeId(id), beginnings: 0 })?;
            }
        }

        let id = ContainerId(self.containers.insert(container)?);
        self.containers.get_mut(parent.0)?.newest_child = Some(id);
        if let Some(sibling) = older_sibling {
            self.containers.get_mut(sibling.0)?.newer_sibling = Some(id);
        }
        self.output.create_container(
            At { time, container: id.0.serial, of },
            parent.0.serial,
            name,
            extras,
        )?;
        Ok(id)
    }

    /// Destroys a container and all in it, closing their states and links.
    // Inlined, its first test gets hoisted over a caller's `Option`, which Valgrind reports.
    #[inline(never)]
    pub fn destroy_container(&mut self, time: u64, container: ContainerId) -> Result<(), Cause> {
        if container == ContainerId::ROOT {
            return Err(Cause::WrongType);
        }
        let latest = self.containers.get(container.0)?.latest_time();
        let time = not_before(latest, time, self.origin, &mut self.warnings);
        self.end_tree(time, container)
    }

    /// Gives each live container of type `holder` a track at `position`.
    pub(super) fn add_track(&mut self, holder: TypeId, position: u32, of: TypeId) -> Result<(), Cause> {
        // All the room comes first, so that running out of it changes nothing.
        for container in self.containers.iter_mut().filter(|container| container.of == holder) {
            container.tracks.reserve(1)?;
        }
        for container in self.containers.iter_mut().filter(|container| container.of == holder) {
            container.tracks.truncate(position as usize);
            container.tracks.push(Track { time: container.created, depth: 0, of, beginnings: 0 })?;
        }
        Ok(())
    }

    pub(super) fn latest_time(&self) -> u64 {
        self.containers.iter().map(Container::latest_time).max().unwrap_or(0)
    }

    /// Children first, newest first, without recursion. The root is emptied but stays.
    pub(super) fn end_tree(&mut self, time: u64, top: ContainerId) -> Result<(), Cause> {
        let mut current = top;
        loop {
            let container = self.containers.get(current.0)?;
            let (time, parent) = (time.max(container.latest_time()), container.parent);
            if let Some(child) = container.newest_child {
                current = child;
            } else if container.newest_link.is_some() {
                self.end_open_links(time, current)?;
            } else {
                // Of what begins at a container's very last instant, pj_dump shows only one.
                let is_crowded =
                    container.tracks.iter().any(|track| track.time == time && track.beginnings > 1);
                self.close_states(time, current)?;
                let Some(parent) = parent else { return Ok(()) };
                self.remove_leaf(time.saturating_add(is_crowded.into()), current, parent)?;
                if current == top {
                    return Ok(());
                }
                current = parent;
            }
        }
    }

    fn close_states(&mut self, time: u64, on: ContainerId) -> Result<(), Cause> {
        for position in 0..self.containers.get(on.0)?.tracks.len() {
            let Some(track) = self.containers.get_mut(on.0)?.tracks.get_mut(position) else { break };
            if self.types.get(track.of.0 as usize).is_some_and(|of| is_state(of.kind)) {
                let (at, open) = (At { time, container: on.0.serial, of: track.of }, track.depth);
                (track.time, track.depth) = (time, 0);
                self.pop_all(at, open)?;
            }
        }
        Ok(())
    }

    fn remove_leaf(&mut self, time: u64, leaf: ContainerId, parent: ContainerId) -> Result<(), Cause> {
        let Container { of, older_sibling, newer_sibling, .. } = self.containers.remove(leaf.0)?;
        let parent = self.containers.get_mut(parent.0)?;
        parent.latest = parent.latest.max(time);
        match newer_sibling {
            Some(newer) => self.containers.get_mut(newer.0)?.older_sibling = older_sibling,
            None => parent.newest_child = older_sibling,
        }
        if let Some(older) = older_sibling {
            self.containers.get_mut(older.0)?.newer_sibling = newer_sibling;
        }
        self.output.destroy_container(At { time, container: leaf.0.serial, of })
    }
}
