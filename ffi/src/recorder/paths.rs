//! From C's values to a ring or a directory, by the quickest way that the layout allows.
//!
//! For all of these, `values` is aligned and not null, it has one for each of the type's fields,
//! and that of a text or a stack is null, or ends in a zero.

use super::handle::{Path, Target, tk_event_type, tk_recorder};
use super::shape::Shape;
use crate::arguments;
use crate::status::{TK_DROPPED, TK_OK, tk_status};
use core::ffi::c_char;
use tracekit_core::recorder::{Declared, Format, LONG_TEXT_LIMIT, Layout, MAX_TEXTS, Writable};
use tracekit_host::recorder::Stack;

/// In place of a constant number of words: as many as the layout says.
const ANY: usize = usize::MAX;
/// In one event.
pub(super) const MAX_STACKS: usize = 4;

/// A directory's type with no end, which the macros do not take.
#[inline(always)]
pub(super) fn new_type(
    recorder: &'static tk_recorder,
    layout: &'static Layout,
    declared: Declared,
) -> tk_event_type {
    tk_event_type {
        recorder,
        layout,
        format: Format::counting(layout.field_count() as u8),
        path: to_directory(layout, &declared),
        shape: Shape::NONE,
        end: core::ptr::null(),
        declared,
    }
}

/// There is a copy of each quick way for each small size, with its loop unrolled.
macro_rules! by_size {
    ($size:expr, $path:ident $(, $more:literal)?) => {
        match $size {
            0 => $path::<0 $(, $more)?>,
            1 => $path::<1 $(, $more)?>,
            2 => $path::<2 $(, $more)?>,
            3 => $path::<3 $(, $more)?>,
            4 => $path::<4 $(, $more)?>,
            _ => $path::<ANY $(, $more)?>,
        }
    };
}

#[inline(always)]
fn to_directory(layout: &Layout, declared: &Declared) -> Path {
    match () {
        _ if declared.stack_fields != 0 => with_stacks,
        _ if !layout.is_plain() => any,
        _ if declared.code_fields == 0 => by_size!(layout.plain_words(), plain_to_directory, false),
        _ => by_size!(layout.plain_words(), plain_to_directory, true),
    }
}

pub(super) fn to_ring(recorder: &tk_recorder, format: &Format) -> Path {
    match &recorder.0 {
        Target::Ring(ring) if ring.hooks.is_bare && format.is_short() => {
            by_size!(if format.is_narrow() { format.field_count() } else { ANY }, short_to_bare_ring)
        }
        _ => any_to_ring,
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

unsafe extern "C" fn any_to_ring(known: &tk_event_type, values: *const u64) -> tk_status {
    let Target::Ring(ring) = &known.recorder.0 else { return TK_DROPPED };
    // SAFETY: the caller's promises.
    unsafe {
        match known.format.is_short() {
            true => ring.record_numbers(&known.format, values),
            false => ring.record_any(&known.format, values),
        }
    }
}

unsafe extern "C" fn short_to_bare_ring<const COUNT: usize>(
    known: &tk_event_type,
    values: *const u64,
) -> tk_status {
    let Target::Ring(ring) = &known.recorder.0 else { return TK_DROPPED };
    let format = if COUNT == ANY { &known.format } else { &known.format.narrow(COUNT) };
    // SAFETY: the caller's promises.
    unsafe { ring.record_bare(format, values) }
}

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

unsafe extern "C" fn with_stacks(known: &tk_event_type, values: *const u64) -> tk_status {
    // SAFETY: the caller's promises.
    unsafe { any_at(known, values, None) }
}

/// Puts the id of each stack in the place of its address.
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

#[inline(always)]
unsafe fn put(
    known: &tk_event_type,
    values: *const u64,
    time_ns: Option<u64>,
    stacks: &[Stack<'_>],
) -> tk_status {
    let (Target::Directory(directory), layout) = (&known.recorder.0, known.layout) else { return TK_DROPPED };
    // SAFETY: the caller's promise.
    let values = unsafe { core::slice::from_raw_parts(values, layout.field_count()) };
    let text_of = move |field: usize| {
        let start = values.get(field).map_or(0, |&value| value as usize) as *const c_char;
        // SAFETY: the caller's promise.
        unsafe { arguments::text_up_to(start, LONG_TEXT_LIMIT + 1) }.unwrap_or(b"(null)")
    };
    let mut texts = heapless::Vec::<&[u8], MAX_TEXTS>::new();
    layout.text_positions().for_each(|field| _ = texts.push(text_of(field)));
    let draft = &layout.draft(values, &mut texts);
    let whole_text = &|position| layout.text_positions().nth(position).map(text_of);
    status(directory.record(&tracekit_host::recorder::Event {
        draft,
        declared: &known.declared,
        values,
        whole_text,
        stacks,
        time_ns,
    }))
}
