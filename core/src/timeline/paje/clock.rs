//! Ticks as decimal seconds, in integers. The whole seconds are formatted only when they change.

use super::line::Line;
use crate::Cause;
use crate::digits::{eight_digits, nine_digits};
use crate::text::TextBuilder;
use crate::ticks::{NANOSECONDS_PER_SECOND, rescale};
use core::num::NonZeroU64;

pub(super) struct Clock {
    rate: NonZeroU64,
    /// 0 if a tick is not a whole number of nanoseconds.
    nanoseconds_per_tick: u64,
    /// Just enough to be exact; otherwise 9, or 12 for clocks above 1 GHz.
    decimals: usize,
    second_start: u64,
    /// A blank, the current second and the point.
    second_text: [u8; 24],
    second_text_len: usize,
}

impl Clock {
    pub fn new(ticks_per_second: u64) -> Result<Self, Cause> {
        let rate = NonZeroU64::new(ticks_per_second).ok_or(Cause::BadRate)?;
        let exact_decimals = (1..=9).find(|&decimals| 10u64.pow(decimals) % rate == 0);
        let rounded_decimals = if rate.get() > NANOSECONDS_PER_SECOND { 12 } else { 9 };
        let mut clock = Self {
            rate,
            nanoseconds_per_tick: exact_decimals.map_or(0, |_| NANOSECONDS_PER_SECOND / rate),
            decimals: exact_decimals.unwrap_or(rounded_decimals) as usize,
            second_start: 0,
            second_text: [0; 24],
            second_text_len: 0,
        };
        clock.enter_second_of(0);
        Ok(clock)
    }

    pub fn rate(&self) -> u64 {
        self.rate.get()
    }

    #[inline(always)]
    pub fn write(&mut self, time: u64, line: &mut Line<'_>) {
        if time.checked_sub(self.second_start).is_none_or(|fraction| fraction >= self.rate.get()) {
            self.enter_second_of(time);
        }
        let fraction = time - self.second_start;
        line.put(self.second_text, self.second_text_len);
        if self.nanoseconds_per_tick == 0 {
            return line.put(self.rounded_digits(fraction), self.decimals);
        }
        let nanoseconds = (fraction * self.nanoseconds_per_tick) as u32;
        line.put(nine_digits(nanoseconds), self.decimals);
    }

    #[cold]
    fn enter_second_of(&mut self, time: u64) {
        let second = time / self.rate;
        self.second_start = second * self.rate.get();
        self.second_text_len =
            TextBuilder::new(&mut self.second_text).text(" ").decimal(second).text(".").bytes().len();
    }

    #[inline(never)]
    fn rounded_digits(&self, fraction: u64) -> [u8; 16] {
        let picoseconds = rescale(fraction, self.rate.get(), 1_000_000_000_000);
        let high = u64::from_le_bytes(eight_digits((picoseconds / 10_000) as u32));
        let low = u64::from_le_bytes(eight_digits((picoseconds % 10_000) as u32 * 10_000));
        (u128::from(high) | u128::from(low) << 64).to_le_bytes()
    }
}
