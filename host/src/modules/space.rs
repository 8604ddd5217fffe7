//! Many modules at their load addresses, each with a table that is read on first use.

use super::listing::{Ambiguous, Listing, Located};
use super::loaded::loaded_modules;
use super::mapped::LoaderCounts;
use super::module::Module;
use crate::files::{Path, SystemFiles};
use crate::memory::MALLOC;
use crate::sync::{Mutex, Published};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;
use tracekit_core::memory::{Boxed, Heap, List};
use tracekit_core::symbols::{Demangler, Loader, Symbols};
use tracekit_core::{Cause, Error};

/// Here `'static` stands for as long as the space lives. No such reference leaves this file.
struct Changes {
    /// Also those that were unloaded, since a lookup may have handed out their names.
    modules: List<Boxed<Module>>,
    retired: List<Boxed<Listing<'static>>>,
    /// Set by `load_all`. From then on a module is read before lookups can find it.
    is_eager: bool,
    /// Of the refresh whose modules are listed, and how many libraries had been loaded before that.
    ticket: usize,
    loads: usize,
}

/// A box of a type that only a layer above knows, and the function that drops it.
struct Attachment(*mut (), unsafe fn(*mut ()));

impl Drop for Attachment {
    fn drop(&mut self) {
        // SAFETY: the function was made for this box.
        unsafe { self.1(self.0) }
    }
}

pub struct Space {
    listing: Published<Listing<'static>>,
    changes: Mutex<Changes>,
    /// How many refreshes have begun.
    tickets: AtomicUsize,
    /// The loader's generation at the last refresh; 0 if there was none.
    generation: AtomicUsize,
    attachment: Mutex<Option<Attachment>>,
    heap: Heap,
    demangler: Option<Demangler>,
    debug_directory: Option<Path>,
}

impl Space {
    pub fn new(heap: Heap, demangler: Option<Demangler>, debug_directory: Option<Path>) -> Self {
        let changes = Changes {
            modules: List::new(heap),
            retired: List::new(heap),
            is_eager: false,
            ticket: 0,
            loads: 0,
        };
        let (listing, changes, (tickets, generation)) =
            (Published::new(), Mutex::new(changes), Default::default());
        Self {
            listing,
            changes,
            tickets,
            generation,
            attachment: Mutex::new(None),
            heap,
            demangler,
            debug_directory,
        }
    }

    pub fn heap(&self) -> Heap {
        self.heap
    }

    pub fn debug_directory(&self) -> Option<&[u8]> {
        self.debug_directory.as_ref().map(Path::bytes)
    }

