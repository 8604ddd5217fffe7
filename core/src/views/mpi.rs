//! akypuera's MPI traces: a track per rank, a state per call, and a link per message.

mod calls;
mod messages;
mod remote;

use super::interpreter::Interpreter;
use super::picked::Picked;
use crate::io::Source;
use crate::memory::{List, Map};
use crate::merge::MergedRef;
use crate::rastro::{Generation, Origin};
use crate::text::TextBuilder;
use crate::timeline::{
    ContainerId, Extras, FieldsId, MessageHalf, Timeline, TimelineWriter, TypeId, TypeKind, ValueId, Warnings,
};
use crate::{Cause, Event, Value};
use messages::{Channel, Half, Messages, PATTERNS, write_rank_name};
use remote::Remote;

/// The start of each of `PATTERNS` has type `FIRST_MESSAGE + 2 * position`, and the end the one after.
const FIRST_MESSAGE: u16 = 5000;
const RANK_LIMIT: u64 = 1 << 20;

pub(super) fn begins_a_file(origin: &Origin, event: &Event<'_>) -> bool {
    let is_init = event.kind == calls::INIT && event.fields.clone().next().is_none();
    is_init && origin.generation == Generation::G2 && origin.id2 == 0
}

struct Rank {
    container: ContainerId,
    /// The entries of the calls that are open.
    calls: List<u16>,
    /// Receives that wait for their sends. While there are any, the rank outlives its `FINALIZE`.
    early_receives: u64,
}

pub(super) struct MpiView {
    root: ContainerId,
    rank_type: TypeId,
    state_type: TypeId,
    pattern_values: [ValueId; PATTERNS.len()],
    call_values: Map<u16, ValueId>,
    /// The extra fields of a call with a size, with a mark, and with both; and of a message.
    field_lists: [FieldsId; 4],
    ranks: Map<u64, Rank>,
    /// No file has a rank this high, so a corrupt count cannot ask for endless links.
    rank_bound: u64,
    messages: Messages,
    /// Only a part has it.
    remote: Option<Remote>,
}

