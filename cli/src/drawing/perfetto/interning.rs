//! Texts that are written once, and afterwards by number.

use super::messages::{Annotation, DebugAnnotation, InternedData, InternedString};
use crate::drawing::{Field, Label, entry_for};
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

    pub fn annotation(&mut self, name: &str, field: Field<'_>) -> DebugAnnotation {
        let value = match field {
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
        };
        let name_iid = intern(&mut self.field_names, name, || {
            &mut self.news.get_or_insert_default().debug_annotation_names
        });
        DebugAnnotation { name_iid, value: Some(value) }
    }
}
