//! Timelines: opening and closing one. Its contents are in the two modules below.

pub mod definitions;
pub mod records;

/// cbindgen:ignore
pub(crate) mod calls;

use crate::arguments::{self, exclusive, output, shared, slice};
use crate::event::tk_field;
use crate::io::{Output, buffer_bytes, tk_sink_fn};
use crate::memory::{close_handle, heap_from, into_handle, tk_allocator};
use crate::status::{Failure, Status, TK_OK, reported, status_of, tk_error, tk_status};
use calls::{Call, Writer};
use core::ffi::{c_char, c_void};
use tracekit_core::memory::Heap;
use tracekit_core::text::TextBuilder;
use tracekit_core::timeline::{Extras, FieldsId, MAX_EXTRA_FIELDS, Paje, TimelineWriter, Warnings};

/// Names a type of container, state, event, variable or link.
pub type tk_timeline_type = u32;
/// Names a value of a state, event or link type.
pub type tk_timeline_value = u32;
/// Names a list of extra fields.
pub type tk_timeline_fields = u32;
/// Names a container until it is destroyed.
pub type tk_timeline_container = u64;
/// Names a link from its start to its end.
pub type tk_timeline_link = u64;

/// The root container, and its type.
pub const TK_TIMELINE_ROOT: u32 = 0;
/// In place of a colour 0xRRGGBB.
pub const TK_TIMELINE_NO_COLOR: u32 = 0xffff_ffff;

/// Writes a timeline, and keeps it valid. Any name is safe to pass. A call that is refused writes
/// nothing. A time earlier than what it must follow is moved forward, and counted. Definitions and new
/// containers allocate; states, events and variables never do.
/// Threads: one at a time. Signals: safe if its allocator and sink are.
/// tracekit/analysis.h opens timelines of other formats than Paje, and says how they differ.
pub struct tk_timeline(pub(crate) Writer);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_timeline_options {
    pub size: usize,
    pub allocator: *const tk_allocator,
    /// The unit of all times. By default 10^9.
    pub ticks_per_second: u64,
    /// The time that is shown as zero. Viewers lose precision on large times, such as the wall clock's.
    pub origin: u64,
    /// By default 64 KB; raised to a little over 4 KB.
    pub buffer_bytes: u64,
}

/// The extra fields of one record: a value for each name in `list`. Wherever one is taken, NULL means none.
#[repr(C)]
pub struct tk_timeline_extras {
    pub list: tk_timeline_fields,
    pub count: u32,
    pub fields: *const tk_field,
}

/// Starts a Paje timeline that goes to `sink`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_open_paje(
    sink: tk_sink_fn,
    user: *mut c_void,
    options: *const tk_timeline_options,
    timeline: *mut *mut tk_timeline,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(core::ptr::null_mut(), || open(options, timeline, |_| Ok(Output::callback(sink, user)?)))
    }
}

/// Creates or replaces a Paje file.
#[cfg(feature = "hosted")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_open_paje_file(
    path: *const c_char,
    options: *const tk_timeline_options,
    timeline: *mut *mut tk_timeline,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(error, || open(options, timeline, |heap| Output::create(arguments::text(path)?, heap)))
    }
}

/// Hands the buffered lines to the sink or file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_flush(timeline: *mut tk_timeline) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { plain(timeline, || Call::Flush) }
}

/// Ends all that is still open, at the latest time seen, and frees the timeline, also on failure; NULL is
/// ignored. Reports any earlier failure to write. `warnings` may be NULL, and is zeroed on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_close(
    timeline: *mut tk_timeline,
    warnings: *mut Warnings,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        let mut ignored = Warnings::default();
        let counts = output(warnings).map_or(&mut ignored, |place| place.write(Warnings::default()));
        if timeline.is_null() {
            return TK_OK;
        }
        let checked = if warnings.is_aligned() { Ok(()) } else { Err(tracekit_core::Cause::BadBlock) };
        let status = match exclusive(timeline).map(|timeline| &mut timeline.0) {
            Ok(Writer::Paje(writer)) => {
                let finished = writer.finish().map(|found| *counts = found).and(checked);
                let output = writer.output_mut().sink_mut();
                let closed = finished.and(output.close());
                reported(error, || {
                    closed.map(|()| TK_OK).map_err(|cause| Failure::named(cause, output.name()))
                })
            }
            #[cfg(feature = "hosted")]
            Ok(Writer::AnyFormat(timeline)) => match timeline.as_mut().finish(counts, error) {
                TK_OK => reported(error, || Ok(checked.map(|()| TK_OK)?)),
                failure => failure,
            },
            Err(status) => reported(error, || Err(status.into())),
        };
        close_handle(timeline);
        status
    }
}

