//! Where a timeline's time went, as tables or JSON.

mod aggregates;
mod durations;
mod locations;
mod report;
mod text;

use crate::diagnostics::{Warn, write_failure};
use crate::timeline::destination::{Buffered, Destination};
use crate::timeline::model::{Model, OwnedFields, forward_definitions};
use aggregates::Aggregates;
use std::io::Write;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange, Warnings,
};

#[derive(Clone, Copy)]
pub enum Style {
    Text,
    Json,
}

pub struct Summary {
    /// A wait or a collection keeps the fields of its beginning.
    model: Model<Option<Box<OwnedFields>>>,
    aggregates: Aggregates,
    style: Style,
    max_rows: usize,
    out: Buffered,
}

impl Summary {
    pub fn new(
        destination: Destination,
        ticks_per_second: u64,
        warn: &Warn,
        style: Style,
        max_rows: usize,
    ) -> Result<Self, Cause> {
        let model = Model::new(ticks_per_second, warn)?;
        Ok(Self { model, aggregates: Aggregates::default(), style, max_rows, out: destination.buffered() })
    }
}

impl Timeline for Summary {
    forward_definitions!();

    fn create_container(
        &mut self,
        at: At,
        parent: u32,
        name: &[u8],
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        self.model.create_container(at, parent, name, extras).map(drop)
    }

    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        self.model.destroy_container(at)?.iter().for_each(|interval| self.aggregates.add_interval(interval));
        Ok(())
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(state) = self.model.state(at, change, extras)? else { return Ok(()) };
        if state.is_end {
            self.aggregates.add_state(state.container, state.own, state.time);
        } else if state.own.label.kind != ValueKind::Plain {
            state.own.data = Some(Box::new(OwnedFields::new(state.fields)));
        }
        Ok(())
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        self.aggregates.add_event(&self.model.event(at, value, extras)?);
        Ok(())
    }

    fn variable(
        &mut self,
        at: At,
        change: VariableChange,
        amount: f64,
        extras: Extras<'_>,
    ) -> Result<(), Cause> {
        let Some(interval) = self.model.variable(at, change, amount, extras)? else { return Ok(()) };
        self.aggregates.add_interval(&interval);
        Ok(())
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(link) = self.model.link(at, half, extras)? else { return Ok(()) };
        link.with(|start, end| self.aggregates.add_link(start, end));
        Ok(())
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.out.flush().map_err(write_failure)
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        let report = std::mem::take(&mut self.aggregates).into_report(&self.model.totals);
        let written = match self.style {
            Style::Text => text::write(&mut self.out, report, self.max_rows),
            Style::Json => report::write_json(&mut self.out, report, self.max_rows),
        };
        written.map_err(write_failure)?;
        self.flush(warnings)
    }
}
