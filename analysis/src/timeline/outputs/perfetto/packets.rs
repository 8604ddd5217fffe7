//! The packets for each kind of record, and the tracks that they go on.

use super::interning::Interner;
use super::messages::*;
use super::wire::{begin_sized, end_sized, push_fixed, push_number};
use crate::timeline::destination::Buffered;
use crate::timeline::model::{Container, Event, Fields, Interval, Label, Transition};
use foldhash::HashMap;
use prost::encoding::message;
use std::collections::BTreeMap;
use std::io;
use tracekit_core::timeline::TypeId;

/// The importer drops slices that are 512 deep, so deeper states go on to further tracks.
const DEPTH_LIMIT: usize = 500;

/// What an open state keeps.
#[derive(Default)]
pub struct Slice {
    track_uuid: u64,
    field_list: u32,
}

pub struct Packets {
    pub out: Buffered,
    interner: Interner,
    /// By container, the type of state that is on its own track.
    own_types: HashMap<u32, TypeId>,
    /// The uuids of the tracks inside containers, by container, type and layer of states.
    inner_tracks: BTreeMap<(u32, u32, u32), u64>,
    inner_track_count: u64,
    flow_count: u64,
    has_root_track: bool,
    has_begun: bool,
}

struct TrackEvent<'a> {
    time: u64,
    kind: u64,
    track_uuid: u64,
    label: Option<&'a Label>,
    /// Those of an end come with the list that its start had.
    fields: Option<(Option<u32>, Fields<'a>)>,
    /// A field of eight bytes, and those.
    fixed: Option<(u64, u64)>,
}

/// Odd numbers are for containers, and even ones for the tracks inside them.
fn uuid_of(container: &Container) -> u64 {
    u64::from(container.id) * 2 + 1
}

impl Packets {
    pub fn new(out: Buffered) -> Self {
        let (interner, own_types, inner_tracks, inner_track_count, flow_count, has_root_track, has_begun) =
            Default::default();
        Self {
            out,
            interner,
            own_types,
            inner_tracks,
            inner_track_count,
            flow_count,
            has_root_track,
            has_begun,
        }
    }

    /// Writes a packet with one of these, or with neither.
    #[inline(always)]
    fn write(&mut self, event: Option<TrackEvent<'_>>, track: Option<&TrackDescriptor>) -> io::Result<()> {
        let out = &mut self.out.bytes;
        let start = begin_sized(out, PACKET);
        if let Some(event) = &event {
            push_number(out, packet::TIMESTAMP, event.time);
        }
        push_number(out, packet::SEQUENCE_ID, 1);
        if let Some(TrackEvent { kind, track_uuid, label, fields, fixed, .. }) = event {
            let (start, iids) =
                (begin_sized(out, packet::TRACK_EVENT), label.map(|label| self.interner.label(label)));
            if let Some([category, _]) = iids {
                push_number(out, event::CATEGORY_IID, category);
            }
            if let Some((start_list, fields)) = fields.filter(|(_, fields)| !fields.is_empty()) {
                self.interner.push_annotations(out, start_list, fields);
            }
            push_number(out, event::TYPE, kind);
            if let Some([_, name]) = iids {
                push_number(out, event::NAME_IID, name);
            }
            push_number(out, event::TRACK_UUID, track_uuid);
            if let Some((field, bits)) = fixed {
                push_fixed(out, field, bits);
            }
            end_sized(out, start);
        }
        if let Some(news) = self.interner.news.take() {
            message::encode(packet::INTERNED_DATA, &*news, out);
        }
        let flags = if std::mem::replace(&mut self.has_begun, true) { NEEDS_STATE } else { STATE_CLEARED };
        push_number(out, packet::SEQUENCE_FLAGS, flags);
        if let Some(track) = track {
            message::encode(packet::TRACK_DESCRIPTOR, track, out);
        }
        end_sized(out, start);
        self.out.write_if_full()
    }

    fn write_track(&mut self, track: TrackDescriptor) -> io::Result<()> {
        self.write(None, Some(&track))
    }

    /// The root has a track only if something happens on it.
    fn own_track(&mut self, container: &Container) -> io::Result<u64> {
        if container.id == 0 && !std::mem::replace(&mut self.has_root_track, true) {
            self.begin_container(container)?;
        }
        Ok(uuid_of(container))
    }

