//! From times to pixels.

use crate::text::time::{UNITS, decimal};
use std::ops::Range;

const MOST_TICKS: u64 = 11;
/// Past this many digits, ticks count from the first.
const LONGEST_TICK: usize = 9;

pub struct Axis {
    span: Range<u64>,
    pub left: f64,
    pub right: f64,
}

/// Exactly, in the unit that suits `size`.
pub fn in_unit_of(size: u64, time: u64) -> String {
    let suits = |&&(unit, power): &&(&str, u32)| unit != "us" && size >= 10u64.pow(power);
    let (unit, power) = UNITS.iter().rfind(suits).unwrap_or(&UNITS[0]);
    format!("{} {unit}", decimal(time, *power))
}

impl Axis {
    pub fn new(span: Range<u64>, left: f64, right: f64) -> Self {
        Self { span, left, right }
    }

    fn duration(&self) -> u64 {
        (self.span.end - self.span.start).max(1)
    }

    pub fn x(&self, time: u64) -> f64 {
        self.left + (time - self.span.start) as f64 / self.duration() as f64 * (self.right - self.left)
    }

    pub fn time_in(&self, pixels: f64) -> u64 {
        (self.duration() as f64 * pixels / (self.right - self.left)) as u64
    }

    /// Round times, as their places and their texts.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let step = steps.find(|step| self.duration() / step < MOST_TICKS).unwrap_or(u64::MAX);
        let Range { start, end } = self.span;
        let is_relative = (end / step).to_string().len() + 1 > LONGEST_TICK;
        let times = (start.div_ceil(step)..=end / step).map(|count| count * step);
        let first = times.clone().next().unwrap_or(start);
        let text = |time: u64| match is_relative && time > first {
            true => format!("+{}", in_unit_of(self.duration(), time - first)),
            false => in_unit_of(end, time),
        };
        times.map(|time| (self.x(time), text(time))).collect()
    }
}
