//! A container for each host, made when it is first needed.

use crate::Cause;
use crate::memory::{List, Names};
use crate::timeline::{ContainerId, Extras, Timeline, TimelineWriter, TypeId, TypeKind};

pub(super) struct Hosts {
    pub of: TypeId,
    names: Names,
    /// By the number of the name.
    containers: List<ContainerId>,
}

impl Hosts {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let (heap, of) = (timeline.heap(), timeline.define_type(TypeId::ROOT, TypeKind::Container, b"Host")?);
        Ok(Self { of, names: Names::new(heap), containers: List::new(heap) })
    }

    pub fn container<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        name: &[u8],
    ) -> Result<ContainerId, Cause> {
        if let Some(&host) = self.containers.get(self.names.intern(name)? as usize) {
            return Ok(host);
        }
        let host = timeline.create_container(time, ContainerId::ROOT, self.of, name, Extras::NONE)?;
        self.containers.push(host).map(|()| host)
    }

    pub fn finish<T: Timeline>(&self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        self.containers.iter().try_for_each(|&host| timeline.destroy_container(time, host))
    }
}
