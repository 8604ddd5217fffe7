//! From C's values to a ring or a directory, by the quickest way that the layout allows.
//!
//! For all of these, `values` has one for each of the type's fields, and a text's is a C string or null.

use super::declarations::tk_event_type;
use super::{Target, tk_recorder};
use crate::arguments;
use crate::status::{TK_DROPPED, TK_OK, tk_status};
use core::ffi::c_char;
use tracekit_core::recorder::{Layout, MAX_TEXTS, TEXT_SCAN_LIMIT, Writable};

/// In place of a constant number of words: as many as the layout says.
const ANY: usize = usize::MAX;

pub(super) type Path = unsafe extern "C" fn(&tk_event_type, *const u64) -> tk_status;

/// A host has a copy of the quick way for each small size, with its loop unrolled. Firmware has one for all.
#[inline(always)]
pub(super) fn choose(recorder: &tk_recorder, layout: &Layout) -> Path {
    #[cfg(feature = "hosted")]
    macro_rules! by_size {
        ($path:ident) => {
            match layout.plain_words() {
                0 => $path::<0>,
                1 => $path::<1>,
                2 => $path::<2>,
                3 => $path::<3>,
                4 => $path::<4>,
                _ => $path::<ANY>,
            }
        };
    }
    match &recorder.0 {
        _ if !layout.is_plain() => any,
        #[cfg(feature = "hosted")]
        Target::Ring(ring) if ring.is_bare() => by_size!(plain_to_bare_ring),
        Target::Ring(_) => plain_to_ring,
        #[cfg(feature = "hosted")]
        Target::Directory(_) => by_size!(plain_to_directory),
    }
}

#[inline(always)]
unsafe fn plain_event<const WORDS: usize>(layout: &Layout, values: *const u64) -> impl Writable {
    let words = if WORDS == ANY { layout.plain_words() } else { WORDS };
    // SAFETY: a layout asks only for halves of its own values.
    layout.plain(words, move |at| unsafe { values.cast::<u32>().add(at).read() })
}

fn status(is_kept: bool) -> tk_status {
    if is_kept { TK_OK } else { TK_DROPPED }
}

unsafe extern "C" fn plain_to_ring(known: &tk_event_type, values: *const u64) -> tk_status {
    match &known.recorder.0 {
        // SAFETY: the caller's promises.
        Target::Ring(ring) => status(ring.record(&unsafe { plain_event::<ANY>(known.layout, values) })),
        #[cfg(feature = "hosted")]
        Target::Directory(_) => TK_DROPPED,
    }
}

#[cfg(feature = "hosted")]
unsafe extern "C" fn plain_to_bare_ring<const WORDS: usize>(
    known: &tk_event_type,
    values: *const u64,
) -> tk_status {
    let Target::Ring(ring) = &known.recorder.0 else { return TK_DROPPED };
    // SAFETY: the caller's promises.
    status(ring.record_bare(&unsafe { plain_event::<WORDS>(known.layout, values) }))
}

#[cfg(feature = "hosted")]
unsafe extern "C" fn plain_to_directory<const WORDS: usize>(
    known: &tk_event_type,
    values: *const u64,
) -> tk_status {
    // SAFETY: the caller's promises.
    unsafe {
        match &known.recorder.0 {
            Target::Directory(directory)
                if directory.record_quickly(&plain_event::<WORDS>(known.layout, values), &known.declared) =>
            {
                TK_OK
            }
            _ => any(known, values),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn any(known: &tk_event_type, values: *const u64) -> tk_status {
    let layout = known.layout;
    // SAFETY: the caller's promise.
    let values = unsafe { arguments::slice(values, layout.field_count()) }.unwrap_or_default();
    let mut texts = heapless::Vec::<&[u8], MAX_TEXTS>::new();
    for position in layout.text_positions() {
        let start = values.get(position).map_or(0, |&value| value as usize) as *const c_char;
        // SAFETY: the caller's promise.
        _ = texts.push(unsafe { arguments::text_up_to(start, TEXT_SCAN_LIMIT) }.unwrap_or(b"(null)"));
    }
    let draft = layout.draft(values, &mut texts);
    status(match &known.recorder.0 {
        Target::Ring(ring) => ring.record(&draft),
        #[cfg(feature = "hosted")]
        Target::Directory(directory) => directory.record_any(&draft, &known.declared),
    })
}
