//! Texts that are written once, and afterwards by number.

use super::messages::{InternedData, InternedString, annotation, event};
use super::wire::{begin_sized, end_sized, push_fixed, push_number};
use crate::timeline::model::{Field, Fields, Label, distinct_names, entry_for};
use foldhash::HashMap;
use tracekit_core::Value;

/// Fields can have a new text each time, so only the first few megabytes of them are remembered.
const TEXT_BUDGET_BYTES: usize = 4 << 20;
const ENTRY_BYTES: usize = 64;

type Table = HashMap<Box<[u8]>, u64>;

#[derive(Default)]
pub struct Interner {
    /// The numbers of each label's category and name.
    labels: Vec<Option<[u64; 2]>>,
    categories: Table,
    names: Table,
    field_names: Table,
    /// The names of each list's fields, as they are written.
    lists: HashMap<u32, Vec<String>>,
    /// The numbers of a list's names. For an end they depend on the list of its start.
    list_iids: HashMap<(Option<u32>, u32), Vec<u64>>,
    texts: Table,
    text_bytes: usize,
    /// What the next packet has to bring.
    pub news: Option<Box<InternedData>>,
}

fn intern<'a>(table: &mut Table, text: &str, news: impl FnOnce() -> &'a mut Vec<InternedString>) -> u64 {
    table.get(text.as_bytes()).copied().unwrap_or_else(|| {
        let iid = table.len() as u64 + 1;
        table.insert(text.as_bytes().into(), iid);
        news().push(InternedString { iid, text: text.into() });
        iid
    })
}

/// What the importer makes of a field's name. Of fields with the same key, it keeps only one.
fn key_of(name: &str) -> String {
    name.replace(['.', '[', ']'], "_")
}

impl Interner {
    /// The category and the name.
    #[inline]
    pub fn label(&mut self, label: &Label) -> [u64; 2] {
        *entry_for(&mut self.labels, label).get_or_insert_with(|| {
            let news = self.news.get_or_insert_default();
            [
                intern(&mut self.categories, &label.type_name, || &mut news.event_categories),
                intern(&mut self.names, &label.name, || &mut news.event_names),
            ]
        })
    }

    /// The fields of an end need the list that its `start` had.
    pub fn push_annotations(&mut self, out: &mut Vec<u8>, start: Option<u32>, fields: Fields<'_>) {
        let list = fields.list;
        let iids = self.list_iids.entry((start, list.id.0)).or_insert_with(|| {
            let names = match start {
                Some(start) => list.names_after(self.lists.get(&start).map_or(&[], |names| names), key_of),
                None => self
                    .lists
                    .entry(list.id.0)
                    .or_insert(distinct_names(list.names.clone(), &[], key_of))
                    .clone(),
            };
            let news = &mut self.news.get_or_insert_default().debug_annotation_names;
            names.iter().map(|name| intern(&mut self.field_names, name, || news)).collect()
        });
        for (&name_iid, &value) in iids.iter().zip(fields.values) {
            let start = begin_sized(out, event::ANNOTATION);
            push_number(out, annotation::NAME_IID, name_iid);
            // A text that is found as it is needed no escapes.
            let known = if let Value::Text(text) = value { self.texts.get(text) } else { None };
            match known.ok_or_else(|| value.into()) {
                Ok(&iid) => push_number(out, annotation::TEXT_IID, iid),
                Err(Field::Unsigned(number)) => push_number(out, annotation::UNSIGNED, number),
                Err(Field::Signed(number)) => push_number(out, annotation::SIGNED, number.cast_unsigned()),
                Err(Field::Real(number)) => push_fixed(out, annotation::REAL, number.to_bits()),
                Err(Field::Text(text))
                    if self.text_bytes < TEXT_BUDGET_BYTES || self.texts.contains_key(text.as_bytes()) =>
                {
                    let iid = intern(&mut self.texts, &text, || {
                        self.text_bytes += ENTRY_BYTES + text.len();
                        &mut self.news.get_or_insert_default().debug_annotation_string_values
                    });
                    push_number(out, annotation::TEXT_IID, iid);
                }
                Err(Field::Text(text)) => {
                    let start = begin_sized(out, annotation::TEXT);
                    out.extend_from_slice(text.as_bytes());
                    end_sized(out, start);
                }
            }
            end_sized(out, start);
        }
    }
}
