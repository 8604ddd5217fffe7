//! Address ranges.

pub mod name_table;

use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice, slice_mut};
use crate::memory::{close_handle, heap_from, into_handle, tk_allocator};
use crate::status::{
    Failure, Status, TK_NOT_FOUND, TK_OK, TK_UNSUPPORTED, reported, status_of, tk_error, tk_status,
};
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{Completeness, Demangler, Placement, Range, Symbol, Symbols};

/// The index of an address that no range covers.
pub const TK_SYMBOLS_MISS: u32 = 0xffff_ffff;

/// In `tk_symbols_options.flags`: addresses count from the lowest function, which is at `bias`.
pub const TK_SYMBOLS_FROM_LOWEST: u32 = 1;

/// In `tk_symbol.flags`: the source says, or its section's name suggests, that this is code.
pub const TK_SYMBOL_CODE: u32 = 1;
/// Likewise for data.
pub const TK_SYMBOL_DATA: u32 = 2;
/// The source gave no size, so the range runs to the next symbol or the end of its section.
pub const TK_SYMBOL_SIZE_INFERRED: u32 = 4;
/// The range may also take in what the source does not list, such as a static function in a GNU map. So for
/// any address but `start`, the name is a guess.
pub const TK_SYMBOL_END_GUESSED: u32 = 8;

/// An immutable table of address ranges. It keeps nothing of what it was built from.
pub struct tk_symbols(Symbols);

/// The addresses from `start` up to, but not including, `start + size`.
#[repr(C)]
pub struct tk_range {
    pub start: u64,
    /// An empty range is found only by name.
    pub size: u64,
    pub name: *const c_char,
}

/// Writes a readable form of `name` to `buffer` and returns its length, like snprintf; or returns 0 to keep
/// the name. If that is more than fits, it is called again with more room.
pub type tk_demangle_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        name: *const c_char,
        buffer: *mut c_char,
        capacity: usize,
    ) -> usize,
>;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_symbols_options {
    pub size: usize,
    pub allocator: *const tk_allocator,
    /// Added to the source's addresses: the load bias of a PIE or shared library.
    pub bias: u64,
    /// 0 or TK_SYMBOLS_FROM_LOWEST.
    pub flags: u64,
    /// Is given every name as the table is built; or NULL. The old names can still be found.
    pub demangle: tk_demangle_fn,
    pub demangle_user: *mut c_void,
    /// Where separate debug files are. By default /usr/lib/debug.
    pub debug_folder: *const c_char,
    /// NULL.
    pub reserved: *const c_void,
    /// For tk_symbols_parse and tk_symbols_open_file: read a jitdump file as of this time, on its own clock. Any
    /// other source is then TK_UNKNOWN_FORMAT. With 0, an address names what was there last.
    pub time: u64,
}

/// A named range. Its strings live as long as the table.
#[repr(C)]
pub struct tk_symbol {
    /// In the same terms as the addresses that are looked up.
    pub start: u64,
    /// In bytes; 0 for a label inside another symbol, which only tk_symbols_find gives.
    pub size: u64,
    /// As the source spells it, or as the demangler did.
    pub name: *const c_char,
    pub name_len: usize,
    /// The object file that defined it, or "".
    pub object: *const c_char,
    pub object_len: usize,
    /// For tk_symbols_get; TK_SYMBOLS_MISS for a label.
    pub index: u32,
    /// Its place in the source: for tk_symbols_build, in the array of ranges.
    pub position: u32,
    /// TK_SYMBOL_ bits.
    pub flags: u32,
    /// Zero.
    pub reserved: [u32; 7],
}

/// The size of a block from which tk_allocator_in_block can serve tk_symbols_build without a demangler,
/// or 0 for bad arguments. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_size(ranges: *const tk_range, count: usize) -> usize {
    const HANDLE_BYTES: usize = size_of::<tk_symbols>() + size_of::<Heap>();
    // SAFETY: the header's contract.
    let ranges = unsafe { ranges_from(ranges, count) }.ok();
    ranges.and_then(Symbols::bytes_for).and_then(|bytes| bytes.checked_add(HANDLE_BYTES)).unwrap_or(0)
}

