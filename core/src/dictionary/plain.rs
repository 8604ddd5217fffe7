//! A short way to read the usual event: one with a name, whose fields are numbers and whole texts.
//!
//! Such types are numbered across all inputs, so that a reader can keep in a list whatever it makes of each.

use super::decoded::Name;
use crate::memory::{Heap, List, Map};
use crate::rastro::parser::fixed_size;
use crate::rastro::{Fields, signature_of, wire};
use crate::recorder::{EventKind, FieldKind, MAX_FIELDS};
use crate::{Cause, Value};

/// An event's values, in declared order.
pub type Values<'a> = heapless::Vec<Value<'a>, MAX_FIELDS>;

/// What all events with one name, kind and list of fields share.
pub struct PlainType {
    /// These count from 0.
    pub number: usize,
    /// Never empty.
    pub name: Name,
    /// How it is drawn.
    pub kind: EventKind,
    /// Whether it is the end of a span or a flow.
    pub is_end: bool,
    /// In declared order.
    pub fields: heapless::Vec<(Name, FieldKind), MAX_FIELDS>,
    /// Likewise.
    slots: heapless::Vec<Slot, MAX_FIELDS>,
    signature: u64,
    /// The texts are stored in turn after the numbers.
    texts_offset: u32,
}

#[derive(Clone, Copy)]
struct Slot {
    /// Of a number, among the stored values.
    offset: u8,
    stored_kind: u8,
    is_signed: bool,
}

impl PlainType {
    /// Whether the fields are stored as a recorder stores this type's.
    #[inline(always)]
    pub(crate) fn matches(&self, stored: &Fields<'_>) -> bool {
        stored.signature() == self.signature
    }

    /// `None` unless they are.
    #[inline(always)]
    pub fn read<'a>(&self, stored: &Fields<'a>, values: &mut Values<'a>) -> Option<()> {
        if !self.matches(stored) {
            return None;
        }
        let mut text_offset = self.texts_offset;
        for slot in &self.slots {
            let number = |kind: u32| Some(stored.value_at(kind, slot.offset.into())?.0);
            match u32::from(slot.stored_kind) {
                wire::U32 if !slot.is_signed => values.push(number(wire::U32)?).ok()?,
                wire::U64 if !slot.is_signed => values.push(number(wire::U64)?).ok()?,
                wire::TEXT => {
                    let text;
                    (text, text_offset) = stored.value_at(wire::TEXT, text_offset)?;
                    values.push(text).ok()?
                }
                kind => values.push(signed_if(slot.is_signed, number(kind)?)).ok()?,
            }
        }
        Some(())
    }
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
        *self.0.get_or_grow(kind.into(), || UNKNOWN)? = number.unwrap_or(NOT_PLAIN);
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
            (heapless::Vec::new(), heapless::Vec::<Slot, MAX_FIELDS>::new(), [None; MAX_FIELDS]);
        for (&(name, kind, _), place) in declared.iter().zip(&mut key) {
            if matches!(kind, FieldKind::Pointer | FieldKind::Code | FieldKind::Stack) {
                return Ok(None);
            }
            let is_signed = matches!(kind, FieldKind::I8 | FieldKind::I16 | FieldKind::I32 | FieldKind::I64);
            _ = fields.push((name, kind));
            _ = slots.push(Slot { offset: 0, stored_kind: kind.stored() as u8, is_signed });
            *place = Some((name, kind as u32));
        }
        let mut texts_offset = 0;
        for stored in wire::STORED_ORDER.into_iter().filter(|&stored| stored != wire::TEXT) {
            for slot in slots.iter_mut().filter(|slot| u32::from(slot.stored_kind) == stored) {
                (slot.offset, texts_offset) =
                    (texts_offset as u8, texts_offset + u32::from(fixed_size(stored)));
            }
        }
        let own_kinds =
            |stored| declared.iter().map(|field| field.1.stored()).filter(move |&own| own == stored);
        let signature = signature_of(wire::STORED_ORDER.into_iter().flat_map(own_kinds));
        let add = || {
            let number = self.types.next_index()?;
            let new = PlainType {
                number: number as usize,
                name,
                kind,
                is_end,
                fields,
                slots,
                signature,
                texts_offset,
            };
            self.types.push(new).map(|()| number)
        };
        self.numbers.get_or_try((name, kind as u32, is_end, key), add).map(Some)
    }

    #[inline(always)]
    pub fn get(&self, number: usize) -> Option<&PlainType> {
        self.types.get(number)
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
