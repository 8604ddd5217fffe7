//! The 64-bit cell that stack and lock tables are made of. Unit tests put loom's in its place.
//!
//! Code that counts loads with `get`. Code that reports loads with `read`, because its memory may be mapped
//! read-only, and there Rust allows only relaxed loads no wider than a pointer.

#[cfg(not(any(target_pointer_width = "64", test)))]
use core::sync::atomic::AtomicU32;
#[cfg(all(target_has_atomic = "64", not(test)))]
use core::sync::atomic::AtomicU64;
#[cfg(target_has_atomic = "64")]
use core::sync::atomic::Ordering::AcqRel;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
#[cfg(not(test))]
use core::sync::atomic::fence;
#[cfg(test)]
use loom::sync::atomic::{AtomicU64, fence};

/// Eight bytes of a table's memory.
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
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Acquire)
    }

    /// Its value.
    #[cfg(any(target_pointer_width = "64", test))]
    #[inline(always)]
    pub fn read(&self) -> u64 {
        let value = self.0.load(Relaxed);
        fence(Acquire);
        value
    }

    /// For a word that was set before the table was shared, and so needs no ordering.
    #[cfg(any(target_pointer_width = "64", test))]
    #[inline(always)]
    pub(crate) fn read_constant(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// Writers store whole words, so the halves belong together if the high one is the same before and after.
    #[cfg(not(any(target_pointer_width = "64", test)))]
    pub fn read(&self) -> u64 {
        let (low, high) = low_and_high(self.halves());
        loop {
            let (before, low, after) = (read_half(high), read_half(low), read_half(high));
            if before == after {
                return after << 32 | low;
            }
        }
    }

    #[cfg(not(any(target_pointer_width = "64", test)))]
    #[allow(unsafe_code)]
    fn halves(&self) -> &[AtomicU32; 2] {
        // SAFETY: the halves are inside the word and aligned. They are only loaded, and these processors
        // keep such a load atomic beside a store of the whole.
        unsafe { &*self.0.as_ptr().cast() }
    }

    #[inline(always)]
    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Release);
    }

    /// Returns the old value.
    #[inline(always)]
    pub(crate) fn add(&self, amount: u64) -> u64 {
        self.0.fetch_add(amount, AcqRel)
    }

    #[inline(always)]
    pub(crate) fn replace_if(&self, expected: u64, value: u64) -> bool {
        self.0.compare_exchange(expected, value, AcqRel, Acquire).is_ok()
    }
}

/// Here the caller keeps calls from overlapping, so two halves will do.
#[cfg(not(target_has_atomic = "64"))]
impl Word {
    /// A word with this value.
    pub fn new(value: u64) -> Self {
        let (low, high) = (AtomicU32::new(value as u32), AtomicU32::new((value >> 32) as u32));
        Self(if cfg!(target_endian = "little") { [low, high] } else { [high, low] })
    }

    fn halves(&self) -> &[AtomicU32; 2] {
        &self.0
    }

    pub(crate) fn get(&self) -> u64 {
        let (low, high) = low_and_high(self.halves());
        read_half(high) << 32 | read_half(low)
    }

    /// Its value.
    pub fn read(&self) -> u64 {
        self.get()
    }

    pub(crate) fn set(&self, value: u64) {
        let (low, high) = low_and_high(self.halves());
        low.store(value as u32, Release);
        high.store((value >> 32) as u32, Release);
    }

    pub(crate) fn add(&self, amount: u64) -> u64 {
        let old = self.get();
        self.set(old.wrapping_add(amount));
        old
    }

    pub(crate) fn replace_if(&self, expected: u64, value: u64) -> bool {
        let matches = self.get() == expected;
        if matches {
            self.set(value);
        }
        matches
    }
}

#[cfg(not(any(target_pointer_width = "64", test)))]
fn low_and_high([first, second]: &[AtomicU32; 2]) -> (&AtomicU32, &AtomicU32) {
    if cfg!(target_endian = "little") { (first, second) } else { (second, first) }
}

#[cfg(not(any(target_pointer_width = "64", test)))]
fn read_half(half: &AtomicU32) -> u64 {
    let value = half.load(Relaxed);
    fence(Acquire);
    value.into()
}

impl Word {
    /// For a word that was set before the table was shared, and so needs no ordering.
    #[cfg(not(any(target_pointer_width = "64", test)))]
    #[inline(always)]
    pub(crate) fn read_constant(&self) -> u64 {
        let (low, high) = low_and_high(self.halves());
        u64::from(high.load(Relaxed)) << 32 | u64::from(low.load(Relaxed))
    }

    /// Adds without an atomic instruction, for a word that the counted lock protects.
    #[inline(always)]
    pub(crate) fn add_under_lock(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    /// Stores what `change` makes of the value, unless that is `None`. Returns the old value.
    #[inline]
    pub(crate) fn update(&self, mut change: impl FnMut(u64) -> Option<u64>) -> u64 {
        loop {
            let old = self.get();
            if change(old).is_none_or(|new| self.replace_if(old, new)) {
                return old;
            }
        }
    }

    pub(crate) fn set_bits(&self, bits: u64) {
        self.update(|old| (old | bits != old).then_some(old | bits));
    }

    pub(crate) fn raise_to(&self, value: u64) {
        self.update(|old| (value > old).then_some(value));
    }
}
