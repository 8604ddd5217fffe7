//! Timelines in every format of the command.

use super::any_format::{Guarded, Naming};
use super::boundary::{Problem, caught};
use super::headroom;
use crate::arguments::{self, BAD_ARGUMENT, exclusive, output, shared, slice, text};
use crate::io::{Output, tk_sink_fn};
use crate::memory::into_handle;
use crate::status::{Failure, Status, TK_BAD_ARGUMENT, TK_OK, TK_UNSUPPORTED, reported, tk_error, tk_status};
use crate::timeline::calls::Writer;
use crate::timeline::tk_timeline;
use core::ffi::{c_char, c_void};
use core::ptr::NonNull;
use std::boxed::Box;
use std::ffi::OsStr;
use std::format;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use tracekit_analysis::diagnostics::Warn;
use tracekit_analysis::timeline::{ALL_TIME, Converter, Destination, Format, Options};
use tracekit_host::memory::MALLOC;

/// By the file's extension. Paje for a sink, or for an extension that names no format.
pub const TK_OUTPUT_AUTO: u32 = 0;
/// For ViTE and pj_dump: .paje.
pub const TK_OUTPUT_PAJE: u32 = 1;
/// For ui.perfetto.dev: .pftrace, .perfetto or .perfetto-trace.
pub const TK_OUTPUT_PERFETTO: u32 = 2;
/// A space-time diagram: .svg.
pub const TK_OUTPUT_SVG: u32 = 3;
/// A row per state, event, variable's value and link: .csv.
pub const TK_OUTPUT_CSV: u32 = 4;
/// Tables of where the time went: .txt.
pub const TK_OUTPUT_SUMMARY: u32 = 5;
/// The same for programs: .json.
pub const TK_OUTPUT_SUMMARY_JSON: u32 = 6;
/// Stacks of states with their self time, for flame graphs: .folded or .collapsed.
pub const TK_OUTPUT_FOLDED: u32 = 7;

/// In `tk_output_options.flags`: with no `symbols`, tk_convert leaves code addresses in hex, as the command does.
pub const TK_OUTPUT_HEX_ADDRESSES: u32 = 1;

/// Is told of a problem that does not stop the work, in a sentence with no newline. Must not call back into the
/// handles that are in use.
pub type tk_warning_fn = Option<unsafe extern "C" fn(user: *mut c_void, message: *const c_char)>;

/// Names code addresses, as the command's --symbols does.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_symbol_source {
    /// An ELF file, a map, or a directory of them.
    pub path: *const c_char,
    /// NULL, or the id of the only ring that it is for.
    pub ring: *const u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_output_options {
    pub size: usize,
    /// Gets each warning that the command would print, until tk_timeline_close returns. May be NULL.
    pub on_warning: tk_warning_fn,
    pub warning_user: *mut c_void,
    /// For tk_convert. A recorded module that none of them matches is read from where it was loaded.
    pub symbols: *const tk_symbol_source,
    pub symbol_count: usize,
    /// In each table of a summary. By default there is no limit.
    pub max_rows: usize,
    /// A TK_OUTPUT_ format.
    pub format: u32,
    /// 0 or TK_OUTPUT_HEX_ADDRESSES.
    pub flags: u32,
    /// The unit of all times. By default 10^9.
    pub ticks_per_second: u64,
    /// The time that is shown as zero.
    pub origin: u64,
    /// The window, in ticks since the origin: what is before `from`, or at `to` or later, is left out.
    pub from: u64,
    /// By default there is no end.
    pub to: u64,
}

/// Creates or replaces a file, and starts a timeline in the format of its extension. The extension of a known format
/// that is not written, such as .png, is TK_UNSUPPORTED unless the options name a format. That of a recording
/// (.rst, .tail or .locks) is always TK_BAD_ARGUMENT.
///
/// Every tk_timeline_ function and tk_convert take the timeline, and tk_convert names the trace's code addresses.
/// The file is complete after tk_timeline_close; a picture or a summary is written only then. After TK_IO,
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

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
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
    let refusal = |status, why: &str| Problem(status, why.into());
    let name = if let Target::File(name) = target { name } else { b"" };
    let format = match options.format {
        TK_OUTPUT_AUTO => Format::for_path(path_of(name), Format::ALL)
            .map_err(|why| Problem(TK_UNSUPPORTED, format!("{}: {why}", path_of(name).display())))?,
        TK_OUTPUT_PAJE => Format::Paje,
        TK_OUTPUT_PERFETTO => Format::Perfetto,
        TK_OUTPUT_SVG => Format::Svg,
        TK_OUTPUT_CSV => Format::Csv,
        TK_OUTPUT_SUMMARY => Format::SummaryText,
        TK_OUTPUT_SUMMARY_JSON => Format::SummaryJson,
        TK_OUTPUT_FOLDED => Format::Folded,
        _ => return Err(refusal(TK_UNSUPPORTED, "this version has no such format")),
    };
    if options.flags & !TK_OUTPUT_HEX_ADDRESSES != 0 {
        return Err(refusal(TK_UNSUPPORTED, "this version has no such flag"));
    }
    let window = options.from..if options.to == 0 { ALL_TIME.end } else { options.to };
    if window.is_empty() {
        return Err(refusal(TK_BAD_ARGUMENT, "`to` must be later than `from`"));
    }
    // SAFETY: the header's contract.
    let sources = unsafe {
        let copy = |&tk_symbol_source { path, ring }| {
            Ok((path_of(text(path)?).into(), if ring.is_null() { None } else { Some(*shared(ring)?) }))
        };
        slice(options.symbols, options.symbol_count).and_then(|sources| sources.iter().map(copy).collect())
    };
    let sources = sources.map_err(|Status(status)| refusal(status, "`symbols` has a bad pointer"))?;
    let (warn, reads_recorded_modules) = (warn_through(options), options.flags == 0);
    let naming = Naming { sources, reads_recorded_modules, format, warn: warn.clone() };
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
    let settings = Options { ticks_per_second: arguments::rate(options.ticks_per_second), max_rows, warn };
    Ok(destination
        .and_then(|destination| Converter::open(format, destination, &settings, options.origin, window))
        .map(|converter| Guarded::new(converter, naming, code, name))
        .map_err(|cause| Failure::named(cause, name)))
}

fn warn_through(options: &tk_output_options) -> Warn {
    let (on_warning, user) = (options.on_warning, options.warning_user.expose_provenance());
    Arc::new(move |sentence| {
        if let Some(on_warning) = on_warning {
            let message = format!("{sentence}\0");
            // SAFETY: the header's contract for callbacks.
            unsafe { on_warning(core::ptr::with_exposed_provenance_mut(user), message.as_ptr().cast()) };
        }
    })
}