impl MpiView {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let heap = timeline.heap();
        let root_type = timeline.define_type(TypeId::ROOT, TypeKind::Container, b"ROOT")?;
        let rank_type = timeline.define_type(root_type, TypeKind::Container, b"PROCESS")?;
        let state_type = timeline.define_type(rank_type, TypeKind::State, b"STATE")?;
        let link_type =
            timeline.define_type(root_type, TypeKind::Link { from: rank_type, to: rank_type }, b"LINK")?;
        let mut pattern_values = [ValueId(0); PATTERNS.len()];
        for (value, name) in pattern_values.iter_mut().zip(PATTERNS) {
            *value = timeline.define_value(link_type, name, None, Extras::NONE)?;
        }
        let message_fields = timeline.define_fields(&[b"Size", b"Mark"])?;
        timeline.define_size_field(message_fields, 0)?;
        Ok(Self {
            root: timeline.create_container(
                timeline.origin(),
                ContainerId::ROOT,
                root_type,
                b"root",
                Extras::NONE,
            )?,
            rank_type,
            state_type,
            pattern_values,
            call_values: Map::new(heap),
            field_lists: [
                timeline.define_fields(&[b"MsgSize"])?,
                timeline.define_fields(&[b"SendMark"])?,
                timeline.define_fields(&[b"MsgSize", b"SendMark"])?,
                message_fields,
            ],
            ranks: Map::new(heap),
            rank_bound: 1,
            messages: Messages::new(heap)?,
            remote: timeline.output_mut().is_part().then(|| Remote::new(timeline, rank_type)).transpose()?,
        })
    }

    /// A rank appears with its first event, which is normally its `INIT`.
    fn rank<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        number: u64,
    ) -> Result<&mut Rank, Cause> {
        if self.ranks.get(number).is_none() {
            let mut buffer = [0; 24];
            let mut name = TextBuilder::new(&mut buffer);
            write_rank_name(number, &mut name);
            let values = &[Value::U64(number)];
            let extras = self
                .remote
                .as_ref()
                .map_or(Extras::NONE, |remote| Extras { fields: remote.rank_fields, values });
            let container =
                timeline.create_container(time, self.root, self.rank_type, name.bytes(), extras)?;
            self.ranks
                .set(number, Rank { container, calls: List::new(timeline.heap()), early_receives: 0 })?;
        }
        self.ranks.get_mut(number).ok_or(Cause::UnknownHandle)
    }

    fn enter<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        (rank, entry): (u64, u16),
        picked: &Picked<'_>,
    ) -> Result<(), Cause> {
        let value = self.call_values.get_or_try(entry, || {
            let mut buffer = [0; 48];
            let mut name = TextBuilder::new(&mut buffer);
            name.text("MPI_").text(calls::name_of(entry));
            timeline.define_value(self.state_type, name.bytes(), None, Extras::NONE)
        })?;
        let [with_size, with_mark, with_both, _] = self.field_lists;
        let (fields, values): (_, &[Value<'_>]) = match (picked.int(0), picked.long) {
            (None, None) => (FieldsId(0), &[]),
            (Some(size), None) => (with_size, &[Value::U32(size)]),
            (None, Some(mark)) => (with_mark, &[Value::U64(mark)]),
            (Some(size), Some(mark)) => (with_both, &[Value::U32(size), Value::U64(mark)]),
        };
        let rank = self.rank(timeline, time, rank)?;
        rank.calls.push(entry)?;
        timeline.push_state(time, rank.container, value, Extras { fields, values })
    }

    /// Also closes the calls above this one, whose exits were lost.
    fn leave<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        (number, entry): (u64, u16),
    ) -> Result<(), Cause> {
        const DEEPEST_SEARCH: usize = 64;
        let state_type = self.state_type;
        let rank = self.rank(timeline, time, number)?;
        let above = rank.calls.iter().rev().take(DEEPEST_SEARCH).position(|&open| open == entry);
        timeline.warnings_mut().unbalanced += above.unwrap_or(1) as u64;
        for _ in 0..above.map_or(0, |above| above + 1) {
            rank.calls.pop();
            timeline.pop_state(time, rank.container, state_type, Extras::NONE)?;
        }
        if entry == calls::FINALIZE && rank.early_receives == 0 {
            timeline.warnings_mut().unbalanced += rank.calls.len() as u64;
            timeline.destroy_container(time, rank.container)?;
            self.ranks.remove(number);
        }
        Ok(())
    }

    /// `None` if the event is not half a message, or lacks its fields.
    fn peers(
        &self,
        kind: u16,
        rank: u64,
        picked: &Picked<'_>,
        warnings: &mut Warnings,
    ) -> Option<impl Iterator<Item = u64> + use<>> {
        let first = u64::from(picked.int(0)?);
        let (peers, is_collective) = match kind.checked_sub(FIRST_MESSAGE)? {
            2 | 5 | 6 | 9 => {
                warnings.half_links += first.saturating_sub(self.rank_bound);
                (0..first.min(self.rank_bound), true)
            }
            0 | 1 | 3 | 4 | 7 | 8 => (first..first + 1, false),
            _ => return None,
        };
        Some(peers.filter(move |&peer| !is_collective || peer != rank))
    }

    fn message<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        (kind, rank, peer): (u16, u64, u64),
        picked: &Picked<'_>,
    ) -> Result<(), Cause> {
        let pattern = (kind - FIRST_MESSAGE) / 2;
        let here = self.rank(timeline, time, rank)?.container;
        let (channel, half) = match kind % 2 {
            0 => (Channel { pattern, from: rank, to: peer }, MessageHalf::Send),
            _ => (Channel { pattern, from: peer, to: rank }, MessageHalf::Receive),
        };
        let size_and_mark = picked.int(1).zip(picked.long);
        if let Some(remote) = self.remote.as_mut().filter(|remote| remote.has(peer)) {
            return remote.write_half(timeline, (time, here), (channel, half), size_and_mark);
        }
        if half == MessageHalf::Receive {
            return match self.messages.pair(channel, Half::End { time, at: here })? {
                Some(Half::Start(link)) => timeline.end_link(time, link, here, Extras::NONE),
                _ => self.rank(timeline, time, rank).map(|rank| rank.early_receives += 1),
            };
        }
        let value = self.pattern_values.get(usize::from(pattern)).copied().ok_or(Cause::UnknownHandle)?;
        let [.., fields] = self.field_lists;
        let values: &[Value<'_>] = match size_and_mark {
            Some((size, mark)) => &[Value::U32(size), Value::U64(mark)],
            None => &[],
        };
        let extras = if values.is_empty() { Extras::NONE } else { Extras { fields, values } };
        let link = timeline.start_link(time, (self.root, here), value, extras)?;
        let earlier_end = self.messages.pair(channel, Half::Start(link))?;
        if let Some(Half::End { time: received, at }) = earlier_end {
            self.rank(timeline, time, peer)?.early_receives -= 1;
            timeline.warnings_mut().moved_times += u64::from(received < time);
            timeline.end_link(time, link, at, Extras::NONE)?;
        }
        Ok(())
    }
}

impl Interpreter for MpiView {
    fn expect_inputs<'a>(
        &mut self,
        _: usize,
        origins: impl Iterator<Item = &'a Origin>,
    ) -> Result<(), Cause> {
        if let Some(remote) = &mut self.remote {
            self.rank_bound = RANK_LIMIT + 1;
            return origins.into_iter().try_for_each(|origin| remote.add_own_rank(origin.id1));
        }
        self.rank_bound = origins.map(|origin| origin.id1).max().unwrap_or(0).min(RANK_LIMIT) + 1;
        Ok(())
    }

    fn event<T: Timeline, S: Source>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: MergedRef<'_, S>,
    ) -> Result<(), Cause> {
        let merged = merged.get();
        let (kind, rank, picked) = (merged.event.kind, merged.origin.id1, Picked::from(merged.event.fields));
        if let Some(entry) = calls::entry_of(kind) {
            return if kind == entry {
                self.enter(timeline, time, (rank, entry), &picked)
            } else {
                self.leave(timeline, time, (rank, entry))
            };
        }
        match self.peers(kind, rank, &picked, timeline.warnings_mut()) {
            Some(mut peers) => {
                peers.try_for_each(|peer| self.message(timeline, time, (kind, rank, peer), &picked))
            }
            None if kind == calls::INIT => self.rank(timeline, time, rank).map(drop),
            None => {
                timeline.warnings_mut().skipped_events += 1;
                Ok(())
            }
        }
    }

    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        timeline.warnings_mut().half_links += self.messages.waiting_ends();
        timeline.warnings_mut().unbalanced +=
            self.ranks.values().map(|rank| rank.calls.len() as u64).sum::<u64>();
        timeline.destroy_container(time, self.root)
    }
}
