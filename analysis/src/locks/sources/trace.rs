//! Opens a trace, and hands it to the source for its kind.

use super::{firmware, java};
use crate::diagnostics::{Warn, explain};
use crate::locks::model::{Process, Wrappers};
use anyhow::{Context, bail};
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{Damage, Merge, is_ring};
use tracekit_core::views;
use tracekit_host::files::{InputFile, trace_files_in};

pub struct Trace {
    merge: Merge<'static, InputFile>,
    paths: Vec<PathBuf>,
    damages: Vec<Damage>,
}

impl Trace {
    /// `None` if nothing there is a trace.
    pub fn open(path: &Path) -> anyhow::Result<Option<Self>> {
        let Ok(files) = trace_files_in(path.as_os_str().as_bytes(), Heap::GLOBAL) else { return Ok(None) };
        let (mut merge, mut paths, mut damages) = (Merge::new(None, Heap::GLOBAL), Vec::new(), Vec::new());
        for file in files.iter() {
            let path = Path::new(OsStr::from_bytes(file.bytes()));
            let added = InputFile::open(file).and_then(|file| merge.add_source(file));
            added.map_err(explain).with_context(|| path.display().to_string())?;
            paths.push(path.into());
        }
        while let Err(damage) = merge.start() {
            damages.push(damage);
        }
        let is_trace = merge.origins().next().is_some();
        Ok(is_trace.then_some(Self { merge, paths, damages }))
    }

    /// Counts `window`, in nanoseconds on the clock that timelines show. Also returns whether a file was corrupt.
    pub fn read(
        mut self,
        window: Range<u64>,
        wrappers: &Wrappers,
        warn: &Warn,
    ) -> anyhow::Result<(Vec<Process>, bool)> {
        let on_damage = &mut |damage| self.damages.push(damage);
        let processes = if views::java::is_java(&self.merge) {
            java::read(&mut self.merge, window, wrappers, on_damage)
        } else if self.merge.origins().all(is_ring) {
            firmware::read(&mut self.merge, window, on_damage)
        } else {
            bail!(
                "a lock report is made from the trace of a JVM or of firmware, and this is neither; try `tracekit summary`"
            );
        };
        for &Damage { input, error } in &self.damages {
            warn(format_args!("{}: {:#}", self.paths[input].display(), explain(error)));
        }
        Ok((processes?, !self.damages.is_empty()))
    }
}
