//! Reading a recorder's events by name.

use super::handle::tk_reader;
use super::named_event::tk_named_event;
use crate::arguments::{self, exclusive, output, shared, slice, slice_mut};
use crate::event::tk_field;
use crate::module_options::tk_module_options;
use crate::status::{Status, TK_NOT_FOUND, reported, status_of, tk_error, tk_status};
use core::ffi::c_char;
use core::ptr::null;

/// Like tk_reader_next, with all that a recorder's trace says about the event. Declarations, names and modules are
/// taken in and passed over. It must see them, so read by name from the first event on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_next_named(
    reader: *mut tk_reader,
    event: *mut *const tk_named_event,
    error: *mut tk_error,
) -> tk_status {
    let body = || {
        // SAFETY: the header's contract.
        let (reader, place) = unsafe { (exclusive(reader)?, output(event)?) };
        reader.rewound();
        reader.deliver(|reader| {
            Ok(reader.named.next(&mut reader.merge)?.map(|event| place.write(event)).is_some())
        })
    };
    // SAFETY: the header's contract.
    unsafe { reported(error, body) }
}

/// The event's first field of this name, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_event_field(
    event: *const tk_named_event,
    name: *const c_char,
) -> *const tk_field {
    // SAFETY: the header's contract; a reader made the event.
    let find = || unsafe {
        let (event, name) = (shared(event).ok()?, arguments::text(name).ok()?);
        let mut declared = slice(event.declared, event.field_count).ok()?.iter();
        Some(
            event
                .fields
                .add(declared.position(|field| arguments::text(field.name).is_ok_and(|own| own == name))?),
        )
    };
    find().unwrap_or(null())
}

/// A module of the last named event's process, as it was at that event, ready for tk_space_add. `index` counts from 0
/// until TK_NOT_FOUND. The module lasts until the next call on the reader, and this call leaves the event as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_module(
    reader: *mut tk_reader,
    index: usize,
    module: *mut *const tk_module_options,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (reader, place) = unsafe { (exclusive(reader)?, output(module)?) };
        place.write(reader.named.module(index).ok_or(Status(TK_NOT_FOUND))?);
        Ok(())
    })
}

/// Writes the frames that the value of a TK_STACK field stands for, as tk_unwind would, and returns the depth.
/// tk_reader_module has their modules. A bad argument gives 0. This call leaves the event as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_reader_stack(
    reader: *const tk_reader,
    value: u64,
    frames: *mut u64,
    capacity: usize,
) -> usize {
    // SAFETY: the header's contract.
    let (Ok(reader), Ok(frames)) = (unsafe { (shared(reader), slice_mut(frames, capacity)) }) else {
        return 0;
    };
    let Some((_, room)) = frames.split_last_mut() else { return 0 };
    let mut stack = reader.named.stack(value);
    let depth = room.iter_mut().zip(&mut stack).map(|(place, frame)| *place = frame).count();
    if let (Some(last), Some(_)) = (room.last_mut(), stack.next()) {
        *last = tracekit_core::stacks::CUT;
    }
    frames.get_mut(depth).into_iter().for_each(|end| *end = 0);
    depth
}
