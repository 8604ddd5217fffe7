//! The 32-bit cell that rings and buffers are made of. Only loads and stores are needed.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
#[cfg(not(test))]
pub(super) use core::sync::atomic::{AtomicU32, fence};
#[cfg(test)]
pub(super) use loom::sync::atomic::{AtomicU32, fence};

/// Four bytes of a recorder's memory.
#[derive(Default)]
#[repr(transparent)]
pub struct Word(AtomicU32);

impl Word {
    /// A word with this value.
    pub fn new(value: u32) -> Self {
        Self(AtomicU32::new(value))
    }

    /// Its value, with no ordering.
    #[inline(always)]
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn set(&self, value: u32) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub(super) fn acquire(&self) -> u32 {
        self.0.load(Acquire)
    }

    #[inline(always)]
    pub(super) fn release(&self, value: u32) {
        self.0.store(value, Release);
    }

    /// Exact among nested handlers, where the processor can add atomically.
    pub(super) fn count(&self) {
        #[cfg(target_has_atomic = "32")]
        self.0.fetch_add(1, Relaxed);
        #[cfg(not(target_has_atomic = "32"))]
        self.set(self.get().wrapping_add(1));
    }
}

/// The halves of a number, in the order that they have in memory.
#[inline(always)]
pub(super) fn split(number: u64) -> [u32; 2] {
    let (low, high) = (number as u32, (number >> 32) as u32);
    if cfg!(target_endian = "big") { [high, low] } else { [low, high] }
}

/// The number that has these halves in memory.
#[inline(always)]
pub(crate) fn joined([first, second]: [u32; 2]) -> u64 {
    let (low, high) = if cfg!(target_endian = "big") { (second, first) } else { (first, second) };
    u64::from(high) << 32 | u64::from(low)
}

/// The number at `at`, or 0 past the end. The halves are read one after the other.
#[inline(always)]
pub(super) fn get_wide(words: &[Word], at: usize) -> u64 {
    let Some([first, second]) = words.get(at..at + 2) else { return 0 };
    joined([first.get(), second.get()])
}

#[inline(always)]
pub(super) fn set_wide(words: &[Word], at: usize, number: u64) {
    if let Some([first, second]) = words.get(at..at + 2) {
        let halves = split(number);
        first.set(halves[0]);
        second.set(halves[1]);
    }
}

/// Adds a word to a checksum.
#[inline(always)]
pub(crate) fn mix(sum: u32, word: u32) -> u32 {
    (sum ^ word).wrapping_mul(0x9e37_79b1)
}