    /// Where a variable goes, which has no `layer`, or so many levels of a stack of states.
    fn track(
        &mut self,
        container: &Container,
        (of, layer): (TypeId, Option<usize>),
        label: &Label,
    ) -> io::Result<u64> {
        let own = self.own_track(container)?;
        if layer == Some(0) && *self.own_types.entry(container.id).or_insert(of) == of {
            return Ok(own);
        }
        let key = (container.id, of.0, layer.unwrap_or(0) as u32);
        if let Some(&uuid) = self.inner_tracks.get(&key) {
            return Ok(uuid);
        }
        self.inner_track_count += 1;
        let uuid = self.inner_track_count * 2;
        self.inner_tracks.insert(key, uuid);
        let track = TrackDescriptor {
            uuid,
            parent_uuid: Some(own),
            name: match layer {
                None | Some(0) => label.type_name.to_string(),
                Some(layer) => format!("{} from depth {}", label.type_name, layer * DEPTH_LIMIT),
            },
            counter: layer.is_none().then_some(()),
            // These come before the containers inside it.
            sibling_order_rank: i32::MIN
                .saturating_add_unsigned(self.inner_track_count.min(i32::MAX as u64) as u32),
            sibling_merge_behavior: if layer.is_some() { NEVER_MERGE } else { 0 },
            ..Default::default()
        };
        self.write_track(track).map(|()| uuid)
    }

    /// `flow` is the field for a flow's id, and that.
    fn instant(&mut self, event: &Event<'_>, flow: Option<(u64, u64)>) -> io::Result<()> {
        let (time, track_uuid) = (event.time, self.own_track(event.container)?);
        let (label, fields) = (Some(&**event.label), Some((None, event.fields)));
        self.write(Some(TrackEvent { time, kind: INSTANT, track_uuid, label, fields, fixed: flow }), None)
    }

    pub fn begin_container(&mut self, container: &Container) -> io::Result<()> {
        let mut description = container.type_name.to_string();
        if let Some(fields) = &container.fields {
            fields.with(|fields| {
                description.extend(fields.iter().map(|(name, field)| format!(", {name}: {field}")))
            });
        }
        let track = TrackDescriptor {
            uuid: uuid_of(container),
            parent_uuid: container.parent.as_deref().map(uuid_of),
            name: container.name.to_string(),
            description,
            counter: None,
            child_ordering: ORDER_BY_RANK,
            sibling_order_rank: i32::try_from(container.id).unwrap_or(i32::MAX),
            sibling_merge_behavior: NEVER_MERGE,
        };
        self.write_track(track)
    }

    pub fn end_container(&mut self, id: u32) {
        self.own_types.remove(&id);
        self.inner_tracks.extract_if((id, 0, 0)..=(id, u32::MAX, u32::MAX), |_, _| true).for_each(drop);
    }

    pub fn begin_slice(&mut self, state: Transition<'_, Slice>) -> io::Result<()> {
        let (depth, label) = (state.around.len(), &state.own.label);
        let track_uuid = match state.around.last() {
            Some(outer) if depth % DEPTH_LIMIT != 0 => outer.data.track_uuid,
            _ => self.track(state.container, (state.of, Some(depth / DEPTH_LIMIT)), label)?,
        };
        state.own.data = Slice { track_uuid, field_list: state.fields.list.id.0 };
        let (time, label, fields) = (state.time, Some(&**label), Some((None, state.fields)));
        self.write(Some(TrackEvent { time, kind: SLICE_BEGIN, track_uuid, label, fields, fixed: None }), None)
    }

    pub fn end_slice(&mut self, state: &Transition<'_, Slice>) -> io::Result<()> {
        let Slice { track_uuid, field_list } = state.own.data;
        let (time, fields) = (state.time, Some((Some(field_list), state.fields)));
        self.write(
            Some(TrackEvent { time, kind: SLICE_END, track_uuid, label: None, fields, fixed: None }),
            None,
        )
    }

    pub fn event(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.instant(event, None)
    }

    pub fn counter(&mut self, interval: &Interval) -> io::Result<()> {
        let track_uuid = self.track(&interval.container, (interval.of, None), &interval.label)?;
        let (time, fixed) = (interval.span.start, Some((event::COUNTER_VALUE, interval.value.to_bits())));
        self.write(
            Some(TrackEvent { time, kind: COUNTER, track_uuid, label: None, fields: None, fixed }),
            None,
        )
    }

    pub fn flow(&mut self, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        self.flow_count += 1;
        self.instant(start, Some((event::FLOW_ID, self.flow_count)))?;
        self.instant(end, Some((event::TERMINATING_FLOW_ID, self.flow_count)))
    }

    /// An empty file would not be recognised.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.has_begun { Ok(()) } else { self.write(None, None) }
    }
}
