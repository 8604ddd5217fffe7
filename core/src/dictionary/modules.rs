//! The modules that each process of a trace has loaded so far.

use super::code_names::CodeNames;
use super::decoded::Emitter;
use super::strings::Strings;
use crate::Cause;
use crate::memory::{Heap, List, Map};
use crate::recorder::vocabulary::Module;
use crate::text::TextBuilder;

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    start: u64,
    last: u64,
    bias: u64,
    is_program: bool,
    build_id: u32,
    path: u32,
}

pub(super) struct ModuleTables {
    /// By process: the version, and the modules in order of address.
    tables: Map<u32, (u64, List<Entry>)>,
    strings: Strings,
    latest_version: u64,
    heap: Heap,
    /// Why the last change was not made.
    pub failure: Option<Cause>,
}

/// A process's modules at one event.
#[derive(Clone, Copy)]
pub struct Modules<'a> {
    /// It changes whenever they do, and no two processes share one. 0 while there have been none.
    pub version: u64,
    entries: &'a [Entry],
    strings: &'a Strings,
}

impl<'a> Modules<'a> {
    /// In order of address. A NUL follows its path in memory.
    pub fn get(&self, position: usize) -> Option<Module<'a>> {
        let &Entry { start, last, bias, is_program, build_id, path } = self.entries.get(position)?;
        let (build_id, path) = (self.strings.get(build_id), self.strings.get(path));
        Some(Module { start, last, bias, is_program, build_id, path })
    }
}

impl ModuleTables {
    pub fn new(heap: Heap) -> Self {
        Self { tables: Map::new(heap), strings: Strings::new(heap), latest_version: 0, heap, failure: None }
    }

    pub fn of(&self, process: u32) -> Modules<'_> {
        let (version, entries) = self.tables.get(process).map_or((0, &[][..]), |table| (table.0, &table.1));
        Modules { version, entries, strings: &self.strings }
    }

    fn load(&mut self, process: u32, module: &Module<'_>) -> Result<(), Cause> {
        let &Module { start, last, bias, is_program, build_id, path } = module;
        let (build_id, path) = (self.strings.intern(build_id)?, self.strings.intern(path)?);
        let (entry, old) =
            (Entry { start, last, bias, is_program, build_id, path }, self.of(process).entries);
        // Each thread that uses a library announces it.
        if start > last || old.iter().any(|&other| Entry { is_program, ..other } == entry) {
            return Ok(());
        }
        let mut entries = List::new(self.heap);
        let before = old.iter().filter(|other| other.last < start);
        let after = old.iter().filter(|other| other.start > last);
        let loaded = Some(&entry).filter(|_| !module.path.is_empty());
        before.chain(loaded).chain(after).try_for_each(|&entry| entries.push(entry))?;
        self.latest_version += 1;
        self.tables.set(process, (self.latest_version, entries))
    }
}

impl CodeNames for ModuleTables {
    fn module(&mut self, process: u32, module: &Module<'_>) {
        self.failure = self.load(process, module).err();
    }

    fn name(&mut self, _: Emitter, _: u64, _: &mut TextBuilder<'_>) -> bool {
        false
    }
}
