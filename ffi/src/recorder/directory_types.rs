//! A directory's types of event: from C's declaration to the catalog and a handle.

use super::handle::{tk_event_type, tk_recorder};
use super::paths::{MAX_STACKS, new_type};
use super::schema::{tk_declaration, tk_declared_field};
use super::shape::Shape;
use crate::arguments::{self, BAD_ARGUMENT, slice};
use crate::status::{Status, TK_DROPPED};
use tracekit_core::recorder::{Declaration, EventKind, Field, FieldKind, Layout, MAX_FIELDS};
use tracekit_host::memory::permanent;
use tracekit_host::recorder::Directory;

/// cbindgen:ignore
type Fields<'a> = heapless::Vec<Field<'a>, MAX_FIELDS>;

/// A handle, and the layout that it points to.
#[repr(C, align(8))]
struct Kept(tk_event_type, Layout);

/// Returns the declaration's handle, which leads to that of any end.
///
/// # Safety
/// The header's contract for a declaration.
pub(super) unsafe fn declare(
    recorder: &'static tk_recorder,
    directory: &Directory,
    given: &tk_declaration,
) -> Result<*const tk_event_type, Status> {
    let kind = EventKind::from_number(given.meaning).ok_or(BAD_ARGUMENT)?;
    // SAFETY: the caller's promise.
    let (name, fields, end_fields) = unsafe {
        (
            arguments::name(given.name),
            read_fields(given.fields, given.field_count).ok_or(BAD_ARGUMENT)?,
            read_fields(given.end_fields, given.end_field_count).ok_or(BAD_ARGUMENT)?,
        )
    };
    let end_fields = match fields.get(..1) {
        Some(first) if kind == EventKind::Flow && end_fields.is_empty() => first,
        _ => &end_fields,
    };
    let declaration = Declaration { kind, name, number: given.number, fields: [&fields, end_fields] };
    let declared = directory.declare(&declaration).ok_or(Status(TK_DROPPED))??;

    let count = 1 + usize::from(kind.has_end());
    let (places, mut newest) = (permanent::<Kept>(count)?.as_mut_ptr().cast::<Kept>(), core::ptr::null());
    for (position, fields) in declaration.fields.iter().enumerate().take(count).rev() {
        let mut shape = Shape::EMPTY;
        fields.iter().enumerate().for_each(|(position, field)| shape.push(position, field.kind));
        // SAFETY: the places are new, and are never freed.
        unsafe {
            let (handle, layout) = (&raw mut (*places.add(position)).0, &raw mut (*places.add(position)).1);
            layout.write(Layout::of(declared.number + position as u16, fields));
            handle.write(tk_event_type {
                shape,
                end: newest,
                ..new_type(recorder, &*layout, declared.with_fields(fields))
            });
            newest = handle;
        }
    }
    Ok(newest)
}

/// A type that stands for one that found no room.
pub(super) fn undeclared(recorder: &'static tk_recorder) -> Option<*const tk_event_type> {
    let place = permanent::<tk_event_type>(1).ok()?.as_mut_ptr().cast();
    // SAFETY: the place is new, and is never freed.
    unsafe { tk_event_type::write_undeclared(recorder, place) };
    Some(place)
}

unsafe fn read_fields<'a>(given: *const tk_declared_field, count: usize) -> Option<Fields<'a>> {
    let mut fields = Fields::new();
    // SAFETY: the header's contract.
    for given in unsafe { slice(given, count) }.ok().filter(|_| count <= MAX_FIELDS)? {
        let kind = FieldKind::from_number(given.kind.try_into().ok()?)?;
        // SAFETY: the header's contract.
        fields.push(Field { kind, name: unsafe { arguments::text(given.name) }.ok()? }).ok()?;
    }
    (fields.iter().filter(|field| field.kind == FieldKind::Stack).count() <= MAX_STACKS).then_some(fields)
}
