//! A short way to read the usual event: one with a name, whose fields are numbers and whole texts.
//!
//! Such types are numbered across all inputs, so that a reader can keep in a list whatever it makes of each.

use super::decoded::{Emitter, Name};
use crate::memory::{Heap, List, Map};
use crate::rastro::{Fields, wire};
use crate::recorder::{EventKind, FieldKind, MAX_FIELDS};
use crate::{Cause, Value};

/// Room for an event's values.
pub type Values<'a> = [Value<'a>; MAX_FIELDS];

/// An event whose values are in the room that the caller gave.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct PlainEvent {
    /// As in its [`Emitter`].
    pub input: usize,
    /// Likewise.
    pub has_given_time: bool,
    /// The same for all events with one name, kind and list of fields. These count from 0.
    pub type_number: usize,
    /// Never empty.
    pub name: Name,
    /// How it is drawn.
    pub kind: EventKind,
    /// Whether it is the end of a span or a flow.
    pub is_end: bool,
    /// How many values it has.
    pub count: usize,
}

struct PlainType {
    name: Name,
    kind: EventKind,
    is_end: bool,
    fields: heapless::Vec<(Name, FieldKind), MAX_FIELDS>,
    /// In stored order.
    slots: heapless::Vec<Slot, MAX_FIELDS>,
}

#[derive(Clone, Copy)]
struct Slot {
    /// In declared order.
    position: u8,
    stored_kind: u8,
    is_signed: bool,
}

/// The number of the plain type for each of one input's types.
pub(super) struct Numbers(List<u32>);

/// No event has matched its declaration yet.
const UNKNOWN: u32 = u32::MAX;
const NOT_PLAIN: u32 = u32::MAX - 1;

impl Numbers {
    pub fn new(heap: Heap) -> Self {
        Self(List::new(heap))
    }

    /// One that no plain type has, unless it is one.
    #[inline(always)]
    pub fn get(&self, kind: u16) -> usize {
        self.0.get(usize::from(kind)).copied().unwrap_or(UNKNOWN) as usize
    }

    pub fn is_known(&self, kind: u16) -> bool {
        self.get(kind) != UNKNOWN as usize
    }

    pub fn set(&mut self, kind: u16, number: Option<u32>) -> Result<(), Cause> {
        while self.0.len() <= usize::from(kind) {
            self.0.push(UNKNOWN)?;
        }
        self.0.get_mut(usize::from(kind)).into_iter().for_each(|place| *place = number.unwrap_or(NOT_PLAIN));
        Ok(())
    }

    /// For a type whose declaration may have changed, and for its end.
    pub fn forget(&mut self, kind: u16) {
        for own in [kind, kind.wrapping_add(1)] {
            self.0.get_mut(usize::from(own)).into_iter().for_each(|place| *place = UNKNOWN);
        }
    }
}

type Key = (Name, u32, bool, [Option<(Name, u32)>; MAX_FIELDS]);

pub(super) struct PlainTypes {
    types: List<PlainType>,
    numbers: Map<Key, u32>,
}

impl PlainTypes {
    pub fn new(heap: Heap) -> Self {
        Self { types: List::new(heap), numbers: Map::new(heap) }
    }

    /// `None` if it has an address.
    #[cold]
    pub fn number_of(
        &mut self,
        (name, kind, is_end): (Name, EventKind, bool),
        declared: &[(Name, FieldKind, Value<'_>)],
    ) -> Result<Option<u32>, Cause> {
        let (mut fields, mut slots, mut key) =
            (heapless::Vec::new(), heapless::Vec::new(), [None; MAX_FIELDS]);
        for (&(name, kind, _), place) in declared.iter().zip(&mut key) {
            if matches!(kind, FieldKind::Pointer | FieldKind::Code | FieldKind::Stack) {
                return Ok(None);
            }
            _ = fields.push((name, kind));
            *place = Some((name, kind as u32));
        }
        for stored in wire::STORED_ORDER {
            for (position, &(_, kind, _)) in
                (0..).zip(declared).filter(|(_, field)| field.1.stored() == stored)
            {
                let is_signed =
                    matches!(kind, FieldKind::I8 | FieldKind::I16 | FieldKind::I32 | FieldKind::I64);
                _ = slots.push(Slot { position, stored_kind: stored as u8, is_signed });
            }
        }
        let add = || {
            let number = self.types.next_index()?;
            self.types.push(PlainType { name, kind, is_end, fields, slots }).map(|()| number)
        };
        self.numbers.get_or_try((name, kind as u32, is_end, key), add).map(Some)
    }

    pub fn fields(&self, type_number: usize) -> &[(Name, FieldKind)] {
        self.types.get(type_number).map_or(&[], |of| &of.fields)
    }

    /// `None` unless the fields are stored as a recorder stores this type's.
    #[inline(always)]
    pub fn read<'a>(
        &self,
        (emitter, type_number): (&Emitter, usize),
        mut stored: Fields<'a>,
        values: &mut Values<'a>,
    ) -> Option<PlainEvent> {
        let &PlainType { name, kind, is_end, ref slots, .. } = self.types.get(type_number)?;
        for slot in slots {
            let kind = stored.next_kind().filter(|&kind| kind == u32::from(slot.stored_kind))?;
            let place = values.get_mut(usize::from(slot.position))?;
            match kind {
                wire::U32 if !slot.is_signed => *place = stored.value_of(wire::U32)?,
                wire::U64 if !slot.is_signed => *place = stored.value_of(wire::U64)?,
                wire::TEXT => *place = stored.value_of(wire::TEXT)?,
                _ => *place = signed_if(slot.is_signed, stored.value_of(kind)?),
            }
        }
        let &Emitter { input, has_given_time, .. } = emitter;
        let event = PlainEvent { input, has_given_time, type_number, name, kind, is_end, count: slots.len() };
        stored.is_empty().then_some(event)
    }
}

#[inline(always)]
fn signed_if(is_signed: bool, value: Value<'_>) -> Value<'_> {
    match value {
        Value::U8(bits) if is_signed => Value::I64(bits.cast_signed().into()),
        Value::U16(bits) if is_signed => Value::I64(bits.cast_signed().into()),
        Value::U32(bits) if is_signed => Value::I64(bits.cast_signed().into()),
        Value::U64(bits) if is_signed => Value::I64(bits.cast_signed()),
        _ => value,
    }
}
