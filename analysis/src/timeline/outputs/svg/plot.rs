//! The contents of a track: its events, states and variables.

use super::axis::Axis;
use super::contents::{Curve, Track};
use super::layout::{LANE_GAP, Layout, MARK_HEIGHT};
use super::legend::Legend;
use super::strip::{Extremes, Marks, Piece, Shares, Strip};
use crate::text::svg::{Escaped, Hex, abridged, brightness, fitted};
use crate::text::units::{counted, typeset_duration};
use crate::timeline::model::Label;
use crate::timeline::outputs::number::short_number;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;

/// A state this wide has its name as a tooltip, and if there is room, on it.
const NAMED_WIDTH: f64 = 24.0;
const NAMED_HEIGHT: f64 = 12.0;
const TOOLTIP_WIDTH: f64 = 1200.0;
const CURVE_COLOR: [u8; 3] = [0x4c, 0x78, 0xa8];

pub struct Plot<'a> {
    pub axis: &'a Axis,
    pub layout: &'a Layout,
    pub legend: &'a Legend,
    pub labels: &'a [Option<Rc<Label>>],
    /// For each name of a variable, the lowest and highest value on any track.
    pub scales: BTreeMap<usize, Extremes>,
}

impl Plot<'_> {
    pub fn write(&self, out: &mut dyn Write, track: &Track, mut y: f64) -> io::Result<()> {
        if !track.marks.pieces.is_empty() {
            y += MARK_HEIGHT;
            track.marks.pieces.iter().try_for_each(|piece| self.write_mark(out, piece, y))?;
        }
        for stack in &track.stacks {
            for strip in &stack.levels {
                self.write_states(out, strip, y)?;
                y += self.layout.level_height;
            }
            y += LANE_GAP;
        }
        for curve in &track.curves {
            self.write_curve(out, curve, y)?;
            y += self.layout.curve_height + LANE_GAP;
        }
        Ok(())
    }

    fn name(&self, label: usize) -> Option<&str> {
        Some(&self.labels.get(label)?.as_ref()?.name)
    }

    /// Whole pixels, and at least one.
    fn columns(&self, span: &Range<u64>) -> (f64, f64) {
        let left = self.axis.x(span.start).round();
        (left, (self.axis.x(span.end).round() - left).max(1.0))
    }

    fn write_mark(
        &self,
        out: &mut dyn Write,
        Piece { span, content }: &Piece<Marks>,
        y: f64,
    ) -> io::Result<()> {
        let (class, shape) = if content.has_loss { ("loss", "l-5-8h10z") } else { ("mark", "l-3-5h6z") };
        let mut title = fitted(self.name(content.label).unwrap_or_default(), TOOLTIP_WIDTH / 4.0);
        if content.count > 1 {
            title += &format!(" and {}", counted(content.count - 1, "other"));
        }
        let x = self.axis.x(span.start).round();
        writeln!(
            out,
            r#"<path class="{class}" d="M{x} {y}{shape}"><title>{}</title></path>"#,
            Escaped(&title)
        )
    }

    fn write_states(&self, out: &mut dyn Write, strip: &Strip<Shares>, y: f64) -> io::Result<()> {
        let height = self.layout.level_height - 1.0;
        let mut outlines = BTreeMap::<usize, String>::new();
        for Piece { span, content } in &strip.pieces {
            let (x, width) = self.columns(span);
            let whole = content.only_label().filter(|_| content.time() == span.end - span.start);
            if let Some(label) = whole.filter(|_| width >= NAMED_WIDTH) {
                self.write_named_state(out, label, span, y)?;
                continue;
            }
            // A blend is a column, divided as its time was.
            let mut times = BTreeMap::<usize, f64>::new();
            content.iter().for_each(|(label, time)| {
                *times.entry(self.legend.position(label)).or_default() += time.max(1) as f64
            });
            let busy: f64 = times.values().sum();
            let room = (span.end - span.start).max(self.axis.time_in(1.0)).max(1) as f64;
            let filled = if whole.is_some() { height } else { (height * busy / room).clamp(3.0, height) };
            let width = if whole.is_some() && width >= 6.0 { width - 1.0 } else { width };
            let (mut drawn_time, mut top) = (0.0, y);
            for (color, time) in times {
                drawn_time += time;
                let bottom = y + (filled * drawn_time / busy).round();
                if bottom > top {
                    *outlines.entry(color).or_default() += &format!("M{x} {top}h{width}V{bottom}H{x}");
                }
                top = bottom;
            }
        }
        outlines.iter().try_for_each(|(&color, outline)| {
            writeln!(out, r#"<path class="states" fill="{}" d="{outline}"/>"#, Hex(self.legend.colors[color]))
        })
    }

    fn write_named_state(
        &self,
        out: &mut dyn Write,
        label: usize,
        span: &Range<u64>,
        y: f64,
    ) -> io::Result<()> {
        let ((x, width), height) = (self.columns(span), self.layout.level_height - 1.0);
        let (name, color) =
            (self.name(label).unwrap_or_default(), self.legend.colors[self.legend.position(label)]);
        writeln!(
            out,
            r#"<rect x="{x}" y="{y}" width="{}" height="{height}" fill="{}"><title>{}, {}</title></rect>"#,
            width - 1.0,
            Hex(color),
            Escaped(&fitted(name, TOOLTIP_WIDTH)),
            typeset_duration(span.end - span.start)
        )?;
        // This type is a little smaller.
        let Some(name) = abridged(name, (width - 6.0) * 12.0 / 11.0).filter(|_| height >= NAMED_HEIGHT)
        else {
            return Ok(());
        };
        let (class, baseline) =
            (if brightness(color) < 0.55 { "on dark" } else { "on" }, y + (height / 2.0).floor() + 4.0);
        writeln!(out, r#"<text class="{class}" x="{}" y="{baseline}">{}</text>"#, x + 3.0, Escaped(&name))
    }

    /// The area up to the highest value in each piece, and darker, that up to the lowest.
    fn write_curve(&self, out: &mut dyn Write, Curve { label, strip, .. }: &Curve, y: f64) -> io::Result<()> {
        let Extremes(lowest, highest) = self.scales[&label.id];
        let (floor, ceiling) = (lowest.min(0.0) / 2.0, highest.max(0.0) / 2.0);
        let y_of = |value: f64| {
            let share = if ceiling > floor { (value / 2.0 - floor) / (ceiling - floor) } else { 0.0 };
            y + ((1.0 - share) * (self.layout.curve_height - 1.0)).round()
        };
        let color = Hex(label.color.filter(|&color| brightness(color) < 0.8).unwrap_or(CURVE_COLOR));
        let left = strip.pieces.first().map_or(0.0, |piece| self.columns(&piece.span).0);
        let outline = |edge: fn(&Extremes) -> f64| {
            let steps = strip
                .pieces
                .iter()
                .map(|piece| (y_of(edge(&piece.content)), self.axis.x(piece.span.end).round()));
            let steps: String = steps.map(|(level, right)| format!("V{level}H{right}")).collect();
            format!("M{left} {0}{steps}V{0}", y_of(0.0))
        };
        let (upper, lower) = (outline(|extremes| extremes.1), outline(|extremes| extremes.0));
        writeln!(
            out,
            r#"<g class="curve" fill="{color}"><path stroke="{color}" d="{upper}"/><path d="{lower}"/></g>"#
        )?;

        let Extremes(lowest, highest) = strip.extremes();
        let mut caption = format!("{}: {}", fitted(&label.name, 300.0), short_number(lowest));
        if highest > lowest {
            caption += &format!(" to {}", short_number(highest));
        }
        writeln!(
            out,
            r#"<text class="caption" x="{}" y="{}">{}</text>"#,
            self.axis.left + 4.0,
            y + 11.0,
            Escaped(&caption)
        )
    }
}
