//! Keeps a merge up with files and directories that are still being written.

use super::listing::list_trace_files;
use super::path::Path;
use crate::system::system_ns;
use tracekit_core::Cause;
use tracekit_core::io::TraceSource;
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::Merge;

/// A fitting time between polls.
pub const POLL_INTERVAL_MS: u64 = 100;
/// How long a writer may take from reading its clock to storing the event, and still be merged in order.
const SETTLING_NS: u64 = 500_000_000;

pub struct Follower {
    directories: List<Directory>,
}

struct Directory {
    path: Path,
    /// The trace files that have been given out, in byte order.
    known: List<Path>,
}

impl Follower {
    pub fn new(heap: Heap) -> Self {
        Self { directories: List::new(heap) }
    }

    /// Returns the directory's trace files, of which there may be none yet. Polls give those that come later.
    pub fn watch(&mut self, path: &Path) -> Result<List<Path>, Cause> {
        let resolved = path.resolved()?;
        for other in self.directories.iter() {
            if other.path.resolved()?.bytes() == resolved.bytes() {
                return Ok(List::new(path.heap()));
            }
        }
        let mut directory = Directory { path: path.absolute()?, known: List::new(path.heap()) };
        let files = directory.new_files()?;
        files.iter().try_for_each(|file| directory.known.push(file.copy()?))?;
        self.directories.push(directory).map(|()| files)
    }

    /// Begins the merge's next round. `add` gives it each new file.
    pub fn poll<'a, S: TraceSource>(
        &mut self,
        merge: &mut Merge<'a, S>,
        mut add: impl FnMut(&mut Merge<'a, S>, &Path) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        // Before the listing, so that no file with an earlier event is missed.
        merge.follow_until(system_ns(libc::CLOCK_REALTIME).saturating_sub(SETTLING_NS));
        for directory in self.directories.iter_mut() {
            let files = match directory.new_files() {
                Err(Cause::Read(libc::ENOENT)) => List::new(directory.path.heap()),
                listed => listed?,
            };
            let added = files.iter().try_for_each(|file| {
                let copy = file.copy()?;
                directory.known.reserve(1)?;
                add(merge, file)?;
                directory.known.push(copy)
            });
            if !files.is_empty() {
                directory.known.sort_by(|a, b| a.bytes() < b.bytes());
            }
            added?;
        }
        Ok(())
    }

    /// Whether a later poll may bring events. A directory can always get another file.
    pub fn may_get_more<S: TraceSource>(&self, merge: &Merge<'_, S>) -> bool {
        !self.directories.is_empty() || merge.is_waiting()
    }
}

impl Directory {
    /// It also forgets the files that have gone, since a later run may use their names again.
    fn new_files(&mut self) -> Result<List<Path>, Cause> {
        let mut is_present = List::filled(self.path.heap(), self.known.len(), false)?;
        let files = list_trace_files(&self.path, |file| {
            let position = self.known.binary_search_by(|known| known.bytes().cmp(file.bytes())).ok();
            position.and_then(|position| is_present.get_mut(position)).map(|it| *it = true).is_none()
        });
        if matches!(files, Ok(_) | Err(Cause::Read(libc::ENOENT))) && is_present.contains(&false) {
            let mut kept = List::new(self.path.heap());
            for (file, _) in self.known.iter().zip(is_present.iter()).filter(|(_, is_present)| **is_present) {
                kept.push(file.copy()?)?;
            }
            self.known = kept;
        }
        files
    }
}
