//! Texts that are written once, and afterwards by number.

use super::messages::{Annotation, DebugAnnotation, InternedData, InternedString};
use crate::timeline::model::{Field, Fields, Label, distinct_names, entry_for};
use foldhash::HashMap;

/// Fields can have a new text each time, so only the first few megabytes of them are remembered.
const TEXT_BUDGET_BYTES: usize = 4 << 20;
const ENTRY_BYTES: usize = 64;

type Table = HashMap<Box<str>, u64>;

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
    table.get(text).copied().unwrap_or_else(|| {
        let iid = table.len() as u64 + 1;
        table.insert(text.into(), iid);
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
    pub fn annotations(&mut self, start: Option<u32>, fields: Fields<'_>) -> Vec<DebugAnnotation> {
        if fields.is_empty() {
            return Vec::new();
        }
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
        let mut annotations: Vec<_> =
            iids.iter().map(|&name_iid| DebugAnnotation { name_iid, value: None }).collect();
        for (annotation, (_, field)) in annotations.iter_mut().zip(fields.iter()) {
            annotation.value = Some(self.value(field));
        }
        annotations
    }

    fn value(&mut self, field: Field<'_>) -> Annotation {
        match field {
            Field::Unsigned(number) => Annotation::Unsigned(number),
            Field::Signed(number) => Annotation::Signed(number),
            Field::Real(number) => Annotation::Real(number),
            Field::Text(text) if self.text_bytes < TEXT_BUDGET_BYTES || self.texts.contains_key(&*text) => {
                Annotation::InternedText(intern(&mut self.texts, &text, || {
                    self.text_bytes += ENTRY_BYTES + text.len();
                    &mut self.news.get_or_insert_default().debug_annotation_string_values
                }))
            }
            Field::Text(text) => Annotation::Text(text.into()),
        }
    }
}
