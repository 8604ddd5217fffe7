//! The packets for each kind of record, and the tracks that they go on.

use super::interning::Interner;
use super::messages::*;
use crate::timeline::model::{Container, Event, Fields, Interval, Label, Transition};
use foldhash::HashMap;
use prost::Message;
use std::collections::BTreeMap;
use std::io::{self, Write};
use tracekit_core::timeline::TypeId;

/// The importer drops slices that are 512 deep, so deeper states go on to further tracks.
const DEPTH_LIMIT: usize = 500;

/// What an open state keeps.
#[derive(Default)]
pub struct Slice {
    track_uuid: u64,
    field_list: u32,
}

pub struct Packets<W> {
    pub out: W,
    interner: Interner,
    /// By container, the type of state that is on its own track.
    own_types: HashMap<u32, TypeId>,
    /// The uuids of the tracks inside containers, by container, type and layer of states.
    inner_tracks: BTreeMap<(u32, u32, u32), u64>,
    inner_track_count: u64,
    flow_count: u64,
    has_root_track: bool,
    has_begun: bool,
    bytes: Vec<u8>,
}

/// Odd numbers are for containers, and even ones for the tracks inside them.
fn uuid_of(container: &Container) -> u64 {
    u64::from(container.id) * 2 + 1
}

impl<W: Write> Packets<W> {
    pub fn new(out: W) -> Self {
        let (
            interner,
            own_types,
            inner_tracks,
            inner_track_count,
            flow_count,
            has_root_track,
            has_begun,
            bytes,
        ) = Default::default();
        Self {
            out,
            interner,
            own_types,
            inner_tracks,
            inner_track_count,
            flow_count,
            has_root_track,
            has_begun,
            bytes,
        }
    }

    fn write(&mut self, mut packet: TracePacket) -> io::Result<()> {
        packet.trusted_packet_sequence_id = 1;
        packet.sequence_flags =
            if std::mem::replace(&mut self.has_begun, true) { NEEDS_STATE } else { STATE_CLEARED };
        packet.interned_data = self.interner.news.take();
        self.bytes.clear();
        Trace { packet: Some(packet) }.encode(&mut self.bytes)?;
        self.out.write_all(&self.bytes)
    }

    fn write_track(&mut self, track: TrackDescriptor) -> io::Result<()> {
        self.write(TracePacket { track_descriptor: Some(Box::new(track)), ..Default::default() })
    }

    fn write_event(&mut self, time: u64, event: TrackEvent) -> io::Result<()> {
        self.write(TracePacket { timestamp: Some(time), track_event: Some(event), ..Default::default() })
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

    fn track_event(&mut self, kind: u32, track_uuid: u64, label: &Label, fields: Fields<'_>) -> TrackEvent {
        let [category_iid, name_iid] = self.interner.label(label).map(Some);
        let debug_annotations = self.interner.annotations(None, fields);
        TrackEvent { kind, track_uuid, category_iid, name_iid, debug_annotations, ..Default::default() }
    }

    fn instant(&mut self, event: &Event<'_>) -> io::Result<TrackEvent> {
        let track = self.own_track(event.container)?;
        Ok(self.track_event(INSTANT, track, event.label, event.fields))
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
        let begin = self.track_event(SLICE_BEGIN, track_uuid, label, state.fields);
        state.own.data = Slice { track_uuid, field_list: state.fields.list.id.0 };
        self.write_event(state.time, begin)
    }

    pub fn end_slice(&mut self, state: &Transition<'_, Slice>) -> io::Result<()> {
        let Slice { track_uuid, field_list } = state.own.data;
        let debug_annotations = self.interner.annotations(Some(field_list), state.fields);
        self.write_event(
            state.time,
            TrackEvent { kind: SLICE_END, track_uuid, debug_annotations, ..Default::default() },
        )
    }

    pub fn event(&mut self, event: &Event<'_>) -> io::Result<()> {
        let instant = self.instant(event)?;
        self.write_event(event.time, instant)
    }

    pub fn counter(&mut self, interval: &Interval) -> io::Result<()> {
        let track_uuid = self.track(&interval.container, (interval.of, None), &interval.label)?;
        let sample = TrackEvent {
            kind: COUNTER,
            track_uuid,
            double_counter_value: Some(interval.value),
            ..Default::default()
        };
        self.write_event(interval.span.start, sample)
    }

    pub fn flow(&mut self, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        self.flow_count += 1;
        let flow_id = Some(self.flow_count);
        let tail = TrackEvent { flow_id, ..self.instant(start)? };
        self.write_event(start.time, tail)?;
        let head = TrackEvent { terminating_flow_id: flow_id, ..self.instant(end)? };
        self.write_event(end.time, head)
    }

    /// An empty file would not be recognised.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.has_begun { Ok(()) } else { self.write(TracePacket::default()) }
    }
}
