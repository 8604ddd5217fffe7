//! The files that an agent preloaded by hand has left in a directory.

use super::image::Image;
use super::inbox::now_ns;
use super::names::Names;
use super::profile::Profile;
use crate::report::{Done, warn};
use anyhow::ensure;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub fn read(directory: &Path) -> anyhow::Result<(Vec<Profile>, Done)> {
    if directory.is_file() {
        return Ok((vec![read_file(directory, &mut Names::default())?], Done::Whole));
    }
    let mut paths =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<anyhow::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "locks") && path.is_file());
    paths.sort();
    ensure!(
        !paths.is_empty(),
        "no .locks files; preload the agent with TRACEKIT_LOCKS_DIR set to this folder"
    );
    let mut names = Names::default();
    let read_or_warn = |path: &PathBuf| {
        read_file(path, &mut names)
            .inspect_err(|error| warn(format_args!("{}: {error:#}", path.display())))
            .ok()
    };
    let profiles: Vec<_> = paths.iter().filter_map(read_or_warn).collect();
    ensure!(!profiles.is_empty(), "none of its files could be read");
    let done = if profiles.len() == paths.len() { Done::Whole } else { Done::DespiteDamage };
    Ok((profiles, done))
}

fn read_file(path: &Path, names: &mut Names) -> anyhow::Result<Profile> {
    let file = File::open(path)?;
    let (image, inode) = (Image::open(&file)?, file.metadata()?.ino().to_string());
    // The pid alone may by now be another program's.
    let maps = fs::read(format!("/proc/{}/maps", image.header.pid)).unwrap_or_default();
    let is_running =
        String::from_utf8_lossy(&maps).lines().any(|line| line.split_whitespace().nth(4) == Some(&inode));
    Profile::read(&image, names, is_running, is_running.then(now_ns))
}
