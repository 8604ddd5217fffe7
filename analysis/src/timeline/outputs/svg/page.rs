//! The whole picture: a title, the axis, the tracks and their arrows, the legend, and notes on what was left out.

use super::axis::{Axis, in_unit_of};
use super::contents::{Arrow, Contents, Track};
use super::layout::{LANES, Layout, level_count};
use super::legend::{Legend, Symbol};
use super::plot::Plot;
use super::strip::{Blend, Extremes};
use crate::text::svg::{Escaped, fitted, width_of};
use crate::text::units::{counted, typeset_duration};
use crate::timeline::model::Totals;
use std::collections::BTreeMap;
use std::io::{self, Write};

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 16.0;
const TOP: f64 = 58.0;
/// The strips share this many pieces, which bounds the size of the file.
const PIECE_BUDGET: usize = 16_000;

const STYLE: &str = "text{font:12px system-ui,Helvetica,Arial,sans-serif;fill:#24292f;white-space:pre}\
.title,.heading{font-weight:600}.tick,.note{fill:#59636e;font-size:11px}\
.on,.caption{font-size:11px;pointer-events:none}.dark{fill:#fff}\
.caption{stroke:#fff;stroke-width:3;stroke-opacity:.8;stroke-linejoin:round;paint-order:stroke}\
.band{fill:#f3f5f7}.grid{stroke:#d8dde3}.states,.grid,.curve{shape-rendering:crispEdges}.curve{fill-opacity:.25}\
.mark{fill:#3d444d}.loss{fill:#d1242f}.link{fill:none;stroke:#1f2328;marker-end:url(#head)}";

pub fn write(out: &mut dyn Write, contents: &mut Contents, totals: &Totals) -> io::Result<()> {
    let span = totals.span.clone().unwrap_or_default();
    let layout = Layout::new(&mut contents.ended, TOP);
    let axis = Axis::new(span.clone(), MARGIN + layout.gutter() + 8.0, WIDTH - MARGIN);
    coarsen(&mut contents.ended, &axis);
    let tracks = &contents.ended;
    let mut legend = Legend::new(tracks, &contents.labels);

    // The height is known only at the end.
    let mut body = Vec::new();
    write_frame(&mut body, &layout, &axis)?;
    let plot = Plot {
        axis: &axis,
        layout: &layout,
        legend: &legend,
        labels: &contents.labels,
        scales: scales(tracks),
    };
    let mut middles = BTreeMap::new();
    for (line, (position, top)) in layout.lines.iter().filter_map(|line| Some((line, line.track?))) {
        plot.write(&mut body, &tracks[position], top)?;
        middles.insert(tracks[position].container.id, line.span.start.midpoint(line.span.end));
    }
    let arrow_count = write_arrows(&mut body, contents.arrows.as_slice(), &middles, &axis)?;

    let has_marks = |is_loss| {
        tracks.iter().flat_map(|track| &track.marks.pieces).any(|piece| piece.content.has_loss == is_loss)
    };
    let symbols = [
        (has_marks(false), Symbol::Mark, "event"),
        (has_marks(true), Symbol::Loss, "lost events"),
        (arrow_count > 0, Symbol::Arrow, "link"),
    ];
    legend
        .entries
        .extend(symbols.into_iter().filter(|entry| entry.0).map(|(_, symbol, name)| (symbol, name.into())));
    let mut bottom = legend.write(&mut body, (MARGIN, WIDTH - MARGIN), layout.bottom + 14.0)?;
    for note in notes(contents, &layout, (arrow_count, totals.links)) {
        writeln!(body, r#"<text class="note" x="{MARGIN}" y="{}">{note}</text>"#, bottom + 10.0)?;
        bottom += 16.0;
    }

    let counts = [(totals.states, "state"), (totals.events, "event"), (totals.links, "link")];
    let counts =
        counts.iter().filter(|count| count.0 > 0).map(|&(count, noun)| format!(", {}", counted(count, noun)));
    let start =
        if span.start > 0 { format!(" from {}", in_unit_of(span.start, span.start)) } else { String::new() };
    let title = match totals.span {
        Some(_) => typeset_duration(span.end - span.start) + &start + &counts.collect::<String>(),
        None => "Nothing to draw".into(),
    };
    let height = bottom + 8.0;
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" aria-label="Timeline: {title}">
<style>{STYLE}</style>
<marker id="head" markerWidth="7" markerHeight="6" refX="6" refY="3" orient="auto"><path d="M0 .5L6 3 0 5.5z" fill="#1f2328"/></marker>
<rect width="100%" height="100%" fill="#fff"/>
<text class="title" x="{MARGIN}" y="24">{title}</text>"##
    )?;
    out.write_all(&body)?;
    writeln!(out, "</svg>")
}

