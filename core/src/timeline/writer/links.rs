//! Links. The writer makes their keys, and ends those that the caller never does.

use super::{ContainerId, TimelineWriter, not_before};
use crate::Cause;
use crate::memory::{Handle, Map};
use crate::timeline::{At, Extras, LinkHalf, Timeline, TypeId, TypeKind, ValueId};

/// Names a link from its start to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkId(Handle);

impl LinkId {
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

#[derive(Clone, Copy)]
pub(super) struct OpenLink {
    within: ContainerId,
    started: u64,
    value: ValueId,
    end_type: TypeId,
    /// Its neighbours among the open links of `within`.
    older: Option<LinkId>,
    newer: Option<LinkId>,
}

impl<T: Timeline> TimelineWriter<T> {
    /// Starts a link at the container `from`. It lives in `within`, which holds both its ends.
    /// This allocates only when more links are open than ever before, and more than 256.
    pub fn start_link(
        &mut self,
        time: u64,
        (within, from): (ContainerId, ContainerId),
        value: ValueId,
        extras: Extras<'_>,
    ) -> Result<LinkId, Cause> {
        self.check_extras(extras)?;
        let of = self.value_type(value)?;
        let link_type = *self.type_of(of)?;
        let TypeKind::Link { from: start_type, to: end_type } = link_type.kind else {
            return Err(Cause::WrongType);
        };
        self.check_endpoint(from, start_type, within)?;
        let holder = self.containers.get_mut(within.0)?;
        if holder.of != link_type.parent {
            return Err(Cause::WrongType);
        }
        let started = not_before(holder.created, time, self.origin, &mut self.warnings);
        let older = holder.newest_link;
        let link = self.links.insert(OpenLink { within, started, value, end_type, older, newer: None })?;
        holder.newest_link = Some(LinkId(link));
        if let Some(older) = older {
            self.links.get_mut(older.0)?.newer = Some(LinkId(link));
        }
        holder.latest = holder.latest.max(started);
        let half = LinkHalf { is_end: false, value, endpoint: from.0.serial, key: link.serial };
        self.output.link(At { time: started, container: within.0.serial, of }, half, extras)?;
        Ok(LinkId(link))
    }

    /// Ends a link at the container `to`.
    pub fn end_link(
        &mut self,
        time: u64,
        link: LinkId,
        to: ContainerId,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.check_extras(extras)?;
        let OpenLink { within, started, value, end_type, older, newer } = *self.links.get(link.0)?;
        self.check_endpoint(to, end_type, within)?;
        let (of, time) =
            (self.value_type(value)?, not_before(started, time, self.origin, &mut self.warnings));
        let at = if self.output.needs_ordered_link_ends() {
            self.advance(time.saturating_add(self.origin), within, of, |_| true, 0)?.0
        } else {
            let holder = self.containers.get_mut(within.0)?;
            holder.latest = holder.latest.max(time);
            At { time, container: within.0.serial, of }
        };
        self.links.remove(link.0)?;
        match newer {
            Some(newer) => self.links.get_mut(newer.0)?.older = older,
            None => self.containers.get_mut(within.0)?.newest_link = older,
        }
        if let Some(older) = older {
            self.links.get_mut(older.0)?.newer = newer;
        }
        self.output.link(
            at,
            LinkHalf { is_end: true, value, endpoint: to.0.serial, key: link.0.serial },
            extras,
        )
    }

    pub(super) fn check_link_types(&self, holder: TypeId, ends: [TypeId; 2]) -> Result<(), Cause> {
        for mut end in ends {
            while end != holder {
                let parent = self.container_type(end)?.parent;
                end = Some(parent).filter(|&parent| parent != end).ok_or(Cause::WrongType)?;
            }
        }
        Ok(())
    }

    fn check_endpoint(
        &self,
        mut endpoint: ContainerId,
        of: TypeId,
        within: ContainerId,
    ) -> Result<(), Cause> {
        if self.containers.get(endpoint.0)?.of != of {
            return Err(Cause::WrongType);
        }
        while endpoint != within {
            endpoint = self.containers.get(endpoint.0)?.parent.ok_or(Cause::WrongType)?;
        }
        Ok(())
    }

    /// pj_dump refuses half a link, so each is ended at a stand-in made for the purpose.
    pub(super) fn end_open_links(&mut self, elapsed: u64, within: ContainerId) -> Result<(), Cause> {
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
