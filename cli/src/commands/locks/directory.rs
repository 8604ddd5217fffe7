//! The files that an agent preloaded by hand has left in a directory.

use super::mappers::inodes_mapped_by;
use super::receiver::now_ns;
use crate::terminal::messages::{Done, warn};
use anyhow::ensure;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tracekit_analysis::locks::model::{LockProfile, Process};
use tracekit_analysis::locks::sources::NativeNames;
use tracekit_analysis::locks::sources::lock_file::{LockFile, Sighting};

pub fn read(directory: &Path, names: &mut NativeNames) -> anyhow::Result<(LockProfile, Done)> {
    if directory.is_file() {
        return Ok((LockProfile::new(vec![read_file(directory, names)?]), Done::Whole));
    }
    let mut paths =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<anyhow::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "locks") && path.is_file());
    paths.sort();
    ensure!(
        !paths.is_empty(),
        "no .locks files; preload the agent with TRACEKIT_LOCKS_DIR set to this directory"
    );
    let read_or_warn = |path: &PathBuf| {
        read_file(path, names).inspect_err(|error| warn(format_args!("{}: {error:#}", path.display()))).ok()
    };
    let processes: Vec<_> = paths.iter().filter_map(read_or_warn).collect();
    ensure!(!processes.is_empty(), "none of its files could be read");
    let done = if processes.len() == paths.len() { Done::Whole } else { Done::DespiteDamage };
    Ok((LockProfile::new(processes), done))
}

fn read_file(path: &Path, names: &mut NativeNames) -> anyhow::Result<Process> {
    let file = File::open(path)?;
    let lock_file = LockFile::open(&file)?;
    // The pid alone may by now be another program's.
    let is_running = inodes_mapped_by(lock_file.pid, |_| true).contains(&file.metadata()?.ino());
    lock_file.read(names, Sighting { is_running, at_ns: is_running.then(now_ns) })
}
