//! A row's extra fields, as a JSON object.

use crate::text::digits::push_decimal;
use crate::timeline::model::{Field, Fields};
use foldhash::HashMap;
use tracekit_core::Value;

/// The names of fields, each written as `,"name":`.
pub struct JsonKeys {
    doubles_quotes: bool,
    /// By their list. Those of an end also depend on the list of its start.
    keys: HashMap<(u32, u32), Vec<Box<[u8]>>>,
    names: HashMap<u32, Vec<String>>,
}

/// The fields of one record.
pub struct Members<'a> {
    doubles_quotes: bool,
    keys: &'a [Box<[u8]>],
    values: &'a [Value<'a>],
}

pub struct FieldsJson<'a> {
    /// What `Members::push_to` made of the start's.
    pub of_start: &'a [u8],
    pub own: Members<'a>,
}

impl JsonKeys {
    pub fn new(doubles_quotes: bool) -> Self {
        Self { doubles_quotes, keys: HashMap::default(), names: HashMap::default() }
    }

    /// `start_list` is 0, unless these are an end's.
    #[inline(always)]
    pub fn members<'a>(&'a mut self, start_list: u32, fields: Fields<'a>) -> Members<'a> {
        let doubles_quotes = self.doubles_quotes;
        let keys = if fields.is_empty() { &[] } else { self.keys(start_list, fields) };
        Members { doubles_quotes, keys, values: fields.values }
    }

    #[inline(always)]
    fn keys(&mut self, start_list: u32, Fields { list, .. }: Fields<'_>) -> &[Box<[u8]>] {
        let make = {
            #[cold]
            || {
                self.names.insert(list.id.0, list.names.clone());
                let key = |name: String| {
                    let mut key = vec![b','];
                    push_field(&mut key, &Field::Text(name.into()), self.doubles_quotes);
                    key.push(b':');
                    key.into()
                };
                let taken = self.names.get(&start_list).map_or(&[][..], |names| names);
                list.names_after(taken, str::to_owned).into_iter().map(key).collect()
            }
        };
        self.keys.entry((start_list, list.id.0)).or_insert_with(make)
    }
}

impl Members<'_> {
    pub fn skip(self, count: usize) -> Self {
        Self { keys: &self.keys[count..], values: &self.values[count..], ..self }
    }

    /// With a comma before each.
    #[inline]
    pub fn push_to(&self, out: &mut Vec<u8>) {
        for (key, value) in self.keys.iter().zip(self.values) {
            out.extend_from_slice(key);
            match *value {
                Value::U32(number) => push_decimal(out, number.into()),
                Value::U64(number) => push_decimal(out, number),
                Value::Text(text) if needs_no_escape(text) => {
                    self.push_quote(out);
                    out.extend_from_slice(text);
                    self.push_quote(out);
                }
                _ => push_field(out, &(*value).into(), self.doubles_quotes),
            }
        }
    }

    #[inline(always)]
    fn push_quote(&self, out: &mut Vec<u8>) {
        if self.doubles_quotes { out.extend_from_slice(b"\"\"") } else { out.push(b'"') }
    }
}

impl FieldsJson<'_> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.of_start.is_empty() && self.own.keys.is_empty()
    }

    /// For one that is not empty.
    #[inline(always)]
    pub fn push_to(&self, out: &mut Vec<u8>) {
        let first_comma = out.len();
        out.extend_from_slice(self.of_start);
        if !self.own.keys.is_empty() {
            self.own.push_to(out);
        }
        out[first_comma] = b'{';
        out.push(b'}');
    }
}

fn needs_no_escape(text: &[u8]) -> bool {
    text.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')
}

#[inline(never)]
fn push_field(out: &mut Vec<u8>, field: &Field<'_>, doubles_quotes: bool) {
    if !(doubles_quotes && matches!(field, Field::Text(_))) {
        _ = serde_json::to_writer(out, field);
        return;
    }
    for byte in serde_json::to_vec(field).unwrap_or_default() {
        out.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"')));
    }
}
