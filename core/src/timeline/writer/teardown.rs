//! The orderly end of a branch or of the whole timeline, with all that is still open in it.

use super::handles::ContainerId;
use super::state::{Container, TimelineWriter, is_state, not_before};
use crate::Cause;
use crate::memory::Map;
use crate::timeline::output::Timeline;
use crate::timeline::types::{At, Extras, TypeId};
use crate::timeline::warnings::Warnings;

impl<T: Timeline> TimelineWriter<T> {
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

    /// The latest time seen, in ticks since the origin.
    #[doc(hidden)]
    pub fn latest_time(&self) -> u64 {
        self.containers.iter().map(Container::latest_time).max().unwrap_or(0)
    }

    /// Ends everything that is still open at the latest time seen, and finishes the output.
    pub fn finish(&mut self) -> Result<Warnings, Cause> {
        let ended = self.end_tree(self.latest_time(), ContainerId::ROOT);
        self.output.finish(&mut self.warnings).and(ended)?;
        Ok(self.warnings)
    }

    /// Children first, newest first, without recursion. The root is emptied but stays.
    fn end_tree(&mut self, time: u64, top: ContainerId) -> Result<(), Cause> {
        let mut current = top;
        loop {
            let container = self.containers.get(current.0)?;
            if let Some(child) = container.newest_child {
                current = child;
                continue;
            }
            let (time, parent) = (time.max(container.latest_time()), container.parent);
            if container.newest_link.is_some() {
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

    /// pj_dump refuses half a link, so each is ended at a stand-in made for the purpose.
    fn end_open_links(&mut self, elapsed: u64, within: ContainerId) -> Result<(), Cause> {
        let time = elapsed.saturating_add(self.origin);
        let mut stand_ins = Map::new(self.heap());
        stand_ins.set(self.containers.get(within.0)?.of, within)?;
        while let Some(link) = self.containers.get(within.0)?.newest_link {
            let to = self.stand_in(time, self.links.get(link.0)?.end_type, &mut stand_ins)?;
            self.end_link(time, link, to, Extras::NONE)?;
            self.warnings.half_links += 1;
        }
        Ok(())
    }

    /// A container of this type, made along with any that are missing above it.
    fn stand_in(
        &mut self,
        time: u64,
        of: TypeId,
        made: &mut Map<TypeId, ContainerId>,
    ) -> Result<ContainerId, Cause> {
        let mut wanted = of;
        loop {
            if let Some(&container) = made.get(of) {
                return Ok(container);
            }
            let above = self.type_of(wanted)?.parent;
            let Some(&parent) = made.get(above) else {
                wanted = above;
                continue;
            };
            made.set(wanted, self.create_container(time, parent, wanted, b"(unknown)", Extras::NONE)?)?;
            wanted = of;
        }
    }
}
