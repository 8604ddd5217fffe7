//! Where a timeline's time went, as tables or JSON.

mod aggregates;
mod durations;
mod locations;
mod report;
mod text;

use super::samples::{Samples, stack_in};
use crate::diagnostics::write_failure;
use crate::profile::Profile;
use crate::timeline::destination::{Buffered, Destination};
use crate::timeline::load::Load;
use crate::timeline::model::{Model, OwnedFields, forward_definitions};
use crate::timeline::options::Options;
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
    /// A wait, a collection or a span with a stack keeps the fields of its beginning.
    model: Model<Option<Box<OwnedFields>>>,
    aggregates: Aggregates,
    samples: Samples,
    has_load: bool,
    style: Style,
    options: Options,
    out: Buffered,
}

impl Summary {
    pub fn new(destination: Destination, options: &Options, style: Style) -> Result<Self, Cause> {
        let (model, samples) =
            (Model::new(options.ticks_per_second, &options.warn)?, Samples::new(options.selection.clone()));
        Ok(Self {
            model,
            aggregates: Aggregates::default(),
            samples,
            has_load: false,
            style,
            options: options.clone(),
            out: destination.buffered(),
        })
    }
}

impl Timeline for Summary {
    forward_definitions!();

    fn takes_plain_fields(&self) -> bool {
        // The end of a span with a stack may have its weight.
        self.samples.is_weighted()
    }

    fn takes_stacks(&self) -> bool {
        true
    }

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
        match state.own.label.kind {
            ValueKind::Processor => return Ok(()),
            kind if Load::counts(kind) => {
                self.samples.expect_schedule();
                self.options.load.borrow_mut().add(&state);
                self.has_load = true;
            }
            _ => {}
        }
        if state.is_end {
            self.aggregates.add_state(state.container, state.own, state.time);
            if let Some(beginning) = &state.own.data {
                let duration = state.time - state.own.start;
                beginning.with(|beginning| {
                    self.samples.add_span(&state.own.label, [beginning, state.fields], duration)
                });
            }
        } else if matches!(
            state.own.label.kind,
            ValueKind::LockWait | ValueKind::Contention | ValueKind::Collection
        ) || stack_in(state.fields).is_some()
        {
            state.own.data = Some(Box::new(OwnedFields::new(state.fields)));
        }
        Ok(())
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        let event = self.model.event(at, value, extras)?;
        if self.has_load {
            self.options.load.borrow_mut().advance(event.container, event.time);
        }
        self.aggregates.add_event(&event);
        self.samples.add_event(&event);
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
        let mut tree = self.options.call_tree.take();
        let (weight, samples) = self.samples.finish(&mut tree, &self.options.warn);
        let report = std::mem::take(&mut self.aggregates).into_report(
            &self.model.totals,
            &Profile { tree: &tree, weight, samples },
            self.options.load.borrow().report(),
        );
        let written = match self.style {
            Style::Text => text::write(&mut self.out, report, self.options.max_rows),
            Style::Json => report::write_json(&mut self.out, report, self.options.max_rows),
        };
        written.map_err(write_failure)?;
        self.flush(warnings)
    }
}
