//! From C's values to a ring or a directory, by the quickest way that the layout allows.
//!
//! For all of these, `values` is aligned and not null, it has one for each of the type's fields,
//! and that of a text or a stack is null, or ends in a zero.

use super::handle::{Path, Target, tk_event_type, tk_recorder};
use super::shape::Shape;
use crate::arguments;
use crate::status::{TK_DROPPED, TK_OK, tk_status};
use core::ffi::c_char;
use tracekit_core::recorder::{Declared, Layout, MAX_TEXTS, TEXT_SCAN_LIMIT, Writable};

#[cfg(feature = "hosted")]
use tracekit_host::recorder::Stack;

#[cfg(not(feature = "hosted"))]
type Stack<'a> = &'a ();

/// In place of a constant number of words: as many as the layout says.
const ANY: usize = usize::MAX;
/// In one event.
#[cfg(feature = "hosted")]
pub(super) const MAX_STACKS: usize = 4;

/// A type with no end, which the macros do not take.
#[inline(always)]
pub(super) fn new_type(
    recorder: &'static tk_recorder,
    layout: &'static Layout,
    declared: Declared,
) -> tk_event_type {
    tk_event_type {
        recorder,
        layout,
        path: choose(recorder, layout, &declared),
        shape: Shape::default(),
        end: core::ptr::null(),
        #[cfg(feature = "hosted")]
        declared,
    }
}

/// A host has a copy of the quick way for each small size, with its loop unrolled. Firmware has one for all.
#[inline(always)]
#[cfg_attr(not(feature = "hosted"), allow(unused_variables))]
fn choose(recorder: &tk_recorder, layout: &Layout, declared: &Declared) -> Path {
    #[cfg(feature = "hosted")]
    macro_rules! by_size {
        ($path:ident $(, $more:literal)?) => {
            match layout.plain_words() {
                0 => $path::<0 $(, $more)?>,
                1 => $path::<1 $(, $more)?>,
                2 => $path::<2 $(, $more)?>,
                3 => $path::<3 $(, $more)?>,
                4 => $path::<4 $(, $more)?>,
                _ => $path::<ANY $(, $more)?>,
            }
        };
    }
    match &recorder.0 {
        #[cfg(feature = "hosted")]
        _ if declared.stack_fields != 0 => with_stacks,
        _ if !layout.is_plain() => any,
        #[cfg(feature = "hosted")]
        Target::Ring(ring) if ring.is_bare() => by_size!(plain_to_bare_ring),
        Target::Ring(_) => plain_to_ring,
        #[cfg(feature = "hosted")]
        Target::Directory(_) if declared.code_fields == 0 => by_size!(plain_to_directory, false),
        #[cfg(feature = "hosted")]
        Target::Directory(_) => by_size!(plain_to_directory, true),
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
unsafe extern "C" fn plain_to_directory<const WORDS: usize, const HAS_CODE: bool>(
    known: &tk_event_type,
    values: *const u64,
) -> tk_status {
    // SAFETY: the caller's promises.
    unsafe {
        let all_values = HAS_CODE.then(|| core::slice::from_raw_parts(values, known.layout.field_count()));
        match &known.recorder.0 {
            Target::Directory(directory)
                if directory.try_record(
                    &plain_event::<WORDS>(known.layout, values),
                    &known.declared,
                    all_values,
                ) =>
            {
                TK_OK
            }
            _ => any(known, values),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn any(known: &tk_event_type, values: *const u64) -> tk_status {
    // SAFETY: the caller's promises.
    unsafe { put(known, values, None, &[]) }
}

#[cfg(feature = "hosted")]
unsafe extern "C" fn with_stacks(known: &tk_event_type, values: *const u64) -> tk_status {
    // SAFETY: the caller's promises.
    unsafe { any_at(known, values, None) }
}

/// Puts the id of each stack in the place of its address.
#[cfg(feature = "hosted")]
#[inline(never)]
pub(super) unsafe fn any_at(known: &tk_event_type, values: *const u64, time_ns: Option<u64>) -> tk_status {
    use tracekit_core::stacks::MAX_DEPTH;
    let (mut copy, mut stacks) =
        ([0; tracekit_core::recorder::MAX_FIELDS], heapless::Vec::<_, MAX_STACKS>::new());
    // SAFETY: the caller's promises.
    unsafe {
        for (position, value) in copy.iter_mut().enumerate().take(known.layout.field_count()) {
            *value = values.add(position).read();
            if known.declared.stack_fields >> position & 1 != 0 {
                let first = *value as usize as *const u64;
                let limit = if arguments::shared(first).is_ok() { MAX_DEPTH + 1 } else { 0 };
                let depth = (0..limit).take_while(|&at| first.add(at).read() != 0).count();
                let stack = Stack::new(arguments::slice(first, depth).unwrap_or_default());
                *value = stack.id;
                _ = stacks.push(stack);
            }
        }
        put(known, copy.as_ptr(), time_ns, &stacks)
    }
}

/// A ring takes no time but its clock's.
#[inline(always)]
#[cfg_attr(not(feature = "hosted"), allow(unused_variables))]
unsafe fn put(
    known: &tk_event_type,
    values: *const u64,
    time_ns: Option<u64>,
    stacks: &[Stack<'_>],
) -> tk_status {
    let layout = known.layout;
    // SAFETY: the caller's promise.
    let values = unsafe { core::slice::from_raw_parts(values, layout.field_count()) };
    let scan_limit = match &known.recorder.0 {
        Target::Ring(_) => TEXT_SCAN_LIMIT,
        #[cfg(feature = "hosted")]
        Target::Directory(_) => tracekit_core::recorder::LONG_TEXT_LIMIT + 1,
    };
    let text_of = move |field: usize| {
        let start = values.get(field).map_or(0, |&value| value as usize) as *const c_char;
        // SAFETY: the caller's promise.
        unsafe { arguments::text_up_to(start, scan_limit) }.unwrap_or(b"(null)")
    };
    let mut texts = heapless::Vec::<&[u8], MAX_TEXTS>::new();
    layout.text_positions().for_each(|field| _ = texts.push(text_of(field)));
    let draft = &layout.draft(values, &mut texts);
    status(match &known.recorder.0 {
        Target::Ring(ring) => ring.record(draft),
        #[cfg(feature = "hosted")]
        Target::Directory(directory) => {
            let whole_text = &|position| layout.text_positions().nth(position).map(text_of);
            directory.record(&tracekit_host::recorder::Event {
                draft,
                declared: &known.declared,
                values,
                whole_text,
                stacks,
                time_ns,
            })
        }
    })
}
