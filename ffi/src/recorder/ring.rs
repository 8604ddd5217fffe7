//! Making and draining a ring.

use super::handle::{Target, tk_recorder};
use super::ring_recorder::{Output, RingRecorder};
use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice, succeeded};
use crate::status::{
    Status, TK_BAD_ARGUMENT, TK_FULL, TK_OK, TK_TOO_SMALL, TK_UNSUPPORTED, status_of, tk_status,
};
use core::ffi::{c_char, c_void};
use core::sync::atomic::{Ordering::Release, compiler_fence};
use tracekit_core::recorder::{Description, Drain, NameKind, RingOptions, Transcriber, checksum};

/// In `tk_ring_options.flags`: in a full ring the oldest events give way, rather than the new.
pub const TK_RING_OVERWRITE: u32 = 1;
/// The least that a drain's buffer must hold. An event too large for the buffer is counted as lost;
/// 1300 bytes hold any.
pub const TK_DRAIN_BYTES: u32 = 256;
const _: () = assert!(TK_DRAIN_BYTES as usize == Drain::SMALLEST_BUFFER);

const DEFAULT_DECLARATION_BYTES: usize = 1024;
/// Where the events start in the caller's memory.
const RING_AT: usize = size_of::<tk_recorder>().next_multiple_of(8);
/// What TK_RING_SIZE allows for this and the ring's own words.
const OVERHEAD: usize = if cfg!(target_os = "none") { 384 } else { 1024 };
const _: () = assert!(RING_AT + 4 * RingOptions::SPARE_WORDS <= OVERHEAD && align_of::<tk_recorder>() <= 8);

/// The callbacks must be safe wherever events are recorded.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_ring_options {
    pub size: usize,
    /// Room for events, 64 bytes to 1 GB. One takes 12 bytes and its values.
    pub buffer_bytes: usize,
    /// Room for declarations and names. By default 1024.
    pub declaration_bytes: usize,
    /// Reads a counter that goes up. Required.
    pub clock: Option<unsafe extern "C" fn(user: *mut c_void) -> u64>,
    /// Begins a critical section that keeps out every other writer, and returns what `leave` needs to end
    /// it. Give both or neither.
    pub enter: Option<unsafe extern "C" fn(user: *mut c_void) -> u32>,
    pub leave: Option<unsafe extern "C" fn(user: *mut c_void, state: u32)>,
    /// Where cores share the ring: which one is calling, 0 to 7.
    pub core: Option<unsafe extern "C" fn(user: *mut c_void) -> u32>,
    pub user: *mut c_void,
    /// A word for the kind of trace, for its readers; or NULL.
    pub trace_kind: *const c_char,
    /// NULL.
    pub reserved: *const c_void,
    /// The clock's rate. By default 10^9.
    pub ticks_per_second: u64,
    /// The clock's width, such as 24 or 32; by default 64. See tk_recorder_tick.
    pub clock_bits: u32,
    /// 0 or TK_RING_OVERWRITE.
    pub flags: u32,
    /// Tells it from other rings in a timeline.
    pub id: u32,
    /// The version of that kind's events.
    pub trace_kind_version: u32,
}

unsafe fn ring_of<'a>(recorder: *mut tk_recorder) -> Result<&'a RingRecorder, Status> {
    // SAFETY: the header's contract.
    match &unsafe { shared(recorder) }?.0 {
        Target::Ring(ring) => Ok(ring),
        #[cfg(feature = "hosted")]
        Target::Directory(_) => Err(BAD_ARGUMENT),
    }
}

#[inline(always)]
pub(super) fn check(options: &tk_ring_options) -> Result<(), Status> {
    if options.flags & !TK_RING_OVERWRITE != 0 || !options.reserved.is_null() {
        return Err(Status(TK_UNSUPPORTED));
    }
    if options.clock_bits > 64 { Err(BAD_ARGUMENT) } else { Ok(()) }
}

/// The ring that checked options ask for, with rooms of these sizes.
#[inline(always)]
pub(super) fn plan(options: &tk_ring_options, buffer_bytes: usize, catalog_bytes: usize) -> RingOptions {
    RingOptions {
        buffer_bytes,
        catalog_bytes,
        ticks_per_second: arguments::rate(options.ticks_per_second),
        clock_mask: u64::MAX.wrapping_shr(options.clock_bits.wrapping_neg()),
        overwrites: options.flags != 0,
        id: options.id,
        anchor: 0,
    }
}

