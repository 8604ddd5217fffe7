//! Making and draining a ring.

use super::handle::{Target, tk_recorder};
use super::ring_recorder::{Hooks, RingRecorder};
use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice, slice_mut};
use crate::status::{Status, TK_TOO_SMALL, TK_UNSUPPORTED, status_of, tk_status};
use core::cell::UnsafeCell;
use core::ffi::{c_char, c_void};
use tracekit_core::recorder::{Drain, Ring, RingOptions, Word};

/// In `tk_ring_options.flags`: in a full ring the oldest events give way, rather than the new.
pub const TK_RING_OVERWRITE: u32 = 1;
/// The least that a drain's buffer must hold. An event too large for the buffer is counted as lost;
/// 1300 bytes hold any.
pub const TK_DRAIN_BYTES: u32 = 256;
const _: () = assert!(TK_DRAIN_BYTES as usize == Drain::SMALLEST_BUFFER);

const DEFAULT_DECLARATION_BYTES: usize = 1024;
/// Where the ring starts in the caller's memory.
const RING_AT: usize = size_of::<tk_recorder>().next_multiple_of(8);
/// What TK_RING_SIZE allows for this and the ring's own 28 words.
const OVERHEAD: usize = if cfg!(all(target_arch = "arm", target_os = "none")) { 384 } else { 1024 };
const _: () = assert!(RING_AT + 112 <= OVERHEAD && align_of::<tk_recorder>() <= 8);

/// The callbacks must be safe wherever events are recorded.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_ring_options {
    pub size: usize,
    /// Room for events, 64 bytes to 1 GB. One takes 16 bytes and its values.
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

/// The ring that the options ask for, and its words.
#[inline(always)]
unsafe fn plan<'a>(options: &tk_ring_options) -> Result<(RingOptions<'a>, usize), Status> {
    if options.flags & !TK_RING_OVERWRITE != 0 || !options.reserved.is_null() {
        return Err(Status(TK_UNSUPPORTED));
    }
    let spare_bits = 64u32.checked_sub(options.clock_bits).ok_or(BAD_ARGUMENT)?;
    let ring = RingOptions {
        buffer_bytes: options.buffer_bytes,
        catalog_bytes: if options.declaration_bytes == 0 {
            DEFAULT_DECLARATION_BYTES
        } else {
            options.declaration_bytes
        },
        ticks_per_second: arguments::rate(options.ticks_per_second),
        clock_mask: u64::MAX.wrapping_shr(spare_bits),
        overwrites: options.flags != 0,
        id: options.id,
        // SAFETY: the header's contract.
        kind: (
            unsafe { arguments::text(options.trace_kind) }.unwrap_or_default(),
            options.trace_kind_version,
        ),
    };
    Ok((ring, ring.words().ok_or(BAD_ARGUMENT)?))
}

/// The bytes that tk_recorder_init_ring needs, or 0 for invalid options. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_ring_size(options: *const tk_ring_options) -> usize {
    // SAFETY: the header's contract.
    let planned = unsafe { arguments::required_options(options).and_then(|options| plan(&options)) };
    planned.map_or(0, |(_, words)| RING_AT + 4 * words)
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
    status_of(|| {
        // SAFETY: the header's contract.
        let (options, handle) = unsafe { (&arguments::required_options(options)?, output(recorder)?) };
        // SAFETY: the header's contract.
        let (ring_options, words) = unsafe { plan(options) }?;
        let clock = options.clock.filter(|_| options.enter.is_some() == options.leave.is_some());
        let clock =
            clock.filter(|_| !memory.is_null() && memory.addr().is_multiple_of(8)).ok_or(BAD_ARGUMENT)?;
        if size < RING_AT + 4 * words {
            return Err(Status(TK_TOO_SMALL));
        }
        // SAFETY: the memory is large enough, is the ring's for good, and its two parts do not overlap. The header's
        // contract covers the clock.
        unsafe {
            let ring = Ring::init(slice(memory.byte_add(RING_AT).cast::<Word>(), words)?, &ring_options);
            let ring = ring.map_err(Status::of_recorder)?;
            memory.cast::<tk_recorder>().write(tk_recorder(Target::Ring(RingRecorder {
                ring,
                clock,
                hooks: options.enter.zip(options.leave).map(|(enter, leave)| Hooks { enter, leave }),
                core: options.core,
                user: options.user,
                drain: UnsafeCell::new(Drain::new(ring.unwrap_clock(clock(options.user)))),
            })));
        }
        handle.write(memory.cast());
        Ok(())
    })
}

/// Reads the clock of a ring, so that no wrap goes unseen. Between two wraps there must be an event or
/// this call. Threads and signals: as for recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_tick(recorder: *mut tk_recorder) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let recorder = unsafe { ring_of(recorder) }?;
        recorder.critical(|| recorder.ring.guarded(|| recorder.ring.unwrap_clock(recorder.read_clock())));
        Ok(())
    })
}

/// Has a ring send its declarations and names again, for a listener who came late.
/// Threads and signals: as for tk_recorder_drain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_announce(recorder: *mut tk_recorder) -> tk_status {
    // SAFETY: the header's contract, which includes that there is one drainer.
    status_of(|| unsafe { ring_of(recorder).map(|ring| ring.drain().announce()) })
}

#[inline(always)]
unsafe fn drain(
    recorder: *mut tk_recorder,
    (buffer, capacity): (*mut c_void, usize),
    len: *mut usize,
    fill: impl FnOnce(&mut Drain, &Ring<'_>, &mut [u8]) -> usize,
) -> tk_status {
    // SAFETY: the header's contract, which includes that there is one drainer.
    status_of(|| unsafe {
        let (recorder, buffer, len) = (ring_of(recorder)?, slice_mut(buffer.cast(), capacity)?, output(len)?);
        if capacity < Drain::SMALLEST_BUFFER {
            return Err(Status(TK_TOO_SMALL));
        }
        len.write(fill(recorder.drain(), &recorder.ring, buffer));
        Ok(())
    })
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
    unsafe { drain(recorder, (buffer, capacity), len, Drain::packets) }
}

/// Likewise, as the next part of a G2 rastro file. Use one of the two for a ring's whole life.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_drain_rastro(
    recorder: *mut tk_recorder,
    buffer: *mut c_void,
    capacity: usize,
    len: *mut usize,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { drain(recorder, (buffer, capacity), len, Drain::rastro) }
}
