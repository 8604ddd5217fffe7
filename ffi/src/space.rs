//! Address spaces: many modules, or the running process.

use crate::arguments::{self, BAD_ARGUMENT, output, shared};
use crate::memory::{close_handle, heap_from, into_handle};
use crate::status::{
    Failure, Status, TK_DAMAGED, TK_NOT_FOUND, TK_OK, reported, status_of, tk_damage_fn, tk_error, tk_status,
};
use crate::symbols::{deliver, placement, tk_symbol, tk_symbols_options};
use core::ffi::{c_char, c_void};
use tracekit_core::symbols::Placement;
use tracekit_core::{Cause, Error};
use tracekit_host::files::Path;
use tracekit_host::modules::{Module, Space};

/// Many modules at their load addresses. Each one's source is read when a lookup first needs it.
/// Threads: any, also while modules are added. Signals: only lookups, and only after tk_space_load_all.
pub struct tk_space(Space);

/// A module to add.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_module_options {
    pub size: usize,
    /// Its ELF file, map or other source. Required.
    pub path: *const c_char,
    /// The addresses that it occupies. With `length` 0, all up to the next module.
    pub start: u64,
    pub length: u64,
    /// As in tk_symbols_options.
    pub bias: u64,
    pub flags: u64,
    /// The line of the referrer that named it, or 0.
    pub referrer_line: u64,
    /// Who named it, for the message if it cannot be read; or NULL.
    pub referrer: *const c_char,
    /// NULL.
    pub reserved: *const c_void,
}

/// The module at an address. Its path lives as long as the space.
#[repr(C)]
pub struct tk_module {
    pub start: u64,
    /// As given, or the loader's.
    pub bias: u64,
    pub path: *const c_char,
    /// Zero.
    pub reserved: [usize; 5],
}

/// Makes an empty space. The options' allocator, demangler and debug directory serve all its modules.
/// Each module has its own bias and flags, so those must be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_open(
    options: *const tk_symbols_options,
    space: *mut *mut tk_space,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { open(options, space, |_| Ok(())) })
}

/// Makes a space of the running program and its shared libraries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_open_process(
    options: *const tk_symbols_options,
    space: *mut *mut tk_space,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { open(options, space, Space::describe_process) })
}

/// Brings in the running program's modules as they are now, after dlopen or dlclose. Modules added by hand stay,
/// and so do names already given out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_refresh(space: *mut tk_space) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { shared(space) }?.0.describe_process()?))
}

/// Adds a module, in place of any with the same start. Its source is not looked at yet: the lookup that
/// needs it, or tk_space_load_all, reports one that is missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_add(space: *mut tk_space, module: *const tk_module_options) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (space, options) = unsafe { (&shared(space)?.0, arguments::options(module)?) };
        // SAFETY: the header's contract.
        let (path, referrer) = unsafe { (arguments::text(options.path)?, arguments::text(options.referrer)) };
        let (heap, placement) = (space.heap(), placement(options.bias, options.flags)?);
        let last =
            options.length.checked_sub(1).map_or(Some(u64::MAX), |rest| options.start.checked_add(rest));
        let (extent, path) =
            ((options.start, last.ok_or(BAD_ARGUMENT)?), Path::new(&[path], heap)?.absolute()?);
        let referrer = referrer.ok().map(|name| Path::new(&[name], heap)).transpose()?;
        Ok(space.add(Module::new(
            extent,
            placement,
            path,
            referrer.map(|name| (name, options.referrer_line)),
        ))?)
    })
}

/// Reads every module's source, so that lookups are safe in a signal handler. From then on, a module is
/// read as it is added. Each that cannot be read goes to `on_damage`, which may be NULL, and the result
/// is then TK_DAMAGED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_load_all(
    space: *mut tk_space,
    on_damage: tk_damage_fn,
    user: *mut c_void,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (space, mut outcome) = (&unsafe { shared(space) }?.0, Ok(()));
        for module in space.load_all()? {
            if let Err(error) = space.table(module) {
                outcome = Err(Status(TK_DAMAGED));
                // SAFETY: the header's contract for callbacks.
                unsafe { failure_of(module, *error).tell(on_damage, user) };
            }
        }
        outcome
    })
}

/// The range that covers `address`, or TK_NOT_FOUND. Any other status says that the module's source
/// cannot be read, which is tried only once. In a signal handler, pass NULL for `error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_lookup(
    space: *const tk_space,
    address: u64,
    symbol: *mut tk_symbol,
    error: *mut tk_error,
) -> tk_status {
    let body = || {
        // SAFETY: the header's contract.
        let (space, place) = unsafe { (&shared(space)?.0, output(symbol)?) };
        let module = space.module_at(address).ok_or(Status(TK_NOT_FOUND))?;
        let table = space.table(module).as_ref().map_err(|&error| failure_of(module, error))?;
        deliver(place, table.lookup(address))?;
        Ok(TK_OK)
    };
    // SAFETY: the header's contract.
    unsafe { reported(error, body) }
}

/// The module that `address` is in, or TK_NOT_FOUND. It reads no source. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_find_module(
    space: *const tk_space,
    address: u64,
    module: *mut tk_module,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (space, place) = unsafe { (&shared(space)?.0, output(module)?) };
        let Module { start, placement, path, .. } = space.module_at(address).ok_or(Status(TK_NOT_FOUND))?;
        let (Placement::Bias(bias) | Placement::LowestAt(bias)) = *placement;
        place.write(tk_module { start: *start, bias, path: path.as_ptr(), reserved: [0; 5] });
        Ok(())
    })
}

/// Frees a space and its tables; NULL is ignored. Threads: sole user of the space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_close(space: *mut tk_space) {
    // SAFETY: the header's contract.
    unsafe { close_handle(space) }
}

unsafe fn open(
    options: *const tk_symbols_options,
    handle: *mut *mut tk_space,
    fill: impl FnOnce(&Space) -> Result<(), Cause>,
) -> Result<(), Status> {
    // SAFETY: the header's contract; the space is filled only once it has its final address.
    unsafe {
        let (options, handle) = (arguments::options(options)?, output(handle)?);
        if options.bias != 0 || options.flags != 0 {
            return Err(BAD_ARGUMENT);
        }
        let heap = heap_from(options.allocator)?;
        let debug_directory = arguments::text(options.debug_folder)
            .ok()
            .map(|directory| Path::new(&[directory], heap))
            .transpose()?;
        let space = into_handle(tk_space(Space::new(heap, options.demangler(), debug_directory)), heap)?;
        fill(&(*space).0).inspect_err(|_| close_handle(space))?;
        handle.write(space);
        Ok(())
    }
}

fn failure_of(module: &Module, error: Error) -> Failure<'_> {
    let (referrer, line) =
        module.referrer.as_ref().map_or((&[][..], 0), |(name, line)| (name.bytes(), *line));
    Failure::referred(error, module.path.bytes(), referrer, line)
}
