//! Chooses the file that names a recorded module: one that the user gave, or else the module's own.

use super::module::{Module, ModuleId, Symbolizer};
use crate::diagnostics::explain;
use anyhow::Context;
use foldhash::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tracekit_core::Cause;

/// A file of symbols, or a directory of them, that the user gave.
pub struct GivenSource<'a> {
    pub path: &'a Path,
    /// The only ring that it is for.
    pub ring: Option<u64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RecordedModule {
    pub id: ModuleId,
    pub is_program: bool,
}

pub struct Sources {
    symbolizer: Symbolizer,
    /// Each with the only ring that it is for.
    files: Vec<(Rc<Module>, Option<u64>)>,
    directories: Vec<PathBuf>,
    choices: HashMap<RecordedModule, Option<Rc<Module>>>,
}

fn has_name_of(file: &ModuleId, module: &ModuleId) -> bool {
    file.path.file_prefix() == module.path.file_prefix()
}

fn has_build_id_of(file: &ModuleId, module: &ModuleId) -> bool {
    file.build_id.is_some() && file.build_id == module.build_id
}

impl Sources {
    pub fn new<'a>(
        mut symbolizer: Symbolizer,
        given: impl Iterator<Item = GivenSource<'a>>,
    ) -> anyhow::Result<Self> {
        let (mut files, mut directories) = (Vec::new(), Vec::new());
        for GivenSource { path, ring } in given {
            if path.is_dir() {
                directories.push(path.into());
                continue;
            }
            let module = symbolizer.module(&ModuleId { path: path.into(), build_id: None });
            files.push((module.map_err(explain).with_context(|| path.display().to_string())?, ring));
        }
        Ok(Self { symbolizer, files, directories, choices: HashMap::default() })
    }

    pub fn files(&self) -> &[(Rc<Module>, Option<u64>)] {
        &self.files
    }

    pub fn were_given(&self) -> bool {
        !self.files.is_empty() || !self.directories.is_empty()
    }

    /// `all` are the modules that the trace has now.
    pub fn for_module<'a>(
        &mut self,
        module: &RecordedModule,
        all: impl Iterator<Item = &'a RecordedModule> + Clone,
    ) -> Option<Rc<Module>> {
        if !self.choices.contains_key(module) {
            let choice = self.given_for(module, all).or_else(|| self.found_for(&module.id));
            self.choices.insert(module.clone(), choice);
        }
        self.choices[module].clone()
    }

    /// A file with the module's build id, or else with its name. One that fits no library is the program's.
    fn given_for<'a>(
        &self,
        module: &RecordedModule,
        all: impl Iterator<Item = &'a RecordedModule> + Clone,
    ) -> Option<Rc<Module>> {
        let (id, libraries) = (&module.id, all.filter(|other| !other.is_program));
        let files = || self.files.iter().map(|file| &file.0).filter(|file| !file.symbols().is_jit());
        let is_for_a_library = |file| {
            libraries
                .clone()
                .any(|library| has_name_of(file, &library.id) || has_build_id_of(file, &library.id))
        };
        let is_meant = |file| has_name_of(file, id) || module.is_program && !is_for_a_library(file);
        let unchecked = || files().filter(|file| file.id().build_id.is_none() || id.build_id.is_none());
        let chosen = (files().find(|file| has_build_id_of(file.id(), id)))
            .or_else(|| unchecked().find(|file| has_name_of(file.id(), id)))
            .or_else(|| unchecked().find(|file| is_meant(file.id())));
        for file in files().filter(|file| chosen.is_none() && is_meant(file.id())) {
            let (path, own_path) = (file.id().path.display(), id.path.display());
            self.symbolizer.warn()(format_args!("{path}: not used for {own_path}: the build ids differ"));
        }
        chosen.cloned()
    }

    fn found_for(&mut self, id: &ModuleId) -> Option<Rc<Module>> {
        let in_directories =
            self.directories.iter().filter_map(|directory| Some(directory.join(id.path.file_name()?)));
        for path in in_directories.filter(|path| path.is_file()).chain([id.path.clone()]) {
            let (candidate, warn) =
                (ModuleId { path, build_id: id.build_id.clone() }, self.symbolizer.warn().clone());
            let path = candidate.path.display();
            match self.symbolizer.recorded_module(&candidate) {
                Ok(module) => return Some(module),
                Err(_) if !candidate.path.is_file() => {}
                Err(error) if error.cause == Cause::ReplacedFile => {
                    warn(format_args!("{path}: not used: its build id is not the recorded one"));
                }
                Err(error) => warn(format_args!("{path}: {:#}", explain(error))),
            }
        }
        let wanted = id.hex_build_id().map(|hex| format!("; the file with build id {hex} has them"));
        let (path, wanted) = (id.path.display(), wanted.unwrap_or_default());
        self.symbolizer.warn()(format_args!("{path}: no symbols, so its addresses stay in hex{wanted}"));
        None
    }
}