    /// The module that a pin names, or else the one that is at `address` now. Never waits.
    pub fn locate(&self, address: u64) -> Option<Located<'_>> {
        self.listing.read(|listing| listing?.locate(address))
    }

    /// The module that was at `address`, whenever that was taken.
    pub fn recall(&self, address: u64) -> Result<Option<Located<'_>>, Ambiguous> {
        self.listing.read(|listing| listing.map_or(Ok(None), |listing| listing.recall(address)))
    }

    /// An address that names the same module for good. Never waits.
    pub fn pin(&self, address: u64) -> u64 {
        self.listing.read(|listing| listing.map_or(address, |listing| listing.pin(address)))
    }

    /// Reads the module's source if that has not been tried. Otherwise it never waits.
    pub fn table<'a>(&self, module: &'a Module) -> &'a Result<Symbols, Error> {
        module.table.get().unwrap_or_else(|| self.changes.with(|changes| self.load(module, changes)))
    }

    fn load<'a>(&self, module: &'a Module, _held: &mut Changes) -> &'a Result<Symbols, Error> {
        let read_table = || {
            let (heap, debug_directory) = (self.heap, self.debug_directory());
            let symbols = module.read_symbols(Loader { files: SystemFiles(heap), debug_directory, heap })?;
            Ok(symbols.prepared(module.placement, self.demangler)?)
        };
        // SAFETY: only the holder of the mutex has the changes.
        unsafe { module.table.get_or_set(read_table) }
    }

    /// Reads every source, now and as modules are added. Returns the modules.
    pub fn load_all(&self) -> Result<List<&Module>, Cause> {
        self.changes.with(|changes| {
            changes.is_eager = true;
            let mut modules = List::new(self.heap);
            self.listing
                .read(|listing| listing.map_or(Ok(()), |listing| modules.extend(&listing.current)))?;
            modules.iter().for_each(|module| _ = self.load(module, changes));
            Ok(modules)
        })
    }

    pub fn add(&self, module: Module) -> Result<(), Cause> {
        self.changes.with(|changes| {
            let mut listing = self.copy_listing()?;
            let position = listing.current.partition_point(|other| other.start < module.start);
            let mut carried = self.adopt(module, changes)?;
            match listing.current.get_mut(position).filter(|other| other.start == carried.start) {
                Some(replaced) => *replaced = carried,
                None => {
                    let later = listing.current.iter_mut().skip(position);
                    later.for_each(|place| core::mem::swap(place, &mut carried));
                    listing.current.push(carried)?;
                }
            }
            self.publish(listing, changes)
        })
    }

    /// Makes the process's modules those that are loaded now. Those added by hand stay.
    pub fn refresh(&self) -> Result<(), Cause> {
        // The loader is asked outside the mutex, since a library's constructor may look up while the loader holds
        // its own. So refreshes can overtake each other, and the one that began last has seen all that the others must.
        let (ticket, before) = (self.tickets.fetch_add(1, SeqCst).wrapping_add(1), LoaderCounts::now());
        let (mut loaded, after) = (loaded_modules(self.heap)?, LoaderCounts::now());
        self.changes.with(|changes| {
            if (ticket.wrapping_sub(changes.ticket) as isize) < 0 {
                return Ok(());
            }
            let (mut listing, mut current) = (self.copy_listing()?, List::new(self.heap));
            let load_count =
                if listing.seen.is_empty() { 0 } else { after.loads.wrapping_sub(changes.loads) };
            let mut by_hand = listing.current.iter().filter(|module| module.image.is_none());
            by_hand.try_for_each(|&module| current.push(module))?;
            while let Some(found) = loaded.pop() {
                let module = match listing.seen.iter().find(|known| known.is(&found)) {
                    Some(&known) => known,
                    None => {
                        let module =
                            self.adopt(Module::from_process(found, listing.seen.len() + 1), changes)?;
                        listing.seen.push(module).map(|()| module)?
                    }
                };
                current.push(module)?;
            }
            listing.advance(current, load_count)?;
            self.publish(listing, changes)?;
            (changes.ticket, changes.loads) = (ticket, before.loads);
            self.generation.store(before.generation, SeqCst);
            Ok(())
        })
    }

    /// Refreshes a space of the process, if the loader has been at work since the last time.
    pub fn follow_loader(&self) -> Result<(), Cause> {
        let known = self.generation.load(SeqCst);
        if known == 0 || known == LoaderCounts::now().generation { Ok(()) } else { self.refresh() }
    }

    /// Gives one thread at a time the state that is kept with the space, and makes it on first use.
    ///
    /// # Safety
    /// Every call for one space has the same `T`, which any thread may use and drop. `work` does not unwind.
    pub unsafe fn with_attachment<T, R>(
        &self,
        make: impl FnOnce() -> T,
        work: impl FnOnce(&mut T) -> R,
    ) -> Result<R, Cause> {
        unsafe fn release<T>(state: *mut ()) {
            // SAFETY: it is the box that was made below.
            drop(unsafe { Boxed::from_raw(state.cast::<T>()) });
        }
        self.attachment.with(|slot| {
            let attachment = match slot {
                Some(attachment) => attachment,
                None => slot.insert(Attachment(Boxed::new(make(), MALLOC)?.into_raw().cast(), release::<T>)),
            };
            // SAFETY: the caller's promise of its type, and the mutex is held.
            Ok(work(unsafe { &mut *attachment.0.cast::<T>() }))
        })
    }

    fn adopt(&self, module: Module, changes: &mut Changes) -> Result<&'static Module, Cause> {
        let module = Boxed::new(module, self.heap)?;
        let pointer = module.as_ptr();
        // SAFETY: the box is kept until the space is dropped, and its value never moves.
        changes.modules.push(module).map(|()| unsafe { &*pointer })
    }

    fn copy_listing(&self) -> Result<Listing<'static>, Cause> {
        self.listing.read(|listing| listing.map_or(Ok(Listing::new(self.heap)), Listing::copy))
    }

    fn publish(&self, listing: Listing<'static>, changes: &mut Changes) -> Result<(), Cause> {
        if changes.is_eager {
            listing.current.iter().for_each(|module| _ = self.load(module, changes));
        }
        self.listing.replace(listing, &mut changes.retired)
    }
}
