//! Pairs the halves of links, which may come in either order.

use super::Scene;
use super::directory::ROOT;
use super::flaws::{Fault, Flaw};
use super::layouts::{Kind, Role};
use super::record::Record;
use super::types::Nature;
use crate::kept::KeptExtras;
use foldhash::HashMap;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

/// The container that a link lives in, its type, and its key.
type Identity = (usize, usize, Box<[u8]>);

/// The halves that wait for their partners. Those under one key are all starts or all ends.
#[derive(Default)]
pub struct Links(HashMap<Identity, VecDeque<Half>>);

struct Half {
    is_end: bool,
    line: u64,
    time: u64,
    endpoint: usize,
    value: Box<[u8]>,
    extras: KeptExtras,
}

impl Scene<'_, '_> {
    pub fn half_link(&mut self, record: &Record<'_>) -> Result<(), Fault> {
        let (time, holder, of) = self.place(record, Nature::Link)?;
        let endpoint = self.containers.find(record.get(Role::Endpoint), &mut self.flaws)?;
        let (is_end, key) = (record.kind() == Kind::EndLink, record.get(Role::Key));
        if self.types.end(of, is_end) != Some(self.containers[endpoint].of) {
            self.flaws.note(Flaw::MisplacedType, record.get(Role::Type));
        }
        let (value, extras) = (record.get(Role::Value).into(), record.lend_extras(KeptExtras::new));
        let half = Half { is_end, line: self.flaws.line, time, endpoint, value, extras };
        match self.links.0.entry((holder, of, key.into())) {
            Entry::Vacant(entry) => _ = entry.insert([half].into()),
            Entry::Occupied(mut entry) => {
                let completes = entry.get().front().is_some_and(|first| first.is_end != is_end);
                match completes.then(|| entry.get_mut().pop_front()).flatten() {
                    Some(first) => {
                        if entry.get().is_empty() {
                            entry.remove();
                        }
                        self.draw_link(
                            (holder, of),
                            if is_end { [&first, &half] } else { [&half, &first] },
                            key,
                        )?;
                        return self.release(first.endpoint).and_then(|()| self.release(holder));
                    }
                    None => {
                        self.flaws.note(Flaw::BusyKey, key);
                        entry.into_mut().push_back(half);
                    }
                }
            }
        }
        [holder, endpoint].into_iter().for_each(|number| self.containers[number].hold());
        Ok(())
    }

    fn draw_link(
        &mut self,
        (holder, of): (usize, usize),
        [start, end]: [&Half; 2],
        key: &[u8],
    ) -> Result<(), Fault> {
        if start.value != end.value {
            self.flaws.note(Flaw::UnequalHalves, key);
        }
        if end.time < start.time {
            self.flaws.note(Flaw::BackwardLink, key);
        }
        // On a timeline, a link lives in a container that has both its ends.
        let holds = |half: &Half| self.containers.lineage(half.endpoint).any(|around| around == holder);
        let (within, within_type) =
            self.containers[if holds(start) && holds(end) { holder } else { ROOT }].drawn;
        let ((from, from_type), (to, to_type)) = (self.row_of(start.endpoint)?, self.row_of(end.endpoint)?);
        let drawn = self.types.draw(of, within_type, Some([from_type, to_type]), self.timeline)?;
        let value = self.types.draw_value(drawn, &start.value, self.timeline)?;
        let link = start
            .extras
            .lend(|extras| self.timeline.start_link(start.time, (within, from), value, extras))?;
        Ok(end.extras.lend(|extras| self.timeline.end_link(end.time.max(start.time), link, to, extras))?)
    }

    pub fn drop_half_links(&mut self) -> Result<(), Fault> {
        let waiting = std::mem::take(&mut self.links.0);
        let mut halves: Vec<_> = waiting
            .iter()
            .flat_map(|(identity, halves)| halves.iter().map(move |half| (identity, half)))
            .collect();
        halves.sort_by_key(|(_, half)| half.line);
        for ((holder, _, key), half) in halves {
            self.flaws.note_at(half.line, Flaw::HalfLink, key);
            self.release(half.endpoint)?;
            self.release(*holder)?;
        }
        Ok(())
    }
}
