//! How a trace stores a call stack: in pieces of eight frames from the outermost on, so that stacks share their outer
//! pieces. A piece's id is a hash of all frames up to it, and an event holds the id of its innermost piece.

use super::kinds::FieldKind::U64;
use super::layout::{Draft, Layout};
use super::vocabulary::{STACK, reserved};

/// The frames of a piece.
pub const PIECE_FRAMES: usize = 8;

/// Some frames, and where the stack goes on.
pub struct StackPiece<'a> {
    /// Even, and never 0.
    pub id: u64,
    /// The id of the next piece outwards, or 0.
    pub outer: u64,
    /// The innermost first.
    pub frames: &'a [u64],
}

/// The pieces of a stack, the outermost first.
pub fn stack_pieces(frames: &[u64]) -> impl Iterator<Item = StackPiece<'_>> {
    frames.rchunks(PIECE_FRAMES).scan((0x243f_6a88_85a3_08d3, 0), |(hash, id): &mut (u64, u64), frames| {
        for frame in frames.iter().rev() {
            let mixed = (*hash ^ frame).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            *hash = mixed ^ mixed >> 29;
        }
        let outer = core::mem::replace(id, (*hash & !1).max(2));
        Some(StackPiece { id: *id, outer, frames })
    })
}

impl StackPiece<'_> {
    /// Calls `then` with its event.
    pub fn draft<R>(&self, then: impl FnOnce(&Draft<'_>) -> R) -> R {
        const LAYOUT: Layout = reserved(STACK, [U64; 2 + PIECE_FRAMES]);
        let mut numbers = [0; 2 + PIECE_FRAMES];
        numbers
            .iter_mut()
            .zip([self.id, self.outer].iter().chain(self.frames))
            .for_each(|(place, &number)| *place = number);
        then(&LAYOUT.draft(&numbers, &mut []))
    }
}
