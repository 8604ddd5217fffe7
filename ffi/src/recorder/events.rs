//! Recording events and names, in a ring or a directory.

use super::handle::{Target, tk_event_type, tk_recorder};
use super::shape::{self, Shape};
use crate::arguments::{BAD_ARGUMENT, output, shared, slice, succeeded};
use crate::status::{Status, TK_BAD_ARGUMENT, TK_DROPPED, TK_OK, status_of, tk_status};
use core::ffi::c_char;
use tracekit_core::recorder::reserved::{INTERRUPT_EVENT, LOST_EVENT, RETURN_EVENT, Reserved, SWITCH_EVENT};
use tracekit_core::recorder::{Format, Loss, NameKind, Packed, Pair, Switch, TrackKind};

/// What tk_recorder_name names. The id is ignored.
pub const TK_ROW_PROCESS: u32 = 1;
/// In a directory, the calling thread, and the id is ignored. In a ring, the core with this id.
pub const TK_ROW_THREAD: u32 = 2;
/// The id is that given to tk_record_switch.
pub const TK_ROW_TASK: u32 = 3;
/// The id is that given to tk_record_interrupt.
pub const TK_ROW_INTERRUPT: u32 = 4;
/// In a ring, the object with the id that tk_record_object is given.
pub const TK_NAME_OBJECT: u32 = 5;
/// In a ring, says that the task with this id is the idle one. The name is ignored.
pub const TK_NAME_IDLE_TASK: u32 = 6;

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
        if known.format.field_count() != count {
            return if known.is_undeclared() { refuse(known) } else { TK_BAD_ARGUMENT };
        }
        match slice(values, count) {
            Ok(values) => known.record(values.as_ptr()),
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
    unsafe { checked(r#type, values, shape, |known| known.record(values)) }
}

/// What they call instead in firmware for one number, given its halves, or for none and then with zeros. It is the
/// quickest, and does not check `type`'s alignment.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn tk_record_number(r#type: *const tk_event_type, shape: u32, low: u32, high: u32) {
    let value = u64::from(high) << 32 | u64::from(low);
    // SAFETY: the header's contract, and the count is checked with the shape.
    unsafe {
        let Some(known) = r#type.as_ref() else { return };
        match &known.recorder.0 {
            Target::Ring(ring) if known.shape.takes(shape) => _ = ring.record(&Pair(&known.format, value)),
            Target::Ring(_) => refuse_number(known),
            #[cfg(feature = "hosted")]
            Target::Directory(_) => _ = tk_record_checked(r#type, &value, shape & !shape::END),
        }
    }
}

/// Likewise for the end of a span or flow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_end_number(r#type: *const tk_event_type, shape: u32, low: u32, high: u32) {
    // SAFETY: the header's contract. No type takes a shape of all ones.
    unsafe {
        match r#type.as_ref().and_then(|start| start.end.as_ref()) {
            Some(end) => tk_record_number(end, shape, low, high),
            None => tk_record_number(r#type, u32::MAX, 0, 0),
        }
    }
}

/// Counts an event that a ring cannot record with this type.
#[cold]
#[inline(never)]
fn refuse_number(known: &tk_event_type) {
    let value = Format::lost_value(loss_of(known).0);
    // SAFETY: it is a whole type, which takes that shape.
    unsafe {
        tk_record_number(
            &tk_event_type::of_ring(known.recorder, Format::LOST, Shape::ANY),
            0,
            value as u32,
            (value >> 32) as u32,
        )
    }
}

/// What they call in firmware for up to five values of which none is a pointer. It links no code for texts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_numbers(
    r#type: *const tk_event_type,
    values: *const u64,
    shape: u32,
) -> tk_status {
    // SAFETY: the header's contract, and the count is checked with the shape.
    unsafe {
        checked(r#type, values, shape, |known| match &known.recorder.0 {
            Target::Ring(ring) if known.format.is_short() => ring.record_numbers(&known.format, values),
            Target::Ring(_) => refuse(known),
            #[cfg(feature = "hosted")]
            Target::Directory(_) => known.record(values),
        })
    }
}

#[inline(always)]
unsafe fn checked(
    start: *const tk_event_type,
    values: *const u64,
    shape: u32,
    record: impl FnOnce(&tk_event_type) -> tk_status,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        let Ok(start) = shared(start) else { return TK_BAD_ARGUMENT };
        let known = if shape & shape::END == 0 { Some(start) } else { start.end.as_ref() };
        match known {
            Some(known) if known.shape.takes(shape) && shared(values).is_ok() => record(known),
            _ => refuse(start),
        }
    }
}

/// Why an event cannot be recorded with this type.
#[inline(always)]
fn loss_of(known: &tk_event_type) -> (Loss, tk_status) {
    if known.is_undeclared() { (Loss::Undeclared, TK_DROPPED) } else { (Loss::Mismatched, TK_BAD_ARGUMENT) }
}

