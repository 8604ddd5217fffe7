//! A ring whose declarations are constants in flash.

use super::handle::tk_recorder;
use super::ring::{check, make, plan, tk_ring_options};
use crate::arguments::{BAD_ARGUMENT, output, shared};
use crate::status::{status_of, tk_status};
use core::ffi::c_void;

/// What TK_CONSTANT_RING, of tracekit/constant.h, defines. Only that macro makes one.
#[repr(C)]
pub struct tk_constant_ring {
    pub memory: *mut c_void,
    pub buffer_bytes: usize,
    pub declaration_bytes: usize,
    pub descriptions: *const u8,
    pub description_bytes: usize,
    pub highest_type: usize,
}

/// Like tk_recorder_init_ring, and links far less code. `ring` gives the memory, its two sizes and the declarations.
/// Of the options, whose `size` is the whole struct's, those two sizes and the kind of trace are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_init_constant(
    ring: *const tk_constant_ring,
    options: *const tk_ring_options,
    recorder: *mut *mut tk_recorder,
) -> tk_status {
    // SAFETY: the header's contract. The macro has checked the sizes, and made the descriptions.
    status_of(|| unsafe {
        let (ring, options, handle) = (shared(ring)?, shared(options)?, output(recorder)?);
        if options.size != size_of::<tk_ring_options>() {
            return Err(BAD_ARGUMENT);
        }
        check(options)?;
        let planned = (options, || plan(options, ring.buffer_bytes, ring.declaration_bytes));
        make(ring.memory, planned, tk_recorder_init_constant as *const (), |recorder| {
            let descriptions = core::slice::from_raw_parts(ring.descriptions, ring.description_bytes);
            recorder.ring.set_constants(descriptions, ring.highest_type as u16);
            Ok(())
        })?;
        handle.write(ring.memory.cast());
        Ok(())
    })
}
