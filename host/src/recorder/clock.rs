//! Wall time in nanoseconds, from the cycle counter where the kernel trusts that.
//!
//! Time is a chain of short straight segments, each measured against the system's clock when the last
//! one runs out. All threads share the chain, so their times agree and never go back.

use super::guest::Locked;
use crate::files::{InputFile, Path};
use core::cell::Cell;
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;

const FIRST_MEASURE_NS: u64 = 200_000;
const LONGEST_SEGMENT_NS: u64 = 100_000_000;
/// Rates are nanoseconds per tick, with this many bits of fraction.
const FRACTION_BITS: u32 = 32;

#[derive(Clone, Copy, Default)]
pub struct Segment {
    start: u64,
    ticks: u64,
    rate: u64,
    start_ns: u64,
}

impl Segment {
    /// `None` outside the segment.
    #[inline(always)]
    pub fn ns_at(&self, reading: u64) -> Option<u64> {
        let elapsed = reading.wrapping_sub(self.start);
        (elapsed < self.ticks).then(|| self.ns_after(elapsed))
    }

    #[inline(always)]
    fn ns_after(&self, elapsed: u64) -> u64 {
        self.start_ns.wrapping_add(elapsed.wrapping_mul(self.rate) >> FRACTION_BITS)
    }
}

/// The counter and the wall, at one moment.
#[derive(Clone, Copy, Default)]
struct Sample {
    ticks: u64,
    ns: u64,
}

pub struct Clock {
    has_counter: bool,
    /// Added to the time since boot. A later step of the wall clock is thus ignored.
    boot_ns: u64,
    opened_ns: u64,
    segment: Cell<Segment>,
    sample: Cell<Sample>,
    rate: Cell<u64>,
}

impl Clock {
    pub fn new(uses_system_clock: bool, heap: Heap) -> Self {
        let has_counter = !uses_system_clock && counter_is_trusted(heap);
        let boot = closest(|| system_ns(libc::CLOCK_BOOTTIME), || system_ns(libc::CLOCK_REALTIME));
        let mut clock = Self {
            has_counter,
            boot_ns: boot.ns.wrapping_sub(boot.ticks),
            opened_ns: boot.ns,
            segment: Cell::default(),
            sample: Cell::default(),
            rate: Cell::new(1 << FRACTION_BITS),
        };
        if has_counter {
            let mut samples = core::iter::repeat_with(|| clock.measure());
            let first = samples.next().unwrap_or_default();
            let later = samples.find(|later| later.ns.wrapping_sub(first.ns) >= FIRST_MEASURE_NS);
            match later.and_then(|later| rate_between(first, later)) {
                Some(rate) => (clock.rate, clock.sample) = (Cell::new(rate), Cell::new(first)),
                None => clock.has_counter = false,
            }
        }
        clock
    }

    pub fn opened_ns(&self) -> u64 {
        self.opened_ns
    }

    #[inline(always)]
    pub fn read(&self) -> u64 {
        if self.has_counter { read_counter() } else { system_ns(libc::CLOCK_BOOTTIME) }
    }

    fn measure(&self) -> Sample {
        let sample = match self.has_counter {
            true => closest(read_counter, || system_ns(libc::CLOCK_BOOTTIME)),
            false => Some(self.read()).map(|ticks| Sample { ticks, ns: ticks }).unwrap_or_default(),
        };
        Sample { ns: sample.ns.wrapping_add(self.boot_ns), ..sample }
    }

    /// The current segment, and the time.
    pub fn now(&self, _: &Locked<'_>) -> (Segment, u64) {
        let (old, reading) = (self.segment.get(), self.read());
        // Another core's counter may be a little ahead of this one's.
        let is_behind = old.start.wrapping_sub(reading) < old.ticks;
        if let Some(ns) = old.ns_at(if is_behind { old.start } else { reading }) {
            return (old, ns);
        }

        let (sample, rate) = (self.measure(), self.rate.get());
        // A rate far from the last means that the counter stopped or jumped, as in a suspend.
        let measured = rate_between(self.sample.replace(sample), sample);
        let rate = measured.filter(|measured| measured.abs_diff(rate) < rate / 16).unwrap_or(rate);
        self.rate.set(rate);
        let length_ns = sample.ns.wrapping_sub(self.opened_ns).clamp(FIRST_MEASURE_NS, LONGEST_SEGMENT_NS);
        let ticks = (length_ns << FRACTION_BITS).checked_div(rate).unwrap_or(0).max(1);
        // If the last segment ran ahead of the wall, this one runs slower until they meet.
        let start_ns = sample.ns.max(old.ns_after(old.ticks));
        let covered_ns = length_ns - (start_ns - sample.ns).min(length_ns / 2);
        let segment =
            Segment { start: sample.ticks, ticks, rate: (covered_ns << FRACTION_BITS) / ticks, start_ns };
        self.segment.set(segment);
        (segment, start_ns)
    }
}

fn rate_between(earlier: Sample, later: Sample) -> Option<u64> {
    let (ticks, ns) = (later.ticks.checked_sub(earlier.ticks)?, later.ns.checked_sub(earlier.ns)?);
    let excess = FRACTION_BITS.saturating_sub(ns.leading_zeros());
    (ns >> excess << FRACTION_BITS).checked_div(ticks >> excess).filter(|&rate| rate > 0)
}

/// Reads one clock between two readings of another, and keeps the try that was disturbed least.
fn closest(outer: impl Fn() -> u64, inner: impl Fn() -> u64) -> Sample {
    const TRIES: usize = 4;
    let tries = core::iter::repeat_with(|| (outer(), inner(), outer())).take(TRIES);
    let (before, ns, after) =
        tries.min_by_key(|&(before, _, after)| after.wrapping_sub(before)).unwrap_or_default();
    Sample { ticks: before.wrapping_add(after.saturating_sub(before) / 2), ns }
}

#[inline(never)]
fn system_ns(clock: libc::clockid_t) -> u64 {
    // SAFETY: zeros are a valid time, and the call writes only that.
    let time = unsafe {
        let mut time = core::mem::zeroed::<libc::timespec>();
        libc::clock_gettime(clock, &mut time);
        time
    };
    (time.tv_sec as u64).wrapping_mul(1_000_000_000).wrapping_add(time.tv_nsec as u64)
}

#[inline(always)]
fn read_counter() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the kernel's own clock does the same in this process.
    return unsafe { core::arch::x86_64::_rdtsc() };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    return unsafe {
        let ticks;
        core::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags));
        ticks
    };
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    0
}

/// The kernel keeps its own time by the counter only while that is steady, and the same on all cores.
fn counter_is_trusted(heap: Heap) -> bool {
    let path = Path::new(&[b"/sys/devices/system/clocksource/clocksource0/current_clocksource"], heap);
    let mut buffer = [0; 32];
    let len = path.and_then(|path| InputFile::open(&path)?.read(&mut buffer)).unwrap_or(0);
    match buffer.get(..len).unwrap_or_default().trim_ascii() {
        b"tsc" => cfg!(target_arch = "x86_64"),
        b"arch_sys_counter" => cfg!(target_arch = "aarch64"),
        _ => false,
    }
}
