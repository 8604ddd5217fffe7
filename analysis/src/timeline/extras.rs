//! A record's extra fields, copied to outlive the call that brought them.

use tracekit_core::Value;
use tracekit_core::timeline::{Extras, FieldsId, MAX_EXTRA_FIELDS};

enum OwnedValue {
    Number(Value<'static>),
    Text(Box<[u8]>),
}

pub struct OwnedExtras {
    fields: FieldsId,
    values: Box<[OwnedValue]>,
}

impl OwnedExtras {
    #[inline]
    pub fn new(extras: Extras<'_>) -> Self {
        if extras.values.is_empty() {
            return Self { fields: extras.fields, values: Box::default() };
        }
        let to_owned = |value: &Value<'_>| match *value {
            Value::U8(number) => OwnedValue::Number(Value::U64(number.into())),
            Value::U16(number) => OwnedValue::Number(Value::U64(number.into())),
            Value::U32(number) => OwnedValue::Number(Value::U64(number.into())),
            Value::U64(number) => OwnedValue::Number(Value::U64(number)),
            Value::I64(number) => OwnedValue::Number(Value::I64(number)),
            Value::F32(number) => OwnedValue::Number(Value::F32(number)),
            Value::F64(number) => OwnedValue::Number(Value::F64(number)),
            Value::Text(text) => OwnedValue::Text(text.into()),
        };
        Self { fields: extras.fields, values: extras.values.iter().map(to_owned).collect() }
    }

    /// Unsigned numbers come back as `U64`.
    fn values(&self) -> impl Iterator<Item = Value<'_>> {
        self.values.iter().map(|owned| match owned {
            OwnedValue::Number(number) => *number,
            OwnedValue::Text(text) => Value::Text(text),
        })
    }

    #[inline]
    pub fn with<R>(&self, then: impl FnOnce(Extras<'_>) -> R) -> R {
        if self.values.is_empty() {
            return then(Extras::NONE);
        }
        let mut values = [Value::U8(0); MAX_EXTRA_FIELDS];
        values.iter_mut().zip(self.values()).for_each(|(place, value)| *place = value);
        then(Extras { fields: self.fields, values: &values[..self.values.len()] })
    }
}
