//! Timelines in every format of the command.

use super::any_format::Guarded;
use super::boundary::{Problem, caught};
use super::headroom;
use super::output_options::{TK_OUTPUT_PART, format_of, naming_of, path_of, tk_output_options};
use crate::arguments::{self, BAD_ARGUMENT, exclusive, output, text};
use crate::io::{Output, tk_sink_fn};
use crate::memory::into_handle;
use crate::status::{Failure, Status, TK_BAD_ARGUMENT, TK_OK, reported, tk_error, tk_status};
use crate::timeline::calls::Writer;
use crate::timeline::tk_timeline;
use core::ffi::{c_char, c_void};
use core::ptr::NonNull;
use std::boxed::Box;
use std::format;
use std::string::String;
use tracekit_analysis::timeline::{ALL_TIME, Converter, Destination, Format, Options, Selection};
use tracekit_host::memory::MALLOC;

/// Creates or replaces a file, and starts a timeline in the format of its extension. The extension of a known format
/// that is not written, such as .png, is TK_UNSUPPORTED unless the options name a format. That of a recording
/// (.rst, .tail or .locks) is always TK_BAD_ARGUMENT.
///
/// Every tk_timeline_ function and tk_convert take the timeline, and tk_convert names the trace's code addresses.
/// The file is complete after tk_timeline_close; a picture, a summary or a profile is written only then. After TK_IO,
/// TK_NO_MEMORY, TK_CORRUPT or too deep a stack of states, every call fails likewise, and tk_timeline_close says why.
///
/// Any call on it may use malloc. Under a limit on memory, TK_NO_MEMORY comes while there is still room, since a
/// malloc that fails would abort the program. Threads: one at a time. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_open_file(
    path: *const c_char,
    options: *const tk_output_options,
    timeline: *mut *mut tk_timeline,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { open(text(path).map(Target::File), options, timeline, error) }
}

/// Like tk_timeline_open_file, for a timeline that goes to `sink`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_open(
    sink: tk_sink_fn,
    user: *mut c_void,
    options: *const tk_output_options,
    timeline: *mut *mut tk_timeline,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { open(Output::callback(sink, user).map(Target::Sink), options, timeline, error) }
}

/// Converts a Paje file of any tool. The timeline is from tk_timeline_open or tk_timeline_open_file, with the default
/// `ticks_per_second` and `origin`. A bad line is repaired or left out, with a warning; if any was corrupt, the
/// result is TK_DAMAGED. Threads: sole user of the timeline. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_convert_paje_file(
    path: *const c_char,
    timeline: *mut tk_timeline,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract, and the handle owns what it points to.
    unsafe {
        reported(error, || match &mut exclusive(timeline)?.0 {
            Writer::AnyFormat(timeline) => Ok(timeline.as_mut().convert_paje(text(path)?, error)),
            Writer::Paje(_) => Err(BAD_ARGUMENT.into()),
        })
    }
}

enum Target<'a> {
    File(&'a [u8]),
    Sink(Output),
}

unsafe fn open(
    target: Result<Target<'_>, Status>,
    options: *const tk_output_options,
    handle: *mut *mut tk_timeline,
    error: *mut tk_error,
) -> tk_status {
    let body = || {
        // SAFETY: the header's contract.
        let (target, options, handle) = unsafe { (target?, arguments::options(options)?, output(handle)?) };
        headroom::probe()?;
        // SAFETY: the header's contract.
        let timeline = match caught(|| unsafe { start(target, &options) }) {
            Ok(started) => NonNull::from(Box::leak(Box::new(started?))),
            // SAFETY: the header's contract.
            Err(problem) => return Ok(unsafe { problem.report(error) }),
        };
        handle.write(into_handle(tk_timeline(Writer::AnyFormat(timeline)), MALLOC)?);
        Ok(TK_OK)
    };
    // SAFETY: the header's contract.
    unsafe { reported(error, body) }
}

/// All is checked before the file is touched.
unsafe fn start<'a>(
    target: Target<'a>,
    options: &tk_output_options,
) -> Result<Result<Guarded, Failure<'a>>, Problem> {
    let name = if let Target::File(name) = target { name } else { b"" };
    let format = format_of(options, name, Format::ALL)?;
    let window = options.from..if options.to == 0 { ALL_TIME.end } else { options.to };
    if window.is_empty() {
        return Err(Problem(TK_BAD_ARGUMENT, "`to` must be later than `from`".into()));
    }
    // SAFETY: the header's contract.
    let naming = unsafe { naming_of(options, format) }?;
    let code = naming.open()?;

    let destination = match target {
        Target::File(name) => {
            Destination::check_name(path_of(name))
                .map_err(|why| Problem(TK_BAD_ARGUMENT, format!("{why}")))?;
            Destination::create(path_of(name))
        }
        Target::Sink(sink) => Ok(Destination::of_sink(sink)),
    };
    let max_rows = if options.max_rows == 0 { usize::MAX } else { options.max_rows };
    // SAFETY: the header's contract.
    let [event, weight] = [options.event, options.weight]
        .map(|name| unsafe { text(name) }.ok().map(|name| String::from_utf8_lossy(name).into()));
    let (ticks_per_second, selection) =
        (arguments::rate(options.ticks_per_second), Selection { event, weight });
    let settings = Options {
        ticks_per_second,
        max_rows,
        selection,
        is_part: options.flags & TK_OUTPUT_PART != 0,
        call_tree: naming.call_tree.clone(),
        load: Default::default(),
        warn: naming.warn.clone(),
    };
    Ok(destination
        .and_then(|destination| Converter::open(format, destination, &settings, options.origin, window))
        .map(|converter| Guarded::new(converter, naming, code, name))
        .map_err(|cause| Failure::named(cause, name)))
}
