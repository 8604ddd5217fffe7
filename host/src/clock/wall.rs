//! Wall time in nanoseconds, from the cycle counter where the kernel trusts that.
//!
//! Time is a chain of short straight segments, each measured against the system's clock when the last
//! one runs out. All threads share the chain, so their times agree and never go back.

use super::counter::{FRACTION_BITS, Sample, calibrate, closest, rate_between, read_counter};
use crate::lock::Lock;
use crate::system::system_ns;

const SHORTEST_SEGMENT_NS: u64 = 200_000;
const LONGEST_SEGMENT_NS: u64 = 100_000_000;

/// A short span of time, within which a reading of the clock converts by one multiplication.
#[derive(Clone, Copy, Default)]
pub struct Segment {
    has_counter: bool,
    start: u64,
    ticks: u64,
    rate: u64,
    start_ns: u64,
}

impl Segment {
    /// The time, or `None` if the segment is over.
    #[inline(always)]
    pub fn now_ns(&self) -> Option<u64> {
        let elapsed = read(self.has_counter).wrapping_sub(self.start);
        (elapsed < self.ticks).then(|| self.ns_after(elapsed))
    }

    #[inline(always)]
    fn ns_after(&self, elapsed: u64) -> u64 {
        self.start_ns.wrapping_add(elapsed.wrapping_mul(self.rate) >> FRACTION_BITS)
    }
}

#[inline(always)]
fn read(has_counter: bool) -> u64 {
    if has_counter { read_counter() } else { boot_ns() }
}

fn boot_ns() -> u64 {
    system_ns(libc::CLOCK_BOOTTIME)
}

pub struct Clock {
    has_counter: bool,
    /// Added to the time since boot. A later step of the wall clock is thus ignored.
    booted_ns: u64,
    opened_ns: u64,
    opened_monotonic_ns: u64,
    chain: Lock<Chain>,
}

/// The newest segment, and the measurements that it came from.
struct Chain {
    segment: Segment,
    sample: Sample,
    rate: u64,
}

impl Clock {
    pub fn new(uses_system_clock: bool) -> Self {
        let wall = closest(boot_ns, &|| system_ns(libc::CLOCK_REALTIME));
        let monotonic = closest(boot_ns, &|| system_ns(libc::CLOCK_MONOTONIC));
        let calibration = if uses_system_clock { None } else { calibrate(&boot_ns) };
        let (sample, rate) = calibration.unwrap_or((Sample::default(), 1 << FRACTION_BITS));
        Self {
            has_counter: calibration.is_some(),
            booted_ns: wall.ns.wrapping_sub(wall.ticks),
            opened_ns: wall.ns,
            opened_monotonic_ns: monotonic.ns.wrapping_add(wall.ticks).wrapping_sub(monotonic.ticks),
            chain: Lock::new(Chain { segment: Segment::default(), sample, rate }),
        }
    }

    pub fn opened_ns(&self) -> u64 {
        self.opened_ns
    }

    /// The same moment by the clock that runtimes date their code with.
    pub fn opened_monotonic_ns(&self) -> u64 {
        self.opened_monotonic_ns
    }

    fn sample(&self) -> Sample {
        if self.has_counter {
            return closest(read_counter, &boot_ns);
        }
        let ns = boot_ns();
        Sample { ticks: ns, ns }
    }

    /// The current segment, and the time. Signals must be blocked.
    pub fn now(&self) -> (Segment, u64) {
        // The system's clock is read outside the lock, since a hook on it may record.
        loop {
            let old = self.chain.with(|chain| chain.segment);
            let reading = read(self.has_counter);
            // Another core's counter may be a little ahead of this one's.
            let is_behind = old.start.wrapping_sub(reading) < old.ticks;
            let elapsed = if is_behind { 0 } else { reading.wrapping_sub(old.start) };
            if elapsed < old.ticks {
                return (old, old.ns_after(elapsed));
            }
            let sample = self.sample();
            let extend =
                |chain: &mut Chain| (chain.segment.start == old.start).then(|| self.extend(chain, sample));
            if let Some(segment) = self.chain.with(extend) {
                return (segment, segment.start_ns);
            }
        }
    }

    fn extend(&self, chain: &mut Chain, sample: Sample) -> Segment {
        let (old, wall_ns) = (chain.segment, sample.ns.wrapping_add(self.booted_ns));
        // A rate far from the last means that the counter stopped or jumped, as in a suspend.
        let measured = rate_between(core::mem::replace(&mut chain.sample, sample), sample);
        let is_close = |measured: &u64| measured.abs_diff(chain.rate) < chain.rate / 16;
        chain.rate = measured.filter(is_close).unwrap_or(chain.rate);
        let length_ns = wall_ns.wrapping_sub(self.opened_ns).clamp(SHORTEST_SEGMENT_NS, LONGEST_SEGMENT_NS);
        let ticks = (length_ns << FRACTION_BITS).checked_div(chain.rate).unwrap_or(0).max(1);
        // If the last segment ran ahead of the wall, this one runs slower until they meet.
        let start_ns = wall_ns.max(old.ns_after(old.ticks));
        let covered_ns = length_ns - (start_ns - wall_ns).min(length_ns / 2);
        let rate = (covered_ns << FRACTION_BITS) / ticks;
        chain.segment = Segment { has_counter: self.has_counter, start: sample.ticks, ticks, rate, start_ns };
        chain.segment
    }
}
