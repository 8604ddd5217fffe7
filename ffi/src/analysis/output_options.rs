//! The options of a timeline or a profile.

use super::any_format::Naming;
use super::boundary::Problem;
use crate::arguments::{shared, slice, text};
use crate::status::{Status, TK_UNSUPPORTED, tk_status};
use core::ffi::{c_char, c_void};
use std::ffi::OsStr;
use std::format;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use tracekit_analysis::diagnostics::Warn;
use tracekit_analysis::timeline::Format;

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
/// A profile of the stacks, samples or spans, as a line for each stack: .folded or .collapsed.
pub const TK_OUTPUT_FOLDED: u32 = 7;
/// The same for `go tool pprof`: .pprof or .pb.gz.
pub const TK_OUTPUT_PPROF: u32 = 8;
/// The same as a flame graph: a page for .html, and otherwise SVG.
pub const TK_OUTPUT_FLAME_GRAPH: u32 = 9;
/// The rows of TK_OUTPUT_CSV, typed and compressed: .parquet.
pub const TK_OUTPUT_PARQUET: u32 = 10;

/// In `tk_output_options.flags`: with no `symbols`, tk_convert leaves code addresses in hex, as the command does.
pub const TK_OUTPUT_HEX_ADDRESSES: u32 = 1;
/// Likewise, for CSV and Parquet: tk_convert writes a table that is read together with those of the run's other hosts,
/// as the command's --part does.
pub const TK_OUTPUT_PART: u32 = 2;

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
    /// For a profile or a summary's functions: only the events of this name, and the field that is their weight.
    /// Either may be NULL.
    pub event: *const c_char,
    pub weight: *const c_char,
    /// In each table of a summary. By default there is no limit.
    pub max_rows: usize,
    /// A TK_OUTPUT_ format.
    pub format: u32,
    /// Any of TK_OUTPUT_HEX_ADDRESSES and TK_OUTPUT_PART.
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

pub(super) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn refusal(status: tk_status, why: &str) -> Problem {
    Problem(status, why.into())
}

/// For a file of this name, whose extension picks among `choices` unless the options name a format.
pub(super) fn format_of(
    options: &tk_output_options,
    name: &[u8],
    choices: &'static [Format],
) -> Result<Format, Problem> {
    let format = match options.format {
        TK_OUTPUT_AUTO => Format::for_path(path_of(name), choices)
            .map_err(|why| Problem(TK_UNSUPPORTED, format!("{}: {why}", path_of(name).display())))?,
        TK_OUTPUT_PAJE => Format::Paje,
        TK_OUTPUT_PERFETTO => Format::Perfetto,
        TK_OUTPUT_SVG => Format::Svg,
        TK_OUTPUT_CSV => Format::Csv,
        TK_OUTPUT_PARQUET => Format::Parquet,
        TK_OUTPUT_SUMMARY => Format::SummaryText,
        TK_OUTPUT_SUMMARY_JSON => Format::SummaryJson,
        TK_OUTPUT_FOLDED => Format::FOLDED,
        TK_OUTPUT_PPROF => Format::PPROF,
        TK_OUTPUT_FLAME_GRAPH => Format::flame_graph_for(path_of(name)),
        _ => return Err(refusal(TK_UNSUPPORTED, "this version has no such format")),
    };
    if options.flags & !(TK_OUTPUT_HEX_ADDRESSES | TK_OUTPUT_PART) != 0 {
        return Err(refusal(TK_UNSUPPORTED, "this version has no such flag"));
    }
    if options.flags & TK_OUTPUT_PART != 0 && !format.is_table() {
        return Err(refusal(TK_UNSUPPORTED, "TK_OUTPUT_PART is for CSV and Parquet"));
    }
    Ok(format)
}

pub(super) unsafe fn naming_of(options: &tk_output_options, format: Format) -> Result<Naming, Problem> {
    // SAFETY: the header's contract.
    let sources = unsafe {
        let copy = |&tk_symbol_source { path, ring }| {
            Ok((path_of(text(path)?).into(), if ring.is_null() { None } else { Some(*shared(ring)?) }))
        };
        slice(options.symbols, options.symbol_count).and_then(|sources| sources.iter().map(copy).collect())
    };
    let sources = sources.map_err(|Status(status)| refusal(status, "`symbols` has a bad pointer"))?;
    let (warn, reads_recorded_modules) = (
        warn_through(options.on_warning, options.warning_user),
        options.flags & TK_OUTPUT_HEX_ADDRESSES == 0,
    );
    Ok(Naming { sources, reads_recorded_modules, format, call_tree: Default::default(), warn })
}

pub(super) fn warn_through(on_warning: tk_warning_fn, user: *mut c_void) -> Warn {
    let user = user.expose_provenance();
    Arc::new(move |sentence| {
        if let Some(on_warning) = on_warning {
            let message = format!("{sentence}\0");
            // SAFETY: the header's contract for callbacks.
            unsafe { on_warning(core::ptr::with_exposed_provenance_mut(user), message.as_ptr().cast()) };
        }
    })
}
