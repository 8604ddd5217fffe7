//! Decoding one rastro file from memory.

use crate::arguments::{BAD_ARGUMENT, exclusive, output, slice};
use crate::event::filling::{self, BLANK_EVENT};
use crate::event::{read_options, tk_event, tk_field, tk_read_options};
use crate::memory::{close_handle, into_handle};
use crate::status::{
    Failure, TK_END_OF_INPUT, TK_NEED_INPUT, TK_OK, reported, status_of, tk_error, tk_status,
};
use core::ffi::c_void;
use tracekit_core::memory::List;
use tracekit_core::rastro::Decoder;

/// Decodes one rastro file, given whole or in chunks of any size.
/// Threads: one at a time. Signals: safe if the allocator is.
pub struct tk_decoder {
    decoder: Decoder,
    /// Really lives until it is used up, which the header asks of the caller.
    chunk: &'static [u8],
    is_last: bool,
    current: tk_event,
    fields: List<tk_field>,
}

/// Makes a decoder, which takes about 7 KB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_decoder_open(
    options: *const tk_read_options,
    decoder: *mut *mut tk_decoder,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let ((generation, heap), handle) = unsafe { (read_options(options)?, output(decoder)?) };
        let decoder = Decoder::new(generation, heap)?;
        handle.write(into_handle(
            tk_decoder {
                decoder,
                chunk: &[],
                is_last: false,
                current: BLANK_EVENT,
                fields: filling::fields(heap, 0)?,
            },
            heap,
        )?);
        Ok(())
    })
}

/// Gives the next chunk, which must stay until tk_decoder_next returns something other than TK_OK. Events point into
/// it. `is_last` says that the file ends with it; that chunk may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_decoder_feed(
    decoder: *mut tk_decoder,
    bytes: *const c_void,
    len: usize,
    is_last: bool,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (decoder, chunk) = unsafe { (exclusive(decoder)?, slice(bytes.cast(), len)?) };
        if decoder.is_last || !(decoder.chunk.is_empty() || decoder.decoder.has_ended()) {
            return Err(BAD_ARGUMENT);
        }
        (decoder.chunk, decoder.is_last) = (chunk, is_last);
        Ok(())
    })
}

/// The next event; or TK_NEED_INPUT; or TK_END_OF_INPUT. Damage is reported once, after every event before it,
/// and ends the file. Allocates only for an event past 4 KB or 100 fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_decoder_next(
    decoder: *mut tk_decoder,
    event: *mut *const tk_event,
    error: *mut tk_error,
) -> tk_status {
    let body = || {
        // SAFETY: the header's contract.
        let (tk_decoder { decoder, chunk, is_last, current, fields }, place) =
            unsafe { (exclusive(decoder)?, output(event)?) };
        let Some(event) = decoder.next_event(chunk, *is_last).map_err(|error| Failure::named(error, b""))?
        else {
            return Ok(if decoder.has_ended() { TK_END_OF_INPUT } else { TK_NEED_INPUT });
        };
        if current.set(&event, fields).is_none() {
            filling::make_room(fields, event.fields.clone().count())?;
            current.set(&event, fields);
        }
        if current.generation == 0
            && let Some(origin) = decoder.origin()
        {
            current.set_origin(0, origin);
        }
        place.write(current);
        Ok(TK_OK)
    };
    // SAFETY: the header's contract.
    unsafe { reported(error, body) }
}

/// Frees a decoder; NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_decoder_close(decoder: *mut tk_decoder) {
    // SAFETY: the header's contract.
    unsafe { close_handle(decoder) }
}
