//! Fills in the events that a decoder or reader gives out.

use super::{TK_RASTRO_G1, TK_RASTRO_G2, tk_event, tk_field, tk_field_value};
use tracekit_core::memory::{Heap, List};
use tracekit_core::rastro::{Fields, Generation, Origin};
use tracekit_core::{Cause, Event};

pub const BLANK_EVENT: tk_event = tk_event {
    ticks: 0,
    ticks_per_second: 0,
    id1: 0,
    id2: 0,
    r#type: 0,
    generation: 0,
    fields: core::ptr::null(),
    field_count: 0,
    host: core::ptr::null(),
    input: 0,
};
const BLANK_FIELD: tk_field = tk_field { kind: 0, reserved: 0, value: tk_field_value { u64: 0 } };

/// Room for as many fields as the original writers allow in an event, and `more`.
pub fn fields(heap: Heap, more: usize) -> Result<List<tk_field>, Cause> {
    List::filled(heap, 100 + more, BLANK_FIELD)
}

#[cold]
pub fn make_room(fields: &mut List<tk_field>, count: usize) -> Result<(), Cause> {
    fields.grow_to(count, BLANK_FIELD)
}

impl tk_event {
    #[inline(always)]
    pub(crate) fn set_origin(&mut self, input: usize, origin: &Origin) {
        (self.id1, self.id2, self.host) = (origin.id1, origin.id2, origin.host().as_ptr().cast());
        self.generation = if origin.generation == Generation::G1 { TK_RASTRO_G1 } else { TK_RASTRO_G2 };
        self.input = input;
    }

    /// Puts the fields at the front of `room` and returns their count, unless they do not fit.
    #[inline(always)]
    pub(crate) fn set(&mut self, event: &Event<'_>, room: &mut [tk_field]) -> Option<usize> {
        (self.ticks, self.ticks_per_second, self.r#type) =
            (event.ticks, event.ticks_per_second, event.kind.into());
        (self.field_count, self.fields) = (put_fields(&event.fields, room)?, room.as_ptr());
        Some(self.field_count)
    }
}

/// Puts them at the front of `room` and returns their count, unless they do not fit.
#[inline(always)]
pub fn put_fields(values: &Fields<'_>, room: &mut [tk_field]) -> Option<usize> {
    match put_integers(values, room) {
        Some(count) => Some(count),
        None => set_any_fields(values.clone(), room),
    }
}

/// Likewise, if they are a few unsigned integers.
#[inline(always)]
pub fn put_integers(values: &Fields<'_>, room: &mut [tk_field]) -> Option<usize> {
    let fields = room.first_chunk_mut::<4>()?;
    values.small_integers(|position, width, number| {
        if let Some(field) = fields.get_mut(position) {
            (field.kind, field.value.u64) = (width.into(), number);
        }
    })
}

#[cold]
#[inline(never)]
fn set_any_fields(mut values: Fields<'_>, room: &mut [tk_field]) -> Option<usize> {
    values.try_fold(0, |count, value| room.get_mut(count).map(|field| field.set(value)).map(|()| count + 1))
}
