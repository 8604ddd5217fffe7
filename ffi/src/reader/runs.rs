//! The runs that were recorded into one directory.

use super::handle::tk_reader;
use crate::arguments::{exclusive, output};
use crate::status::{Status, TK_NOT_FOUND, status_of, tk_status};
use tracekit_core::Cause;
use tracekit_core::rastro::{Run, Runs};

/// For tk_reader_keep_run: the latest.
pub const TK_LAST_RUN: i32 = -1;

/// A process with its forks, or the ranks of a job, and all other processes whose times overlap theirs.
#[repr(C)]
pub struct tk_run {
    /// When its first recorder was opened, in nanoseconds since 1970.
    pub start_ns: u64,
    /// The time of its last event. UINT64_MAX if it is read from a pipe or a callback, which hides any later run.
    pub end_ns: u64,
    /// That of its earliest file; usually a pid.
    pub id1: u64,
    pub process_count: u64,
    /// Zero.
    pub reserved: [u64; 4],
}

/// One of the runs in the reader's inputs, oldest first. `index` counts from 0 until TK_NOT_FOUND. Rings and other
/// tools' files are in no run. It gives up no event, but reads through the files of a recorder that was not closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_run(reader: *mut tk_reader, index: usize, run: *mut tk_run) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (reader, place) = unsafe { (exclusive(reader)?, output(run)?) };
        let runs = take_runs(reader)?;
        let &Run { start_ns, end_ns, id1, process_count, .. } =
            reader.runs.insert(runs).list().get(index).ok_or(Status(TK_NOT_FOUND))?;
        place.write(tk_run { start_ns, end_ns, id1, process_count: process_count as u64, reserved: [0; 4] });
        Ok(())
    })
}

/// Leaves out all runs but the one with this index, or TK_LAST_RUN; TK_NOT_FOUND if there is none such. Without it, all
/// are read as one trace. Inputs that are in no run stay, and so do those that come later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_keep_run(reader: *mut tk_reader, index: isize) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let reader = unsafe { exclusive(reader) }?;
        let runs = take_runs(reader)?;
        let count = runs.list().len();
        let position =
            if index == TK_LAST_RUN as isize { count.checked_sub(1) } else { index.try_into().ok() };
        reader.rewound().keep_run(&runs, position.filter(|&it| it < count).ok_or(Status(TK_NOT_FOUND))?);
        Ok(())
    })
}

fn take_runs(reader: &mut tk_reader) -> Result<Runs, Cause> {
    reader.runs.take().map_or_else(|| reader.merge.runs(), Ok)
}
