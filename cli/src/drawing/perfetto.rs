//! Perfetto's protobuf format, a packet at a time.
//!
//! A container is a track, which has its events and the first type of state to appear on it. Other types of state, and
//! variables, are tracks inside it. Flows join slices, so a link has an instant at each end.

mod interning;
mod messages;

use super::{Container, Drawing, Event, Fields, Label, Level, State, Totals};
use foldhash::HashMap;
use interning::Interner;
use messages::*;
use prost::Message;
use std::io::{self, Write};
use tracekit_core::timeline::TypeId;

/// The importer drops slices that are 512 deep, so deeper states go on to further tracks.
const DEPTH_LIMIT: usize = 500;

#[derive(Default)]
pub struct Perfetto {
    interner: Interner,
    /// By container.
    lanes: HashMap<u32, Vec<Lane>>,
    inner_track_count: u64,
    flow_count: u64,
    has_root_track: bool,
    has_begun: bool,
    bytes: Vec<u8>,
}

/// Where a container's variable goes, or so many levels of its states.
struct Lane {
    of: TypeId,
    /// None for a variable.
    layer: Option<usize>,
    uuid: u64,
}

/// Odd numbers are for containers, and even ones for the tracks inside them.
fn uuid_of(container: &Container) -> u64 {
    u64::from(container.id) * 2 + 1
}

impl Perfetto {
    fn write(&mut self, out: &mut dyn Write, mut packet: TracePacket) -> io::Result<()> {
        packet.trusted_packet_sequence_id = 1;
        packet.sequence_flags =
            if std::mem::replace(&mut self.has_begun, true) { NEEDS_STATE } else { STATE_CLEARED };
        packet.interned_data = self.interner.news.take();
        self.bytes.clear();
        Trace { packet: Some(packet) }.encode(&mut self.bytes)?;
        out.write_all(&self.bytes)
    }

    fn write_track(&mut self, out: &mut dyn Write, track: TrackDescriptor) -> io::Result<()> {
        self.write(out, TracePacket { track_descriptor: Some(Box::new(track)), ..Default::default() })
    }

    fn write_event(&mut self, out: &mut dyn Write, time: u64, event: TrackEvent) -> io::Result<()> {
        self.write(out, TracePacket { timestamp: Some(time), track_event: Some(event), ..Default::default() })
    }

    /// The root has a track only if something happens on it.
    fn own_track(&mut self, out: &mut dyn Write, container: &Container) -> io::Result<u64> {
        if container.id == 0 && !std::mem::replace(&mut self.has_root_track, true) {
            self.begin_container(out, container)?;
        }
        Ok(uuid_of(container))
    }

    fn lane(
        &mut self,
        out: &mut dyn Write,
        container: &Container,
        (of, layer): (TypeId, Option<usize>),
        label: &Label,
    ) -> io::Result<u64> {
        let own = self.own_track(out, container)?;
        let lanes = self.lanes.entry(container.id).or_default();
        if let Some(lane) = lanes.iter().find(|lane| (lane.of, lane.layer) == (of, layer)) {
            return Ok(lane.uuid);
        }
        if layer.is_some() && lanes.iter().all(|lane| lane.uuid != own) {
            lanes.push(Lane { of, layer, uuid: own });
            return Ok(own);
        }
        self.inner_track_count += 1;
        let uuid = self.inner_track_count * 2;
        lanes.push(Lane { of, layer, uuid });
        let track = TrackDescriptor {
            uuid,
            parent_uuid: Some(own),
            name: match layer {
                None | Some(0) => label.type_name.to_string(),
                Some(layer) => format!("{} from depth {}", label.type_name, layer * DEPTH_LIMIT),
            },
            counter: layer.is_none().then_some(()),
            // These come before the containers inside it.
            sibling_order_rank: i32::MIN.saturating_add_unsigned(lanes.len() as u32),
            sibling_merge_behavior: if layer.is_some() { NEVER_MERGE } else { 0 },
            ..Default::default()
        };
        self.write_track(out, track).map(|()| uuid)
    }