/// Writes a line for each count that is not zero, as much as fits with a NUL. Returns the length of them
/// all, like snprintf; it is under 1 KB. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_warnings_describe(
    warnings: *const Warnings,
    text: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the header's contract.
    let (warnings, buffer) =
        unsafe { (shared(warnings), arguments::slice_mut(text.cast::<u8>(), capacity).unwrap_or_default()) };
    let mut lines = TextBuilder::new(buffer.split_last_mut().map_or(&mut [], |(_, room)| room));
    let mut whole_len = 0;
    if let Ok(warnings) = warnings {
        warnings.describe(|sentence| {
            for part in [b"warning: ", sentence, b"\n"] {
                lines.text(part);
                whole_len += part.len();
            }
        });
    }
    let len = lines.bytes().len();
    if let Some(end) = buffer.get_mut(len) {
        *end = 0;
    }
    whole_len
}

unsafe fn open<'a>(
    options: *const tk_timeline_options,
    handle: *mut *mut tk_timeline,
    make_output: impl FnOnce(Heap) -> Result<Output, Failure<'a>>,
) -> Result<tk_status, Failure<'a>> {
    // SAFETY: the header's contract.
    let (options, handle) = unsafe { (arguments::options(options)?, output(handle)?) };
    // SAFETY: the header's contract.
    let heap = unsafe { heap_from(options.allocator) }?;
    let buffer_bytes = buffer_bytes(options.buffer_bytes.try_into().unwrap_or(usize::MAX));
    #[allow(unused_mut, reason = "only a file is rewritten")]
    let mut paje =
        Paje::with_buffer(make_output(heap)?, arguments::rate(options.ticks_per_second), buffer_bytes, heap)?;
    #[cfg(feature = "hosted")]
    if paje.sink_mut().make_rewritable(heap)? {
        paje.move_late_definitions();
    }
    let writer = Writer::Paje(TimelineWriter::new(paje, options.origin, heap)?);
    handle.write(into_handle(tk_timeline(writer), heap)?);
    Ok(TK_OK)
}

/// Makes a call that takes no extra fields.
#[inline(always)]
unsafe fn plain<'a>(timeline: *mut tk_timeline, call: impl FnOnce() -> Call<'a>) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { exclusive(timeline) }?.0.call(call, Extras::NONE).map(drop))
}

/// Makes a call that gives no handle.
#[inline(always)]
unsafe fn record<'a>(
    timeline: *mut tk_timeline,
    extras: *const tk_timeline_extras,
    call: impl FnOnce() -> Call<'a>,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { with_extras(timeline, extras, call) }.map(drop))
}

/// The usual call, on Paje and with no extra fields, is compiled on its own.
#[inline(always)]
unsafe fn with_extras<'a>(
    timeline: *mut tk_timeline,
    extras: *const tk_timeline_extras,
    call: impl FnOnce() -> Call<'a>,
) -> Result<u64, Status> {
    #[inline(never)]
    unsafe fn in_general<'a>(
        writer: &mut Writer,
        extras: *const tk_timeline_extras,
        call: impl FnOnce() -> Call<'a>,
    ) -> Result<u64, Status> {
        let (mut list, mut values) = (0, heapless::Vec::<_, MAX_EXTRA_FIELDS>::new());
        if !extras.is_null() {
            // SAFETY: the header's contract.
            unsafe {
                let extras = shared(extras)?;
                for field in slice(extras.fields, extras.count as usize)? {
                    values.push(field.to_value()?).map_err(|_| arguments::BAD_ARGUMENT)?;
                }
                list = extras.list;
            }
        }
        writer.call(call, Extras { fields: FieldsId(list), values: &values })
    }
    // SAFETY: the header's contract.
    unsafe {
        match &mut exclusive(timeline)?.0 {
            Writer::Paje(writer) if extras.is_null() => Ok(call().apply(writer, Extras::NONE)?),
            writer => in_general(writer, extras, call),
        }
    }
}
