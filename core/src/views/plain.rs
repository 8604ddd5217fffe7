//! Any rastro trace: a track for each file under its host, and an instant for each event.

use super::hosts::Hosts;
use super::interpreter::Interpreter;
use crate::dictionary::Processes;
use crate::io::Source;
use crate::memory::{List, Map};
use crate::merge::MergedRef;
use crate::rastro::Merged;
use crate::text::TextBuilder;
use crate::timeline::{
    ContainerId, Extras, FieldsId, MAX_EXTRA_FIELDS, Timeline, TimelineWriter, TypeId, TypeKind, ValueId,
};
use crate::{Cause, Value};

pub(super) const FIELD_NAMES: [&[u8]; MAX_EXTRA_FIELDS] = [
    b"Field1", b"Field2", b"Field3", b"Field4", b"Field5", b"Field6", b"Field7", b"Field8", b"Field9",
    b"Field10", b"Field11", b"Rest",
];
/// More than any format shows of one field.
const REST_BYTES: usize = 1 << 16;

pub(super) struct PlainView {
    stream_type: TypeId,
    event_type: TypeId,
    hosts: Hosts,
    processes: Processes,
    /// By input.
    streams: List<Option<ContainerId>>,
    values: Map<u16, ValueId>,
    /// By the number of fields.
    field_lists: [FieldsId; MAX_EXTRA_FIELDS + 1],
    rest: List<u8>,
}

impl PlainView {
    pub fn new<T: Timeline>(timeline: &mut TimelineWriter<T>) -> Result<Self, Cause> {
        let heap = timeline.heap();
        let hosts = Hosts::new(timeline)?;
        let stream_type = timeline.define_type(hosts.of, TypeKind::Container, b"Stream")?;
        let mut field_lists = [FieldsId(0); MAX_EXTRA_FIELDS + 1];
        for (count, list) in field_lists.iter_mut().enumerate().skip(1) {
            *list = timeline.define_fields(FIELD_NAMES.get(..count).unwrap_or_default())?;
        }
        Ok(Self {
            stream_type,
            event_type: timeline.define_type(stream_type, TypeKind::Event, b"Event")?,
            hosts,
            processes: Processes::new(heap),
            streams: List::new(heap),
            values: Map::new(heap),
            field_lists,
            rest: List::new(heap),
        })
    }

    fn new_stream<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        first: &Merged<'_>,
    ) -> Result<ContainerId, Cause> {
        let (origin, ordinal) = (first.origin, self.processes.of(first)?.ordinal);
        self.streams.get_or_grow(first.stream, || None)?;
        let host = self.hosts.container(timeline, time, origin.host())?;
        let mut buffer = [0; 64];
        let mut name = TextBuilder::new(&mut buffer);
        name.decimal(origin.id1);
        if ordinal > 1 {
            name.text("(").decimal(ordinal.into()).text(")");
        }
        name.text("-").decimal(origin.id2);
        timeline.create_container(time, host, self.stream_type, name.bytes(), Extras::NONE)
    }
}

impl Interpreter for PlainView {
    fn event<T: Timeline, S: Source>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: MergedRef<'_, S>,
    ) -> Result<(), Cause> {
        let merged = merged.get();
        let stream = match self.streams.get(merged.stream) {
            Some(&Some(stream)) => stream,
            _ => self.new_stream(timeline, time, &merged)?,
        };
        let Merged { event, stream: input, .. } = merged;
        if let Some(known) = self.streams.get_mut(input) {
            *known = Some(stream);
        }
        let value = self.values.get_or_try(event.kind, || {
            let mut buffer = [0; 16];
            let mut name = TextBuilder::new(&mut buffer);
            timeline.define_value(
                self.event_type,
                name.decimal(event.kind.into()).bytes(),
                None,
                Extras::NONE,
            )
        })?;

        let mut fields = event.fields;
        let mut rest;
        let mut values = heapless::Vec::<Value<'_>, MAX_EXTRA_FIELDS>::new();
        for field in fields.by_ref().take(MAX_EXTRA_FIELDS - 1) {
            _ = values.push(field);
        }
        if let Some(first) = fields.next() {
            self.rest.grow_to(REST_BYTES, 0)?;
            rest = TextBuilder::new(&mut self.rest);
            rest.value(first);
            fields.for_each(|field| _ = rest.text(" ").value(field));
            _ = values.push(Value::Text(rest.bytes()));
        }
        let fields = self.field_lists.get(values.len()).copied().ok_or(Cause::BadExtras)?;
        timeline.event(time, stream, value, Extras { fields, values: &values })
    }

    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause> {
        self.hosts.finish(timeline, time)
    }
}
