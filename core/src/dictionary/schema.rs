//! What a declaration says of one type, and how that gives stored fields their order and sign back.

use super::decoded::{Declared, Name, StackKey};
use crate::memory::Map;
use crate::rastro::{Fields, wire};
use crate::recorder::packets::events::Events;
use crate::recorder::vocabulary::{DECLARE, FIELD};
use crate::recorder::{EventKind, FieldKind, MAX_FIELDS};
use crate::{Cause, Value};

pub(super) struct Schema {
    name: Name,
    kind: EventKind,
    is_end: bool,
    count: u64,
    fields: [Option<(Name, FieldKind)>; MAX_FIELDS],
}

/// Takes in a declaration or a field, given its event's type, numbers and name.
pub(super) fn describe(
    schemas: &mut Map<u16, Schema>,
    kind: u16,
    [number, second, third, fourth]: [u64; 4],
    name: Name,
) -> Result<(), Cause> {
    match kind {
        DECLARE => declare(schemas, number as u16, second, [third, fourth], name)?,
        FIELD => add_field(schemas, number as u16, second, third, name),
        _ => {}
    }
    Ok(())
}

/// Takes in the descriptions that a ring has in flash, unless these bytes are something else.
pub(super) fn declare_constants(
    schemas: &mut Map<u16, Schema>,
    bytes: &[u8],
    mut intern: impl FnMut(&[u8]) -> Result<Name, Cause>,
) -> Result<(), Cause> {
    let mut rest = bytes;
    let found =
        core::iter::from_fn(move || Events::description(rest).inspect(|it| _ = rest.split_off(..it.1.len())));
    if found.clone().map(|(_, whole)| whole.len()).sum::<usize>() != bytes.len() {
        return Ok(());
    }
    for (event, _) in found {
        let mut numbers = [0; 4];
        numbers
            .iter_mut()
            .zip(event.values.iter().copied().filter_map(unsigned))
            .for_each(|(to, from)| *to = from);
        if let Some(Value::Text(name)) = event.values.last() {
            describe(schemas, event.number, numbers, intern(name)?)?;
        }
    }
    Ok(())
}

/// One that is sent again keeps the fields that are known, since some of its packets may be lost.
fn declare(
    schemas: &mut Map<u16, Schema>,
    number: u16,
    kind: u64,
    counts: [u64; 2],
    name: Name,
) -> Result<(), Cause> {
    let Some(kind) = EventKind::from_number(kind as u32) else { return Ok(()) };
    for (count, is_end) in counts.into_iter().zip([false, true]).take(1 + usize::from(kind.has_end())) {
        let number = number.wrapping_add(is_end.into());
        let is_same =
            |old: &Schema| (old.name, old.kind, old.is_end, old.count) == (name, kind, is_end, count);
        if !schemas.get(number).is_some_and(is_same) {
            schemas.set(number, Schema { name, kind, is_end, count, fields: [None; MAX_FIELDS] })?;
        }
    }
    Ok(())
}

fn add_field(schemas: &mut Map<u16, Schema>, number: u16, position: u64, kind: u64, name: Name) {
    if let Some(field) = schemas.get_mut(number).and_then(|schema| schema.fields.get_mut(position as usize)) {
        *field = FieldKind::from_number(kind as u32).map(|kind| (name, kind));
    }
}

pub(crate) fn unsigned(value: Value<'_>) -> Option<u64> {
    match value {
        Value::U8(number) => Some(number.into()),
        Value::U16(number) => Some(number.into()),
        Value::U32(number) => Some(number.into()),
        Value::U64(number) => Some(number),
        _ => None,
    }
}

impl Schema {
    /// `None` if a field's declaration is missing, or the event does not match. `label` spells an address, or leaves it a number.
    pub fn apply<'a>(
        &self,
        stored: Fields<'a>,
        mut label: impl FnMut(FieldKind, u64) -> Option<&'a [u8]>,
    ) -> Option<Declared<'a>> {
        let mut values = [None; MAX_FIELDS];
        for (position, value) in stored.enumerate() {
            *values.get_mut(position)? = Some(value);
        }
        let (mut fields, mut id, mut stack) = (heapless::Vec::new(), None, None);
        for field in self.fields.get(..usize::try_from(self.count).ok()?)? {
            let (name, kind) = (*field)?;
            let is_next = |value: &&mut Option<Value<'_>>| {
                value.is_some_and(|value| wire::kind_of(value) == kind.stored())
            };
            let value = values.iter_mut().find(is_next)?.take()?;
            let number = unsigned(value).unwrap_or(0);
            id = id.or(Some(number));
            let value = match kind {
                FieldKind::I8 => Value::I64((number as i8).into()),
                FieldKind::I16 => Value::I64((number as i16).into()),
                FieldKind::I32 => Value::I64((number as i32).into()),
                FieldKind::I64 => Value::I64(number as i64),
                FieldKind::Pointer | FieldKind::Code | FieldKind::Stack => {
                    stack = match (kind, stack) {
                        (FieldKind::Code, None) => Some((fields.len(), StackKey::Code(number))),
                        (FieldKind::Stack, None | Some((_, StackKey::Code(_)))) => {
                            Some((fields.len(), StackKey::Stored(number)))
                        }
                        _ => stack,
                    };
                    label(kind, number).map_or(value, Value::Text)
                }
                _ => value,
            };
            fields.push((name, kind, value)).ok()?;
        }
        let &Self { name, kind, is_end, .. } = self;
        values.iter().all(Option::is_none).then(|| Declared {
            name,
            kind,
            is_end,
            id: id.unwrap_or(0),
            fields,
            stack,
        })
    }
}
