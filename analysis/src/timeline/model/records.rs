//! Whole events, values and links, as the model gives them.

use super::containers::Container;
use super::fields::{Fields, OwnedFields};
use super::names::Label;
use std::ops::Range;
use std::rc::Rc;
use tracekit_core::timeline::TypeId;

/// An instant, or one end of a link.
pub struct Event<'a> {
    pub container: &'a Rc<Container>,
    pub label: &'a Rc<Label>,
    pub time: u64,
    pub fields: Fields<'a>,
}

/// A span of time in which a variable keeps one value.
pub struct Interval {
    pub container: Rc<Container>,
    pub of: TypeId,
    pub label: Rc<Label>,
    pub span: Range<u64>,
    pub value: f64,
    pub fields: OwnedFields,
}

pub(super) struct LinkStart {
    pub container: Rc<Container>,
    pub time: u64,
    pub fields: OwnedFields,
}

/// A link that has ended. Its first container may have ended before it.
pub struct Link<'a> {
    pub(super) start: LinkStart,
    pub(super) end: Event<'a>,
}

impl Link<'_> {
    /// Calls `then` with the start and the end.
    pub fn with<R>(&self, then: impl FnOnce(&Event<'_>, &Event<'_>) -> R) -> R {
        let LinkStart { ref container, time, ref fields } = self.start;
        fields.with(|fields| then(&Event { container, label: self.end.label, time, fields }, &self.end))
    }
}

/// What a timeline had in all.
#[derive(Default)]
pub struct Totals {
    /// From the first state, event, value or link to the last.
    pub span: Option<Range<u64>>,
    pub containers: u64,
    pub states: u64,
    pub events: u64,
    pub links: u64,
}

impl Totals {
    #[inline]
    pub(super) fn include(&mut self, time: u64) {
        let span = self.span.get_or_insert(time..time);
        *span = span.start.min(time)..span.end.max(time);
    }
}
