//! One file's symbols and debug information, each read once however many processes mapped it.

use super::dwarf::Dwarf;
use super::frame::Frame;
use crate::diagnostics::{Warn, explain};
use foldhash::HashMap;
use std::cell::OnceCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tracekit_core::Error;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{BuildId, Loader, Symbol, Symbols};
use tracekit_host::files::SystemFiles;

/// A file, and the build that it must be if that is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId {
    pub path: PathBuf,
    pub build_id: Option<BuildId>,
}

impl ModuleId {
    /// From what a recording holds. An empty build id is none.
    pub fn new(path: &[u8], build_id: &[u8]) -> Self {
        let build_id = BuildId::from_slice(build_id).ok().filter(|id| !id.is_empty());
        Self { path: OsStr::from_bytes(path).into(), build_id }
    }
}

pub struct Symbolizer {
    debug_directory: Option<Rc<Path>>,
    warn: Warn,
    modules: HashMap<ModuleId, Result<Rc<Module>, Error>>,
}

/// Addresses in and out are as the file has them.
pub struct Module {
    id: ModuleId,
    symbols: Symbols,
    dwarf: OnceCell<Option<Dwarf>>,
    debug_directory: Option<Rc<Path>>,
    warn: Warn,
}

fn loader(debug_directory: Option<&Path>) -> Loader<'_, SystemFiles> {
    let debug_directory = debug_directory.map(|path| path.as_os_str().as_bytes());
    Loader { files: SystemFiles(Heap::GLOBAL), debug_directory, heap: Heap::GLOBAL }
}

impl Symbolizer {
    /// Separate debug files are in `debug_directory`, by default `/usr/lib/debug`.
    pub fn new(debug_directory: Option<&Path>, warn: Warn) -> Self {
        Self { debug_directory: debug_directory.map(Into::into), warn, modules: HashMap::default() }
    }

    pub fn warn(&self) -> &Warn {
        &self.warn
    }

    /// Reads the file's symbols, unless that has been tried.
    pub fn module(&mut self, id: &ModuleId) -> Result<Rc<Module>, Error> {
        if !self.modules.contains_key(id) {
            self.modules.insert(id.clone(), self.load(id));
        }
        self.modules[id].clone()
    }

    /// A module with no file behind it, and so no source lines.
    pub fn module_of(&self, symbols: Symbols) -> Rc<Module> {
        let id = ModuleId { path: PathBuf::new(), build_id: None };
        Rc::new(Module { id, symbols, dwarf: None.into(), debug_directory: None, warn: self.warn.clone() })
    }

    fn load(&self, id: &ModuleId) -> Result<Rc<Module>, Error> {
        let (mut loader, path) = (loader(self.debug_directory.as_deref()), id.path.as_os_str().as_bytes());
        let symbols = loader.load(path, id.build_id.as_ref())?;
        let build_id = if id.path.is_file() { loader.build_id(path)? } else { None };
        Ok(Rc::new(Module {
            id: ModuleId { path: id.path.clone(), build_id },
            symbols,
            dwarf: OnceCell::new(),
            debug_directory: self.debug_directory.clone(),
            warn: self.warn.clone(),
        }))
    }
}

impl Module {
    /// With the build id that the file has.
    pub fn id(&self) -> &ModuleId {
        &self.id
    }

    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// The function or variable that covers `address`. It reads no debug information.
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        self.symbols.lookup(address)
    }

    /// The innermost inlined call first, and last the function that holds the code. Never empty.
    pub fn frames(&self, address: u64) -> Vec<Frame<'_>> {
        let mut frames = self.dwarf().map(|dwarf| dwarf.frames(address)).unwrap_or_default();
        let outermost = frames.pop().unwrap_or(Frame { function: None, location: None });
        // DWARF has no qualified name for a static C++ function, and a symbol may be a clone's, as `f.part.0`.
        let symbol = self.symbol(address).map(|symbol| symbol.name);
        let function = symbol.filter(|name| name.starts_with(b"_Z")).or(outermost.function).or(symbol);
        frames.push(Frame { function, ..outermost });
        frames
    }

    /// Names do not depend on DWARF, so DWARF that is broken is a warning.
    fn dwarf(&self) -> Option<&Dwarf> {
        let open = || {
            let mut loader = loader(self.debug_directory.as_deref());
            let path = loader.dwarf_path(self.id.path.as_os_str().as_bytes()).map_err(explain)?;
            path.map(|path| Dwarf::open(OsStr::from_bytes(&path).as_ref())).transpose()
        };
        let warn = |error: &anyhow::Error| {
            (self.warn)(format_args!("{}: no source lines: {error:#}", self.id.path.display()))
        };
        self.dwarf.get_or_init(|| open().inspect_err(warn).ok()?).as_ref()
    }
}
