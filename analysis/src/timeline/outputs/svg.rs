//! A space-time diagram. `contents` gathers what can be seen at the size of a page, `layout` places it, and `page`
//! writes it.

mod axis;
mod contents;
mod layout;
mod legend;
mod page;
mod plot;
mod strip;

use crate::diagnostics::{Warn, write_failure};
use crate::timeline::destination::{Buffered, Destination};
use crate::timeline::model::{Model, forward_definitions};
use contents::Contents;
use std::io::Write;
use tracekit_core::Cause;
use tracekit_core::timeline::{
    At, Color, Extras, FieldsId, LinkHalf, StateChange, Timeline, TypeId, TypeKind, ValueId, ValueKind,
    VariableChange, Warnings,
};

pub struct Svg {
    model: Model,
    contents: Contents,
    out: Buffered,
}

impl Svg {
    pub fn new(destination: Destination, ticks_per_second: u64, warn: &Warn) -> Result<Self, Cause> {
        Ok(Self {
            model: Model::new(ticks_per_second, warn)?,
            contents: Contents::default(),
            out: destination.buffered(),
        })
    }
}

impl Timeline for Svg {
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
        self.model.destroy_container(at)?.iter().for_each(|interval| self.contents.add_interval(interval));
        self.contents.end_container(at.container);
        Ok(())
    }

    fn state(&mut self, at: At, change: StateChange, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(state) = self.model.state(at, change, extras)? else { return Ok(()) };
        if state.is_end {
            self.contents.end_state(&state)
        } else {
            self.contents.begin_state(&state)
        }
        Ok(())
    }

    fn event(&mut self, at: At, value: ValueId, extras: Extras<'_>) -> Result<(), Cause> {
        self.contents.add_event(&self.model.event(at, value, extras)?);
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
        self.contents.add_interval(&interval);
        Ok(())
    }

    fn link(&mut self, at: At, half: LinkHalf, extras: Extras<'_>) -> Result<(), Cause> {
        let Some(link) = self.model.link(at, half, extras)? else { return Ok(()) };
        let (from, to) = link
            .with(|start, end| ((start.container.clone(), start.time), (end.container.clone(), end.time)));
        // The first container may be gone, and must then not come back to life.
        if self.model.is_alive(&from.0) {
            self.contents.touch(&from.0);
        }
        self.contents.touch(&to.0);
        self.contents.add_arrow([from, to].map(|(container, time)| (container.id, time)));
        Ok(())
    }

    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        self.out.flush().map_err(write_failure)
    }

    fn finish(&mut self, warnings: &mut Warnings) -> Result<(), Cause> {
        self.contents.finish();
        page::write(&mut self.out, &mut self.contents, &self.model.totals).map_err(write_failure)?;
        self.flush(warnings)
    }
}
