//! What a drain needs of an output format.

use super::ring::Ring;
use super::word::Word;

/// A way to write records to a buffer. Going back to a copy of it undoes what was put since.
pub(super) trait Encoding: Copy {
    /// False if there was no room. `sequence` counts the events before this one, lost ones too.
    fn put(&mut self, out: &mut [u8], ring: &Ring<'_>, record: &[Word], ticks: u64, sequence: u64) -> bool;

    fn is_empty(&self) -> bool;
}
