//! Names for the code addresses in a trace.

use super::demangle::demangle;
use super::module::{Module, ModuleId, Symbolizer};
use crate::diagnostics::explain;
use anyhow::Context;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tracekit_core::Cause;
use tracekit_core::dictionary::{CodeNames, Emitter};
use tracekit_core::recorder::vocabulary;
use tracekit_core::symbols::BuildId;
use tracekit_core::text::TextBuilder;

/// A file of symbols, or a directory of them, that the user gave.
pub struct GivenSource<'a> {
    pub path: &'a Path,
    /// The only ring that it is for.
    pub ring: Option<u64>,
}

struct Source {
    module: Rc<Module>,
    id: Option<u64>,
}

/// A recorded module's file.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    path: PathBuf,
    build_id: Option<BuildId>,
    is_program: bool,
}

struct Loaded {
    last: u64,
    bias: u64,
    identity: Identity,
}

pub struct TraceSymbolizer {
    symbolizer: Symbolizer,
    /// Those that were given, then those that were found.
    sources: Vec<Source>,
    given: usize,
    directories: Vec<PathBuf>,
    /// A lock trace is all addresses, so it is named unasked, as its report is.
    is_lock_trace: bool,
    has_warned_of_overlap: bool,
    /// By process and start.
    modules: BTreeMap<(u32, u64), Loaded>,
    choices: HashMap<Identity, Option<usize>>,
    /// By source and symbol.
    names: HashMap<(usize, u32), Vec<u8>>,
}

impl TraceSymbolizer {
    pub fn new<'a>(
        mut symbolizer: Symbolizer,
        given: impl Iterator<Item = GivenSource<'a>>,
    ) -> anyhow::Result<Self> {
        let (mut sources, mut directories) = (Vec::new(), Vec::new());
        for GivenSource { path, ring } in given {
            if path.is_dir() {
                directories.push(path.into());
                continue;
            }
            let module = symbolizer.module(&ModuleId { path: path.into(), build_id: None });
            sources.push(Source {
                module: module.map_err(explain).with_context(|| path.display().to_string())?,
                id: ring,
            });
        }
        let (is_lock_trace, has_warned_of_overlap, modules, choices, names) = Default::default();
        let given = sources.len();
        Ok(Self {
            symbolizer,
            sources,
            given,
            directories,
            is_lock_trace,
            has_warned_of_overlap,
            modules,
            choices,
            names,
        })
    }

    fn choose(&mut self, module: &Identity) -> Option<usize> {
        let given = &self.sources[..self.given];
        let is_comparable =
            |source: &Source| source.module.id().build_id.is_some() && module.build_id.is_some();
        let is_namesake =
            |source: &Source| source.module.id().path.file_prefix() == module.path.file_prefix();
        let is_for_a_library = |source: &Source| {
            let mut libraries = self.modules.values().filter(|loaded| !loaded.identity.is_program);
            libraries.any(|Loaded { identity, .. }| {
                identity.path.file_prefix() == source.module.id().path.file_prefix()
                    || (source.module.id().build_id.is_some()
                        && identity.build_id == source.module.id().build_id)
            })
        };
        let is_meant =
            |source: &Source| is_namesake(source) || (module.is_program && !is_for_a_library(source));
        let chosen = (given
            .iter()
            .position(|source| is_comparable(source) && source.module.id().build_id == module.build_id))
        .or_else(|| given.iter().position(|source| !is_comparable(source) && is_namesake(source)))
        .or_else(|| given.iter().position(|source| !is_comparable(source) && is_meant(source)));
        if chosen.is_some() {
            return chosen;
        }
        for source in given.iter().filter(|source| is_meant(source)) {
            self.symbolizer.warn()(format_args!(
                "{}: not used for {}: the build ids differ",
                source.module.id().path.display(),
                module.path.display()
            ));
        }

        let in_directories =
            self.directories.iter().filter_map(|directory| Some(directory.join(module.path.file_name()?)));
        for path in in_directories.chain([module.path.clone()]).filter(|path| path.is_file()) {
            match self.symbolizer.module(&ModuleId { path: path.clone(), build_id: module.build_id.clone() })
            {
                Ok(module) => {
                    self.sources.push(Source { module, id: None });
                    return Some(self.sources.len() - 1);
                }
                Err(error) if error.cause == Cause::ReplacedFile => self.symbolizer.warn()(format_args!(
                    "{}: not used: its build id is not the recorded one",
                    path.display()
                )),
                Err(error) => {
                    self.symbolizer.warn()(format_args!("{}: {:#}", path.display(), explain(error)))
                }
            }
        }
        self.symbolizer.warn()(format_args!(
            "{}: no symbols, so its addresses stay in hex",
            module.path.display()
        ));
        None
    }

    fn source_covering(&mut self, id: u64, address: u64) -> Option<usize> {
        let given = self.sources[..self.given]
            .iter()
            .enumerate()
            .filter(|(_, source)| source.id.is_none_or(|own| own == id));
        let mut answers =
            given.filter_map(|(position, source)| Some((position, source, source.module.symbol(address)?)));
        let (position, source, symbol) = answers.next()?;
        let Some((_, other, _)) = answers.find(|answer| answer.2.start != symbol.start) else {
            return Some(position);
        };
        if !std::mem::replace(&mut self.has_warned_of_overlap, true) {
            self.symbolizer.warn()(format_args!(
                "{} and {} disagree on some addresses, which stay in hex; give each as ID=SOURCE",
                source.module.id().path.display(),
                other.module.id().path.display()
            ));
        }
        None
    }

    /// The source that covers an address, and its own address for that.
    fn locate(&mut self, Emitter { process, id, .. }: Emitter, address: u64) -> Option<(usize, u64)> {
        let loaded = self.modules.range((process, 0)..=(process, address)).next_back();
        let Some((_, loaded)) = loaded.filter(|(_, loaded)| address <= loaded.last) else {
            // Firmware records no modules, and JIT code is in none.
            return Some((self.source_covering(id, address)?, address));
        };
        let own_address = address.wrapping_sub(loaded.bias);
        if let Some(&choice) = self.choices.get(&loaded.identity) {
            return Some((choice?, own_address));
        }
        let identity = loaded.identity.clone();
        let choice = self.choose(&identity);
        self.choices.insert(identity, choice);
        Some((choice?, own_address))
    }
}

