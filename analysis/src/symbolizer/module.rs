//! One file's symbols and debug information, each read once however many processes mapped it.

use super::dwarf::{DebugFile, Dwarf};
use super::files::{Loader, bytes_of, loader, path_of};
use super::frame::Frame;
use super::image::LoadedImage;
use crate::diagnostics::Warn;
use anyhow::anyhow;
use foldhash::HashMap;
use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{BuildId, Symbol, Symbols};
use tracekit_core::{Cause, Error};
use tracekit_host::modules::own_vdso;

const ENOENT: i32 = 2;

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
        Self { path: path_of(path).into(), build_id }
    }

    pub fn hex_build_id(&self) -> Option<String> {
        self.build_id.as_deref().map(hex)
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub struct Symbolizer {
    debug_directory: Option<Rc<Path>>,
    warn: Warn,
    modules: HashMap<ModuleId, Result<Rc<Module>, Error>>,
}

/// Addresses in and out are as the file has them.
pub struct Module {
    id: ModuleId,
    /// What was read: the module's own file or its debug file. `None` for a stream or the vDSO.
    file: Option<PathBuf>,
    symbols: Symbols,
    dwarf: OnceCell<anyhow::Result<Option<Dwarf>>>,
    image: OnceCell<Option<LoadedImage>>,
    missing_debug_file: OnceCell<Option<String>>,
    debug_directory: Option<Rc<Path>>,
    warn: Warn,
    has_warned_of_lines: Cell<bool>,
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
            self.modules.insert(id.clone(), self.read(id, None));
        }
        self.modules[id].clone()
    }

    /// Like `module`, but it reads the file anew, and from `lasting_path` if it can.
    pub fn read(&self, id: &ModuleId, lasting_path: Option<&Path>) -> Result<Rc<Module>, Error> {
        let lasting = lasting_path.and_then(|path| self.load_from(path, id).ok());
        lasting.map_or_else(|| self.load_from(&id.path, id), Ok).or_else(|error| self.stand_in(id, error))
    }

    /// For a stripped file, a sentence that says what would give its symbols.
    pub fn missing_debug_file(&self, path: &Path) -> Option<String> {
        describe_missing(&mut loader(self.debug_directory.as_deref()), path, path)
    }

    /// Like `module`, for a path that a recording names. Reading anything but a regular file there could block for ever.
    pub fn recorded_module(&mut self, id: &ModuleId) -> Result<Rc<Module>, Error> {
        if id.path.is_file() || self.modules.contains_key(id) {
            return self.module(id);
        }
        let found = self.stand_in(id, Cause::Read(ENOENT).into());
        self.modules.entry(id.clone()).or_insert(found).clone()
    }

    /// A build id finds a module whose own file is gone or replaced: in its debug file, or as this kernel's vDSO.
    fn stand_in(&self, id: &ModuleId, error: Error) -> Result<Rc<Module>, Error> {
        let build_id = id.build_id.as_ref().ok_or(error)?;
        let debug_file = loader(self.debug_directory.as_deref()).path_by_build_id(build_id)?;
        self.load_from(path_of(&debug_file), id).or_else(|_| {
            let symbols = Symbols::from_bytes(own_vdso(build_id).ok_or(error)?, Heap::GLOBAL)?;
            Ok(self.new_module(id.clone(), None, symbols))
        })
    }

    /// A module with no file behind it, and so no source lines.
    pub fn module_of(&self, symbols: Symbols) -> Rc<Module> {
        self.new_module(ModuleId { path: PathBuf::new(), build_id: None }, None, symbols)
    }

    fn new_module(&self, id: ModuleId, file: Option<PathBuf>, symbols: Symbols) -> Rc<Module> {
        let (debug_directory, warn) = (self.debug_directory.clone(), self.warn.clone());
        let (dwarf, image, missing_debug_file, has_warned_of_lines) = Default::default();
        Rc::new(Module {
            id,
            file,
            symbols,
            dwarf,
            image,
            missing_debug_file,
            debug_directory,
            warn,
            has_warned_of_lines,
        })
    }

    fn load_from(&self, file: &Path, id: &ModuleId) -> Result<Rc<Module>, Error> {
        let mut loader = loader(self.debug_directory.as_deref());
        let symbols = loader.load(bytes_of(file), id.build_id.as_ref())?;
        let elf = if file.is_file() { loader.open_elf(bytes_of(file))? } else { None };
        let file = elf.as_ref().and_then(|_| std::path::absolute(file).ok());
        let build_id = elf.map_or(Ok(None), |mut elf| elf.build_id())?;
        Ok(self.new_module(ModuleId { path: id.path.clone(), build_id }, file, symbols))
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

    /// `None` unless it is the ELF file of 32-bit, little-endian firmware.
    pub fn image(&self) -> Option<&LoadedImage> {
        self.image.get_or_init(|| LoadedImage::parse(&std::fs::read(self.file.as_ref()?).ok()?)).as_ref()
    }

    /// That section of its own file. Empty if there is none.
    pub fn debug_frame(&self) -> anyhow::Result<Rc<Vec<u8>>> {
        let Some(file) = &self.file else { return Ok(Rc::default()) };
        DebugFile::open(&mut loader(self.debug_directory.as_deref()), file, "")?.frame.whole().cloned()
    }

    /// The function or variable that covers `address`. It reads no debug information. The first miss in a stripped
    /// file is a warning.
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        let symbol = self.symbols.lookup(address);
        if symbol.is_none() && self.missing_debug_file.get().is_none() {
            self.missing_debug_file().inspect(|message| (self.warn)(format_args!("{message}")));
        }
        symbol
    }

    /// For a stripped file, a sentence that says what would give its symbols.
    pub fn missing_debug_file(&self) -> Option<&str> {
        let describe = || {
            describe_missing(&mut loader(self.debug_directory.as_deref()), self.file.as_ref()?, &self.id.path)
        };
        self.missing_debug_file.get_or_init(describe).as_deref()
    }

    /// The innermost inlined call first, and last the function that holds the code. Never empty. Names do not depend on
    /// DWARF, so the first fault in that is a warning.
    pub fn frames(&self, address: u64) -> Vec<Frame<'_>> {
        let mut frames = Vec::new();
        if let Err(error) = self.add_frames(address, &mut frames)
            && !self.has_warned_of_lines.replace(true)
        {
            (self.warn)(format_args!("{error:#}"));
        }
        frames
    }

    /// Like `frames`, with no warnings. An error says that the frames which were added may be incomplete.
    pub fn add_frames<'a>(&'a self, address: u64, frames: &mut Vec<Frame<'a>>) -> anyhow::Result<()> {
        let count_before = frames.len();
        let outcome = match self.dwarf() {
            Ok(dwarf) => {
                dwarf.as_ref().map_or(Ok(()), |dwarf| dwarf.add_frames(address, &self.symbols, frames))
            }
            Err(error) => Err(anyhow!("{error:#}")),
        };
        let outermost = if frames.len() > count_before { frames.pop() } else { None };
        let outermost = outermost.unwrap_or(Frame { function: None, location: None });
        // DWARF has no qualified name for a static C++ function, and often has a private alias for a public one. But
        // where the linker has folded identical functions into one, the lines are those of the one that DWARF names.
        let symbol = self.symbols.lookup(address);
        let is_public_alias = |name: &&[u8]| {
            let is_public = !name.starts_with(b"_") || name.starts_with(b"_Z") || name.starts_with(b"_R");
            let is_alias =
                |symbol: Symbol<'_>| self.symbols.find(name).is_some_and(|alias| alias.start == symbol.start);
            symbol.is_none_or(|symbol| symbol.name == *name || is_public && is_alias(symbol))
        };
        let function = outermost.function.filter(is_public_alias).or(symbol.map(|symbol| symbol.name));
        frames.push(Frame { function, ..outermost });
        outcome.map_err(|error| {
            // Some of gimli's messages are wrapped.
            let cause = format!("{error:#}").lines().map(str::trim_start).collect::<Vec<_>>().join(" ");
            anyhow!("{}: source lines or inlined calls are missing: {cause}", self.id.path.display())
        })
    }

    fn dwarf(&self) -> &anyhow::Result<Option<Dwarf>> {
        let open =
            |file| Dwarf::open(&mut loader(self.debug_directory.as_deref()), file, self.id.build_id.as_ref());
        self.dwarf.get_or_init(|| self.file.as_deref().map_or(Ok(None), open))
    }
}

/// `None` if the file has its symbols, one way or another.
fn describe_missing(loader: &mut Loader<'_>, file: &Path, name: &Path) -> Option<String> {
    let mut elf = loader.open_elf(bytes_of(file)).ok()??;
    if elf.has_full_symbols() || elf.sections().any(|(name, _)| name == b".gnu_debugdata") {
        return None;
    }
    let remedy =
        match (loader.debug_file(&mut elf, bytes_of(file)), elf.build_id().ok()?, elf.debug_link().ok()?) {
            (Ok(Some(_)), ..) => return None,
            (Err(_), ..) => "its debug file is cut or corrupt".into(),
            (_, Some(id), _) => format!("the debug package with build id {} has them", hex(&id)),
            (_, None, Some((name, _))) => format!("its debug file, {}, has them", path_of(&name).display()),
            (_, None, None) => "it has no build id, so only a build that is not stripped has them".into(),
        };
    Some(format!("{}: stripped, so names are missing; {remedy}", name.display()))
}
