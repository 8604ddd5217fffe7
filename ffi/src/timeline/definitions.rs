//! A timeline's types, values and lists of extra fields.

use super::calls::Call;
use super::{
    TK_TIMELINE_NO_COLOR, tk_timeline, tk_timeline_extras, tk_timeline_fields, tk_timeline_type,
    tk_timeline_value, with_extras,
};
use crate::arguments::{BAD_ARGUMENT, exclusive, output, slice, text};
use crate::status::{Status, status_of, tk_status};
use core::ffi::c_char;
use tracekit_core::timeline::{Color, Extras, MAX_EXTRA_FIELDS, TypeId, TypeKind};

/// A type of container, such as "Thread", whose instances live in containers of type `parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_define_container_type(
    timeline: *mut tk_timeline,
    parent: tk_timeline_type,
    name: *const c_char,
    r#type: *mut tk_timeline_type,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { define_type(timeline, parent, TypeKind::Container, name, r#type) })
}

/// A stack of states on each container of type `parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_define_state_type(
    timeline: *mut tk_timeline,
    parent: tk_timeline_type,
    name: *const c_char,
    r#type: *mut tk_timeline_type,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { define_type(timeline, parent, TypeKind::State, name, r#type) })
}

/// Instants on each container of type `parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_define_event_type(
    timeline: *mut tk_timeline,
    parent: tk_timeline_type,
    name: *const c_char,
    r#type: *mut tk_timeline_type,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe { define_type(timeline, parent, TypeKind::Event, name, r#type) })
}

/// A number, starting at zero, on each container of type `parent`, which cannot be TK_TIMELINE_ROOT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_define_variable_type(
    timeline: *mut tk_timeline,
    parent: tk_timeline_type,
    name: *const c_char,
    color: u32,
    r#type: *mut tk_timeline_type,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        define_type(timeline, parent, TypeKind::Variable(color_from(color)?), name, r#type)
    })
}

/// Arrows between containers of the types `from` and `to`, both at or below `parent`, and not TK_TIMELINE_ROOT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_define_link_type(
    timeline: *mut tk_timeline,
    parent: tk_timeline_type,
    from: tk_timeline_type,
    to: tk_timeline_type,
    name: *const c_char,
    r#type: *mut tk_timeline_type,
) -> tk_status {
    let kind = TypeKind::Link { from: TypeId(from), to: TypeId(to) };
    // SAFETY: the header's contract.
    status_of(|| unsafe { define_type(timeline, parent, kind, name, r#type) })
}

/// A value of a state, event or link type. ViTE takes a colour or extra fields only for states.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_define_value(
    timeline: *mut tk_timeline,
    r#type: tk_timeline_type,
    name: *const c_char,
    color: u32,
    extras: *const tk_timeline_extras,
    value: *mut tk_timeline_value,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let (value, name, color) = (output(value)?, text(name)?, color_from(color)?);
        value
            .write(with_extras(timeline, extras, || Call::DefineValue { of: TypeId(r#type), name, color })?
                as u32);
        Ok(())
    })
}

/// A list of 1 to 12 extra fields, for use on any record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_define_fields(
    timeline: *mut tk_timeline,
    names: *const *const c_char,
    count: usize,
    list: *mut tk_timeline_fields,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let mut texts = heapless::Vec::<_, MAX_EXTRA_FIELDS>::new();
        for &name in slice(names, count)? {
            texts.push(text(name)?).map_err(|_| BAD_ARGUMENT)?;
        }
        output(list)?.write(exclusive(timeline)?.0.call(|| Call::DefineFields { names: &texts }, Extras::NONE)? as u32);
        Ok(())
    })
}

unsafe fn define_type(
    timeline: *mut tk_timeline,
    parent: tk_timeline_type,
    kind: TypeKind,
    name: *const c_char,
    id: *mut tk_timeline_type,
) -> Result<(), Status> {
    // SAFETY: the header's contract.
    let (timeline, name, id) = unsafe { (exclusive(timeline)?, text(name)?, output(id)?) };
    id.write(
        timeline.0.call(|| Call::DefineType { parent: TypeId(parent), kind, name }, Extras::NONE)? as u32
    );
    Ok(())
}

fn color_from(color: u32) -> Result<Option<Color>, Status> {
    match color.to_be_bytes() {
        [0, red, green, blue] => Ok(Some([red, green, blue])),
        _ if color == TK_TIMELINE_NO_COLOR => Ok(None),
        _ => Err(BAD_ARGUMENT),
    }
}
