//! Collecting a profile.

use crate::arguments::{self, output, shared, slice};
use crate::memory::{close_handle, into_handle};
use crate::space::tk_space;
use crate::status::{status_of, tk_status};
use core::ffi::c_char;
use tracekit_core::memory::List;
use tracekit_host::memory::MALLOC;
use tracekit_host::profile::Profile;

/// A stack table that also notes which libraries each stack's frames are in, so that they keep their names after a
/// dlclose. tk_profile_write, in tracekit/analysis.h, names the frames and writes the file.
#[cfg_attr(not(feature = "analysis"), expect(dead_code, reason = "only writing reads them"))]
pub struct tk_profile {
    pub(crate) samples: Profile,
    pub(crate) weight_name: List<u8>,
    pub(crate) weight_unit: List<u8>,
    pub(crate) space: *const tk_space,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_profile_options {
    pub size: usize,
    /// What the weights measure, such as "cpu". By default "weight".
    pub weight_name: *const c_char,
    /// Such as "nanoseconds" or "bytes", which viewers scale. By default "count".
    pub weight_unit: *const c_char,
    /// For the table, which comes from mmap and is touched only as it fills. By default 64 MB, or about 200,000 stacks.
    pub table_bytes: usize,
    /// For stacks of another process or a device: the space that names them. It must stay open while the profile is.
    pub space: *const tk_space,
}

/// Makes an empty profile, by default of the running process. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_profile_open(
    options: *const tk_profile_options,
    profile: *mut *mut tk_profile,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (options, handle) = unsafe { (arguments::options(options)?, output(profile)?) };
        let copy = |given, default: &[u8]| {
            let mut copy = List::new(MALLOC);
            // SAFETY: the header's contract.
            copy.extend(unsafe { arguments::text(given) }.unwrap_or(default)).map(|()| copy)
        };
        let profile = tk_profile {
            samples: Profile::new(options.table_bytes, options.space.is_null())?,
            weight_name: copy(options.weight_name, b"weight")?,
            weight_unit: copy(options.weight_unit, b"count")?,
            space: options.space,
        };
        handle.write(into_handle(profile, MALLOC)?);
        Ok(())
    })
}

/// Counts one more of this stack, and `weight` with it. The frames are return addresses, the innermost first, as
/// tk_unwind gives them. TK_FULL if a new stack has no room; the profile then shows its weight under "(no room)".
/// It keeps `errno`, and neither waits nor calls malloc. Threads: any. Signals: safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_profile_add(
    profile: *mut tk_profile,
    frames: *const u64,
    depth: usize,
    weight: u64,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { shared(profile)?.samples.add(slice(frames, depth)?, weight) }?))
}

/// Frees a profile; NULL is ignored. Threads: sole user of the profile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_profile_close(profile: *mut tk_profile) {
    // SAFETY: the header's contract.
    unsafe { close_handle(profile) }
}