    fn state_track(&mut self, out: &mut dyn Write, state: &State<'_>) -> io::Result<u64> {
        self.lane(out, state.container, (state.of, Some(state.around.len() / DEPTH_LIMIT)), &state.own.label)
    }

    fn slice(&mut self, kind: u32, track_uuid: u64, label: &Label, fields: &Fields) -> TrackEvent {
        let [category_iid, name_iid] = self.interner.label(label).map(Some);
        let debug_annotations =
            fields.iter().map(|(name, field)| self.interner.annotation(name, field)).collect();
        TrackEvent { kind, track_uuid, category_iid, name_iid, debug_annotations, ..Default::default() }
    }

    fn instant(&mut self, out: &mut dyn Write, event: &Event<'_>) -> io::Result<TrackEvent> {
        let track = self.own_track(out, event.container)?;
        Ok(self.slice(INSTANT, track, event.label, &event.fields))
    }
}

impl Drawing for Perfetto {
    fn writes_as_it_goes(&self) -> bool {
        true
    }

    fn begin_container(&mut self, out: &mut dyn Write, container: &Container) -> io::Result<()> {
        let fields = container.fields.iter().map(|(name, field)| format!(", {name}: {field}"));
        let track = TrackDescriptor {
            uuid: uuid_of(container),
            parent_uuid: container.parent.as_deref().map(uuid_of),
            name: container.name.clone(),
            description: container.type_name.to_string() + &fields.collect::<String>(),
            counter: None,
            child_ordering: ORDER_BY_RANK,
            sibling_order_rank: i32::try_from(container.id).unwrap_or(i32::MAX),
            sibling_merge_behavior: NEVER_MERGE,
        };
        self.write_track(out, track)
    }

    fn end_container(&mut self, container: &Container) {
        self.lanes.remove(&container.id);
    }

    fn begin_state(&mut self, out: &mut dyn Write, state: &State<'_>) -> io::Result<()> {
        let track = self.state_track(out, state)?;
        let begin = self.slice(SLICE_BEGIN, track, &state.own.label, &state.own.fields);
        self.write_event(out, state.own.start, begin)
    }

    fn end_state(
        &mut self,
        out: &mut dyn Write,
        state: &State<'_>,
        end: u64,
        fields: &Fields,
    ) -> io::Result<()> {
        let track_uuid = self.state_track(out, state)?;
        let debug_annotations = fields
            .after(&state.own.fields)
            .map(|(name, field)| self.interner.annotation(&name, field))
            .collect();
        self.write_event(
            out,
            end,
            TrackEvent { kind: SLICE_END, track_uuid, debug_annotations, ..Default::default() },
        )
    }

    fn event(&mut self, out: &mut dyn Write, event: &Event<'_>) -> io::Result<()> {
        let instant = self.instant(out, event)?;
        self.write_event(out, event.time, instant)
    }

    fn level(&mut self, out: &mut dyn Write, level: &Level<'_>) -> io::Result<()> {
        let track_uuid = self.lane(out, level.container, (level.of, None), level.label)?;
        let sample = TrackEvent {
            kind: COUNTER,
            track_uuid,
            double_counter_value: Some(level.value),
            ..Default::default()
        };
        self.write_event(out, level.span.start, sample)
    }

    fn link(&mut self, out: &mut dyn Write, start: &Event<'_>, end: &Event<'_>) -> io::Result<()> {
        self.flow_count += 1;
        let flow_id = Some(self.flow_count);
        let tail = TrackEvent { flow_id, ..self.instant(out, start)? };
        self.write_event(out, start.time, tail)?;
        let head = TrackEvent { terminating_flow_id: flow_id, ..self.instant(out, end)? };
        self.write_event(out, end.time, head)
    }

    /// An empty file would not be recognised.
    fn finish(&mut self, out: &mut dyn Write, _: &Totals) -> io::Result<()> {
        if self.has_begun { Ok(()) } else { self.write(out, TracePacket::default()) }
    }
}