fn coarsen(tracks: &mut [Track], axis: &Axis) {
    let strip_count: usize = tracks.iter().map(|track| level_count(track) + track.curves.len()).sum();
    let (pixel, limit) = (axis.time_in(1.0), (PIECE_BUDGET / strip_count.max(1)).min(400));
    for track in tracks {
        track.marks.coarsen(6 * pixel, limit / 3);
        track
            .stacks
            .iter_mut()
            .flat_map(|stack| &mut stack.levels)
            .for_each(|strip| strip.coarsen(pixel, limit));
        track.curves.iter_mut().for_each(|curve| curve.strip.coarsen(pixel, limit));
    }
}

/// Variables of one name have one scale, so that tracks can be compared.
fn scales(tracks: &[Track]) -> BTreeMap<usize, Extremes> {
    let mut scales = BTreeMap::new();
    for curve in tracks.iter().flat_map(|track| &track.curves) {
        scales.entry(curve.label.id).or_insert(Extremes(0.0, 0.0)).blend(curve.strip.extremes());
    }
    scales
}

/// The bands behind the tracks, the axis, and the names.
fn write_frame(out: &mut dyn Write, layout: &Layout, axis: &Axis) -> io::Result<()> {
    for line in layout.lines.iter().filter(|line| line.track.is_some()).step_by(2) {
        let (x, y, width, height) =
            (MARGIN - 4.0, line.span.start, axis.right - MARGIN + 4.0, line.span.end - line.span.start);
        writeln!(out, r#"<rect class="band" x="{x}" y="{y}" width="{width}" height="{height}"/>"#)?;
    }
    for (x, text) in axis.ticks() {
        let (x, half) = (x.round(), (width_of(&text) / 2.0).round());
        writeln!(out, r#"<path class="grid" d="M{x} {}V{}"/>"#, TOP - 6.0, layout.bottom)?;
        let (x, y) = (x.clamp(half, WIDTH - half), TOP - 10.0);
        writeln!(out, r#"<text class="tick" x="{x}" y="{y}" text-anchor="middle">{text}</text>"#)?;
    }
    writeln!(out, r#"<path class="grid" d="M{} {TOP}H{}"/>"#, axis.left, axis.right)?;
    for line in &layout.lines {
        let (x, y) = (MARGIN + line.indent, (line.span.start.midpoint(line.span.end) + 4.0).round());
        let (class, right) =
            if line.track.is_some() { ("row", axis.left - 8.0) } else { ("heading", axis.right / 2.0) };
        writeln!(
            out,
            r#"<text class="{class}" x="{x}" y="{y}">{}</text>"#,
            Escaped(&fitted(&line.text, right - x))
        )?;
    }
    Ok(())
}

/// Returns how many had both ends on the page. The more there are, the fainter.
fn write_arrows(
    out: &mut dyn Write,
    arrows: &[Arrow],
    middles: &BTreeMap<u32, f64>,
    axis: &Axis,
) -> io::Result<u64> {
    let point = |(container, time): (u32, u64)| Some((axis.x(time), *middles.get(&container)?));
    let shown: Vec<_> =
        arrows.iter().filter_map(|arrow| Some([point(arrow.ends[0])?, point(arrow.ends[1])?])).collect();
    writeln!(out, r#"<g opacity="{:.2}">"#, (5.0 / (shown.len() as f64).sqrt()).clamp(0.35, 0.8))?;
    for [(x1, y1), (x2, y2)] in &shown {
        writeln!(out, r#"<path class="link" d="M{x1:.1} {y1}L{x2:.1} {y2}"/>"#)?;
    }
    writeln!(out, "</g>").map(|()| shown.len() as u64)
}

fn notes(contents: &Contents, layout: &Layout, (arrows, links): (u64, u64)) -> Vec<String> {
    let tracks = &contents.ended;
    let mut pieces = tracks
        .iter()
        .flat_map(|track| &track.stacks)
        .flat_map(|stack| &stack.levels)
        .flat_map(|strip| &strip.pieces);
    let mut omissions = Vec::new();
    if (tracks.len() as u64) < contents.track_count {
        omissions.push(format!("{} of {} rows", tracks.len(), contents.track_count));
    }
    if contents.constant_count > 0 {
        omissions.push("only the variables that change".into());
    }
    if layout.hidden_lanes > 0 {
        omissions.push(format!("at most {LANES} types of state and of variable on a row"));
    }
    if arrows < links {
        omissions.push(format!("{arrows} of {links} links"));
    }
    let blends = "States too short to draw are shown as columns, divided by their share of the time. --from and --to zoom in.";
    let notes = [
        pieces.any(|piece| piece.content.only_label().is_none()).then(|| blends.into()),
        (!omissions.is_empty()).then(|| format!("Shown: {}.", omissions.join(", "))),
    ];
    notes.into_iter().flatten().collect()
}
