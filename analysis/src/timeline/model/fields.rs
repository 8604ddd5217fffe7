//! Extra fields with their names.

use crate::text::escape::Printable;
use crate::timeline::extras::OwnedExtras;
use foldhash::HashSet;
use serde::Serialize;
use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use tracekit_core::Value;
use tracekit_core::timeline::{Extras, FieldsId, StackField};

pub struct FieldList {
    pub id: FieldsId,
    /// No two are the same.
    pub names: Vec<String>,
    /// The position of the one that holds a message's size.
    pub size_field: Cell<Option<usize>>,
    /// Likewise for a node of the call tree.
    pub stack_field: Cell<Option<(usize, StackField)>>,
}

/// The extra fields of one record.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub list: &'a Rc<FieldList>,
    pub values: &'a [Value<'a>],
}

/// The same, copied to outlive the record.
pub struct OwnedFields {
    list: Rc<FieldList>,
    extras: OwnedExtras,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Field<'a> {
    Unsigned(u64),
    Signed(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

/// Makes `names` differ from each other and from `taken`, as `key` sees them, by adding `_2` and so on where needed.
/// A name that is its own key has the first claim to it.
pub fn distinct_names(mut names: Vec<String>, taken: &[String], key: fn(&str) -> String) -> Vec<String> {
    let mut keys: HashSet<String> = taken.iter().map(|name| key(name)).collect();
    let mut claims: Vec<_> = names.iter_mut().collect();
    claims.sort_by_key(|name| key(name) != **name);
    claims.retain(|name| !keys.insert(key(name)));
    for name in claims {
        let mut candidates = (2..).map(|number: u32| format!("{name}_{number}"));
        *name = candidates.find(|candidate| keys.insert(key(candidate))).unwrap_or_default();
    }
    names
}

impl FieldList {
    /// The names that an end's fields go by beside those of its start: one that `start` has too gets `_end` after it.
    pub fn names_after(&self, start: &[String], key: fn(&str) -> String) -> Vec<String> {
        let renamed = |name: &String| if start.contains(name) { format!("{name}_end") } else { name.clone() };
        distinct_names(self.names.iter().map(renamed).collect(), start, key)
    }
}

impl<'a> Fields<'a> {
    pub fn is_empty(self) -> bool {
        self.values.is_empty()
    }

    pub fn get(self, position: usize) -> Option<Field<'a>> {
        self.values.get(position).map(|&value| value.into())
    }

    pub fn iter(self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        self.list.names.iter().zip(self.values).map(|(name, &value)| (&**name, value.into()))
    }
}

impl OwnedFields {
    #[inline]
    pub fn new(Fields { list, values }: Fields<'_>) -> Self {
        Self { list: list.clone(), extras: OwnedExtras::new(Extras { fields: list.id, values }) }
    }

    #[inline]
    pub fn with<R>(&self, then: impl FnOnce(Fields<'_>) -> R) -> R {
        self.extras.with(|extras| then(Fields { list: &self.list, values: extras.values }))
    }
}

impl Field<'_> {
    pub fn count(&self) -> Option<u64> {
        match *self {
            Self::Unsigned(number) => Some(number),
            Self::Real(number) if number >= 0.0 => Some(number as u64),
            _ => None,
        }
    }
}

impl<'a> From<Value<'a>> for Field<'a> {
    #[inline]
    fn from(value: Value<'a>) -> Self {
        match value {
            Value::U8(number) => Self::Unsigned(number.into()),
            Value::U16(number) => Self::Unsigned(number.into()),
            Value::U32(number) => Self::Unsigned(number.into()),
            Value::U64(number) => Self::Unsigned(number),
            Value::I64(number) => u64::try_from(number).map_or(Self::Signed(number), Self::Unsigned),
            Value::F32(number) => Self::Real(widened(number)),
            Value::F64(number) => Self::Real(number),
            Value::Text(text) => Self::Text(Printable(text).text()),
        }
    }
}

/// By way of its digits, or 0.1 would become 0.10000000149.
#[inline(never)]
fn widened(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(number) => number.fmt(f),
            Self::Signed(number) => number.fmt(f),
            Self::Real(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
