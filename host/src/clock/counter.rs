//! Decides whether the cycle counter can serve as a clock, and measures its rate.

use crate::files::Descriptor;
use crate::system::keeping_errno;
use tracekit_core::io::Source;

/// Rates are nanoseconds per tick, with this many bits of fraction.
pub(super) const FRACTION_BITS: u32 = 32;
/// Long enough for an error of about a part in 10,000.
const CALIBRATION_NS: u64 = 100_000;
/// For a reference clock that stands still, as under a debugger that replays.
const MAX_CALIBRATION_SAMPLES: usize = 20_000;

/// The counter and a reference clock, at one moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub ticks: u64,
    pub ns: u64,
}

/// The counter's ticks per second, measured against `reference_ns`; `None` if it is not to be used.
/// It does not allocate, and reads no other clock.
pub fn cycle_counter_rate(reference_ns: &dyn Fn() -> u64) -> Option<u64> {
    let (_, rate) = keeping_errno(|| calibrate(reference_ns))?;
    (1_000_000_000u64 << FRACTION_BITS).checked_div(rate)
}

/// The first sample, and the rate from there on.
pub(super) fn calibrate(reference_ns: &dyn Fn() -> u64) -> Option<(Sample, u64)> {
    if !is_trusted() {
        return None;
    }
    let mut samples = (0..MAX_CALIBRATION_SAMPLES).map(|_| closest(read_counter, reference_ns));
    let first = samples.next()?;
    let later = samples.find(|later| later.ns.wrapping_sub(first.ns) >= CALIBRATION_NS)?;
    Some((first, rate_between(first, later)?))
}

pub(super) fn rate_between(earlier: Sample, later: Sample) -> Option<u64> {
    let (ticks, ns) = (later.ticks.checked_sub(earlier.ticks)?, later.ns.checked_sub(earlier.ns)?);
    let excess = FRACTION_BITS.saturating_sub(ns.leading_zeros());
    (ns >> excess << FRACTION_BITS).checked_div(ticks >> excess).filter(|&rate| rate > 0)
}

/// Reads one clock between two readings of another, and keeps the try that was disturbed least.
pub(super) fn closest(outer: impl Fn() -> u64, inner: &dyn Fn() -> u64) -> Sample {
    const TRIES: usize = 4;
    let tries = core::iter::repeat_with(|| (outer(), inner(), outer())).take(TRIES);
    let (before, ns, after) =
        tries.min_by_key(|&(before, _, after)| after.wrapping_sub(before)).unwrap_or_default();
    Sample { ticks: before.wrapping_add(after.saturating_sub(before) / 2), ns }
}

#[inline(always)]
pub(super) fn read_counter() -> u64 {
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
fn is_trusted() -> bool {
    let path = c"/sys/devices/system/clocksource/clocksource0/current_clocksource";
    let mut buffer = [0; 32];
    // SAFETY: the path ends in a NUL.
    let file = unsafe { Descriptor::open_raw(path.as_ptr(), libc::O_RDONLY, 0) };
    let len = file.map_or(0, |mut file| file.read(&mut buffer).unwrap_or(0));
    match buffer.get(..len).unwrap_or_default().trim_ascii() {
        b"tsc" => cfg!(target_arch = "x86_64"),
        b"arch_sys_counter" => cfg!(target_arch = "aarch64"),
        _ => false,
    }
}
