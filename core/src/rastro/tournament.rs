//! A loser tree: the least of n keys, with one comparison per level when that key changes.

use crate::Cause;
use crate::memory::{Heap, List};

/// From the top: 23 zeros, a bit for retired, the time, the rank, and the player's number.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed(8))]
pub(super) struct Key(i128);

impl Key {
    const TIME_SHIFT: u32 = 40;
    const RETIRED: i128 = 1 << (Self::TIME_SHIFT + 64);
    const NOBODY: Self = Self::retired(u32::MAX);

    #[inline(always)]
    pub fn new(time: u64, rank: u8, player: u32) -> Self {
        Self(i128::from(time) << Self::TIME_SHIFT | i128::from(rank) << 32 | i128::from(player))
    }

    /// Loses to every key from `new`.
    pub const fn retired(player: u32) -> Self {
        Self(Self::RETIRED | player as i128)
    }

    /// The same player at another time.
    #[inline(always)]
    pub fn at(self, time: u64) -> Self {
        Self::new(time, (self.0 >> 32) as u8, self.player())
    }

    #[inline(always)]
    pub fn is_retired(self) -> bool {
        self.0 & Self::RETIRED != 0
    }

    #[inline(always)]
    pub fn time(self) -> u64 {
        (self.0 >> Self::TIME_SHIFT) as u64
    }

    #[inline(always)]
    pub fn player(self) -> u32 {
        self.0 as u32
    }

    /// The winner and the loser. Who wins is anyone's guess, and the compiler turns a comparison into
    /// a branch, so this is arithmetic.
    #[inline(always)]
    fn play(self, other: Self) -> (Self, Self) {
        let difference = other.0.wrapping_sub(self.0);
        let lead = difference & (difference >> 127);
        (Self(self.0.wrapping_add(lead)), Self(other.0.wrapping_sub(lead)))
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
                (key, *waiting) =
                    if *waiting == Key::NOBODY { (Key::NOBODY, key) } else { key.play(*waiting) };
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
        let losers = &mut *self.losers;
        let mut node = (losers.len() + key.player() as usize) / 2;
        while node > 0 {
            let Some(loser) = losers.get_mut(node) else { break };
            (key, *loser) = key.play(*loser);
            node /= 2;
        }
        self.winner = key;
    }
}
