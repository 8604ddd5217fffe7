//! What an output is opened with.

use super::load::SharedLoad;
use crate::diagnostics::Warn;
use crate::symbolizer::SharedCallTree;

#[derive(Clone)]
pub struct Options {
    /// The rate of the times that the output will be given.
    pub ticks_per_second: u64,
    /// In each table of a summary.
    pub max_rows: usize,
    pub selection: Selection,
    /// For a table: whether it is to be read together with those of the run's other files.
    pub is_part: bool,
    /// That of the symbolizer that names the trace's stacks.
    pub call_tree: SharedCallTree,
    /// Where a summary adds up the time of tasks and interrupts.
    pub load: SharedLoad,
    pub warn: Warn,
}

impl Options {
    /// Makes the same options on another thread, with a call tree and a load of their own.
    pub(super) fn for_another_thread(&self) -> impl FnOnce() -> Self + Send + use<> {
        let Self { ticks_per_second, max_rows, selection, is_part, warn, call_tree: _, load: _ } =
            self.clone();
        move || {
            let (call_tree, load) = Default::default();
            Self { ticks_per_second, max_rows, selection, is_part, warn, call_tree, load }
        }
    }
}

/// What a profile, or a summary's table of functions, is made of.
#[derive(Clone, Default)]
pub struct Selection {
    /// Only the events of this name.
    pub event: Option<String>,
    /// Only those with this field, whose value is their weight.
    pub weight: Option<String>,
}
