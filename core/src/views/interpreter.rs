//! What a view implements.

use crate::Cause;
use crate::io::Source;
use crate::merge::MergedRef;
use crate::rastro::Origin;
use crate::timeline::{Timeline, TimelineWriter};

/// One kind of trace.
pub(super) trait Interpreter {
    /// Whether an event of this type may be the one at time zero.
    fn starts_the_clock(_kind: u16) -> bool {
        true
    }

    /// Is told of the inputs before the first event, and again whenever a followed trace may have new ones.
    fn expect_inputs<'a>(
        &mut self,
        _count: usize,
        _origins: impl Iterator<Item = &'a Origin>,
    ) -> Result<(), Cause> {
        Ok(())
    }

    /// `time` never goes back.
    fn event<T: Timeline, S: Source>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: MergedRef<'_, S>,
    ) -> Result<(), Cause>;

    /// Destroys the view's containers.
    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause>;
}