/// Builds a table of the caller's ranges, in any order. Ranges with one start are aliases; otherwise,
/// where they overlap, the greatest start wins. Threads: any. Signals: safe if the allocator is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_build(
    ranges: *const tk_range,
    count: usize,
    options: *const tk_symbols_options,
    symbols: *mut *mut tk_symbols,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(core::ptr::null_mut(), || {
            let ranges = ranges_from(ranges, count)?;
            make_table(options, symbols, |heap, options| match options.time {
                0 => Ok(Symbols::from_ranges(ranges, heap)?),
                _ => Err(BAD_ARGUMENT.into()),
            })
        })
    }
}

/// Builds a table from an ELF file, a linker map, a perf map, a jitdump file, a `mono -v` log or an `nm` listing,
/// told apart by content. Anything else is TK_UNKNOWN_FORMAT.
/// Threads: any. Signals: safe if the allocator is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_parse(
    bytes: *const c_void,
    len: usize,
    options: *const tk_symbols_options,
    symbols: *mut *mut tk_symbols,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(error, || {
            let mut bytes = slice(bytes.cast::<u8>(), len)?;
            make_table(options, symbols, |heap, options| {
                let symbols = match options.time {
                    0 => Symbols::from_bytes(bytes, heap),
                    time => Symbols::from_jitdump_at(&mut bytes, time, heap),
                };
                symbols.map_err(|error| Failure::named(error, b""))
            })
        })
    }
}

/// Like tk_symbols_parse, from a file. A stripped ELF file gets the symbols of its separate debug file.
/// Threads: any. Signals: no.
#[cfg(feature = "hosted")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_open_file(
    path: *const c_char,
    options: *const tk_symbols_options,
    symbols: *mut *mut tk_symbols,
    error: *mut tk_error,
) -> tk_status {
    use tracekit_core::symbols::{Files, Loader};
    use tracekit_host::files::SystemFiles;
    // SAFETY: the header's contract.
    unsafe {
        reported(error, || {
            let path = arguments::text(path)?;
            make_table(options, symbols, |heap, options| {
                let mut loader = Loader {
                    files: SystemFiles(heap),
                    debug_directory: arguments::text(options.debug_folder).ok(),
                    heap,
                };
                let symbols = match options.time {
                    0 => loader.load(path, None),
                    time => Files::open(&mut loader.files, path)
                        .map_err(Into::into)
                        .and_then(|mut file| Symbols::from_jitdump_at(&mut file, time, heap)),
                };
                symbols.map_err(|error| Failure::named(error, path))
            })
        })
    }
}

/// Frees a table; NULL is ignored. Threads: sole user of the table. Signals: safe if the allocator is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_close(symbols: *mut tk_symbols) {
    // SAFETY: the header's contract.
    unsafe { close_handle(symbols) }
}

/// The range that covers `address`. A gap is TK_NOT_FOUND. Threads: any. Signals: safe, and wait-free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_lookup(
    symbols: *const tk_symbols,
    address: u64,
    symbol: *mut tk_symbol,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { deliver(output(symbol)?, shared(symbols)?.0.lookup(address)) })
}

/// The index of the range that covers `address`; TK_SYMBOLS_MISS for a gap, or for NULL. It is all that counting
/// samples needs, and faster than a lookup. Threads: any. Signals: safe, and wait-free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_index(symbols: *const tk_symbols, address: u64) -> u32 {
    // SAFETY: the header's contract.
    unsafe { shared(symbols) }.map_or(TK_SYMBOLS_MISS, |symbols| symbols.0.index_of(address))
}

/// Writes the index of the range that covers each address, or TK_SYMBOLS_MISS. Several times faster than
/// single lookups in a large table. Threads: any. Signals: safe, and wait-free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_index_batch(
    symbols: *const tk_symbols,
    addresses: *const u64,
    count: usize,
    indexes: *mut u32,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (symbols, addresses, indexes) =
            unsafe { (shared(symbols)?, slice(addresses, count)?, slice_mut(indexes, count)?) };
        symbols.0.lookup_batch(addresses, indexes);
        Ok(())
    })
}

