//! Writing a lock report.

use super::boundary::{Problem, caught};
use super::headroom;
use super::output_options::{path_of, tk_warning_fn, warn_through};
use crate::arguments::{self, text};
use crate::status::{
    TK_BAD_ARGUMENT, TK_CORRUPT, TK_IO, TK_OK, TK_UNSUPPORTED, reported, tk_error, tk_status,
};
use core::ffi::{c_char, c_void};
use std::format;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;
use std::vec::Vec;
use tracekit_analysis::locks::model::{LockProfile, Wrappers};
use tracekit_analysis::locks::outputs::{Format, Options};
use tracekit_analysis::locks::sources::sampled::Survey;
use tracekit_analysis::locks::sources::{NativeNames, stored};
use tracekit_analysis::symbolizer::Symbolizer;
use tracekit_analysis::timeline::{Destination, is_known_extension};
use tracekit_host::isolation::with_ample_stack;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_lock_report_options {
    pub size: usize,
    /// What to report on: a lock file, a directory of them, a trace, or a JSON report. NULL to watch `pid` instead.
    pub source: *const c_char,
    /// NULL, or a JSON report to compare with.
    pub baseline: *const c_char,
    /// Gets each warning that the command would print. May be NULL.
    pub on_warning: tk_warning_fn,
    pub warning_user: *mut c_void,
    /// Rows in each table, with whole stacks. By default as many as the command shows.
    pub max_rows: usize,
    /// Another process, and for how long to sample it unless it ends first.
    pub pid: u32,
    pub watch_ms: u32,
    /// Of a trace, count only this stretch of the time that its timeline shows. A `to_ns` of 0 is its end.
    pub from_ns: u64,
    pub to_ns: u64,
}

/// Creates or replaces a report of `tracekit locks`, in the format of its extension: .html, .json, .folded, .pprof or
/// .pb.gz. One that names no format gives text. With little stack left, it runs as tk_profile_write does.
/// Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_lock_report_write(
    path: *const c_char,
    options: *const tk_lock_report_options,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(error, || {
            let (path, options) = (path_of(text(path)?), arguments::options(options)?);
            let optional =
                |name: *const c_char| (!name.is_null()).then(|| text(name).map(path_of)).transpose();
            let inputs = [optional(options.source)?, optional(options.baseline)?];
            headroom::probe()?;
            let written = with_ample_stack(|| caught(|| write(path, inputs, &options)));
            Ok(written.map_or_else(|problem| problem.report(error), |()| TK_OK))
        })
    }
}

fn write(
    path: &Path,
    [source, baseline]: [Option<&Path>; 2],
    options: &tk_lock_report_options,
) -> Result<(), Problem> {
    let format = format_of(path, baseline.is_some())?;
    let identity = |path: &Path| {
        path.metadata().ok().filter(|found| found.is_file()).map(|found| (found.dev(), found.ino()))
    };
    if [source, baseline]
        .into_iter()
        .flatten()
        .filter_map(identity)
        .any(|input| Some(input) == identity(path))
    {
        return Err(Problem(
            TK_BAD_ARGUMENT,
            format!("{}: the report would replace one of its inputs", path.display()),
        ));
    }
    let warn = warn_through(options.on_warning, options.warning_user);
    let mut names = NativeNames::new(Symbolizer::new(None, warn.clone()), Wrappers::default());
    let window = options.from_ns..if options.to_ns == 0 { u64::MAX } else { options.to_ns };
    let bad_window =
        || Problem(TK_BAD_ARGUMENT, "`from_ns` must be before `to_ns`, and both need a trace".into());
    let is_whole = window == (0..u64::MAX);
    if window.is_empty() || (!is_whole && source.is_none()) {
        return Err(bad_window());
    }
    let mut read = |path: &Path| {
        let status = if path.exists() { TK_CORRUPT } else { TK_IO };
        let stored = stored::read(path, window.clone(), &mut names, &warn);
        stored.map_err(|why| Problem(status, format!("{}: {why:#}", path.display())))
    };
    let baseline = baseline.map(&mut read).transpose()?;
    let mut profile = match (source, options.pid, options.watch_ms) {
        (Some(source), 0, 0) => {
            Some(read(source)?)
                .filter(|stored| is_whole || stored.kind == stored::StoredKind::Trace)
                .ok_or_else(bad_window)?
                .profile
        }
        (None, pid @ 1.., watch_ms @ 1..) => {
            let (mut survey, mut processes) =
                (Survey::attach(pid).map_err(|why| Problem(TK_IO, format!("{why}")))?, Vec::new());
            survey.run_for(Duration::from_millis(watch_ms.into()));
            survey.add_to(&mut processes, &mut names);
            LockProfile::new(processes)
        }
        _ => return Err(Problem(TK_BAD_ARGUMENT, "give either `source`, or `pid` and `watch_ms`".into())),
    };
    profile.warnings().for_each(|warning| warn(format_args!("{warning}")));
    baseline.iter().for_each(|baseline| profile.compare_with(&baseline.profile));
    let usual = Options::usual().map_err(|why| Problem(TK_CORRUPT, format!("{why}")))?;
    let (options, mut report) =
        (Options { max: Some(options.max_rows).filter(|&max| max > 0), ..usual }, Vec::new());
    let written = format.write(&mut report, &profile, &options).and_then(|()| std::fs::write(path, report));
    written.map_err(|why| Problem(TK_IO, format!("{}: {why}", path.display())))
}

fn format_of(path: &Path, has_baseline: bool) -> Result<Format, Problem> {
    Destination::check_name(path).map_err(|why| Problem(TK_BAD_ARGUMENT, format!("{why}")))?;
    let is_foreign =
        is_known_extension(&path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase());
    let format = Format::for_path(path).or((!is_foreign).then_some(Format::Text));
    let format = format.filter(|format| !has_baseline || format.shows_changes());
    format.ok_or_else(|| {
        Problem(TK_UNSUPPORTED, format!("{}: that is no format of this report", path.display()))
    })
}
