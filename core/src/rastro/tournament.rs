//! A loser tree: the least of n keys, with one comparison per level when that key changes.

use crate::Cause;
use crate::memory::{Heap, List};

/// Time, then rank, then the player's number, in one integer so that a match has no branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub(super) struct Key(u128);

impl Key {
    const NOBODY: Self = Self(u128::MAX);

    #[inline(always)]
    pub fn new(time: u64, rank: u8, player: u32) -> Self {
        Self(u128::from(time) << 64 | u128::from(rank) << 32 | u128::from(player))
    }

    /// Loses to every key from `new`.
    pub fn retired(player: u32) -> Self {
        Self(u128::MAX << 32 | u128::from(player))
    }

    #[inline(always)]
    pub fn is_retired(self) -> bool {
        (self.0 >> 32) as u32 == u32::MAX
    }

    #[inline(always)]
    pub fn time(self) -> u64 {
        (self.0 >> 64) as u64
    }

    #[inline(always)]
    pub fn player(self) -> u32 {
        self.0 as u32
    }
}

pub(super) struct Tournament {
    /// The loser of each match; node 1 is the final. Player `p` starts below node `(n + p) / 2`.
    losers: List<Key>,
    winner: Key,
}

impl Tournament {
    pub fn new(heap: Heap) -> Self {
        Self { losers: List::new(heap), winner: Key::NOBODY }
    }

    /// Makes room for one more player. A `restart` must follow.
    pub fn add_player(&mut self) -> Result<(), Cause> {
        self.losers.push(Key::NOBODY)
    }

    pub fn remove_player(&mut self) {
        self.losers.pop();
    }

    #[inline(always)]
    pub fn winner(&self) -> Key {
        self.winner
    }

    /// Plays every match anew, given each player's key.
    pub fn restart(&mut self, keys: impl Iterator<Item = Key>) {
        self.losers.fill(Key::NOBODY);
        for mut key in keys {
            let mut node = (self.losers.len() + key.player() as usize) / 2;
            // The first to reach a match waits there for the second.
            while let Some(waiting) = self.losers.get_mut(node).filter(|_| node > 0 && key != Key::NOBODY) {
                (*waiting, key) = if *waiting == Key::NOBODY {
                    (key, Key::NOBODY)
                } else {
                    (key.max(*waiting), key.min(*waiting))
                };
                node /= 2;
            }
            if key != Key::NOBODY {
                self.winner = key;
            }
        }
    }

    /// Gives the winner its next key.
    #[inline(always)]
    pub fn replace_winner(&mut self, mut key: Key) {
        let mut node = (self.losers.len() + key.player() as usize) / 2;
        while node > 0 {
            let Some(loser) = self.losers.get_mut(node) else { break };
            let (other, other_wins) = (*loser, *loser < key);
            *loser = core::hint::select_unpredictable(other_wins, key, other);
            key = core::hint::select_unpredictable(other_wins, other, key);
            node /= 2;
        }
        self.winner = key;
    }
}
