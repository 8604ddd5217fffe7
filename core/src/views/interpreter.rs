//! What a view implements.

use crate::Cause;
use crate::rastro::Merged;
use crate::timeline::{Timeline, TimelineWriter};

/// One kind of trace.
pub(super) trait Interpreter {
    /// Whether an event of this type may be the one at time zero.
    fn starts_the_clock(_kind: u16) -> bool {
        true
    }

    /// `time` never goes back.
    fn event<T: Timeline>(
        &mut self,
        timeline: &mut TimelineWriter<T>,
        time: u64,
        merged: Merged<'_>,
    ) -> Result<(), Cause>;

    /// Destroys the view's containers.
    fn finish<T: Timeline>(&mut self, timeline: &mut TimelineWriter<T>, time: u64) -> Result<(), Cause>;
}
