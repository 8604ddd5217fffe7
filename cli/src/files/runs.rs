//! The runs that were recorded into one directory, as the user names and sees them.

use crate::terminal::messages::say;
use std::num::NonZeroUsize;
use std::str::FromStr;
use tracekit_analysis::text::time::NANOSECONDS_PER_SECOND;
use tracekit_analysis::text::units::duration;
use tracekit_core::rastro::Run;

/// A list shows this many of the latest.
const LISTED_RUNS: usize = 20;

#[derive(Clone, Copy)]
pub enum RunChoice {
    All,
    Last,
    Number(NonZeroUsize),
}

impl FromStr for RunChoice {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "all" => Ok(Self::All),
            "last" => Ok(Self::Last),
            _ => word.parse().map(Self::Number).map_err(|_| "expected a number from 1, last or all"),
        }
    }
}

pub fn list(runs: &[Run]) {
    let skipped = runs.len().saturating_sub(LISTED_RUNS);
    if skipped > 0 {
        say(format_args!("  ({skipped} earlier)"));
    }
    for (number, run) in (1..).zip(runs).skip(skipped) {
        let lasted = if run.end_ns == u64::MAX {
            "unknown length".into()
        } else {
            duration(run.end_ns - run.start_ns)
        };
        let others = if run.process_count > 1 {
            format!(" and {} more", run.process_count - 1)
        } else {
            String::new()
        };
        say(format_args!("  run {number}: {}, {lasted}, process {}{others}", utc(run.start_ns), run.id1));
    }
}

fn utc(time_ns: u64) -> String {
    let seconds = time_ns / NANOSECONDS_PER_SECOND;
    let (mut day, mut year, mut month) = (seconds / 86400, 1970u64, 1);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let days = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
        let Some(rest) = day.checked_sub(days) else { break };
        (day, year, month) = (rest, year + u64::from(month == 12), month % 12 + 1);
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year}-{month:02}-{:02} {hour:02}:{minute:02}:{second:02} UTC", day + 1)
}
