//! Live JIT ranges.

use crate::arguments::{self, BAD_ARGUMENT, output, slice, slice_mut};
use crate::status::{Status, TK_FORGOTTEN, TK_NOT_FOUND, status_of, tk_status};
use core::ffi::{c_char, c_void};
use tracekit_core::jit::{JitTable, Limits, Miss, Word};

/// Names for code that a runtime adds and removes while others look up, in caller-provided memory.
/// Times are ticks of any one clock; a change dated before the last one takes that one's time.
/// The tk_jit functions are left out on targets without 64-bit atomics, such as Cortex-M.
pub struct tk_jit(());

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_jit_options {
    pub size: usize,
    /// Live methods. Required.
    pub capacity: usize,
    /// The bytes of their names, together. By default 128 times `capacity`.
    pub name_bytes: usize,
    /// How many changes a lookup can see back past. By default 1024.
    pub history: usize,
}

#[repr(C)]
pub struct tk_jit_method {
    pub start: u64,
    pub size: u64,
    /// When it was added.
    pub added: u64,
    /// The length of the whole name, less its NUL, even if it was cut.
    pub name_len: usize,
    /// Zero.
    pub reserved: [u64; 2],
}

#[repr(C)]
pub struct tk_jit_counts {
    /// Methods that have not ended.
    pub live: u64,
    /// Additions that found no room.
    pub dropped: u64,
    /// The earliest time that the history reaches.
    pub horizon: u64,
    /// Zero.
    pub reserved: [u64; 3],
}

/// The bytes that tk_jit_init needs, or 0 for invalid options. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_jit_size(options: *const tk_jit_options) -> usize {
    // SAFETY: the header's contract.
    unsafe { limits(options) }.ok().and_then(Limits::words).map_or(0, |words| words * size_of::<Word>())
}

/// Makes an empty table in `memory`, which is aligned to 8 bytes; there is nothing to free.
/// Threads: sole user of `memory`. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_jit_init(
    memory: *mut c_void,
    size: usize,
    options: *const tk_jit_options,
    jit: *mut *mut tk_jit,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (words, limits, handle) =
            unsafe { (slice(memory.cast(), size / size_of::<Word>())?, limits(options)?, output(jit)?) };
        JitTable::init(words, limits)?;
        handle.write(memory.cast());
        Ok(())
    })
}

/// Adds `size` bytes of code, at least 1, and copies their name. Each live method that they overlap ends
/// whole, even if the new one finds no room: that is TK_FULL, and is counted.
/// Threads: any; changes take turns at a spin lock. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_jit_add(
    jit: *mut tk_jit,
    start: u64,
    size: u64,
    name: *const c_char,
    now: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { table(jit)?.add(start, size, arguments::text(name)?, dated(now)?) }?))
}

/// Ends the live method that starts at `start`, or returns TK_NOT_FOUND.
/// Threads: any; changes take turns at a spin lock. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_jit_remove(jit: *mut tk_jit, start: u64, now: u64) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { table(jit) }?.remove(start, dated(now)?).then_some(()).ok_or(Status(TK_NOT_FOUND)))
}

/// Finds the method that covered `address` at `time`, which may be TK_JIT_NOW. Returns TK_NOT_FOUND if none
/// did, and TK_FORGOTTEN if the history can no longer tell. The name is cut to fit `name_capacity` with its
/// NUL; after either of those statuses it is empty.
/// Threads: any; it never waits or allocates. Signals: safe, even in the middle of a change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_jit_lookup(
    jit: *const tk_jit,
    address: u64,
    time: u64,
    method: *mut tk_jit_method,
    name: *mut c_char,
    name_capacity: usize,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, method, name) =
            unsafe { (table(jit)?, output(method)?, slice_mut(name.cast::<u8>(), name_capacity)?) };
        let found = table.lookup(address, time, name);
        let len = found.map_or(0, |found| found.name_len).min(name_capacity.saturating_sub(1));
        if let Some(end) = name.get_mut(len) {
            *end = 0;
        }
        let found = found
            .map_err(|miss| Status(if miss == Miss::Forgotten { TK_FORGOTTEN } else { TK_NOT_FOUND }))?;
        method.write(tk_jit_method {
            start: found.start,
            size: found.size,
            added: found.added,
            name_len: found.name_len,
            reserved: [0; 2],
        });
        Ok(())
    })
}

/// Beside changes, each count is read whole, but not all at one instant. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_jit_get_counts(jit: *const tk_jit, counts: *mut tk_jit_counts) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (stats, counts) = unsafe { (table(jit)?.stats(), output(counts)?) };
        counts.write(tk_jit_counts {
            live: stats.live,
            dropped: stats.dropped,
            horizon: stats.horizon,
            reserved: [0; 3],
        });
        Ok(())
    })
}

/// TK_JIT_NOW would date every later change at the end of time.
fn dated(now: u64) -> Result<u64, Status> {
    if now == u64::MAX { Err(BAD_ARGUMENT) } else { Ok(now) }
}

/// TK_JIT_SIZE repeats these defaults.
unsafe fn limits(options: *const tk_jit_options) -> Result<Limits, Status> {
    // SAFETY: the header's contract.
    let tk_jit_options { capacity, name_bytes, history, .. } = unsafe { arguments::options(options) }?;
    Ok(Limits {
        methods: capacity,
        name_bytes: if name_bytes == 0 { capacity.saturating_mul(128) } else { name_bytes },
        history: if history == 0 { 1024 } else { history },
    })
}

unsafe fn table<'a>(jit: *const tk_jit) -> Result<JitTable<'a>, Status> {
    // SAFETY: the header's contract: a handle is the start of a table, whose header gives its length.
    let words = unsafe {
        let len = JitTable::words_at(slice(jit.cast(), JitTable::HEADER_WORDS)?).ok_or(BAD_ARGUMENT)?;
        slice(jit.cast(), len)?
    };
    JitTable::attach(words).ok_or(BAD_ARGUMENT)
}
