//! Puts the tracks one below the other, in the order of their tree, under headings for the containers around them.

use super::contents::Track;
use crate::text::svg::width_of;
use std::cmp::Reverse;
use std::ops::Range;

/// A track shows this many of its types of state, and of its variables.
pub const LANES: usize = 4;
/// Levels get thinner to keep the tracks within about this height.
const TARGET_HEIGHT: f64 = 760.0;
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
    /// The track and the top of its contents. A heading has none.
    pub track: Option<(usize, f64)>,
}

pub struct Layout {
    pub lines: Vec<Line>,
    pub level_height: f64,
    pub curve_height: f64,
    pub hidden_lanes: usize,
    pub bottom: f64,
}

impl Layout {
    pub fn new(tracks: &mut [Track], top: f64) -> Self {
        tracks.sort_by_cached_key(|track| {
            track.container.lineage().iter().map(|around| around.id).collect::<Vec<_>>()
        });
        let hidden_lanes = tracks.iter_mut().map(keep_the_busiest_lanes).sum();
        let units: usize = tracks.iter().map(|track| level_count(track) + 2 * track.curves.len()).sum();
        let level_height = (TARGET_HEIGHT / units as f64).floor().clamp(6.0, 20.0);
        let curve_height = (2.0 * level_height).max(16.0);
        let mut layout = Self { lines: Vec::new(), level_height, curve_height, hidden_lanes, bottom: top };

        // The containers around the last line, and how far what is inside each is indented.
        let mut open: Vec<(u32, f64)> = Vec::new();
        for (position, track) in tracks.iter().enumerate() {
            let lineage = track.container.lineage();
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
            let contents = layout.height_of(track);
            let height = contents.max(LEAST_HEIGHT) + 2.0 * ROW_PADDING;
            let contents_top = layout.bottom + ((height - contents) / 2.0).floor();
            layout.add(track.container.name.to_string(), indent, height, Some((position, contents_top)));
            open.push((track.container.id, indent + INDENT));
        }
        layout
    }

    fn add(&mut self, text: String, indent: f64, height: f64, track: Option<(usize, f64)>) {
        self.lines.push(Line { text, indent, span: self.bottom..self.bottom + height, track });
        self.bottom += height;
    }

    fn height_of(&self, track: &Track) -> f64 {
        let marks = if track.marks.pieces.is_empty() { 0.0 } else { MARK_HEIGHT };
        let gaps = (track.stacks.len() + track.curves.len()).saturating_sub(1) as f64 * LANE_GAP;
        marks
            + gaps
            + level_count(track) as f64 * self.level_height
            + track.curves.len() as f64 * self.curve_height
    }

    /// What the names of the tracks need.
    pub fn gutter(&self) -> f64 {
        let tracks = self.lines.iter().filter(|line| line.track.is_some());
        tracks.map(|line| line.indent + width_of(&line.text)).fold(40.0, f64::max).min(240.0).ceil()
    }
}

pub fn level_count(track: &Track) -> usize {
    track.stacks.iter().map(|stack| stack.levels.len()).sum()
}

/// Returns how many others there were.
fn keep_the_busiest_lanes(track: &mut Track) -> usize {
    let before = track.stacks.len() + track.curves.len();
    track
        .stacks
        .sort_by_key(|stack| Reverse(stack.levels.iter().map(|strip| strip.pieces.len()).sum::<usize>()));
    track.stacks.truncate(LANES);
    track.stacks.sort_by_key(|stack| stack.of.0);
    track.curves.sort_by_key(|curve| Reverse(curve.strip.pieces.len()));
    track.curves.truncate(LANES);
    track.curves.sort_by_key(|curve| curve.of.0);
    before - track.stacks.len() - track.curves.len()
}
