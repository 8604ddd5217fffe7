//! The call stacks that a trace has stored. An id is a hash of the frames, so all inputs share one table.

use super::decoded::StackKey;
use super::schema::unsigned;
use crate::memory::{Heap, Map};
use crate::recorder::PIECE_FRAMES;
use crate::stacks::{CUT, MAX_DEPTH};
use crate::{Cause, Event};

pub(super) struct StoredStacks {
    /// By id: that of the next piece outwards, and the frames, padded with zeros.
    pieces: Map<u64, (u64, [u64; PIECE_FRAMES])>,
}

/// A stack whose frames can be had.
#[derive(Clone, Copy)]
pub struct CallStack<'a> {
    /// Stacks with one key have the same frames.
    pub key: StackKey,
    stored: &'a StoredStacks,
}

impl StoredStacks {
    pub fn new(heap: Heap) -> Self {
        Self { pieces: Map::new(heap) }
    }

    pub fn add(&mut self, piece: &Event<'_>) -> Result<(), Cause> {
        let mut numbers = piece.fields.clone().filter_map(unsigned);
        let mut next = |()| numbers.next().unwrap_or(0);
        self.pieces.set(next(()), (next(()), [(); PIECE_FRAMES].map(next)))
    }

    pub fn get(&self, key: StackKey) -> CallStack<'_> {
        CallStack { key, stored: self }
    }
}

impl<'a> CallStack<'a> {
    /// Return addresses, the innermost first. Where a piece is missing, the stack is cut.
    pub fn frames(self) -> impl Iterator<Item = u64> + use<'a> {
        let (code, mut id) = match self.key {
            StackKey::Code(address) => (Some(address.saturating_add(1)), 0),
            StackKey::Stored(id) => (None, id),
        };
        let pieces = core::iter::from_fn(move || {
            let frames;
            (id, frames) = self
                .stored
                .pieces
                .get(Some(id).filter(|&id| id != 0)?)
                .copied()
                .unwrap_or((0, [CUT, 0, 0, 0, 0, 0, 0, 0]));
            Some(frames)
        });
        let frames = pieces.take(MAX_DEPTH).flatten().filter(|&frame| frame != 0);
        // A recorder keeps one entry more of a stack that is too deep.
        code.into_iter().chain(
            frames
                .take(MAX_DEPTH + 1)
                .enumerate()
                .map(|(at, frame)| if at < MAX_DEPTH { frame } else { CUT }),
        )
    }
}
