//! In a part, the messages to and from the ranks of other parts. Each half is an event.
//!
//! Halves pair oldest first, so both parts get the same number for a message by counting those on its channel.

use super::messages::{Channel, PATTERNS, write_rank_name};
use crate::memory::Map;
use crate::text::TextBuilder;
use crate::timeline::{
    ContainerId, Extras, FieldsId, HALF_FIELDS, MessageHalf, PartDefinition, Timeline, TimelineWriter,
    TypeId, TypeKind, ValueId,
};
use crate::{Cause, Value};

pub(super) struct Remote {
    /// A rank's container has this list, with its number.
    pub rank_fields: FieldsId,
    own_ranks: Map<u64, ()>,
    counts: Map<Channel, u64>,
    pattern_values: [ValueId; PATTERNS.len()],
    receive_fields: FieldsId,
    send_fields: FieldsId,
    sized_send_fields: FieldsId,
}

impl Remote {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>, rank_type: TypeId) -> Result<Self, Cause> {
        let of = timeline.define_type(rank_type, TypeKind::Event, b"LINK")?;
        let mut pattern_values = [ValueId(0); PATTERNS.len()];
        for (value, name) in pattern_values.iter_mut().zip(PATTERNS) {
            *value = timeline.define_value(of, name, None, Extras::NONE)?;
        }
        let (heap, rank_fields) = (timeline.heap(), timeline.define_fields(&[b"Rank"])?);
        timeline.output_mut().define_part(PartDefinition::Numbered(rank_fields));
        let mut define = |names: &[&[u8]], half: MessageHalf| {
            let list = timeline.define_fields(names)?;
            timeline.output_mut().define_part(PartDefinition::Half(list, half));
            Ok::<_, Cause>(list)
        };
        let [peer, name, sequence] = HALF_FIELDS;
        Ok(Self {
            rank_fields,
            own_ranks: Map::new(heap),
            counts: Map::new(heap),
            pattern_values,
            receive_fields: define(&HALF_FIELDS, MessageHalf::Receive)?,
            send_fields: define(&HALF_FIELDS, MessageHalf::Send)?,
            sized_send_fields: define(&[peer, name, sequence, b"Size", b"Mark"], MessageHalf::Send)?,
        })
    }

    pub fn add_own_rank(&mut self, rank: u64) -> Result<(), Cause> {
        self.own_ranks.set(rank, ())
    }

    pub fn has(&self, rank: u64) -> bool {
        self.own_ranks.get(rank).is_none()
    }

    /// `here` is this part's end of the channel.
    pub fn write_half<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        (time, here): (u64, ContainerId),
        (channel, half): (Channel, MessageHalf),
        size_and_mark: Option<(u32, u64)>,
    ) -> Result<(), Cause> {
        let sequence = self.counts.get(channel).copied().unwrap_or(0);
        self.counts.set(channel, sequence + 1)?;
        let (peer, fields, count) = match (half, size_and_mark) {
            (MessageHalf::Receive, _) => (channel.from, self.receive_fields, HALF_FIELDS.len()),
            (MessageHalf::Send, None) => (channel.to, self.send_fields, HALF_FIELDS.len()),
            (MessageHalf::Send, Some(_)) => (channel.to, self.sized_send_fields, HALF_FIELDS.len() + 2),
        };
        let (mut buffer, (size, mark)) = ([0; 24], size_and_mark.unwrap_or_default());
        let mut name = TextBuilder::new(&mut buffer);
        write_rank_name(peer, &mut name);
        let values = [
            Value::U64(peer),
            Value::Text(name.bytes()),
            Value::U64(sequence),
            Value::U32(size),
            Value::U64(mark),
        ];
        let &value = self.pattern_values.get(usize::from(channel.pattern)).ok_or(Cause::UnknownHandle)?;
        timeline.event(time, here, value, Extras { fields, values: values.get(..count).unwrap_or_default() })
    }
}
