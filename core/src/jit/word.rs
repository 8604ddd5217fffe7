//! The atomic that the table is made of. Unit tests put loom's in its place.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
#[cfg(not(test))]
use core::{hint::spin_loop, sync::atomic::AtomicU64};
#[cfg(test)]
use loom::{hint::spin_loop, sync::atomic::AtomicU64};

/// Eight bytes of a JIT table's memory.
#[repr(transparent)]
pub struct Word(AtomicU64);

impl Word {
    /// A word with this value.
    pub fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    /// Acquires, so that whoever reads a reused word also sees that its version was forgotten.
    pub(super) fn get(&self) -> u64 {
        self.0.load(Acquire)
    }

    pub(super) fn set(&self, value: u64) {
        self.0.store(value, Release);
    }

    /// For the holder of the lock. Returns the new value.
    pub(super) fn update(&self, change: impl FnOnce(u64) -> u64) -> u64 {
        let value = change(self.get());
        self.set(value);
        value
    }

    pub(super) fn lock(&self) {
        while self.0.compare_exchange(0, 1, Acquire, Relaxed).is_err() {
            while self.0.load(Relaxed) != 0 {
                spin_loop();
            }
        }
    }

    pub(super) fn unlock(&self) {
        self.set(0);
    }
}

/// Half of a word, which holds the index of a cell.
#[derive(Clone, Copy)]
pub(super) struct Half<'a> {
    word: &'a Word,
    shift: u32,
}

impl<'a> Half<'a> {
    pub fn of(word: &'a Word, is_high: bool) -> Self {
        Self { word, shift: if is_high { 32 } else { 0 } }
    }

    pub fn get(self) -> u64 {
        self.word.get() >> self.shift & u64::from(u32::MAX)
    }

    pub fn set(self, index: u64) {
        self.word.update(|both| both & !(u64::from(u32::MAX) << self.shift) | index << self.shift);
    }
}