impl CodeNames for TraceSymbolizer {
    fn begin(&mut self, kind: &[u8]) {
        self.is_lock_trace |= kind == b"locks";
    }

    fn module(&mut self, process: u32, module: &vocabulary::Module<'_>) {
        let &vocabulary::Module { start, last, bias, is_program, .. } = module;
        let overlapped = self.modules.range((process, 0)..=(process, last)).rev();
        let overlapped: Vec<_> =
            overlapped.take_while(|(_, old)| old.last >= start).map(|(&key, _)| key).collect();
        overlapped.iter().for_each(|key| _ = self.modules.remove(key));
        let build_id = BuildId::from_slice(module.build_id).ok().filter(|id| !id.is_empty());
        let identity = Identity { path: OsStr::from_bytes(module.path).into(), build_id, is_program };
        self.modules.insert((process, start), Loaded { last, bias, identity });
    }

    fn name(&mut self, emitter: Emitter, address: u64, out: &mut TextBuilder<'_>) -> bool {
        if self.given == 0 && self.directories.is_empty() && !self.is_lock_trace {
            return false;
        }
        let Some((source, address)) = self.locate(emitter, address) else { return false };
        let Some(symbol) = self.sources[source].module.symbol(address) else { return false };
        out.text(
            self.names.entry((source, symbol.index)).or_insert_with(|| demangle(symbol.name).into_owned()),
        );
        // The address of a Thumb function is one past its start.
        if address - symbol.start > 1 {
            out.text("+0x").wide_hex(address - symbol.start);
        }
        true
    }
}
