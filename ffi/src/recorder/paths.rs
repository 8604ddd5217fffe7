//! From C's values to a ring or a folder, by the quickest way that the layout allows.
//!
//! For all of these, `values` has one for each field, and a text's is a C string or null.

use super::ring::RingRecorder;
use super::{Declared, Target, tk_recorder};
use crate::arguments;
use crate::status::{TK_DROPPED, TK_OK, tk_status};
use core::ffi::c_char;
use tracekit_core::recorder::{Layout, MAX_TEXTS, TEXT_SCAN_LIMIT, Writable};

/// In place of a constant number of words: as many as the layout says.
const ANY: usize = usize::MAX;

/// A host has a copy of the quick way for each small size, with its loop unrolled. Firmware has one for all.
#[inline(always)]
pub unsafe fn record(
    recorder: &tk_recorder,
    layout: &Layout,
    values: *const u64,
    declared: &Declared,
) -> tk_status {
    macro_rules! by_size {
        ($($words:literal)*) => {
            match layout.plain_words() {
                $(Some($words) if cfg!(feature = "hosted") => plain::<$words>(recorder, layout, values, declared),)*
                Some(_) => plain::<ANY>(recorder, layout, values, declared),
                None => any(recorder, layout, values, declared),
            }
        };
    }
    // SAFETY: the caller's promises.
    unsafe { by_size!(0 1 2 3 4) }
}

#[inline(always)]
#[cfg_attr(not(feature = "hosted"), allow(unused_variables))]
unsafe fn plain<const WORDS: usize>(
    recorder: &tk_recorder,
    layout: &Layout,
    values: *const u64,
    declared: &Declared,
) -> tk_status {
    // SAFETY: the caller's promises.
    unsafe {
        match &recorder.0 {
            Target::Ring(ring) => plain_to_ring::<WORDS>(ring, layout, values),
            #[cfg(feature = "hosted")]
            Target::Folder(_) => plain_to_folder::<WORDS>(recorder, layout, values, declared),
        }
    }
}

#[inline(always)]
unsafe fn plain_event<const WORDS: usize>(layout: &Layout, values: *const u64) -> impl Writable {
    let words = if WORDS == ANY { layout.plain_words().unwrap_or(0) } else { WORDS };
    // SAFETY: a layout asks only for halves of its own values.
    layout.plain(words, move |at| unsafe { values.cast::<u32>().add(at).read() })
}

fn status(is_kept: bool) -> tk_status {
    if is_kept { TK_OK } else { TK_DROPPED }
}

#[inline(never)]
unsafe fn plain_to_ring<const WORDS: usize>(
    ring: &RingRecorder,
    layout: &Layout,
    values: *const u64,
) -> tk_status {
    // SAFETY: the caller's promises.
    status(ring.record(&unsafe { plain_event::<WORDS>(layout, values) }))
}

#[cfg(feature = "hosted")]
#[inline(never)]
unsafe fn plain_to_folder<const WORDS: usize>(
    recorder: &tk_recorder,
    layout: &Layout,
    values: *const u64,
    declared: &Declared,
) -> tk_status {
    // SAFETY: the caller's promises.
    unsafe {
        match &recorder.0 {
            Target::Folder(folder)
                if folder.record_quickly(&plain_event::<WORDS>(layout, values), declared) =>
            {
                TK_OK
            }
            _ => any(recorder, layout, values, declared),
        }
    }
}

#[inline(never)]
#[cfg_attr(not(feature = "hosted"), allow(unused_variables))]
unsafe fn any(recorder: &tk_recorder, layout: &Layout, values: *const u64, declared: &Declared) -> tk_status {
    // SAFETY: the caller's promise.
    let values = unsafe { core::slice::from_raw_parts(values, layout.field_count()) };
    let (mut texts, mut count) = ([&[][..]; MAX_TEXTS], 0);
    for (text, position) in texts.iter_mut().zip(layout.text_positions()) {
        let start = values.get(position).map_or(0, |&value| value as usize) as *const c_char;
        // SAFETY: the caller's promise.
        *text = unsafe { arguments::text_up_to(start, TEXT_SCAN_LIMIT) }.unwrap_or(b"(null)");
        count += 1;
    }
    let draft = layout.draft(values, texts.get_mut(..count).unwrap_or_default());
    status(match &recorder.0 {
        Target::Ring(ring) => ring.record(&draft),
        #[cfg(feature = "hosted")]
        Target::Folder(folder) => folder.record_any(&draft, declared),
    })
}
