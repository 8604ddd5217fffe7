//! A JIT's methods as they were at one moment: from a trace's own events, or from a file that the runtime wrote.

use super::files::bytes_of;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{Files, JitRecord, for_each_jit_record};
use tracekit_host::files::SystemFiles;

#[derive(Clone)]
pub struct Method {
    pub start: u64,
    end: u64,
    pub name: Rc<[u8]>,
}

/// Those that are there now, by start.
#[derive(Default)]
pub struct Methods(BTreeMap<u64, Method>);

impl Methods {
    /// It ends all that it overlaps. With no name, that is all it does.
    pub fn load(&mut self, start: u64, size: u64, name: Rc<[u8]>) {
        let end = start.saturating_add(size.max(1));
        let first = self.at(start).map_or(start, |method| method.start);
        self.0.extract_if(first..end, |_, _| true).for_each(drop);
        if size > 0 && !name.is_empty() {
            self.0.insert(start, Method { start, end, name });
        }
    }

    pub fn at(&self, address: u64) -> Option<&Method> {
        self.0.range(..=address).next_back().map(|(_, method)| method).filter(|method| address < method.end)
    }
}

/// All that a file says, also of code that was replaced.
pub struct JitLog {
    /// Each with its time, and the address that it left. Empty if the file has no times.
    changes: Vec<(u64, Method, Option<u64>)>,
    applied: usize,
    methods: Methods,
    /// The starts of the methods that share an address with one of another name.
    reused: HashSet<u64>,
}

impl JitLog {
    /// `None` unless it can be read once more. What is wrong with it was said when its table was read.
    pub fn read(path: &Path) -> Option<Self> {
        let mut file =
            SystemFiles(Heap::GLOBAL).open(bytes_of(Some(path).filter(|path| path.is_file())?)).ok()?;
        let (mut changes, mut names) = (Vec::new(), HashMap::<[u64; 2], Rc<[u8]>>::default());
        let mut add = |JitRecord { time, id, start, size, name, moved_from }: JitRecord<'_>| {
            let moved = moved_from.and_then(|old| names.remove(&[id, old]));
            let (left, name) = (moved.as_ref().and(moved_from), moved.unwrap_or_else(|| name.into()));
            names.insert([id, start], name.clone());
            changes.extend(
                (size > 0).then(|| (time, Method { start, end: start.saturating_add(size), name }, left)),
            );
            Ok(())
        };
        let has_times = for_each_jit_record(&mut file, Heap::GLOBAL, &mut add).ok()?;
        let reused = reused_starts(changes.iter().map(|change| &change.1).collect());
        changes.retain(|_| has_times);
        changes.sort_by_key(|change| change.0);
        Some(Self { changes, applied: 0, methods: Methods::default(), reused })
    }

    pub fn has_times(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Whether, without a time, the method with this start may not be the one that is meant.
    pub fn is_reused(&self, start: u64) -> bool {
        self.reused.contains(&start)
    }

    /// Moves to a time on the file's clock. True if that has changed anything.
    pub fn seek(&mut self, time: u64) -> bool {
        let (before, count) = (self.applied, self.changes.partition_point(|change| change.0 <= time));
        if count < before {
            (self.applied, self.methods) = Default::default();
        }
        for (_, method, left) in &self.changes[self.applied..count] {
            left.inspect(|old| _ = self.methods.0.remove(old));
            self.methods.load(method.start, method.end - method.start, method.name.clone());
        }
        self.applied = count;
        count != before
    }

    pub fn methods(&self) -> &Methods {
        &self.methods
    }
}

fn reused_starts(mut methods: Vec<&Method>) -> HashSet<u64> {
    methods.sort_by_key(|method| method.start);
    let (mut reused, mut furthest) = (HashSet::default(), None::<&Method>);
    for method in methods {
        if let Some(other) = furthest.filter(|other| other.end > method.start && other.name != method.name) {
            reused.extend([other.start, method.start]);
        }
        furthest = furthest.filter(|other| other.end >= method.end).or(Some(method));
    }
    reused
}

/// The process that a file such as `perf-12.map` or `jit-12.dump` is for.
pub fn pid_in_name(path: &Path) -> Option<u64> {
    let stem = path.file_stem()?.to_str()?;
    stem.strip_prefix("perf-").or(stem.strip_prefix("jit-"))?.parse().ok()
}