/// Likewise with the sizes that the options give. Also returns the bytes that it takes.
#[inline(always)]
fn plan_with_sizes(options: &tk_ring_options) -> Result<(RingOptions, usize), Status> {
    let catalog_bytes =
        if options.declaration_bytes == 0 { DEFAULT_DECLARATION_BYTES } else { options.declaration_bytes };
    let ring = check(options).map(|()| plan(options, options.buffer_bytes, catalog_bytes))?;
    Ok((ring, RING_AT + 4 * ring.words().ok_or(BAD_ARGUMENT)?))
}

/// Makes a ring. `maker` is the calling function, and `describe` gives the ring its start event.
///
/// # Safety
/// `memory` is large enough, and the ring's for good. The header's contract for the options.
#[inline(always)]
pub(super) unsafe fn make(
    memory: *mut c_void,
    (options, plan): (&tk_ring_options, impl FnOnce() -> RingOptions),
    maker: *const (),
    describe: impl FnOnce(&mut RingRecorder) -> Result<(), Status>,
) -> Result<(), Status> {
    let (enter, leave) = match (options.clock, options.enter, options.leave) {
        (Some(_), Some(enter), Some(leave)) => (enter, leave),
        (Some(_), None, None) => (enter_nothing as _, leave_nothing as _),
        _ => return Err(BAD_ARGUMENT),
    };
    // Firmware runs where it was linked, so an address tells its ELF file from that of most other builds.
    let anchor = if cfg!(target_os = "none") { maker.addr() as u32 } else { 0 };
    // SAFETY: the caller's promises. Zeros are a valid recorder, and the events come after it.
    unsafe {
        memory.cast::<tk_recorder>().write(tk_recorder(Target::Ring(core::mem::zeroed())));
        #[cfg_attr(not(feature = "hosted"), allow(irrefutable_let_patterns))]
        let Target::Ring(recorder) = &mut (*memory.cast::<tk_recorder>()).0 else { return Err(BAD_ARGUMENT) };
        recorder.ring.init(memory.byte_add(RING_AT).cast(), &RingOptions { anchor, ..plan() });
        describe(recorder)?;
        let hooks = &mut recorder.hooks;
        (hooks.clock, hooks.core, hooks.user) = (options.clock, options.core, options.user);
        hooks.leave = Some(leave);
        #[cfg(feature = "hosted")]
        (hooks.is_bare = options.enter.is_none() && options.core.is_none());
        let reading = recorder.read_clock();
        recorder.drain.get_mut().ticks = recorder.ring.start_clock(reading);
        // A handler may already be recording with a constant type, which does nothing until now.
        compiler_fence(Release);
        recorder.hooks.enter = Some(enter);
    }
    Ok(())
}

extern "C" fn enter_nothing(_: *mut c_void) -> u32 {
    0
}

extern "C" fn leave_nothing(_: *mut c_void, _: u32) {}

/// The bytes that tk_recorder_init_ring needs, or 0 for invalid options. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_ring_size(options: *const tk_ring_options) -> usize {
    // SAFETY: the header's contract.
    let planned =
        unsafe { arguments::required_options(options) }.and_then(|options| plan_with_sizes(&options));
    planned.map_or(0, |(_, bytes)| bytes)
}

/// Makes a ring in `memory`, which is aligned to 8 bytes and must not move; there is nothing to free.
/// Threads: sole user of `memory`. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_init_ring(
    memory: *mut c_void,
    size: usize,
    options: *const tk_ring_options,
    recorder: *mut *mut tk_recorder,
) -> tk_status {
    // SAFETY: the header's contract, and the size is checked.
    status_of(|| unsafe {
        let (options, handle) = (&arguments::required_options(options)?, output(recorder)?);
        let (ring_options, bytes) = plan_with_sizes(options)?;
        if memory.is_null() || !memory.addr().is_multiple_of(8) {
            return Err(BAD_ARGUMENT);
        }
        if size < bytes {
            return Err(Status(TK_TOO_SMALL));
        }
        make(memory, (options, || ring_options), tk_recorder_init_ring as *const (), |recorder| {
            let mut hello = Description::default();
            hello.hello(arguments::name(options.trace_kind), options.trace_kind_version);
            recorder.ring.describe(&hello).ok_or(Status(TK_FULL))
        })?;
        handle.write(memory.cast());
        Ok(())
    })
}

