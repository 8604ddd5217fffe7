//! Turns the times of a merge into those of a timeline, which start at its origin and never go back.

use crate::ticks::rescale;
use crate::timeline::Warnings;

pub(super) struct Clock {
    /// The merge's, and the timeline's.
    rates: (u64, u64),
    origin: u64,
    /// The merge's time that is shown as the origin, once it is known.
    start: Option<u64>,
    latest: u64,
    /// Times before this need only `factor` and `offset`.
    quick_end: u64,
    /// 0 until the start is known.
    factor: u64,
    offset: u64,
}

impl Clock {
    pub fn new(rates: (u64, u64), origin: u64, starts_at_zero: bool) -> Self {
        let start = starts_at_zero.then_some(0);
        Self { rates, origin, start, latest: 0, quick_end: 0, factor: 0, offset: 0 }
    }

    pub fn now(&self) -> u64 {
        let elapsed = self.start.map_or(0, |start| self.latest.saturating_sub(start));
        self.origin.saturating_add(rescale(elapsed, self.rates.0, self.rates.1))
    }

    /// `None`, with nothing done, if it takes `advance`.
    #[inline(always)]
    pub fn advance_quickly(&mut self, time: u64) -> Option<u64> {
        self.latest = Some(time).filter(|time| (self.latest..self.quick_end).contains(time))?;
        Some(time.wrapping_mul(self.factor).wrapping_add(self.offset))
    }

    /// `is_timed` is false for an event that only describes the trace.
    #[inline(never)]
    pub fn advance(&mut self, time: u64, is_timed: bool, warnings: &mut Warnings) -> u64 {
        self.start = self.start.or(is_timed.then_some(time));
        let Some(start) = self.start else { return self.origin };
        // A recorder dates a module from when it may first have been there.
        warnings.moved_times += u64::from(is_timed && time < self.latest);
        self.latest = self.latest.max(time);
        if self.factor == 0 {
            self.prepare_quick_way(start);
        }
        self.now()
    }

    /// There is one if a tick is a whole number of the timeline's.
    fn prepare_quick_way(&mut self, start: u64) {
        let (from, to) = self.rates;
        let factor = to.checked_div(from).filter(|factor| factor * from == to).unwrap_or(0);
        self.quick_end =
            (u64::MAX - self.origin).checked_div(factor).map_or(0, |room| start.saturating_add(room));
        (self.factor, self.offset) = (factor.max(1), self.origin.wrapping_sub(start.wrapping_mul(factor)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_gives_the_same_times() {
        let times = [500, 1000, 1000, 990, 2000, u64::MAX / 1000, u64::MAX / 999, u64::MAX - 5, u64::MAX];
        for rates in [(1_000_000, 1_000_000_000), (7, 7), (72_000_000, 1_000_000_000), (1000, 1)] {
            for (origin, starts_at_zero) in [(0, false), (0, true), (1 << 63, false), (u64::MAX, true)] {
                let [mut quick, mut slow] = [(); 2].map(|()| Clock::new(rates, origin, starts_at_zero));
                let mut warnings = [Warnings::default(); 2];
                for (time, is_timed) in times.map(|time| (time, time > 500)) {
                    let shown = quick.advance_quickly(time);
                    let shown = shown.unwrap_or_else(|| quick.advance(time, is_timed, &mut warnings[0]));
                    assert_eq!(shown, slow.advance(time, is_timed, &mut warnings[1]), "{rates:?} at {time}");
                }
                assert_eq!(warnings.map(|counts| counts.moved_times), [1; 2]);
            }
        }
    }
}
