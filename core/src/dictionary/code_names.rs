//! How a reader has code addresses named.

use super::decoded::Emitter;
use super::stacks::CallStack;
use crate::recorder::vocabulary::Module;
use crate::text::TextBuilder;

/// Turns code addresses into names. Processes are numbered from 0.
pub trait CodeNames {
    /// What tells a ring's firmware from other builds. `None` is a restart, after which it may be another.
    fn build_mark(&mut self, _emitter: Emitter, _mark: Option<BuildMark>) {}

    /// The bytes of a ring's firmware at an address, if a file of its build has them.
    fn flash(&self, _emitter: Emitter, _address: u64, _len: usize) -> Option<&[u8]> {
        None
    }

    /// An input begins, and says what kind of trace it is.
    fn begin(&mut self, _kind: &[u8]) {}
    /// The module is loaded from now on, in place of any that it overlaps.
    fn module(&mut self, process: u32, module: &Module<'_>);
    /// Likewise for a JIT's method. With no name, nothing is there any more.
    fn jit_code(&mut self, _process: u32, _start: u64, _size: u64, _name: &[u8]) {}
    /// At the trace's time `time_ns`, this process's `CLOCK_MONOTONIC` read `monotonic_ns`.
    fn clock(&mut self, _emitter: Emitter, _time_ns: u64, _monotonic_ns: u64) {}
    /// The time of the event whose addresses come next.
    fn set_time(&mut self, _time_ns: u64) {}
    /// Writes the name, or returns false.
    fn name(&mut self, emitter: Emitter, address: u64, out: &mut TextBuilder<'_>) -> bool;
    /// Likewise for all frames of a stack.
    fn name_stack(&mut self, _emitter: Emitter, _stack: CallStack<'_>, _out: &mut TextBuilder<'_>) -> bool {
        false
    }
    /// A number for the stack with its names, for an output that takes stacks. 0 is the empty one.
    fn intern_stack(&mut self, _emitter: Emitter, _stack: CallStack<'_>) -> u32 {
        0
    }
}

/// Leaves addresses in hex.
pub struct NoCodeNames;

impl CodeNames for NoCodeNames {
    fn module(&mut self, _: u32, _: &Module<'_>) {}

    fn name(&mut self, _: Emitter, _: u64, _: &mut TextBuilder<'_>) -> bool {
        false
    }
}

/// Something that is true of one build of a firmware, and hardly of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum BuildMark {
    /// The address of the function that made the ring.
    Anchor(u64),
    /// The CRC-32 of some bytes of flash.
    Checksum { address: u64, size: u32, crc: u32 },
}
