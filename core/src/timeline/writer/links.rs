//! Links. The writer makes their keys.

use super::handles::{ContainerId, LinkId};
use super::state::{OpenLink, TimelineWriter, not_before};
use crate::Cause;
use crate::timeline::output::Timeline;
use crate::timeline::types::{At, Extras, LinkHalf, TypeId, TypeKind, ValueId};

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
}
