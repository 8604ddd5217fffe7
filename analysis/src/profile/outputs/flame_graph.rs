//! A flame graph that needs no other file, with the outermost functions at the top.
//!
//! Each frame is an `svg` of its own, which clips its name. Widths are in percent, so the picture fills any window.

use crate::profile::model::Profile;
use crate::profile::name_tree::merged_by_name;
use crate::text::svg::Escaped;
use std::io::{self, Write};

/// It enlivens every graph that comes before it.
pub const SCRIPT: &str = include_str!("flame_graph.js");
const STYLE: &str = "text{font:12px sans-serif;fill:#1c1c1c;pointer-events:none}.frames svg,.search{cursor:pointer}\
    .search{pointer-events:auto;fill:#1a56b0}.frames rect{stroke:#fff}.found rect{fill:#d98ff0}";
const HEADING_HEIGHT: usize = 30;
const ROW_HEIGHT: usize = 18;
/// Narrower frames are left out, which bounds the file's size. Their callers still have their weight.
const NARROWEST_SHARE: f64 = 0.0002;

pub fn write_page(profile: &Profile<'_>, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><title>Flame graph</title><link rel="icon" href="data:,">"#
    )?;
    write(profile, out)
}

pub fn write(profile: &Profile<'_>, out: &mut impl Write) -> io::Result<()> {
    write_ending_with(profile, &format!("<script><![CDATA[\n{SCRIPT}]]></script>"), out)
}

/// For a page that has [`SCRIPT`] itself.
pub fn write_element(profile: &Profile<'_>, out: &mut impl Write) -> io::Result<()> {
    write_ending_with(profile, "", out)
}

fn write_ending_with(profile: &Profile<'_>, ending: &str, out: &mut impl Write) -> io::Result<()> {
    let total = profile.total();
    let percent = |weight: u128| 100.0 * weight as f64 / total as f64;
    let nodes: Vec<_> =
        merged_by_name(profile).filter(|node| percent(node.total) >= 100.0 * NARROWEST_SHARE).collect();
    let height =
        HEADING_HEIGHT + ROW_HEIGHT * (nodes.iter().map(|node| node.depth).max().unwrap_or(0) + 2) + 4;
    let heading = format!("{}: {}", profile.weight.name, profile.weight.show(total));
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="{height}"><style>{STYLE}</style>
<rect width="100%" height="100%" fill="#fff"/><text x="4" y="19" style="font-weight:bold">{}</text>
<text class="search" x="99.5%" y="19" text-anchor="end"/><g class="frames">"##,
        Escaped(&heading)
    )?;
    let mut write_frame = |name: &str, row: usize, start: u128, weight: u128| {
        let (y, amount) = (HEADING_HEIGHT + ROW_HEIGHT * row, profile.weight.show(weight));
        let (fill, name, amount, x, width) =
            (fill_of(name), Escaped(name), Escaped(&amount), percent(start), percent(weight));
        writeln!(
            out,
            r#"<svg x="{x:.4}%" y="{y}" width="{width:.4}%" height="{ROW_HEIGHT}"><title>{name}: {amount}, {width:.2}%</title><rect width="100%" height="100%" fill="{fill}"/><text x="4" y="13">{name}</text></svg>"#
        )
    };
    write_frame("all", 0, 0, total)?;
    // Where the next frame of each depth starts.
    let mut starts = vec![0];
    for node in nodes {
        starts.truncate(node.depth + 1);
        let start = starts[node.depth];
        starts[node.depth] += node.total;
        starts.push(start);
        write_frame(node.name, node.depth + 1, start, node.total)?;
    }
    writeln!(out, "</g>{ending}</svg>")
}

/// A warm colour that a name keeps in every graph.
fn fill_of(name: &str) -> String {
    let hash = name.bytes().fold(0u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)) >> 8;
    format!("hsl({},88%,{}%)", 8 + hash % 44, 66 + hash / 44 % 12)
}
