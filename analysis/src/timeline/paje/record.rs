//! One line of data. Its words are parted by white space or put in double quotes, and there are no escapes.

use super::layouts::{ExtraField, Kind, Layout, Layouts, Role};
use super::problems::{LineError, Problem, Problems};
use crate::timeline::window::Writer;
use std::ops::Range;
use std::str::FromStr;
use tracekit_core::Value;
use tracekit_core::timeline::{Extras, MAX_EXTRA_FIELDS, ValueKind};

pub struct Record<'a> {
    line: &'a [u8],
    words: &'a [Range<usize>],
    layout: &'a Layout,
}

fn split(line: &[u8], words: &mut Vec<Range<usize>>) {
    words.clear();
    let mut at = 0;
    while let Some(&byte) = line.get(at) {
        match byte {
            b' ' | b'\t' => at += 1,
            b'#' => break,
            b'"' => {
                let start = at + 1;
                let end =
                    line[start..].iter().position(|&byte| byte == b'"').map_or(line.len(), |len| start + len);
                words.push(start..end);
                at = end + 1;
            }
            _ => {
                let start = at;
                at += 1;
                // The first comparison settles nearly every byte.
                while line.get(at).is_some_and(|&byte| byte > b'#' || !matches!(byte, b' ' | b'\t' | b'#')) {
                    at += 1;
                }
                words.push(start..at);
                at += usize::from(line.get(at) == Some(&b' '));
            }
        }
    }
}

pub fn parse<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

impl<'a> Record<'a> {
    /// The line starts with a word. `words` is scratch space.
    pub fn parse(
        line: &'a [u8],
        words: &'a mut Vec<Range<usize>>,
        layouts: &'a mut Layouts,
        timeline: &mut Writer,
        problems: &mut Problems<'_>,
    ) -> Result<Self, LineError> {
        split(line, words);
        let layout = layouts.get(&line[words[0].clone()], timeline, problems)?;
        if words.len() < layout.least_word_count {
            return Err(Problem::MissingValues.of(b""));
        } else if words.len() < layout.word_count {
            problems.note(Problem::MissingExtras, b"");
        } else if words.len() > layout.word_count {
            problems.note(Problem::SurplusValues, b"");
        }
        Ok(Self { line, words, layout })
    }

    pub fn kind(&self) -> Kind {
        self.layout.kind
    }

    fn word(&self, position: usize) -> &'a [u8] {
        self.words.get(position).map_or(&[], |word| &self.line[word.clone()])
    }

    /// Empty if the record has no such field.
    pub fn get(&self, role: Role) -> &'a [u8] {
        self.layout.positions[role as usize].map_or(&[], |position| self.word(position))
    }

    /// What the thing being defined goes by: its alias, or else its name.
    pub fn alias(&self) -> &'a [u8] {
        Some(self.get(Role::Alias)).filter(|alias| !alias.is_empty()).unwrap_or(self.get(Role::Name))
    }

    /// The kind that this line states, if its file states any.
    pub fn value_kind(&self) -> Option<ValueKind> {
        self.layout.has_stated_kinds.then(|| match self.get(Role::ValueKind) {
            [] => ValueKind::Plain,
            keyword => ValueKind::from_keyword(keyword),
        })
    }

    /// Empty if it has no extra fields.
    pub fn first_extra_name(&self) -> &'a [u8] {
        self.layout.extras.first().map_or(&[], |field| &field.name)
    }

    /// Writers declare most numbers as strings, so any integer in its plain form counts as one.
    fn extra(&self, field: &ExtraField) -> Value<'a> {
        let text = self.word(field.position);
        let number = match text {
            _ if field.is_double => parse(text).map(Value::F64),
            [b'0'] | [b'1'..=b'9', ..] => parse(text).map(Value::U64),
            [b'-', b'1'..=b'9', ..] => parse(text).map(Value::I64),
            _ => None,
        };
        number.unwrap_or(Value::Text(text))
    }

    /// If there are too many for a timeline, the last has the rest.
    pub fn with_extras<R>(&self, then: impl FnOnce(Extras<'_>) -> R) -> R {
        let Layout { extras, fields, .. } = self.layout;
        if extras.is_empty() {
            return then(Extras::NONE);
        }
        let (rest, mut values): (Vec<u8>, _);
        values = [Value::U8(0); MAX_EXTRA_FIELDS];
        values.iter_mut().zip(extras).for_each(|(value, field)| *value = self.extra(field));
        if extras.len() > MAX_EXTRA_FIELDS {
            let words = extras[MAX_EXTRA_FIELDS - 1..].iter().map(|field| self.word(field.position));
            rest = words.collect::<Vec<_>>().join(&b' ');
            values[MAX_EXTRA_FIELDS - 1] = Value::Text(&rest);
        }
        then(Extras { fields: *fields, values: &values[..extras.len().min(MAX_EXTRA_FIELDS)] })
    }
}
