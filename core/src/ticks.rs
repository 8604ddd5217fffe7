//! Conversion between clock rates, in integers.

/// The rate of nanoseconds as ticks.
pub const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// `ticks` of a clock at rate `from`, as ticks at rate `to`: rounded down, and saturating.
#[inline]
pub fn rescale(ticks: u64, from: u64, to: u64) -> u64 {
    if from == to { ticks } else { rescale_unequal(ticks, from, to) }
}

#[inline(never)]
fn rescale_unequal(ticks: u64, from: u64, to: u64) -> u64 {
    if let Some(product) = ticks.checked_mul(to) {
        return product.checked_div(from).unwrap_or(0);
    }
    let exact = (u128::from(ticks) * u128::from(to)).checked_div(u128::from(from)).unwrap_or(0);
    u64::try_from(exact).unwrap_or(u64::MAX)
}

/// A clock that has reached this counts from 1970, since nothing has run for 31 years.
pub const WALL_CLOCK_SECONDS: u64 = 1_000_000_000;
