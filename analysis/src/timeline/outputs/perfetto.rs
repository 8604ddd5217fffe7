//! Perfetto's protobuf format, a packet at a time.
//!
//! A container is a track, which has its events and the first type of state to appear on it. Other types of state, and
//! variables, are tracks inside it. Flows join slices, so a link has an instant at each end.

mod interning;
mod messages;
mod packets;
mod wire;

use crate::diagnostics::{Warn, write_failure};
use crate::timeline::destination::Destination;
use crate::timeline::model::{Model, forward_definitions};
use packets::{Packets, Slice};
use std::io::Write;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange, Warnings,
};

pub struct Perfetto {
    model: Model<Slice>,
    packets: Packets,
}

impl Perfetto {
    pub fn new(destination: Destination, ticks_per_second: u64, warn: &Warn) -> Result<Self, Cause> {
        Ok(Self { model: Model::new(ticks_per_second, warn)?, packets: Packets::new(destination.buffered()) })
    }
}

impl Timeline for Perfetto {
    forward_definitions!();

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.packets
            .begin_container(self.model.create_container(at, parent, name, extras)?)
            .map_err(write_failure)
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        for interval in self.model.destroy_container(at)? {
            self.packets.counter(&interval).map_err(write_failure)?;
        }
        self.packets.end_container(at.container);
        Ok(())
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(state) = self.model.state(at, change, extras)? else { return Ok(()) };
        if state.is_end { self.packets.end_slice(&state) } else { self.packets.begin_slice(state) }
            .map_err(write_failure)
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        self.packets.event(&self.model.event(at, value, extras)?).map_err(write_failure)
    }

    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let Some(interval) = self.model.variable(at, change, amount, extras)? else { return Ok(()) };
        self.packets.counter(&interval).map_err(write_failure)
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(link) = self.model.link(at, half, extras)? else { return Ok(()) };
        link.with(|start, end| self.packets.flow(start, end)).map_err(write_failure)
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.packets.out.flush().map_err(write_failure)
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.packets.finish().map_err(write_failure)?;
        self.flush(warnings)
    }
}
