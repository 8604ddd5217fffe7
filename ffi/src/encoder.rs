//! Writing a rastro file.

use crate::arguments::{self, BAD_ARGUMENT, exclusive, output, slice};
use crate::event::{generation_from, tk_field};
use crate::io::{Output, tk_sink_fn};
use crate::memory::{heap_from, into_handle, tk_allocator};
use crate::status::{Failure, Status, TK_OK, reported, status_of, tk_error, tk_status};
use core::ffi::{c_char, c_void};
use tracekit_core::Value;
use tracekit_core::io::BufferedSink;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{ByteOrder, Encoder, Generation, Origin};

pub const TK_LITTLE_ENDIAN: u32 = 1;
pub const TK_BIG_ENDIAN: u32 = 2;

/// Writes one rastro file. Threads: one at a time. Signals: safe if its allocator and sink are.
pub struct tk_encoder {
    encoder: Encoder,
    sink: BufferedSink<Output>,
    latest_ticks: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_encoder_options {
    pub size: usize,
    pub allocator: *const tk_allocator,
    /// By default 64 KB.
    pub buffer_bytes: usize,
    /// 1 to 64 printable ASCII characters. By default this machine's name, or "localhost".
    pub host: *const c_char,
    /// By custom the process or rank, and the thread.
    pub id1: u64,
    pub id2: u64,
    /// The time of the file's INIT event.
    pub start_ticks: u64,
    /// By default 10^9 for G2. G1 is always 10^6.
    pub ticks_per_second: u64,
    /// TK_RASTRO_G1, or by default TK_RASTRO_G2.
    pub generation: u32,
    /// TK_LITTLE_ENDIAN or TK_BIG_ENDIAN. By default this machine's.
    pub byte_order: u32,
}

/// Starts a file that goes to `sink`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_encoder_open(
    sink: tk_sink_fn,
    user: *mut c_void,
    options: *const tk_encoder_options,
    encoder: *mut *mut tk_encoder,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(core::ptr::null_mut(), || open(options, encoder, |_| Ok(Output::callback(sink, user)?)))
    }
}

/// Creates or replaces a file, by custom `rastro-<id1>-<id2>.rst`.
#[cfg(feature = "hosted")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_encoder_open_file(
    path: *const c_char,
    options: *const tk_encoder_options,
    encoder: *mut *mut tk_encoder,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { reported(error, || open(options, encoder, |heap| Output::create(arguments::text(path)?, heap))) }
}

/// Writes an event of type 0 to 16381, and never allocates. Text cannot hold a NUL. The original readers
/// take at most 1000 bytes in an event, 15 fields of a kind, and 99 bytes in a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_encoder_write(
    encoder: *mut tk_encoder,
    ticks: u64,
    r#type: u32,
    fields: *const tk_field,
    count: usize,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (encoder, fields) = unsafe { (exclusive(encoder)?, slice(fields, count)?) };
        // SAFETY: the header's contract.
        let values = fields.iter().map(|field| unsafe { field.to_value() });
        values.clone().try_for_each(|value| value.map(drop))?;
        let kind = r#type.try_into().map_err(|_| BAD_ARGUMENT)?;
        // All are valid by now, and the encoder walks them many times: `flatten` is slower.
        let values = values.map(|value| value.unwrap_or(Value::U8(0)));
        encoder.encoder.event(&mut encoder.sink, ticks, kind, values)?;
        encoder.latest_ticks = ticks;
        Ok(())
    })
}

/// Hands the buffered events to the sink or file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_encoder_flush(encoder: *mut tk_encoder) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { exclusive(encoder) }?.sink.flush()?))
}

/// Ends the file and frees the encoder, also on failure; NULL is ignored. Reports any earlier failure
/// to write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_encoder_close(encoder: *mut tk_encoder, error: *mut tk_error) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        crate::io::close_writer(encoder, error, |tk_encoder { encoder, sink, latest_ticks }| {
            let flushed = encoder.end(sink, *latest_ticks).and(sink.flush());
            (flushed, sink.sink_mut())
        })
    }
}

unsafe fn open<'a>(
    options: *const tk_encoder_options,
    handle: *mut *mut tk_encoder,
    make_output: impl FnOnce(Heap) -> Result<Output, Failure<'a>>,
) -> Result<tk_status, Failure<'a>> {
    // SAFETY: the header's contract.
    let (options, handle) = unsafe { (arguments::options(options)?, output(handle)?) };
    // SAFETY: the header's contract.
    let (heap, origin) = unsafe { (heap_from(options.allocator)?, origin_from(&options)?) };
    // A trial run, so that bad options do not cost the caller an existing file.
    Encoder::begin(&mut tracekit_core::text::TextBuilder::new(&mut []), &origin, options.start_ticks)?;
    let mut sink =
        BufferedSink::new(make_output(heap)?, crate::io::buffer_bytes(options.buffer_bytes), heap)?;
    let encoder = Encoder::begin(&mut sink, &origin, options.start_ticks)?;
    handle.write(into_handle(tk_encoder { encoder, sink, latest_ticks: options.start_ticks }, heap)?);
    Ok(TK_OK)
}

unsafe fn origin_from(options: &tk_encoder_options) -> Result<Origin, Status> {
    let generation = generation_from(options.generation.into())?.unwrap_or(Generation::G2);
    let on_host = |host: &[u8]| Origin::new(generation, options.id1, options.id2, host);
    #[cfg(feature = "hosted")]
    let on_this_host =
        || on_host(tracekit_host::system::host_name(&mut [0; 256])).or_else(|_| on_host(b"localhost"));
    #[cfg(not(feature = "hosted"))]
    let on_this_host = || on_host(b"localhost");
    // SAFETY: the header's contract.
    let mut origin = unsafe { arguments::text(options.host) }.map_or_else(|_| on_this_host(), on_host)?;
    if options.ticks_per_second != 0 {
        origin.ticks_per_second = options.ticks_per_second;
    }
    origin.byte_order = match options.byte_order {
        0 => ByteOrder::NATIVE,
        TK_LITTLE_ENDIAN => ByteOrder::Little,
        TK_BIG_ENDIAN => ByteOrder::Big,
        _ => return Err(BAD_ARGUMENT),
    };
    Ok(origin)
}
