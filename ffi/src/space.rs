//! Address spaces: many modules, or the running process.

use crate::arguments::{self, BAD_ARGUMENT, output, shared};
use crate::memory::{close_handle, heap_from, into_handle};
use crate::module_options::tk_module_options;
use crate::status::{
    Failure, Status, TK_DAMAGED, TK_NOT_FOUND, TK_OK, reported, status_of, tk_damage_fn, tk_error, tk_status,
};
use crate::symbols::{deliver, placement, tk_symbol, tk_symbols_options};
use core::ffi::{c_char, c_void};
use tracekit_core::symbols::{BuildId, Placement};
use tracekit_core::{Cause, Error};
use tracekit_host::files::Path;
use tracekit_host::modules::{Located, Module, Space, mapped_at};

/// Many modules at their load addresses. Each one's source is read when a lookup first needs it.
/// Threads: any, also while modules are added. Signals: where a function says so, and lookups after tk_space_load_all.
pub struct tk_space(pub(crate) Space);

/// The module at an address. What it points to lives as long as the space, or while the module stays loaded.
#[repr(C)]
pub struct tk_module {
    pub start: u64,
    /// As given, or the loader's.
    pub bias: u64,
    pub path: *const c_char,
    /// It ends at `start + length`. 0 for one that was added without a length, or that is too long for a size_t.
    pub length: usize,
    /// NULL if it has none, or was added by hand without one.
    pub build_id: *const u8,
    pub build_id_len: usize,
    /// Zero.
    pub reserved: [usize; 2],
}

impl tk_module {
    fn new((start, last): (u64, u64), bias: u64, path: &[u8], build_id: Option<&[u8]>) -> Self {
        let length = last.checked_add(1).and_then(|end| usize::try_from(end - start).ok()).unwrap_or(0);
        let (build_id, build_id_len) = build_id.map_or((core::ptr::null(), 0), |id| (id.as_ptr(), id.len()));
        Self { start, bias, path: path.as_ptr().cast(), length, build_id, build_id_len, reserved: [0; 2] }
    }
}

/// Makes an empty space. The options' allocator, demangler and debug directory serve all its modules.
/// Each module has its own bias and flags, so those must be 0, and so must the time.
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
    status_of(|| unsafe { open(options, space, Space::refresh) })
}

/// Brings in the running program's modules as they are now, after dlopen, dlmopen or dlclose. Modules added by hand stay,
/// and so do names already given out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_refresh(space: *mut tk_space) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { shared(space) }?.0.refresh()?))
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
        let mut module =
            Module::new(extent, placement, path, referrer.map(|name| (name, options.referrer_line)));
        // SAFETY: the header's contract.
        let build_id = unsafe { arguments::slice(options.build_id, options.build_id_len) }?;
        let build_id = BuildId::from_slice(build_id).map_err(|_| BAD_ARGUMENT)?;
        module.build_id = Some(build_id).filter(|id| !id.is_empty());
        Ok(space.add(module)?)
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
        for &module in space.load_all()?.iter() {
            if let Err(error) = space.table(module) {
                outcome = Err(Status(TK_DAMAGED));
                // SAFETY: the header's contract for callbacks.
                unsafe { failure_of(module, *error).tell(on_damage, user) };
            }
        }
        outcome
    })
}

/// The range that covers `address` now, or TK_NOT_FOUND. Any other status says that the module's source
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
        let Located { module, address: unpinned } = space.locate(address).ok_or(Status(TK_NOT_FOUND))?;
        let table = space.table(module).as_ref().map_err(|&error| failure_of(module, error))?;
        let mut found = table.lookup(unpinned);
        found.iter_mut().for_each(|symbol| symbol.start = symbol.start.wrapping_add(address - unpinned));
        deliver(place, found)?;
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
        let Located { module, address: unpinned } = space.locate(address).ok_or(Status(TK_NOT_FOUND))?;
        let (pin, Placement::Bias(bias) | Placement::LowestAt(bias)) = (address - unpinned, module.placement);
        let (extent, build_id) = ((module.start | pin, module.last | pin), module.build_id.as_deref());
        place.write(tk_module::new(extent, bias.wrapping_add(pin), module.path.bytes(), build_id));
        Ok(())
    })
}

/// An address to keep for later, that names the module which is at `address` now, even after another library has
/// taken its place. Every function of the space takes it, and answers in the same terms, so offsets come out right.
/// The low 48 bits stay as they are. A library that was loaded since the last refresh is named after the next one,
/// unless one has been loaded and unloaded between the two. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_pin(space: *const tk_space, address: u64) -> u64 {
    // SAFETY: the header's contract.
    unsafe { shared(space) }.map_or(address, |space| space.0.pin(address))
}

/// The module of the running process that `address` is in, or TK_NOT_FOUND. It needs no space, and allocates
/// nothing. The path is the loader's own, so it may be relative, and is empty for the program. The module must
/// stay loaded, as one on the caller's stack does. Threads: any. Signals: safe from glibc 2.35 on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_module_at(address: u64, module: *mut tk_module) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract, which includes that the module stays loaded.
        let (place, found) =
            unsafe { (output(module)?, address.try_into().ok().and_then(|at| mapped_at(at))) };
        let found = found.ok_or(Status(TK_NOT_FOUND))?;
        let extent = (found.start as u64, found.last as u64);
        place.write(tk_module::new(extent, found.bias as u64, found.name, found.build_id()));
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
        if options.bias != 0 || options.flags != 0 || options.time != 0 {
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

pub(crate) fn failure_of(module: &Module, error: Error) -> Failure<'_> {
    let (referrer, line) =
        module.referrer.as_ref().map_or((&[][..], 0), |(name, line)| (name.bytes(), *line));
    Failure::referred(error, module.path.bytes(), referrer, line)
}
