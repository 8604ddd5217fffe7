//! The 64-bit cell that the table is made of. Unit tests put loom's in its place.

#[cfg(not(target_has_atomic = "64"))]
use core::sync::atomic::AtomicU32;
#[cfg(all(target_has_atomic = "64", not(test)))]
use core::sync::atomic::AtomicU64;
#[cfg(target_has_atomic = "64")]
use core::sync::atomic::Ordering::AcqRel;
use core::sync::atomic::Ordering::{Acquire, Release};
#[cfg(test)]
use loom::sync::atomic::AtomicU64;

/// Eight bytes of a lock table's memory.
#[repr(C, align(8))]
pub struct Word(
    #[cfg(target_has_atomic = "64")] AtomicU64,
    #[cfg(not(target_has_atomic = "64"))] [AtomicU32; 2],
);

#[cfg(target_has_atomic = "64")]
impl Word {
    /// A word with this value.
    pub fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline(always)]
    pub(super) fn get(&self) -> u64 {
        self.0.load(Acquire)
    }

    #[inline(always)]
    pub(super) fn set(&self, value: u64) {
        self.0.store(value, Release);
    }

    /// Returns the old value.
    #[inline(always)]
    pub(super) fn add(&self, amount: u64) -> u64 {
        self.0.fetch_add(amount, AcqRel)
    }

    #[inline(always)]
    pub(super) fn replace_if(&self, expected: u64, value: u64) -> bool {
        self.0.compare_exchange(expected, value, AcqRel, Acquire).is_ok()
    }
}

/// Here the caller keeps calls from overlapping, so two halves will do.
#[cfg(not(target_has_atomic = "64"))]
impl Word {
    const LOW: usize = cfg!(target_endian = "big") as usize;

    /// A word with this value.
    pub fn new(value: u64) -> Self {
        let (low, high) = (AtomicU32::new(value as u32), AtomicU32::new((value >> 32) as u32));
        Self(if Self::LOW == 0 { [low, high] } else { [high, low] })
    }

    fn halves(&self) -> (&AtomicU32, &AtomicU32) {
        let [first, second] = &self.0;
        if Self::LOW == 0 { (first, second) } else { (second, first) }
    }

    pub(super) fn get(&self) -> u64 {
        let (low, high) = self.halves();
        u64::from(high.load(Acquire)) << 32 | u64::from(low.load(Acquire))
    }

    pub(super) fn set(&self, value: u64) {
        let (low, high) = self.halves();
        low.store(value as u32, Release);
        high.store((value >> 32) as u32, Release);
    }

    pub(super) fn add(&self, amount: u64) -> u64 {
        let old = self.get();
        self.set(old.wrapping_add(amount));
        old
    }

    pub(super) fn replace_if(&self, expected: u64, value: u64) -> bool {
        let matches = self.get() == expected;
        if matches {
            self.set(value);
        }
        matches
    }
}

impl Word {
    /// Adds without an atomic instruction, for a word that the counted lock protects.
    #[inline(always)]
    pub(super) fn add_alone(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    /// Stores what `change` makes of the value, unless that is `None`. Returns the old value.
    #[inline]
    pub(super) fn update(&self, mut change: impl FnMut(u64) -> Option<u64>) -> u64 {
        loop {
            let old = self.get();
            if change(old).is_none_or(|new| self.replace_if(old, new)) {
                return old;
            }
        }
    }

    pub(super) fn set_bits(&self, bits: u64) {
        self.update(|old| (old | bits != old).then_some(old | bits));
    }

    pub(super) fn raise_to(&self, value: u64) {
        self.update(|old| (value > old).then_some(value));
    }
}
