//! `--symbols`: names for the code addresses in a trace.

use crate::demangle::demangle;
use crate::input::SystemFiles;
use crate::report::{explain, warn};
use anyhow::Context;
use clap::Args;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tracekit_core::dictionary::{CodeNames, Place};
use tracekit_core::memory::Heap;
use tracekit_core::recorder::vocabulary::Module;
use tracekit_core::symbols::{BuildId, Loader, Symbols};
use tracekit_core::text::TextBuilder;
use tracekit_core::{Cause, Error};

#[derive(Args)]
pub struct SymbolArguments {
    /// Name code addresses by this ELF file or map, or by the files in this folder; may be repeated.
    /// A recorded module that none of them matches is read from where it was loaded. ID=SOURCE is for
    /// the ring with that id alone
    #[arg(long, value_name = "SOURCE")]
    symbols: Vec<PathBuf>,
}

struct Source {
    path: PathBuf,
    build_id: Option<BuildId>,
    symbols: Symbols,
    /// The only ring that it is for.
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

#[derive(Default)]
pub struct Sources {
    /// Those that were given, then those that were found.
    sources: Vec<Source>,
    given: usize,
    folders: Vec<PathBuf>,
    /// A lock trace is all addresses, so it is named unasked, as its report is.
    is_lock_trace: bool,
    has_warned_of_overlap: bool,
    /// By process and start.
    modules: BTreeMap<(u32, u64), Loaded>,
    choices: HashMap<Identity, Option<usize>>,
    /// By source and symbol.
    names: HashMap<(usize, u32), Vec<u8>>,
}

impl SymbolArguments {
    pub fn open(&self) -> anyhow::Result<Sources> {
        let mut found = Sources::default();
        for (id, path) in self.symbols.iter().map(|given| split_id(given)) {
            if path.is_dir() {
                found.folders.push(path.into());
                continue;
            }
            let source = load(path, None).map_err(explain).with_context(|| path.display().to_string())?;
            found.sources.push(Source { id, ..source });
        }
        found.given = found.sources.len();
        Ok(found)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.symbols.iter().map(|given| split_id(given).1)
    }
}

fn split_id(given: &Path) -> (Option<u64>, &Path) {
    let parts = given.to_str().filter(|_| !given.exists()).and_then(|text| text.split_once('='));
    parts.and_then(|(id, path)| Some((Some(id.parse().ok()?), Path::new(path)))).unwrap_or((None, given))
}

fn load(path: &Path, expected: Option<&BuildId>) -> Result<Source, Error> {
    let (mut loader, bytes) =
        (Loader { files: SystemFiles, debug_folder: None, heap: Heap::GLOBAL }, path.as_os_str().as_bytes());
    let symbols = loader.load(bytes, expected)?;
    let build_id = if path.is_file() { loader.build_id(bytes)? } else { None };
    Ok(Source { path: path.into(), build_id, symbols, id: None })
}

impl Sources {
    fn choose(&mut self, module: &Identity) -> Option<usize> {
        let given = &self.sources[..self.given];
        let is_comparable = |source: &Source| source.build_id.is_some() && module.build_id.is_some();
        let is_namesake = |source: &Source| source.path.file_prefix() == module.path.file_prefix();
        let is_for_a_library = |source: &Source| {
            let mut libraries = self.modules.values().filter(|loaded| !loaded.identity.is_program);
            libraries.any(|Loaded { identity, .. }| {
                identity.path.file_prefix() == source.path.file_prefix()
                    || (source.build_id.is_some() && identity.build_id == source.build_id)
            })
        };
        let is_meant =
            |source: &Source| is_namesake(source) || (module.is_program && !is_for_a_library(source));
        let chosen =
            (given.iter().position(|source| is_comparable(source) && source.build_id == module.build_id))
                .or_else(|| given.iter().position(|source| !is_comparable(source) && is_namesake(source)))
                .or_else(|| given.iter().position(|source| !is_comparable(source) && is_meant(source)));
        if chosen.is_some() {
            return chosen;
        }
        for source in given.iter().filter(|source| is_meant(source)) {
            warn(format_args!(
                "{}: not used for {}: the build ids differ",
                source.path.display(),
                module.path.display()
            ));
        }

        let in_folders = self.folders.iter().filter_map(|folder| Some(folder.join(module.path.file_name()?)));
        for path in in_folders.chain([module.path.clone()]).filter(|path| path.is_file()) {
            match load(&path, module.build_id.as_ref()) {
                Ok(source) => {
                    self.sources.push(source);
                    return Some(self.sources.len() - 1);
                }
                Err(error) if error.cause == Cause::ReplacedFile => {
                    warn(format_args!("{}: not used: its build id is not the recorded one", path.display()))
                }
                Err(error) => warn(format_args!("{}: {:#}", path.display(), explain(error))),
            }
        }
        warn(format_args!("{}: no symbols, so its addresses stay in hex", module.path.display()));
        None
    }

    fn source_covering(&mut self, id: u64, address: u64) -> Option<usize> {
        let given = self.sources[..self.given]
            .iter()
            .enumerate()
            .filter(|(_, source)| source.id.is_none_or(|own| own == id));
        let mut answers =
            given.filter_map(|(position, source)| Some((position, source, source.symbols.lookup(address)?)));
        let (position, source, symbol) = answers.next()?;
        let Some((_, other, _)) = answers.find(|answer| answer.2.start != symbol.start) else {
            return Some(position);
        };
        if !std::mem::replace(&mut self.has_warned_of_overlap, true) {
            warn(format_args!(
                "{} and {} disagree on some addresses, which stay in hex; give each as ID=SOURCE",
                source.path.display(),
                other.path.display()
            ));
        }
        None
    }

    /// The source that covers an address, and its own address for that.
    fn locate(&mut self, Place { process, id, .. }: Place, address: u64) -> Option<(usize, u64)> {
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

impl CodeNames for Sources {
    fn begin(&mut self, kind: &[u8]) {
        self.is_lock_trace |= kind == b"locks";
    }

    fn module(&mut self, process: u32, module: &Module<'_>) {
        let &Module { start, last, bias, is_program, .. } = module;
        let overlapped = self.modules.range((process, 0)..=(process, last)).rev();
        let overlapped: Vec<_> =
            overlapped.take_while(|(_, old)| old.last >= start).map(|(&key, _)| key).collect();
        overlapped.iter().for_each(|key| _ = self.modules.remove(key));
        let build_id = BuildId::from_slice(module.build_id).ok().filter(|id| !id.is_empty());
        let identity = Identity { path: OsStr::from_bytes(module.path).into(), build_id, is_program };
        self.modules.insert((process, start), Loaded { last, bias, identity });
    }

    fn name(&mut self, place: Place, address: u64, out: &mut TextBuilder<'_>) -> bool {
        if self.given == 0 && self.folders.is_empty() && !self.is_lock_trace {
            return false;
        }
        let Some((source, address)) = self.locate(place, address) else { return false };
        let Some(symbol) = self.sources[source].symbols.lookup(address) else { return false };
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
