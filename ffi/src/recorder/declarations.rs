//! Declaring types of event.

use super::handle::{Target, tk_event_type, tk_recorder};
use super::paths::new_type;
use super::shape::Shape;
use crate::arguments::{self, BAD_ARGUMENT, output, shared, slice};
use crate::status::{status_of, tk_status};
use core::ffi::c_char;
use tracekit_core::Cause;
use tracekit_core::recorder::{
    Catalog, Declaration, Declared, EventKind, Field, FieldKind, Layout, MAX_FIELDS, Word,
};

/// Kinds that only declared fields have, besides TK_U8 to TK_TEXT.
pub const TK_I8: u32 = 20;
pub const TK_I16: u32 = 21;
pub const TK_I32: u32 = 22;
/// An address, shown in hex.
pub const TK_POINTER: u32 = 23;
/// An address that `--symbols` turns into a name.
pub const TK_CODE: u32 = 24;
/// A call stack, given as the address of uint64_t entries that end in a zero, as tk_unwind writes them. Each file stores
/// a stack only once. An event may have up to four, and only in a directory.
pub const TK_STACK: u32 = 25;

/// A moment.
pub const TK_EVENT_INSTANT: u32 = 1;
/// From tk_record to tk_record_end on the same thread or task. Spans nest.
pub const TK_EVENT_SPAN: u32 = 2;
/// Each number in it is a curve of its process.
pub const TK_EVENT_COUNTER: u32 = 3;
/// An arrow from tk_record to the tk_record_end in the same process whose first value, an integer or
/// address, is the same.
pub const TK_EVENT_FLOW: u32 = 4;

#[repr(C)]
pub struct tk_declared_field {
    /// TK_U8 to TK_STACK.
    pub kind: usize,
    pub name: *const c_char,
}

/// Names are copied. One of more than 99 bytes is cut, and ends in `...`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_declaration {
    pub size: usize,
    /// With NULL, each instant or span is named by its first value.
    pub name: *const c_char,
    /// Up to 12, of which up to 8 are texts.
    pub fields: *const tk_declared_field,
    pub field_count: usize,
    /// Likewise for the end of a span or flow. A flow's are by default its first field.
    pub end_fields: *const tk_declared_field,
    pub end_field_count: usize,
    /// TK_EVENT_INSTANT, TK_EVENT_SPAN, TK_EVENT_COUNTER or TK_EVENT_FLOW.
    pub meaning: u32,
    /// Its rastro type, 1 to 16351; by default, one above the highest so far. An end has the next.
    pub number: u32,
}

/// Declares a type of event. TK_FULL says that there is no room for it. Threads and signals: as for
/// recording. It takes a ring's critical section for much longer than an event does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_declare(
    recorder: *mut tk_recorder,
    declaration: *const tk_declaration,
    r#type: *mut *const tk_event_type,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (recorder, handle) = unsafe { (shared(recorder)?, output(r#type)?) };
        let (mut fields, mut end_fields) = (Fields::new(), Fields::new());
        // SAFETY: the header's contract.
        let (kind, name, number) = unsafe {
            let given = &arguments::required_options(declaration)?;
            let kind = EventKind::from_number(given.meaning).ok_or(BAD_ARGUMENT)?;
            read_fields(given.fields, given.field_count, &mut fields).ok_or(BAD_ARGUMENT)?;
            read_fields(given.end_fields, given.end_field_count, &mut end_fields).ok_or(BAD_ARGUMENT)?;
            (kind, arguments::text(given.name).unwrap_or_default(), given.number)
        };
        let end_fields = match fields.get(..1) {
            Some(first) if kind == EventKind::Flow && end_fields.is_empty() => first,
            _ => &end_fields,
        };
        let declaration = Declaration { kind, name, number, fields: [&fields, end_fields] };
        #[cfg(feature = "hosted")]
        for fields in declaration.fields {
            let limit = if let Target::Directory(_) = recorder.0 { super::paths::MAX_STACKS } else { 0 };
            if fields.iter().filter(|field| field.kind == FieldKind::Stack).count() > limit {
                return Err(BAD_ARGUMENT);
            }
        }
        handle.write(match &recorder.0 {
            Target::Ring(ring) => ring.edit(
                #[inline(always)]
                |catalog| add_to_ring(recorder, catalog, &declaration),
            )?,
            #[cfg(feature = "hosted")]
            Target::Directory(directory) => {
                let closed = crate::status::Status(crate::status::TK_DROPPED);
                let declared = directory.declare(&declaration).ok_or(closed)??;
                let places = tracekit_host::memory::permanent::<Kept>(type_count(&declaration))?;
                // SAFETY: the places are new, and are never freed.
                unsafe { write_types(recorder, &declaration, &declared, places.as_mut_ptr().cast()) }
            }
        });
        Ok(())
    })
}

/// cbindgen:ignore
type Fields<'a> = heapless::Vec<Field<'a>, MAX_FIELDS>;

#[inline(never)]
unsafe fn read_fields(given: *const tk_declared_field, count: usize, fields: &mut Fields<'_>) -> Option<()> {
    // SAFETY: the header's contract.
    for given in unsafe { slice(given, count) }.ok().filter(|_| count <= MAX_FIELDS)? {
        let kind = FieldKind::from_number(given.kind.try_into().ok()?)
            .filter(|&kind| cfg!(feature = "hosted") || kind != FieldKind::Stack)?;
        // SAFETY: the header's contract.
        fields.push(Field { kind, name: unsafe { arguments::text(given.name) }.ok()? }).ok()?;
    }
    Some(())
}

/// A handle, and the layout that it points to.
#[repr(C, align(8))]
struct Kept(tk_event_type, Layout);

fn type_count(declaration: &Declaration<'_>) -> usize {
    1 + usize::from(declaration.kind.has_end())
}

/// The handles live at the end of the catalog's memory.
fn add_to_ring(
    recorder: &'static tk_recorder,
    catalog: &Catalog<'static>,
    declaration: &Declaration<'_>,
) -> Result<*const tk_event_type, Cause> {
    let words = type_count(declaration) * size_of::<Kept>() / size_of::<Word>();
    let places = catalog.set_aside(words)?.as_ptr().cast::<Kept>().cast_mut();
    let number = catalog.declare(declaration).inspect_err(|_| catalog.take_back(words))?;
    // SAFETY: nothing else uses these words, and a catalog's memory ends on a multiple of 8 bytes.
    Ok(unsafe { write_types(recorder, declaration, &Declared { number, ..Declared::NOWHERE }, places) })
}

/// Writes the handle of the declaration and that of any end, and returns the first.
///
/// # Safety
/// `places` has room for them, for as long as they are used.
unsafe fn write_types(
    recorder: &'static tk_recorder,
    declaration: &Declaration<'_>,
    declared: &Declared,
    places: *mut Kept,
) -> *const tk_event_type {
    let mut newest = core::ptr::null();
    for (position, fields) in declaration.fields.iter().enumerate().take(type_count(declaration)).rev() {
        // SAFETY: the caller's promise.
        unsafe {
            let (handle, layout) = (&raw mut (*places.add(position)).0, &raw mut (*places.add(position)).1);
            layout.write(Layout::of(declared.number + position as u16, fields));
            handle.write(tk_event_type {
                shape: Shape::of(fields),
                end: newest,
                ..new_type(recorder, &*layout, declared.with_fields(fields))
            });
            newest = handle;
        }
    }
    newest
}
