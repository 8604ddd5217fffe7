//! What a timeline holds, in one form whoever has read it.

use crate::support::*;
use crate::viewers::*;
use std::collections::HashMap;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub struct Item {
    pub kind: String,
    /// For a link, where it starts.
    pub container: String,
    pub of: String,
    pub name: String,
    /// A state's depth, or where a link ends.
    pub detail: String,
    pub start: i64,
    pub end: i64,
    pub value: f64,
}

impl Item {
    /// A variable's value comes in place of the detail.
    pub fn new(kind: &str, texts: [&str; 4], [start, end]: [i64; 2]) -> Self {
        let [container, of, name, mut detail] = texts.map(|text| text.trim_end().to_string());
        let value = if kind == "variable" { std::mem::take(&mut detail).parse().unwrap() } else { 0.0 };
        Self { kind: kind.into(), container, of, name, detail, start, end, value }
    }
}

pub fn count(items: &[Item], kind: &str) -> usize {
    items.iter().filter(|item| item.kind == kind).count()
}

pub fn items_of_dump(dump: &Dump) -> Vec<Item> {
    let mut items = Vec::new();
    for kind in ["State", "Event", "Variable", "Link"] {
        for row in dump.rows(kind) {
            let (texts, end) = match kind {
                "State" => ([row[0], row[1], row[6], row[5].split('.').next().unwrap()], row[3]),
                "Event" => ([row[0], row[1], row[3], ""], row[2]),
                "Variable" => ([row[0], row[1], row[1], row[5]], row[3]),
                _ => ([row[6], row[1], row[5], row[7]], row[3]),
            };
            let times = [row[2], end].map(|time| time.replace('.', "").parse().unwrap());
            items.push(Item::new(&kind.to_lowercase(), texts, times));
        }
    }
    items
}

pub fn csv_rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn items_of_csv(text: &str) -> Vec<Item> {
    let item = |row: &HashMap<String, String>| {
        let detail = match &*row["kind"] {
            "state" => "depth",
            "variable" => "value",
            "link" => "target",
            _ => "",
        };
        let [start, end, duration] =
            ["start_ns", "end_ns", "duration_ns"].map(|cell| row[cell].parse().unwrap());
        assert_eq!(end - start, duration);
        let unguarded = |cell: &str| row.get(cell).map_or("", |text| text.strip_prefix('\'').unwrap_or(text));
        Item::new(&row["kind"], ["container", "type", "name", detail].map(unguarded), [start, end])
    };
    csv_rows(text).iter().map(item).collect()
}

/// Converts to CSV on standard output.
pub fn as_csv(trace: &Path, options: &[&str]) -> Ran {
    run(tracekit("convert", trace).args(["--format=csv", "-o-"]).args(options))
}

/// Times may differ by a nanosecond of rounding, and pj_dump keeps variables as 32-bit floats.
#[track_caller]
pub fn assert_same(mut found: Vec<Item>, mut expected: Vec<Item>, case: &Path) {
    for items in [&mut found, &mut expected] {
        items.sort_by(|a, b| a.partial_cmp(b).unwrap());
    }
    let size = |item: &Item| item.value.abs();
    let slack = 1e-6 * expected.iter().map(size).fold(1e-3, f64::max);
    for (found, expected) in found.iter().zip(&expected) {
        let is_close = found.start.abs_diff(expected.start) <= 1
            && found.end.abs_diff(expected.end) <= 1
            && (found.value - expected.value).abs() <= slack.min(1e-4 * size(expected).max(1.0));
        let Item { start, end, value, .. } = *expected;
        assert!(
            is_close && *expected == Item { start, end, value, ..found.clone() },
            "{case:?}\n{found:?}\n{expected:?}"
        );
    }
    assert_eq!(found.len(), expected.len(), "{case:?}");
}
