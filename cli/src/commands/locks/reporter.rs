//! Writes each report where it was asked for, in its format.

use super::options::Arguments;
use crate::files::guard::Guard;
use crate::files::output::{Output, name_of_output};
use crate::files::viewers::{Viewer, say_written};
use crate::terminal::messages::{exit_for_usage, is_closed_pipe, warn};
use anyhow::{Context, ensure};
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_analysis::diagnostics::explain;
use tracekit_analysis::locks::model::LockProfile;
use tracekit_analysis::locks::outputs::{Format, Options};
use tracekit_core::io::Sink;

pub struct Reporter<'a> {
    format: Format,
    options: Options,
    path: Option<&'a Path>,
    /// Opened before the program runs, so that a bad path costs no run.
    first_output: Option<Output>,
    replaces_file: bool,
    baseline: Option<LockProfile>,
}

impl<'a> Reporter<'a> {
    pub fn new(arguments: &'a Arguments, baseline: Option<LockProfile>) -> anyhow::Result<Self> {
        let (format, path) = (arguments.format(), arguments.output.as_deref());
        let options = arguments.report_options(format)?;
        let is_for_terminal = path.is_none() && io::stderr().is_terminal();
        ensure!(!(format == Format::Html && is_for_terminal), "a page is not for a terminal; give -o FILE");
        ensure!(
            !(format == Format::Pprof && is_for_terminal),
            "pprof's format is not for a terminal; give -o FILE"
        );
        if baseline.is_some() && !format.shows_changes() {
            exit_for_usage("--baseline needs the format text, html or json");
        }
        if let Some(path) = path {
            inputs_of(arguments).check(path)?;
        }
        let first_output = path.map(open).transpose()?;
        let replaces_file = matches!(first_output, Some(Output::Replacement(_)));
        Ok(Self { format, options, path, first_output, replaces_file, baseline })
    }

    fn render(&self, profile: &mut LockProfile) -> io::Result<Vec<u8>> {
        profile.warnings().for_each(warn);
        self.baseline.iter().for_each(|baseline| profile.compare_with(baseline));
        let mut report = Vec::new();
        self.format.write(&mut report, profile, &self.options).map(|()| report)
    }

    pub fn write(&mut self, profile: &mut LockProfile) -> anyhow::Result<()> {
        let report = self.render(profile)?;
        self.deliver(&report)
    }

    /// While the program runs. A later report will take the file, so this one also stays as a numbered copy.
    pub fn write_interim(&mut self, profile: &mut LockProfile) {
        let written = self.render(profile).map_err(anyhow::Error::from).and_then(|report| {
            if let Some(copy) = self.path.filter(|_| self.replaces_file).and_then(free_numbered_name) {
                self.store(&report, open(&copy)?, &copy)?;
            }
            self.deliver(&report)
        });
        _ = written.inspect_err(|error| warn(format_args!("{error:#}")));
    }

    fn deliver(&mut self, report: &[u8]) -> anyhow::Result<()> {
        let Some(path) = self.path else {
            _ = io::stderr().write_all(report);
            return Ok(());
        };
        let output = self.first_output.take().map_or_else(|| open(path), Ok)?;
        self.store(report, output, path)
    }

    /// A reader that has gone is no failure, and so does not change the exit status.
    fn store(&self, report: &[u8], mut output: Output, path: &Path) -> anyhow::Result<()> {
        match output.write(report).map_err(explain).and_then(|()| Ok(output.commit()?)) {
            Ok(()) => say_how_to_open(self.format, path),
            Err(error) if is_closed_pipe(&error) => {}
            Err(error) => return Err(error.context(name_of_output(path))),
        }
        Ok(())
    }
}

/// `locks.1.html` for `locks.html`.
fn free_numbered_name(path: &Path) -> Option<PathBuf> {
    let (name, once) = (path.file_name()?, Path::new(path.file_stem()?));
    let stem = if name.as_bytes().ends_with(b".pb.gz") { once.file_stem()? } else { once.as_os_str() };
    let ending = OsStr::from_bytes(&name.as_bytes()[stem.len()..]);
    let numbered =
        |number: u64| path.with_file_name(OsString::from_iter([stem, format!(".{number}").as_ref(), ending]));
    (1..).map(numbered).find(|name| name.symlink_metadata().is_err())
}

/// The program and any file that it is given, or what is to be reported on.
fn inputs_of(arguments: &Arguments) -> Guard {
    let mut guard = Guard::default();
    if let Some((program, words)) = arguments.program.split_first() {
        if let Ok(program) = which::which(program) {
            guard.protect(&program);
        }
        for word in words {
            guard.protect(word.as_ref());
        }
    }
    for stored in arguments.report.iter().chain(&arguments.baseline) {
        guard.protect(stored);
    }
    guard.protect("-".as_ref());
    guard
}

fn open(path: &Path) -> anyhow::Result<Output> {
    Output::create(path).with_context(|| name_of_output(path))
}

fn say_how_to_open(format: Format, path: &Path) {
    let viewer = match format {
        Format::Text | Format::Mutrace => Viewer::Pager,
        Format::Html => Viewer::Browser,
        Format::Json => Viewer::Jq,
        Format::Folded => Viewer::FlameGraph,
        Format::Pprof => Viewer::Pprof,
    };
    say_written(if format == Format::Folded { "folded stacks" } else { "the lock report" }, path, viewer);
}