/// Counts an event that cannot be recorded with this type.
#[cold]
#[inline(never)]
fn refuse(known: &tk_event_type) -> tk_status {
    let (loss, status) = loss_of(known);
    // SAFETY: the recorder is valid, and that event has these two fields.
    unsafe { record_reserved(known.recorder, &LOST_EVENT, [1, loss as u64].as_ptr()) };
    status
}

/// # Safety
/// There is a value for each of the event's fields.
#[inline(always)]
unsafe fn record_reserved(
    recorder: &'static tk_recorder,
    event: &'static Reserved,
    values: *const u64,
) -> tk_status {
    // SAFETY: the caller's promise.
    unsafe {
        match &recorder.0 {
            Target::Ring(ring) => ring.record_numbers(&event.format, values),
            #[cfg(feature = "hosted")]
            Target::Directory(_) => {
                let nowhere = tracekit_core::recorder::Declared::NOWHERE;
                super::paths::new_type(recorder, &event.layout, nowhere).record(values)
            }
        }
    }
}

/// For an event whose fields all have 32 bits. `values` has zeros after them.
///
/// # Safety
/// The header's contract.
#[inline(always)]
pub(super) unsafe fn record_narrow(
    recorder: *mut tk_recorder,
    event: &'static Reserved,
    values: [u32; 4],
) -> tk_status {
    // SAFETY: the caller's promise.
    let Ok(recorder) = (unsafe { shared(recorder) }) else { return TK_BAD_ARGUMENT };
    match &recorder.0 {
        Target::Ring(ring) => {
            let mut packed = Packed::default();
            packed.narrow(&event.format, values);
            ring.record_packed(&packed)
        }
        // SAFETY: there is a value for each field.
        #[cfg(feature = "hosted")]
        Target::Directory(_) => unsafe { record_reserved(recorder, event, values.map(u64::from).as_ptr()) },
    }
}

/// To a directory, or to a task whose number is wider than a ring remembers.
#[cfg_attr(not(feature = "hosted"), cold)]
#[inline(never)]
fn record_switch_slowly(recorder: &'static tk_recorder, task: u64) -> tk_status {
    #[cfg_attr(not(feature = "hosted"), allow(irrefutable_let_patterns))]
    if let Target::Ring(ring) = &recorder.0 {
        ring.edit(|ring| (ring.forget_task(), TK_OK).1);
    }
    // SAFETY: that event has this one field.
    unsafe { record_reserved(recorder, &SWITCH_EVENT, &task) }
}

/// From now on this thread or core runs `task`: any number, such as the address of its control block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_switch(recorder: *mut tk_recorder, task: u64) -> tk_status {
    // SAFETY: the header's contract.
    let Ok(recorder) = (unsafe { shared(recorder) }) else { return TK_BAD_ARGUMENT };
    match (&recorder.0, usize::try_from(task)) {
        // SAFETY: a recorder has been made.
        (Target::Ring(ring), Ok(task)) => unsafe { ring.record_when_made(&Switch::to(task)) },
        _ => record_switch_slowly(recorder, task),
    }
}

/// A handler begins. Its events get a track of their own, until tk_record_return. Handlers may nest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_interrupt(recorder: *mut tk_recorder, number: u32) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { record_narrow(recorder, &INTERRUPT_EVENT, [number, 0, 0, 0]) }
}

/// The newest handler ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_record_return(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { record_narrow(recorder, &RETURN_EVENT, [0; 4]) }
}

/// Gives a name of up to 99 bytes; `row` is TK_ROW_PROCESS to TK_NAME_IDLE_TASK. Do it before the first event with that
/// id. In a ring, an id may be named anew, and a name takes room from the declarations. TK_FULL says that there was
/// none: packets then still have the name, but a dump only until it is overwritten. Threads and signals: as for recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_name(
    recorder: *mut tk_recorder,
    row: u32,
    id: u64,
    name: *const c_char,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (recorder, _) = unsafe { (shared(recorder)?, shared(name)?) };
        match &recorder.0 {
            Target::Ring(ring) if (TrackKind::Process as u32..=NameKind::IdleTask as u32).contains(&row) => {
                let now = ring.tick().ok_or(Status(TK_DROPPED))?;
                // SAFETY: the header's contract.
                succeeded(unsafe { ring.name(row, id, name, now) })
            }
            Target::Ring(_) => Err(BAD_ARGUMENT),
            #[cfg(feature = "hosted")]
            Target::Directory(directory) => {
                let track = TrackKind::from_number(row).ok_or(BAD_ARGUMENT)?;
                // SAFETY: the header's contract.
                let name = unsafe { crate::arguments::name(name) };
                directory.name(track, id, name).then_some(()).ok_or(Status(TK_DROPPED))
            }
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
