//! A ring's types of event: from C's declaration to the catalog and a handle.

use super::handle::{tk_event_type, tk_recorder};
use super::ring_recorder::{HandleRoom, RingRecorder};
use super::schema::{tk_declaration, tk_declared_field};
use super::shape::Shape;
use crate::arguments::{self, BAD_ARGUMENT, shared, succeeded};
use crate::status::{Status, TK_OK};
use tracekit_core::recorder::{Description, EventKind, FieldKind, Format, MAX_FIELDS};

impl tk_event_type {
    /// A ring's, with no end.
    #[inline(always)]
    pub(super) fn of_ring(recorder: &'static tk_recorder, format: Format, shape: Shape) -> Self {
        Self {
            recorder,
            format,
            shape,
            end: core::ptr::null(),
            #[cfg(feature = "hosted")]
            path: super::paths::to_ring(recorder, &format),
            #[cfg(feature = "hosted")]
            layout: &tracekit_core::recorder::vocabulary::END_LAYOUT,
            #[cfg(feature = "hosted")]
            declared: tracekit_core::recorder::Declared::NOWHERE,
        }
    }

    /// Makes, in `place`, the type that stands for those that found no room. It takes no values, and is its own end.
    #[inline(always)]
    pub(super) unsafe fn write_undeclared(recorder: &'static tk_recorder, place: *mut Self) {
        // SAFETY: the caller's promise that the place is free, and stays.
        unsafe {
            place
                .write(Self { end: place, ..Self::of_ring(recorder, Format::counting(u8::MAX), Shape::NONE) })
        }
    }
}

/// The fields of a declaration's start or of its end, and what they make.
struct Side<'a> {
    fields: &'a [tk_declared_field],
    format: Format,
    shape: Shape,
}

impl Side<'_> {
    const EMPTY: Self = Self { fields: &[], format: Format::EMPTY, shape: Shape::EMPTY };

    /// `None` unless the fields are valid in a ring.
    #[inline(never)]
    unsafe fn read(&mut self, fields: *const tk_declared_field, count: usize) -> Option<()> {
        *self = Self::EMPTY;
        if count > 0 {
            // SAFETY: the header's contract.
            self.fields = unsafe {
                core::slice::from_raw_parts(
                    shared(fields).ok().filter(|_| count <= MAX_FIELDS).and(Some(fields))?,
                    count,
                )
            };
        }
        for field in self.fields {
            let kind = FieldKind::from_number(field.kind.try_into().ok()?)?;
            if kind == FieldKind::Stack || field.name.is_null() {
                return None;
            }
            self.shape.push(self.format.field_count(), kind);
            self.format.push(kind);
        }
        Some(())
    }
}

/// Returns the declaration's handle, which leads to that of any end. They live at the end of the catalog's memory.
///
/// # Safety
/// The header's contract for a declaration.
#[inline(always)]
pub(super) unsafe fn declare(
    recorder: &'static tk_recorder,
    ring: &RingRecorder,
    given: &tk_declaration,
) -> Result<*const tk_event_type, Status> {
    let kind = EventKind::from_number(given.meaning).ok_or(BAD_ARGUMENT)?;
    let mut sides = [Side::EMPTY, Side::EMPTY];
    // SAFETY: the caller's promise.
    let name = unsafe {
        let is_default = kind == EventKind::Flow && given.end_field_count == 0;
        let end = if is_default {
            (given.fields, given.field_count.min(1))
        } else {
            (given.end_fields, given.end_field_count)
        };
        sides[0].read(given.fields, given.field_count).ok_or(BAD_ARGUMENT)?;
        sides[1].read(end.0, end.1).ok_or(BAD_ARGUMENT)?;
        arguments::name(given.name)
    };
    if !Format::can_declare(kind, !name.is_empty(), [&sides[0].format, &sides[1].format]) {
        return Err(BAD_ARGUMENT);
    }
    let (counts, count) = ([sides[0].fields.len(), sides[1].fields.len()], 1 + usize::from(kind.has_end()));
    let (sides, mut handles) =
        (sides.get(..count).unwrap_or_default(), core::ptr::null_mut::<tk_event_type>());

    let mut number = 0;
    succeeded(ring.edit(
        #[inline(always)]
        |ring| {
            let is_used = || {
                let older = ring.set_aside();
                // SAFETY: only handles are set aside.
                let older: &[tk_event_type] = unsafe {
                    core::slice::from_raw_parts(older.cast(), older.len() / size_of::<tk_event_type>())
                };
                older.iter().any(|handle| handle.format.number().wrapping_sub(given.number) < count as u32)
            };
            number = match ring.reserve_types(
                (given.number, count as u32),
                count * size_of::<tk_event_type>(),
                is_used,
            ) {
                Ok(number) => number,
                Err(cause) => return Status::of_recorder(cause).0,
            };
            handles = ring.set_aside().cast();
            for (position, side) in sides.iter().enumerate() {
                let handle = tk_event_type::of_ring(
                    recorder,
                    side.format.numbered(number + position as u32),
                    side.shape,
                );
                let end = if position + 1 < count {
                    handles.wrapping_add(1).cast_const()
                } else {
                    core::ptr::null()
                };
                // SAFETY: these bytes have just been set aside, and nothing else uses them.
                unsafe { handles.add(position).write(tk_event_type { end, ..handle }) };
            }
            TK_OK
        },
    ))?;

    let mut description = Description::default();
    description.declaration(number, given.meaning, counts, name);
    succeeded(ring.describe(&description))?;
    for side in sides {
        for (position, field) in side.fields.iter().enumerate() {
            // SAFETY: the caller's promise.
            description.field(number, position, field.kind as u32, unsafe { arguments::name(field.name) });
            succeeded(ring.describe(&description))?;
        }
        number += 1;
    }
    Ok(handles)
}

/// The type that stands for those that found no room.
#[inline(always)]
pub(super) fn undeclared(
    recorder: &'static tk_recorder,
    ring: &RingRecorder,
) -> Option<*const tk_event_type> {
    const { assert!(size_of::<tk_event_type>() <= size_of::<HandleRoom>()) };
    let place = ring.undeclared.get().cast::<tk_event_type>();
    let made = ring.edit(|_| {
        // SAFETY: the place is zeros until this has written it, and nobody has it before that.
        unsafe {
            if (&raw const (*place).end).read().is_null() {
                tk_event_type::write_undeclared(recorder, place);
            }
        }
        TK_OK
    });
    (made == TK_OK).then_some(place)
}
