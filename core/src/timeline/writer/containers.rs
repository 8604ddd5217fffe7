//! The tree of containers: adding a leaf, and removing one.

use super::handles::ContainerId;
use super::state::{Container, TimelineWriter, Track, not_before};
use crate::Cause;
use crate::timeline::output::Timeline;
use crate::timeline::types::{At, Extras, TypeId};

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
        let members = self.members(of)?;
        members.instances.reserve(1)?;
        container.position = members.instances.next_index()?;
        container.tracks.reserve_exact(members.track_types.len())?;
        members.track_types.iter().try_for_each(|&inner| container.tracks.push(Track::new(time, inner)))?;

        let id = ContainerId(self.containers.insert(container)?);
        self.members(of)?.instances.push(id)?;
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

    pub(super) fn remove_leaf(
        &mut self,
        time: u64,
        leaf: ContainerId,
        parent: ContainerId,
    ) -> Result<(), Cause> {
        let Container { of, position, older_sibling, newer_sibling, .. } = self.containers.remove(leaf.0)?;
        let instances = &mut self.members(of)?.instances;
        if let (Some(last), Some(vacated)) = (instances.pop(), instances.get_mut(position as usize)) {
            *vacated = last;
            self.containers.get_mut(last.0)?.position = position;
        }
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
