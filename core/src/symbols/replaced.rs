//! Drops every range that a later one in the source overlaps, whole: its code was freed.

use super::record::Record;
use crate::Cause;
use crate::memory::List;
use crate::sort::{sift_down, sift_up};

/// Takes records in address order, and keeps that order.
pub(super) fn drop_replaced(records: &mut List<Record>) -> Result<(), Cause> {
    // The position and last address of ranges that may still be open, latest on top.
    let mut open = List::new(records.heap());
    let earlier = |a: &(u32, u64), b: &(u32, u64)| a.0 < b.0;
    let mut kept = 0usize;
    for next in 0..records.len() {
        let Some(&record) = records.get(next) else { break };
        while open.first().is_some_and(|&(_, last)| last < record.start) {
            if let (Some(bottom), Some(top)) = (open.pop(), open.first_mut()) {
                *top = bottom;
                sift_down(&mut open, 0, &earlier);
            }
        }
        // Kept ranges are disjoint, so only the last of them can reach this one.
        let previous = records.get(kept.wrapping_sub(1));
        if previous
            .is_some_and(|previous| previous.last() >= record.start && previous.position < record.position)
        {
            kept -= 1;
        }
        if let Some(slot) =
            records.get_mut(kept).filter(|_| open.first().is_none_or(|top| top.0 < record.position))
        {
            *slot = record;
            kept += 1;
        }
        open.push((record.position, record.last()))?;
        sift_up(&mut open, &earlier);
    }
    records.truncate(kept);
    Ok(())
}
