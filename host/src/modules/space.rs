//! Many modules at their load addresses, each with a table that is read on first use.

use super::loaded::{Image, Loaded, OWN_PROGRAM, loaded_modules};
use crate::files::{Path, SystemFiles};
use crate::sync::{Mutex, Once, Published};
use tracekit_core::memory::{Boxed, Heap, List};
use tracekit_core::symbols::{BuildId, Demangler, Loader, Placement, Symbols};
use tracekit_core::{Cause, Error};

pub struct Module {
    pub start: u64,
    pub last: u64,
    pub placement: Placement,
    pub path: Path,
    /// Who named it, and on which line.
    pub referrer: Option<(Path, u64)>,
    build_id: Option<BuildId>,
    /// `None` for one that the caller added.
    image: Option<Image>,
    table: Once<Result<Symbols, Error>>,
}

impl Module {
    pub fn new(
        (start, last): (u64, u64),
        placement: Placement,
        path: Path,
        referrer: Option<(Path, u64)>,
    ) -> Self {
        Self { start, last, placement, path, referrer, build_id: None, image: None, table: Once::new() }
    }

    fn from_process(Loaded { start, last, bias, path, build_id, image }: Loaded) -> Self {
        Self { build_id, image: Some(image), ..Self::new((start, last), Placement::Bias(bias), path, None) }
    }

    fn is(&self, loaded: &Loaded) -> bool {
        let is_same_file = self.build_id == loaded.build_id && self.path.bytes() == loaded.path.bytes();
        self.image.is_some() && (self.start, self.last) == (loaded.start, loaded.last) && is_same_file
    }
}

/// Modules in order of their starts. Each lives until the space is dropped.
type Listing = List<*const Module>;

struct Changes {
    /// Also those that were unloaded, since a lookup may have handed out their names.
    modules: List<Boxed<Module>>,
    retired: List<Boxed<Listing>>,
    /// Set by `load_all`. From then on a module is read before lookups can find it.
    is_eager: bool,
}

pub struct Space {
    listing: Published<Listing>,
    changes: Mutex<Changes>,
    heap: Heap,
    demangler: Option<Demangler>,
    debug_directory: Option<Path>,
}

impl Space {
    pub fn new(heap: Heap, demangler: Option<Demangler>, debug_directory: Option<Path>) -> Self {
        let changes = Changes { modules: List::new(heap), retired: List::new(heap), is_eager: false };
        Self { listing: Published::new(), changes: Mutex::new(changes), heap, demangler, debug_directory }
    }

    pub fn heap(&self) -> Heap {
        self.heap
    }

    fn module(&self, pointer: *const Module) -> &Module {
        // SAFETY: every pointer in a listing is to a module that lives as long as `self`.
        unsafe { &*pointer }
    }

    /// Of the modules that start at or below `address`, the last, if it reaches that far. Never waits.
    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.listing.read(|listing| {
            let after = listing?.partition_point(|&module| self.module(module).start <= address);
            Some(self.module(*listing?.get(after.checked_sub(1)?)?)).filter(|module| address <= module.last)
        })
    }

    /// Reads the module's source if that has not been tried. Otherwise it never waits.
    pub fn table<'a>(&self, module: &'a Module) -> &'a Result<Symbols, Error> {
        module.table.get().unwrap_or_else(|| self.changes.with(|changes| self.load(module, changes)))
    }

    fn load<'a>(&self, module: &'a Module, _held: &mut Changes) -> &'a Result<Symbols, Error> {
        let read_table = || {
            let (heap, debug_directory) = (self.heap, self.debug_directory.as_ref().map(Path::bytes));
            let mut loader = Loader { files: SystemFiles(heap), debug_directory, heap };
            let mut read = |path| loader.load(path, module.build_id.as_ref());
            let symbols = match module.image {
                Some(Image::InMemory(bytes)) => Symbols::from_bytes(bytes, heap),
                Some(Image::OwnProgram) => read(module.path.bytes()).or_else(|_| read(OWN_PROGRAM)),
                Some(Image::AtPath) | None => read(module.path.bytes()),
            };
            Ok(symbols?.prepared(module.placement, self.demangler)?)
        };
        // SAFETY: only the holder of the mutex has the changes.
        unsafe { module.table.get_or_set(read_table) }
    }

    /// Reads every source, now and as modules are added. Returns the modules.
    pub fn load_all(&self) -> Result<impl Iterator<Item = &Module>, Cause> {
        let listing = self.changes.with(|changes| {
            changes.is_eager = true;
            let listing = self.copy_listing(|_| true)?;
            listing.iter().for_each(|&module| _ = self.load(self.module(module), changes));
            Ok::<_, Cause>(listing)
        })?;
        Ok((0..listing.len()).filter_map(move |position| Some(self.module(*listing.get(position)?))))
    }

    pub fn add(&self, module: Module) -> Result<(), Cause> {
        self.changes.with(|changes| {
            let mut listing = self.copy_listing(|other| other.start != module.start)?;
            let position = listing.partition_point(|&other| self.module(other).start < module.start);
            let mut carried = self.adopt(module, changes)?;
            listing.iter_mut().skip(position).for_each(|place| core::mem::swap(place, &mut carried));
            listing.push(carried)?;
            self.publish(listing, changes)
        })
    }

    /// Makes the process's modules those that are loaded now. Those added by hand stay.
    pub fn describe_process(&self) -> Result<(), Cause> {
        // Outside the mutex, since a library's constructor may look up while the loader holds its own.
        let mut loaded = loaded_modules(self.heap)?;
        self.changes.with(|changes| {
            let current = self.copy_listing(|_| true)?;
            let mut listing = self.copy_listing(|module| module.image.is_none())?;
            while let Some(module) = loaded.pop() {
                // Without a build id, a library that comes back after an unload may be another one.
                let revived = changes.modules.iter().map(Boxed::as_ptr).filter(|_| module.build_id.is_some());
                let known =
                    current.iter().copied().chain(revived).find(|&known| self.module(known).is(&module));
                listing.push(known.map_or_else(|| self.adopt(Module::from_process(module), changes), Ok)?)?;
            }
            self.publish(listing, changes)
        })
    }

    fn adopt(&self, module: Module, changes: &mut Changes) -> Result<*const Module, Cause> {
        let module = Boxed::new(module, self.heap)?;
        let pointer = module.as_ptr();
        changes.modules.push(module).map(|()| pointer)
    }

    fn copy_listing(&self, keep: impl Fn(&Module) -> bool) -> Result<Listing, Cause> {
        let mut copy = List::new(self.heap);
        self.listing.read(|listing| {
            let modules = listing.into_iter().flat_map(|listing| listing.iter().copied());
            modules.filter(|&module| keep(self.module(module))).try_for_each(|module| copy.push(module))
        })?;
        Ok(copy)
    }

    fn publish(&self, mut listing: Listing, changes: &mut Changes) -> Result<(), Cause> {
        listing.sort_by_key(|&module| self.module(module).start);
        if changes.is_eager {
            listing.iter().for_each(|&module| _ = self.load(self.module(module), changes));
        }
        self.listing.replace(listing, &mut changes.retired)
    }
}
