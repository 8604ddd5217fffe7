//! A row's extra fields, as a JSON object.

use crate::text::digits::push_decimal;
use crate::timeline::model::{Field, Fields};
use foldhash::HashMap;
use tracekit_core::Value;

/// The names of fields, each written as `"name":`.
pub struct JsonKeys {
    doubles_quotes: bool,
    /// By the lists of the start and the end.
    lists: HashMap<(u32, u32), Vec<Box<[u8]>>>,
}

pub struct FieldsJson<'a> {
    doubles_quotes: bool,
    keys: &'a [Box<[u8]>],
    of_start: &'a [Value<'a>],
    of_end: &'a [Value<'a>],
}

impl JsonKeys {
    pub fn new(doubles_quotes: bool) -> Self {
        Self { doubles_quotes, lists: HashMap::default() }
    }

    #[inline]
    fn of(&mut self, start: Fields<'_>, end: Option<Fields<'_>>) -> &[Box<[u8]>] {
        self.lists.entry((start.list.id.0, end.map_or(0, |end| end.list.id.0))).or_insert_with(|| {
            let of_end = end.map(|end| end.list.names_after(&start.list.names, str::to_owned));
            let key = |name: &String| {
                let mut key = Vec::new();
                push_field(&mut key, &Field::Text(name.into()), self.doubles_quotes);
                key.push(b':');
                key.into()
            };
            start.list.names.iter().chain(of_end.iter().flatten()).map(key).collect()
        })
    }
}

impl<'a> FieldsJson<'a> {
    #[inline(always)]
    pub fn new(keys: &'a mut JsonKeys, start: Fields<'a>, end: Option<Fields<'a>>) -> Self {
        let (doubles_quotes, of_end) = (keys.doubles_quotes, end.map_or(&[][..], |end| end.values));
        let keys = if start.is_empty() && of_end.is_empty() { &[] } else { keys.of(start, end) };
        Self { doubles_quotes, keys, of_start: start.values, of_end }
    }

    /// Without the first of the start's.
    pub fn skip(self, count: usize) -> Self {
        Self { keys: &self.keys[count..], of_start: &self.of_start[count..], ..self }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn push_to(&self, out: &mut Vec<u8>) {
        out.push(b'{');
        for (position, (key, &value)) in
            self.keys.iter().zip(self.of_start.iter().chain(self.of_end)).enumerate()
        {
            if position > 0 {
                out.push(b',');
            }
            out.extend_from_slice(key);
            match value {
                Value::Text(text) if needs_no_escape(text) => {
                    let push_quote = |out: &mut Vec<u8>| {
                        if self.doubles_quotes { out.extend_from_slice(b"\"\"") } else { out.push(b'"') }
                    };
                    push_quote(out);
                    out.extend_from_slice(text);
                    push_quote(out);
                }
                _ => match value.into() {
                    Field::Unsigned(number) => push_decimal(out, number),
                    field => push_field(out, &field, self.doubles_quotes),
                },
            }
        }
        out.push(b'}');
    }
}

fn needs_no_escape(text: &[u8]) -> bool {
    text.iter().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~') & !b"\"\\".contains(byte))
}

fn push_field(out: &mut Vec<u8>, field: &Field<'_>, doubles_quotes: bool) {
    if !(doubles_quotes && matches!(field, Field::Text(_))) {
        _ = serde_json::to_writer(out, field);
        return;
    }
    for byte in serde_json::to_vec(field).unwrap_or_default() {
        out.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"')));
    }
}