/// Records the address and a checksum of `size` bytes of flash, such as the GNU build id's note or all code. The command then
/// refuses an ELF file that has other bytes there. Threads and signals: as for recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_identify(
    recorder: *mut tk_recorder,
    start: *const c_void,
    size: usize,
) -> tk_status {
    // SAFETY: the header's contract, and the name ends in a zero.
    status_of(|| unsafe {
        let (ring, size_bits) = (ring_of(recorder)?, u32::try_from(size).map_err(|_| BAD_ARGUMENT)?);
        let number = u64::from(size_bits) << 32 | u64::from(checksum(slice(start.cast(), size)?));
        succeeded(ring.name(NameKind::Checksum as u32, start.addr() as u64, c"".as_ptr(), number))
    })
}

/// Reads the clock of a ring, so that no wrap goes unseen. Between two wraps there must be an event or
/// this call. Threads and signals: as for recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_tick(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { ring_of(recorder) }.map(|ring| _ = ring.tick()))
}

/// Has a ring send its declarations and names again, for a listener who came late.
/// Threads and signals: as for tk_recorder_drain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_announce(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract, which includes that there is one drainer.
    status_of(|| unsafe { ring_of(recorder).map(|ring| ring.drain().announce()) })
}

/// `fill` is told whether this is the ring's first drain.
#[inline(always)]
unsafe fn drain(
    recorder: *mut tk_recorder,
    (buffer, capacity): (*mut c_void, usize),
    len: *mut usize,
    way: Output,
    fill: impl FnOnce(&RingRecorder, bool, &mut [u8]) -> usize,
) -> tk_status {
    // SAFETY: the header's contract, which includes that there is one drainer.
    unsafe {
        // One test after the other takes half the flash of the usual helpers.
        if recorder.is_null()
            || len.is_null()
            || (recorder.addr() % align_of::<tk_recorder>()) | (len.addr() % align_of::<usize>()) != 0
        {
            return TK_BAD_ARGUMENT;
        }
        if capacity < Drain::SMALLEST_BUFFER {
            return TK_TOO_SMALL;
        }
        #[cfg_attr(not(feature = "hosted"), allow(irrefutable_let_patterns))]
        let Target::Ring(recorder) = &(*recorder).0 else { return TK_BAD_ARGUMENT };
        let before = recorder.output.get();
        if buffer.is_null() || capacity > isize::MAX as usize || before as u8 & !(way as u8) != 0 {
            return TK_BAD_ARGUMENT;
        }
        recorder.output.set(way);
        len.write(fill(
            recorder,
            before == Output::Nothing,
            core::slice::from_raw_parts_mut(buffer.cast(), capacity),
        ));
        TK_OK
    }
}

/// Moves a ring's new declarations and events to `buffer`, as whole packets, and sets `len`: to 0 if there
/// are none. It never waits, and takes no critical section. Threads: one drainer, beside the writers.
/// Signals: safe, unless another drain was interrupted and will go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_drain(
    recorder: *mut tk_recorder,
    buffer: *mut c_void,
    capacity: usize,
    len: *mut usize,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        drain(recorder, (buffer, capacity), len, Output::Packets, |it, _, buffer| {
            it.drain().packets(&it.ring, buffer)
        })
    }
}

/// Likewise, as the next part of a G2 rastro file. A ring is drained in one of the two ways for its whole life,
/// and the other then gives TK_BAD_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_drain_rastro(
    recorder: *mut tk_recorder,
    buffer: *mut c_void,
    capacity: usize,
    len: *mut usize,
) -> tk_status {
    // SAFETY: the header's contract, and the first drain sets the transcriber.
    unsafe {
        drain(recorder, (buffer, capacity), len, Output::Rastro, |it, is_first, buffer| {
            let transcriber = &mut *it.transcriber.get();
            if is_first {
                transcriber.write(Transcriber::new());
            }
            transcriber.assume_init_mut().drain(it.drain(), &it.ring, buffer)
        })
    }
}
