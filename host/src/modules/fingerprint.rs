//! Tells whether a library is still the one in its place, without a read that an unload could turn into a fault.

use super::mapped::Mapped;
use crate::probe::word_equals;

const MAX_WORDS: usize = 8;

/// Words of memory that differ from one library to the next: of its build id, or else of the loader's name for it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Fingerprint {
    address: usize,
    count: usize,
    words: [u32; MAX_WORDS],
}

impl Fingerprint {
    pub fn of(module: Mapped<'_>) -> Self {
        let bytes = module.build_id().and_then(|id| id.get(..4)).unwrap_or(module.name);
        // SAFETY: any four bytes make a number.
        let (_, words, _) = unsafe { bytes.align_to::<u32>() };
        let words = words.get(words.len().saturating_sub(MAX_WORDS)..).unwrap_or_default();
        let mut fingerprint = Self { address: words.as_ptr().addr(), count: words.len(), ..Self::default() };
        fingerprint.words.iter_mut().zip(words).for_each(|(place, &word)| *place = word);
        fingerprint
    }

    /// It takes no lock, and keeps `errno`.
    pub fn is_intact(&self) -> bool {
        let mut words = self.words.iter().take(self.count).enumerate();
        words.all(|(index, &word)| word_equals(self.address + 4 * index, word) == Some(true))
    }
}
