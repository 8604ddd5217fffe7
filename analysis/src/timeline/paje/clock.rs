//! A file's times as nanoseconds.

use super::problems::{LineError, Problem, Problems};
use crate::text::time::parse_scaled;

/// Perfetto's times are signed.
const LATEST: i128 = i64::MAX as i128;

#[derive(Default)]
pub struct Clock {
    /// Zero, unless the first other time could not be shown.
    origin: Option<i128>,
}

impl Clock {
    pub fn read(&mut self, text: &[u8], problems: &mut Problems<'_>) -> Result<u64, LineError> {
        let time = parse_scaled(text, 9).ok_or_else(|| Problem::BadNumber.of(text))?;
        let origin = match self.origin {
            Some(origin) => origin,
            // Containers are often created at 0, whatever the clock.
            None if time == 0 => return Ok(0),
            None if (0..=LATEST).contains(&time) => *self.origin.insert(0),
            None => {
                problems.note(Problem::ShiftedTimes, text);
                *self.origin.insert(time)
            }
        };
        match time.saturating_sub(origin) {
            ..0 => {
                problems.note(Problem::EarlyTime, text);
                Ok(0)
            }
            elapsed @ 0..=LATEST => Ok(elapsed as u64),
            _ => Err(Problem::DistantTime.of(text)),
        }
    }
}
