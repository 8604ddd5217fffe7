//! What a report shows, and in which order.

use crate::diagnostics::explain;
use crate::locks::model::Group;
use std::cmp::Reverse;
use tracekit_core::locks::{CondvarStats, LockStats, Query, Selection, Stats};

/// The key that sorts locks by all the waiting for them.
pub const LOCK_WAIT_KEY: &str = "nsec-blocked-total";

/// The usual one for condition variables.
pub const CONDVAR_KEY: &str = "n-wait-contended";

pub struct Options {
    pub locks: Filter<LockStats>,
    pub condvars: Filter<CondvarStats>,
    /// Rows in a table. `None` leaves it to the format.
    pub max: Option<usize>,
    /// For mutrace's format, which otherwise gives frames as module and address.
    pub has_source_lines: bool,
    /// For mutrace's format, which states how many the machine has.
    pub processors: usize,
}

impl Options {
    /// With no filter, and the usual orders.
    pub fn usual() -> anyhow::Result<Self> {
        let (locks, condvars) = (Filter::new(LOCK_WAIT_KEY, &[])?, Filter::new(CONDVAR_KEY, &[])?);
        Ok(Self { locks, condvars, max: None, has_source_lines: false, processors: 1 })
    }
}

/// How one table of the report is sorted and filtered.
pub struct Filter<S> {
    pub(super) order: String,
    selection: Selection<S>,
}

impl<S: Stats> Filter<S> {
    /// The keys are those of [`Stats::keys`].
    pub fn new(order: &str, minimums: &[(&[u8], u64)]) -> anyhow::Result<Self> {
        let selection = Query { order: Some(order.as_bytes()), minimums }.select().map_err(explain)?;
        Ok(Self { order: order.into(), selection })
    }

    /// In order. No filter hides what a real-time thread used.
    pub(super) fn pick<'a>(&self, groups: &'a [Group<S>]) -> Vec<&'a Group<S>> {
        let is_shown = |group: &&Group<S>| group.is_real_time || self.selection.admits(&group.stats);
        let mut picked: Vec<_> = groups.iter().filter(is_shown).collect();
        picked.sort_by_cached_key(|group| Reverse(self.selection.rank(&group.stats)));
        picked
    }
}
