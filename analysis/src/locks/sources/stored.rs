//! What can be reported on after a run: lock files, a directory of them, a trace, or a saved JSON report.

use super::lock_file::{LockFile, Sighting};
use super::native::NativeNames;
use super::sampled::{mapped_files, now_ns};
use super::saved;
use super::trace::Trace;
use crate::diagnostics::Warn;
use crate::locks::model::{LockProfile, Process};
use anyhow::ensure;
use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub struct Stored {
    pub profile: LockProfile,
    /// Some files of a directory could not be read, as a warning has said.
    pub is_damaged: bool,
    pub kind: StoredKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StoredKind {
    LockFiles,
    SavedReport,
    Trace,
}

/// Only of a trace can less than the whole be counted: `window` is in nanoseconds since its start.
pub fn read(path: &Path, window: Range<u64>, names: &mut NativeNames, warn: &Warn) -> anyhow::Result<Stored> {
    let (kind, (processes, is_damaged)) = if is_saved_report(path)? {
        (StoredKind::SavedReport, (saved::read(&fs::read(path)?, names.wrappers())?, false))
    } else if !has_lock_files(path)
        && let Some(trace) = Trace::open(path)?
    {
        (StoredKind::Trace, trace.read(window, names.wrappers(), warn)?)
    } else {
        (StoredKind::LockFiles, read_lock_files(path, names, warn)?)
    };
    Ok(Stored { profile: LockProfile::new(processes), is_damaged, kind })
}

fn has_lock_files(path: &Path) -> bool {
    lock_files_in(path).is_ok() || File::open(path).is_ok_and(|file| LockFile::open(&file).is_ok())
}

/// Also returns whether some could not be read.
fn read_lock_files(
    path: &Path,
    names: &mut NativeNames,
    warn: &Warn,
) -> anyhow::Result<(Vec<Process>, bool)> {
    if path.is_file() {
        return Ok((vec![read_file(path, names)?], false));
    }
    let paths = lock_files_in(path)?;
    let read_or_warn = |path: &PathBuf| {
        read_file(path, names).inspect_err(|error| warn(format_args!("{}: {error:#}", path.display()))).ok()
    };
    let processes: Vec<_> = paths.iter().filter_map(read_or_warn).collect();
    ensure!(!processes.is_empty(), "none of its files could be read");
    let is_damaged = processes.len() < paths.len();
    Ok((processes, is_damaged))
}

/// A lock file has to be mapped, so a pipe can only bring a report.
fn is_saved_report(path: &Path) -> std::io::Result<bool> {
    let found = path.metadata()?;
    if !found.is_file() {
        return Ok(!found.is_dir());
    }
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start)?;
    let is_named_so = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    Ok(is_named_so || encoding_rs::UTF_8.decode(&start).0.trim_start().starts_with('{'))
}

fn lock_files_in(directory: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<anyhow::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "locks") && path.is_file());
    paths.sort();
    ensure!(
        !paths.is_empty(),
        "no trace and no .locks files; preload the agent with TRACEKIT_LOCKS_DIR set to this directory"
    );
    Ok(paths)
}

fn read_file(path: &Path, names: &mut NativeNames) -> anyhow::Result<Process> {
    let file = File::open(path)?;
    let (lock_file, inode) = (LockFile::open(&file)?, file.metadata()?.ino());
    // The pid alone may by now be another program's.
    let is_running = mapped_files(lock_file.pid).iter().any(|mapped| mapped.inode == inode);
    lock_file.read(names, Sighting { is_running, at_ns: is_running.then(now_ns), ..Sighting::default() })
}
