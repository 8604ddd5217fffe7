//! A record's extra fields, kept beyond the call that brought them.

use tracekit_core::Value;
use tracekit_core::timeline::{Extras, FieldsId, MAX_EXTRA_FIELDS};

enum Kept {
    Number(Value<'static>),
    Text(Box<[u8]>),
}

pub struct KeptExtras {
    fields: FieldsId,
    values: Vec<Kept>,
}

impl KeptExtras {
    pub fn new(extras: Extras<'_>) -> Self {
        let keep = |value: &Value<'_>| match *value {
            Value::U8(number) => Kept::Number(Value::U64(number.into())),
            Value::U16(number) => Kept::Number(Value::U64(number.into())),
            Value::U32(number) => Kept::Number(Value::U64(number.into())),
            Value::U64(number) => Kept::Number(Value::U64(number)),
            Value::I64(number) => Kept::Number(Value::I64(number)),
            Value::F32(number) => Kept::Number(Value::F32(number)),
            Value::F64(number) => Kept::Number(Value::F64(number)),
            Value::Text(text) => Kept::Text(text.into()),
        };
        Self { fields: extras.fields, values: extras.values.iter().map(keep).collect() }
    }

    /// Unsigned numbers come back as `U64`.
    pub fn values(&self) -> impl Iterator<Item = Value<'_>> {
        self.values.iter().map(|kept| match kept {
            Kept::Number(number) => *number,
            Kept::Text(text) => Value::Text(text),
        })
    }

    pub fn lend<R>(&self, borrower: impl FnOnce(Extras<'_>) -> R) -> R {
        let mut values = [Value::U8(0); MAX_EXTRA_FIELDS];
        values.iter_mut().zip(self.values()).for_each(|(place, value)| *place = value);
        borrower(Extras { fields: self.fields, values: &values[..self.values.len()] })
    }
}
