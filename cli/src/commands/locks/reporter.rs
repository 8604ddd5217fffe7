//! Writes each report where it was asked for, in its format.

use super::options::Arguments;
use crate::files::guard::Guard;
use crate::files::output::{Output, name_of_output};
use crate::files::viewers::{Viewer, say_written};
use crate::terminal::messages::{is_closed_pipe, warn};
use anyhow::{Context, ensure};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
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
}

impl<'a> Reporter<'a> {
    pub fn new(arguments: &'a Arguments) -> anyhow::Result<Self> {
        let (format, path) = (arguments.format(), arguments.output.as_deref());
        let options = arguments.report_options(format)?;
        ensure!(
            !(format == Format::Html && path.is_none() && io::stderr().is_terminal()),
            "a page is not for a terminal; give -o FILE"
        );
        if let Some(path) = path {
            inputs_of(arguments).check(path)?;
        }
        Ok(Self { format, options, path, first_output: path.map(open).transpose()? })
    }

    /// A reader that has gone is no failure, and so does not change the exit status.
    pub fn write(&mut self, profile: &LockProfile) -> anyhow::Result<()> {
        profile.warnings().for_each(warn);
        let mut report = Vec::new();
        self.format.write(&mut report, profile, &self.options)?;
        let Some(path) = self.path else {
            _ = io::stderr().write_all(&report);
            return Ok(());
        };
        let mut output = self.first_output.take().map_or_else(|| open(path), Ok)?;
        match output.write(&report).map_err(explain).and_then(|()| Ok(output.commit()?)) {
            Ok(()) => say_how_to_open(self.format, path),
            Err(error) if is_closed_pipe(&error) => {}
            Err(error) => return Err(error.context(name_of_output(path))),
        }
        Ok(())
    }
}

/// The program and any file that it is given, or the table to report on.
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
    if let Some(table) = &arguments.report {
        guard.protect(table);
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
    };
    say_written(if format == Format::Folded { "folded stacks" } else { "the lock report" }, path, viewer);
}
