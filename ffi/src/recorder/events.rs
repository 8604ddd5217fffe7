//! Recording events and names, in a ring or a directory.

use super::handle::{Target, tk_event_type, tk_recorder};
use super::paths::new_type;
use super::shape;
use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice};
use crate::status::{TK_BAD_ARGUMENT, status_of, tk_status};
use core::ffi::c_char;
use tracekit_core::recorder::vocabulary::{
    self, INTERRUPT_LAYOUT, LOST_LAYOUT, RETURN_LAYOUT, SWITCH_LAYOUT,
};
use tracekit_core::recorder::{Declared, Layout, Loss, TrackKind};

/// What tk_recorder_name names. The id is ignored.
pub const TK_ROW_PROCESS: u32 = 1;
/// In a directory, the calling thread, and the id is ignored. In a ring, the core with this id.
pub const TK_ROW_THREAD: u32 = 2;
/// The id is that given to tk_record_switch.
pub const TK_ROW_TASK: u32 = 3;
/// The id is that given to tk_record_interrupt.
pub const TK_ROW_INTERRUPT: u32 = 4;

/// Records an instant, a counter's value, or the start of a span or flow. There is a value for each field,
/// in declared order: an integer or address as it is, a float as its bits, a text or a stack as its address. A directory
/// keeps 4096 bytes of each text. A ring keeps 99, or of an event's last text what is left of 984. A text that is
/// cut ends in `...`.
#[unsafe(no_mangle)]
#[cfg_attr(not(feature = "hosted"), inline(never))]
pub unsafe extern "C" fn tk_record(
    r#type: *const tk_event_type,
    values: *const u64,
    count: usize,
) -> tk_status {
    // SAFETY: the header's contract, and the count is checked.
    unsafe {
        let Ok(known) = shared(r#type) else { return TK_BAD_ARGUMENT };
        if known.layout.field_count() != count {
            return TK_BAD_ARGUMENT;
        }
        match slice(values, count) {
            Ok(values) => (known.path)(known, values.as_ptr()),
            Err(_) => TK_BAD_ARGUMENT,
        }
    }
}

/// Records the end of a span or flow, with a value for each of its end fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_end(
    r#type: *const tk_event_type,
    values: *const u64,
    count: usize,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { shared(r#type).map_or(TK_BAD_ARGUMENT, |known| tk_record(known.end, values, count)) }
}

/// What the macros of tracekit/trace.h call. Like tk_record or tk_record_end, but `shape` tells the C type of each
/// value. If they do not fit the fields, that is TK_BAD_ARGUMENT, and the trace shows a lost event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_checked(
    r#type: *const tk_event_type,
    values: *const u64,
    shape: u32,
) -> tk_status {
    // SAFETY: the header's contract, and the count is checked with the shape.
    unsafe {
        let Ok(start) = shared(r#type) else { return TK_BAD_ARGUMENT };
        let known = if shape & shape::END == 0 { Some(start) } else { start.end.as_ref() };
        match known {
            Some(known) if known.shape.takes(shape) && shared(values).is_ok() => (known.path)(known, values),
            _ => record_mismatch(start.recorder),
        }
    }
}

#[cold]
#[inline(never)]
fn record_mismatch(recorder: &'static tk_recorder) -> tk_status {
    let lost = new_type(recorder, &LOST_LAYOUT, Declared::NOWHERE);
    // SAFETY: that layout has these two fields.
    unsafe { (lost.path)(&lost, [1, Loss::Mismatched as u64].as_ptr()) };
    TK_BAD_ARGUMENT
}

#[inline(never)]
unsafe fn record_reserved(recorder: *mut tk_recorder, layout: &'static Layout, value: u64) -> tk_status {
    // SAFETY: the header's contract; these layouts have at most one field.
    unsafe {
        let Ok(recorder) = shared(recorder) else { return TK_BAD_ARGUMENT };
        tk_record(&new_type(recorder, layout, Declared::NOWHERE), &value, layout.field_count())
    }
}

/// From now on this thread or core runs `task`: any number, such as the address of its control block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_switch(recorder: *mut tk_recorder, task: u64) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { record_reserved(recorder, &SWITCH_LAYOUT, task) }
}

/// A handler begins. Its events get a track of their own, until tk_record_return. Handlers may nest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_interrupt(recorder: *mut tk_recorder, number: u32) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { record_reserved(recorder, &INTERRUPT_LAYOUT, number.into()) }
}

/// The newest handler ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_return(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { record_reserved(recorder, &RETURN_LAYOUT, 0) }
}

/// Names a track, TK_ROW_PROCESS to TK_ROW_INTERRUPT, in up to 99 bytes. Do it before the track's first event.
/// In a ring, a name takes room from the declarations. Threads and signals: as for recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_name(
    recorder: *mut tk_recorder,
    row: u32,
    id: u64,
    name: *const c_char,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (recorder, name) = unsafe { (shared(recorder)?, arguments::text(name)?) };
        let track = TrackKind::from_number(row).ok_or(BAD_ARGUMENT)?;
        match &recorder.0 {
            Target::Ring(ring) => {
                vocabulary::name(track, id, name, |draft| ring.edit(|catalog| catalog.add(draft)))
            }
            #[cfg(feature = "hosted")]
            Target::Directory(directory) => directory
                .name(track, id, name)
                .then_some(())
                .ok_or(crate::status::Status(crate::status::TK_DROPPED)),
        }
    })
}

/// How many events were dropped or overwritten so far. Threads: a ring's drainer, or any for a directory.
/// Signals: safe, unless a drain was interrupted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_lost(recorder: *mut tk_recorder, count: *mut u64) -> tk_status {
    // SAFETY: the header's contract, which includes that there is one drainer.
    status_of(|| unsafe {
        output(count)?.write(match &shared(recorder)?.0 {
            Target::Ring(ring) => ring.drain().lost(&ring.ring),
            #[cfg(feature = "hosted")]
            Target::Directory(directory) => directory.lost(),
        });
        Ok(())
    })
}
