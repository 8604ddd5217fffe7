//! What happens on a timeline: containers, states, events, variables and links.

use super::calls::Call;
use super::{
    plain, record, tk_timeline, tk_timeline_container, tk_timeline_extras, tk_timeline_link,
    tk_timeline_type, tk_timeline_value, with_extras,
};
use crate::arguments::{output, text};
use crate::status::{status_of, tk_status};
use core::ffi::c_char;
use tracekit_core::timeline::{ContainerId, LinkId, TypeId, ValueId, VariableChange};

const fn id(container: tk_timeline_container) -> ContainerId {
    ContainerId::from_bits(container)
}

/// Creates a container in `parent`, whose type must be the one that `type` was defined in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_create_container(
    timeline: *mut tk_timeline,
    time: u64,
    parent: tk_timeline_container,
    r#type: tk_timeline_type,
    name: *const c_char,
    extras: *const tk_timeline_extras,
    container: *mut tk_timeline_container,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let (container, name) = (output(container)?, text(name)?);
        let call = move || Call::CreateContainer { time, parent: id(parent), of: TypeId(r#type), name };
        container.write(with_extras(timeline, extras, call)?);
        Ok(())
    })
}

/// Destroys a container and all in it, closing their states and links.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_destroy_container(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { plain(timeline, move || Call::DestroyContainer { time, container: id(container) }) }
}

/// Opens a state on top of those that are open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_push_state(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    value: tk_timeline_value,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        record(timeline, extras, move || Call::PushState { time, on: id(container), value: ValueId(value) })
    }
}

/// Closes the newest open state of this type, or returns TK_EMPTY_STACK.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_pop_state(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    r#type: tk_timeline_type,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        record(timeline, extras, move || Call::PopState { time, on: id(container), of: TypeId(r#type) })
    }
}

/// Closes all open states of the value's type, and opens this one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_set_state(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    value: tk_timeline_value,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        record(timeline, extras, move || Call::SetState { time, on: id(container), value: ValueId(value) })
    }
}

/// Closes all open states of this type. ViTE 1.2 draws this right, but warns of an unknown event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_reset_state(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    r#type: tk_timeline_type,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { plain(timeline, move || Call::ResetState { time, on: id(container), of: TypeId(r#type) }) }
}

/// Marks an instant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_event(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    value: tk_timeline_value,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        record(timeline, extras, move || Call::Event { time, on: id(container), value: ValueId(value) })
    }
}

/// Sets a variable to a finite amount.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_set_variable(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    r#type: tk_timeline_type,
    amount: f64,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        change_variable(timeline, time, (id(container), TypeId(r#type)), VariableChange::Set, amount, extras)
    }
}

/// Adds to a variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_add_variable(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    r#type: tk_timeline_type,
    amount: f64,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        change_variable(timeline, time, (id(container), TypeId(r#type)), VariableChange::Add, amount, extras)
    }
}

/// Subtracts from a variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_sub_variable(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    r#type: tk_timeline_type,
    amount: f64,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        change_variable(
            timeline,
            time,
            (id(container), TypeId(r#type)),
            VariableChange::Subtract,
            amount,
            extras,
        )
    }
}

/// Starts a link at `from`. It lives in `container`, which holds both its ends. One that is never ended
/// points to a container named "(unknown)". Allocates only past 256 open links.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_start_link(
    timeline: *mut tk_timeline,
    time: u64,
    container: tk_timeline_container,
    value: tk_timeline_value,
    from: tk_timeline_container,
    extras: *const tk_timeline_extras,
    link: *mut tk_timeline_link,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let call =
            move || Call::StartLink { time, within: id(container), from: id(from), value: ValueId(value) };
        output(link)?.write(with_extras(timeline, extras, call)?);
        Ok(())
    })
}

/// Ends a link at `to`. Links of one type and container end in time order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_timeline_end_link(
    timeline: *mut tk_timeline,
    time: u64,
    link: tk_timeline_link,
    to: tk_timeline_container,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        record(timeline, extras, move || Call::EndLink { time, link: LinkId::from_bits(link), to: id(to) })
    }
}

unsafe fn change_variable(
    timeline: *mut tk_timeline,
    time: u64,
    (on, of): (ContainerId, TypeId),
    change: VariableChange,
    amount: f64,
    extras: *const tk_timeline_extras,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe { record(timeline, extras, move || Call::Variable { time, on, of, change, amount }) }
}
