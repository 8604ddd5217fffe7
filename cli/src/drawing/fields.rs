//! Extra fields with their names.

use crate::kept::KeptExtras;
use serde::Serialize;
use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;
use tracekit_analysis::text::escape::Printable;
use tracekit_core::Value;
use tracekit_core::timeline::Extras;

#[derive(Default)]
pub struct Fields(Option<(Rc<[String]>, KeptExtras)>);

#[derive(Serialize)]
#[serde(untagged)]
pub enum Field<'a> {
    Unsigned(u64),
    Signed(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

impl Fields {
    pub(super) fn new(names: &Rc<[String]>, extras: Extras<'_>) -> Self {
        Self((!extras.values.is_empty()).then(|| (names.clone(), KeptExtras::new(extras))))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn values(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        self.0.iter().flat_map(|(names, kept)| names.iter().map(String::as_str).zip(kept.values()))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Field<'_>)> {
        self.values().map(|(name, value)| (name, value.into()))
    }

    /// Tools differ in how they capitalise names.
    pub fn get(&self, name: &str) -> Option<Field<'_>> {
        self.values().find(|field| field.0.eq_ignore_ascii_case(name)).map(|field| field.1.into())
    }

    /// The fields of an end, where a name that `start` has too gets `_end` after it.
    pub fn after<'a>(&'a self, start: &'a Self) -> impl Iterator<Item = (Cow<'a, str>, Field<'a>)> {
        let is_taken = |name| start.values().any(|field| field.0 == name);
        self.iter().map(move |(name, field)| {
            (if is_taken(name) { format!("{name}_end").into() } else { name.into() }, field)
        })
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
    fn from(value: Value<'a>) -> Self {
        match value {
            Value::U8(number) => Self::Unsigned(number.into()),
            Value::U16(number) => Self::Unsigned(number.into()),
            Value::U32(number) => Self::Unsigned(number.into()),
            Value::U64(number) => Self::Unsigned(number),
            Value::I64(number) => u64::try_from(number).map_or(Self::Signed(number), Self::Unsigned),
            // By way of its digits, or 0.1 would become 0.10000000149.
            Value::F32(number) => Self::Real(number.to_string().parse().unwrap_or(number.into())),
            Value::F64(number) => Self::Real(number),
            Value::Text(text) => Self::Text(Printable(text).text()),
        }
    }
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
