//! Puts the rows one below the other, in the order of their tree, under headings for the containers around them.

use super::Row;
use super::markup::width_of;
use std::cmp::Reverse;
use std::ops::Range;

/// A row shows this many of its types of state, and of its variables.
pub const LANES: usize = 4;
/// Levels get thinner to keep the rows within about this height.
const WISHED_HEIGHT: f64 = 760.0;
pub const MARK_HEIGHT: f64 = 6.0;
pub const LANE_GAP: f64 = 2.0;
const ROW_PADDING: f64 = 3.0;
const LEAST_HEIGHT: f64 = 12.0;
const HEADING_HEIGHT: f64 = 20.0;
const INDENT: f64 = 10.0;

pub struct Line {
    pub text: String,
    pub indent: f64,
    pub span: Range<f64>,
    /// The row and the top of its contents. A heading has none.
    pub row: Option<(usize, f64)>,
}

pub struct Layout {
    pub lines: Vec<Line>,
    pub level_height: f64,
    pub curve_height: f64,
    pub hidden_lanes: usize,
    pub bottom: f64,
}

impl Layout {
    pub fn new(rows: &mut [Row], top: f64) -> Self {
        rows.sort_by_cached_key(|row| {
            row.container.lineage().iter().map(|around| around.id).collect::<Vec<_>>()
        });
        let hidden_lanes = rows.iter_mut().map(keep_the_busiest_lanes).sum();
        let units: usize = rows.iter().map(|row| level_count(row) + 2 * row.curves.len()).sum();
        let level_height = (WISHED_HEIGHT / units as f64).floor().clamp(6.0, 20.0);
        let curve_height = (2.0 * level_height).max(16.0);
        let mut layout = Self { lines: Vec::new(), level_height, curve_height, hidden_lanes, bottom: top };

        // The containers around the last line, and how far what is inside each is indented.
        let mut open: Vec<(u32, f64)> = Vec::new();
        for (position, row) in rows.iter().enumerate() {
            let lineage = row.container.lineage();
            let around = &lineage[..lineage.len() - 1];
            open.truncate(
                open.iter().zip(around).take_while(|(known, container)| known.0 == container.id).count(),
            );
            let (mut indent, new) = (open.last().map_or(0.0, |known| known.1), &around[open.len()..]);
            if !new.is_empty() {
                let text = new.iter().map(|container| &*container.name).collect::<Vec<_>>().join(" / ");
                layout.add(text, indent, HEADING_HEIGHT, None);
                indent += INDENT;
                open.extend(new.iter().map(|container| (container.id, indent)));
            }
            let contents = layout.height_of(row);
            let height = contents.max(LEAST_HEIGHT) + 2.0 * ROW_PADDING;
            let contents_top = layout.bottom + ((height - contents) / 2.0).floor();
            layout.add(row.container.name.clone(), indent, height, Some((position, contents_top)));
            open.push((row.container.id, indent + INDENT));
        }
        layout
    }

    fn add(&mut self, text: String, indent: f64, height: f64, row: Option<(usize, f64)>) {
        self.lines.push(Line { text, indent, span: self.bottom..self.bottom + height, row });
        self.bottom += height;
    }

    fn height_of(&self, row: &Row) -> f64 {
        let marks = if row.marks.pieces.is_empty() { 0.0 } else { MARK_HEIGHT };
        let gaps = (row.stacks.len() + row.curves.len()).saturating_sub(1) as f64 * LANE_GAP;
        marks
            + gaps
            + level_count(row) as f64 * self.level_height
            + row.curves.len() as f64 * self.curve_height
    }

    /// What the names of the rows need.
    pub fn gutter(&self) -> f64 {
        let rows = self.lines.iter().filter(|line| line.row.is_some());
        rows.map(|line| line.indent + width_of(&line.text)).fold(40.0, f64::max).min(240.0).ceil()
    }
}

pub fn level_count(row: &Row) -> usize {
    row.stacks.iter().map(|stack| stack.levels.len()).sum()
}

/// Returns how many others there were.
fn keep_the_busiest_lanes(row: &mut Row) -> usize {
    let before = row.stacks.len() + row.curves.len();
    row.stacks
        .sort_by_key(|stack| Reverse(stack.levels.iter().map(|strip| strip.pieces.len()).sum::<usize>()));
    row.stacks.truncate(LANES);
    row.stacks.sort_by_key(|stack| stack.of.0);
    row.curves.sort_by_key(|curve| Reverse(curve.strip.pieces.len()));
    row.curves.truncate(LANES);
    row.curves.sort_by_key(|curve| curve.of.0);
    before - row.stacks.len() - row.curves.len()
}
