//! Turns the other ways in which people type a configuration into the one that is read.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

const LISTS: [&str; 5] = ["headers", "functions", "exclude", "skip", "attributes"];

pub fn normalize(file: &mut DeTable<'_>) {
    for (key, value) in file.iter_mut() {
        let (key, whole): (&str, _) = (key.get_ref(), value.clone());
        match value.get_mut() {
            one @ DeValue::String(_) if LISTS.contains(&key) => {
                *one = DeValue::Array([whole].into_iter().collect())
            }
            DeValue::Table(table) if key == "parameters" => *table = with_dotted_keys(table),
            _ => {}
        }
    }
}

/// Without quotes, `function.parameter` is a table within a table.
fn with_dotted_keys<'i>(parameters: &DeTable<'i>) -> DeTable<'i> {
    let mut flat = DeTable::new();
    for (outer, value) in parameters {
        let DeValue::Table(table) = value.get_ref() else {
            flat.insert(outer.clone(), value.clone());
            continue;
        };
        for (inner, words) in table {
            let key = format!("{}.{}", outer.get_ref(), inner.get_ref());
            flat.insert(Spanned::new(inner.span(), key.into()), words.clone());
        }
    }
    flat
}

/// A list that was typed below a `[table]`, and so became one of its entries.
pub fn misplaced_list<'f, 'i>(file: &'f DeTable<'i>) -> Option<&'f Spanned<toml::de::DeString<'i>>> {
    let mut entries = file.values().filter_map(|value| value.get_ref().as_table()).flatten();
    entries
        .find(|(key, value)| LISTS.contains(&&**key.get_ref()) && value.get_ref().is_array())
        .map(|(key, _)| key)
}