/// The range with this index. Indexes count from 0 in address order. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_get(
    symbols: *const tk_symbols,
    index: u32,
    symbol: *mut tk_symbol,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { deliver(output(symbol)?, shared(symbols)?.0.get(index)) })
}

/// The symbol or alias with exactly this name; of several, the lowest. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_find(
    symbols: *const tk_symbols,
    name: *const c_char,
    symbol: *mut tk_symbol,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { deliver(output(symbol)?, shared(symbols)?.0.find(arguments::text(name)?)) })
}

/// The number of ranges; 0 for NULL. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_count(symbols: *const tk_symbols) -> usize {
    // SAFETY: the header's contract.
    unsafe { shared(symbols) }.map_or(0, |symbols| symbols.0.len())
}

/// Whether the source lacks its start or its end, or ends so abruptly that it may. The table has what was there.
/// Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_is_cut(symbols: *const tk_symbols) -> bool {
    // SAFETY: the header's contract.
    unsafe { shared(symbols) }.is_ok_and(|symbols| symbols.0.completeness() != Completeness::Whole)
}

/// The source's own address for its lowest function; 0 if there is none, or for NULL.
/// Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_symbols_base(symbols: *const tk_symbols) -> u64 {
    // SAFETY: the header's contract.
    unsafe { shared(symbols) }.map_or(0, |symbols| symbols.0.base())
}

unsafe fn ranges_from<'a>(
    ranges: *const tk_range,
    count: usize,
) -> Result<impl Iterator<Item = Range<'a>> + Clone, Status> {
    // SAFETY: the header's contract.
    let ranges: &'a [tk_range] = unsafe { slice(ranges, count) }?;
    if ranges.iter().any(|range| range.name.is_null()) {
        return Err(BAD_ARGUMENT);
    }
    Ok(ranges.iter().map(|range| {
        // SAFETY: the header's contract.
        Range::new(range.start, range.size, unsafe { arguments::text(range.name) }.unwrap_or_default())
    }))
}

pub(crate) fn placement(bias: u64, flags: u64) -> Result<Placement, Status> {
    match u32::try_from(flags) {
        Ok(0) => Ok(Placement::Bias(bias)),
        Ok(TK_SYMBOLS_FROM_LOWEST) => Ok(Placement::LowestAt(bias)),
        _ => Err(Status(TK_UNSUPPORTED)),
    }
}

impl tk_symbols_options {
    pub(crate) unsafe fn demangler(&self) -> Option<Demangler> {
        // SAFETY: the header's contract for demanglers.
        self.demangle.map(|demangle| unsafe { Demangler::new(demangle, self.demangle_user) })
    }
}

unsafe fn make_table<'a>(
    options: *const tk_symbols_options,
    handle: *mut *mut tk_symbols,
    build: impl FnOnce(Heap, &tk_symbols_options) -> Result<Symbols, Failure<'a>>,
) -> Result<tk_status, Failure<'a>> {
    // SAFETY: the header's contract.
    let (options, handle) = unsafe { (arguments::options(options)?, output(handle)?) };
    // SAFETY: the header's contract.
    let (heap, demangler) = unsafe { (heap_from(options.allocator)?, options.demangler()) };
    let placement = placement(options.bias, options.flags)?;
    let symbols = build(heap, &options)?.prepared(placement, demangler)?;
    handle.write(into_handle(tk_symbols(symbols), heap)?);
    Ok(TK_OK)
}

#[inline(always)]
pub(crate) fn deliver(slot: &mut MaybeUninit<tk_symbol>, symbol: Option<Symbol<'_>>) -> Result<(), Status> {
    let symbol = symbol.ok_or(Status(TK_NOT_FOUND))?;
    slot.write(tk_symbol {
        start: symbol.start,
        size: symbol.size,
        name: symbol.name.as_ptr().cast(),
        name_len: symbol.name.len(),
        object: symbol.object.as_ptr().cast(),
        object_len: symbol.object.len(),
        index: symbol.index,
        position: symbol.position,
        flags: symbol.c_flags(),
        reserved: [0; 7],
    });
    Ok(())
}
