//! Any number of durations in bounded memory.

use foldhash::HashMap;
use serde::Serialize;

/// Durations that agree in this many leading bits are counted together, which is within 0.8%.
const SIGNIFICANT_BITS: u32 = 8;

#[derive(Default)]
pub struct Durations {
    total: u64,
    /// The count and the longest in each.
    buckets: HashMap<u64, (u64, u64)>,
}

#[derive(Serialize)]
pub struct Spread {
    pub count: u64,
    pub total_ns: u64,
    pub p50_ns: u64,
    pub p90_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
}

impl Durations {
    pub fn add(&mut self, duration: u64) {
        self.total = self.total.saturating_add(duration);
        let dropped_bits = (u64::BITS - duration.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
        let (count, longest) = self.buckets.entry(duration >> dropped_bits << dropped_bits).or_default();
        (*count, *longest) = (*count + 1, duration.max(*longest));
    }

    /// Percentiles are by nearest rank, and each is a duration that occurred.
    pub fn spread(&self) -> Spread {
        let mut buckets: Vec<_> = self.buckets.values().copied().collect();
        buckets.sort_by_key(|bucket| bucket.1);
        let mut count = 0;
        for bucket in &mut buckets {
            count += bucket.0;
            bucket.0 = count;
        }
        let [p50_ns, p90_ns, p99_ns, max_ns] = [50, 90, 99, 100].map(|percent| {
            buckets.iter().find(|bucket| bucket.0 * 100 >= count * percent).map_or(0, |bucket| bucket.1)
        });
        Spread { count, total_ns: self.total, p50_ns, p90_ns, p99_ns, max_ns }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn percentiles_are_close_and_the_rest_is_exact() {
        let mut durations = super::Durations::default();
        (1..=100_000).rev().for_each(|number| durations.add(number * 7));
        let spread = durations.spread();
        assert_eq!((spread.count, spread.total_ns, spread.max_ns), (100_000, 35_000_350_000, 700_000));
        for (found, exact) in [(spread.p50_ns, 350_000), (spread.p90_ns, 630_000), (spread.p99_ns, 693_000)] {
            assert!((exact..exact + exact / 125).contains(&found), "{found} for {exact}");
        }
        assert!(durations.buckets.len() < 1700);
    }
}
