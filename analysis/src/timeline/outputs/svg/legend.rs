//! Colours for the states that take most room, and the key below the picture.

use super::contents::Track;
use crate::text::svg::{Escaped, Hex, brightness, fitted, width_of};
use crate::timeline::model::Label;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::rc::Rc;
use tracekit_core::timeline::Color;

const PALETTE: [u32; 16] = [
    0x4c78a8, 0xf2a541, 0x59a89c, 0xa77bb8, 0xe4767a, 0x8fbf5a, 0x86b8e0, 0xb0805e, 0xecd05f, 0xf2a9c4,
    0x2f6b62, 0x6a4c93, 0xc2571a, 0xa9dcd0, 0x8a8a2e, 0x27406b,
];
const OTHER_COLOR: Color = [0xae, 0xb4, 0xbd];
/// States that bring their own colours get up to this many entries, beside the palette's.
const OWN_COLORS: usize = 14;
const LINE_HEIGHT: f64 = 20.0;

pub enum Symbol {
    Swatch(Color),
    Mark,
    Loss,
    Arrow,
}

pub struct Legend {
    /// The last stands for all other states.
    pub colors: Vec<Color>,
    /// By label, a position in `colors`.
    positions: Vec<Option<usize>>,
    pub entries: Vec<(Symbol, String)>,
}

fn is_near(a: Color, b: Color) -> bool {
    a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(b))).sum::<u32>() < 100
}

/// Many tools ask for pure colours, on which neither names nor arrows can be read.
fn softened(color: Color) -> Color {
    if color.contains(&0) || color.contains(&255) { color.map(|level| 90 + level / 2) } else { color }
}

impl Legend {
    pub fn new(tracks: &[Track], labels: &[Option<Rc<Label>>]) -> Self {
        // States of different types share an entry if they have the same name.
        let mut by_name = BTreeMap::<&str, (u128, Option<Color>)>::new();
        let strips = tracks.iter().flat_map(|track| &track.stacks).flat_map(|stack| &stack.levels);
        let mut has_others = false;
        for (label, time) in strips.flat_map(|strip| &strip.pieces).flat_map(|piece| piece.content.iter()) {
            let Some(Some(label)) = labels.get(label) else {
                has_others = true;
                continue;
            };
            let entry = by_name.entry(&label.name).or_default();
            // Some tools make everything white.
            *entry = (
                entry.0 + u128::from(time),
                entry.1.or(label.color.filter(|&color| brightness(color) < 0.95)),
            );
        }
        let mut ranked: Vec<_> = by_name.into_iter().collect();
        ranked.sort_by_key(|&(_, (time, _))| Reverse(time));

        // A state's own colour is used unless it would be confused with an earlier one.
        let mut own: Vec<Color> = Vec::new();
        let is_free = |color: &Color, own: &[Color]| !own.iter().any(|&taken| is_near(*color, taken));
        for (_, (_, requested)) in &mut ranked {
            *requested =
                requested.map(softened).filter(|color| own.len() < OWN_COLORS && is_free(color, &own));
            own.extend(*requested);
        }
        let palette = PALETTE.map(u32::to_be_bytes).map(|[_, red, green, blue]| [red, green, blue]);
        let mut spare = palette.into_iter().filter(|color| is_free(color, &own));
        let shown: Vec<_> = ranked
            .iter()
            .filter_map(|&(name, (_, requested))| Some((name, requested.or_else(|| spare.next())?)))
            .collect();

        let position_of = |label: &Label| shown.iter().position(|entry| entry.0 == &*label.name);
        let mut entries: Vec<_> =
            shown.iter().map(|&(name, color)| (Symbol::Swatch(color), name.into())).collect();
        if has_others || shown.len() < ranked.len() {
            entries.push((Symbol::Swatch(OTHER_COLOR), "other states".into()));
        }
        Self {
            colors: shown.iter().map(|entry| entry.1).chain([OTHER_COLOR]).collect(),
            positions: labels.iter().map(|label| position_of(label.as_ref()?)).collect(),
            entries,
        }
    }

    /// In `colors`.
    pub fn position(&self, label: usize) -> usize {
        self.positions.get(label).copied().flatten().unwrap_or(self.colors.len() - 1)
    }

    /// Returns the bottom.
    pub fn write(&self, out: &mut dyn Write, (left, right): (f64, f64), top: f64) -> io::Result<f64> {
        let (mut x, mut y) = (left, top);
        for (symbol, name) in &self.entries {
            let name = fitted(name, 320.0);
            let width = (width_of(&name) + 30.0).round();
            if x + width > right {
                (x, y) = (left, y + LINE_HEIGHT);
            }
            match symbol {
                Symbol::Swatch(color) => {
                    write!(
                        out,
                        r#"<rect x="{x}" y="{y}" width="12" height="12" rx="2" fill="{}"/>"#,
                        Hex(*color)
                    )
                }
                Symbol::Mark => write!(out, r#"<path class="mark" d="M{} {}l-3-5h6z"/>"#, x + 6.0, y + 9.0),
                Symbol::Loss => write!(out, r#"<path class="loss" d="M{} {}l-5-8h10z"/>"#, x + 6.0, y + 10.0),
                Symbol::Arrow => write!(out, r#"<path class="link" d="M{x} {}l12-10"/>"#, y + 11.0),
            }?;
            writeln!(
                out,
                r#"<text class="key" x="{}" y="{}">{}</text>"#,
                x + 17.0,
                y + 10.0,
                Escaped(&name)
            )?;
            x += width;
        }
        Ok(if self.entries.is_empty() { top } else { y + LINE_HEIGHT })
    }
}
