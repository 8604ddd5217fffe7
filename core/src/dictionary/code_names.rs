//! How a reader has code addresses named.

use super::decoded::Emitter;
use crate::recorder::vocabulary::Module;
use crate::text::TextBuilder;

/// Turns code addresses into names. Processes are numbered from 0.
pub trait CodeNames {
    /// An input begins, and says what kind of trace it is.
    fn begin(&mut self, _kind: &[u8]) {}
    /// The module is loaded from now on, in place of any that it overlaps.
    fn module(&mut self, process: u32, module: &Module<'_>);
    /// Writes the name, or returns false.
    fn name(&mut self, emitter: Emitter, address: u64, out: &mut TextBuilder<'_>) -> bool;
}

/// Leaves addresses in hex.
pub struct NoCodeNames;

impl CodeNames for NoCodeNames {
    fn module(&mut self, _: u32, _: &Module<'_>) {}

    fn name(&mut self, _: Emitter, _: u64, _: &mut TextBuilder<'_>) -> bool {
        false
    }
}
