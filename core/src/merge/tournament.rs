//! A loser tree: the earliest of n times, with one comparison per level when that one changes.
//!
//! A key is one word, so that a match is two conditional moves. From the top it holds the time since
//! `base`, the rank and the player's number. Times that do not fit all count as far, and once only
//! those are left, the owner restarts.

use crate::Cause;
use crate::memory::{Heap, List};
use core::hint::select_unpredictable;
use core::iter::repeat;

const RANK_BITS: u32 = 2;
const LAST_RANK: u8 = (1 << RANK_BITS) - 1;
const NOBODY: u64 = u64::MAX;

pub(super) struct Tournament {
    /// The loser of each match; node 1 is the final. Player `p` starts below node `(n + p) / 2`.
    /// Retired players make `n` a power of two, so that all have as many matches and no branch depends on who won.
    losers: List<u64>,
    players: usize,
    winner: u64,
    base: u64,
    player_mask: u64,
    time_shift: u32,
    /// The time of the far. One more is that of the retired.
    far: u64,
}

impl Tournament {
    pub fn new(heap: Heap) -> Self {
        let losers = List::new(heap);
        Self { losers, players: 0, winner: NOBODY, base: 0, player_mask: 0, time_shift: 0, far: 0 }
    }

    /// Makes room for one more player. A `restart` must follow.
    pub fn add_player(&mut self) -> Result<(), Cause> {
        if self.players == self.losers.len() {
            self.losers.grow_to((2 * self.players).max(1), NOBODY)?;
        }
        self.players += 1;
        Ok(())
    }

    /// The earliest player, or a retired one if all are.
    #[inline(always)]
    pub fn winner(&self) -> usize {
        (self.winner & self.player_mask) as usize
    }

    /// If not, the winner means nothing until a `restart`.
    #[inline(always)]
    pub fn is_decided(&self) -> bool {
        self.winner >> self.time_shift != self.far
    }

    /// The winner stays one with any time before this.
    #[inline(always)]
    pub fn winning_limit(&self) -> u64 {
        let (mut node, mut runner_up) = ((self.losers.len() + self.winner()) / 2, NOBODY);
        while let Some(&loser) = self.losers.get(node).filter(|_| node > 0) {
            (runner_up, node) = (runner_up.min(loser), node / 2);
        }
        self.base.saturating_add(runner_up >> self.time_shift)
    }

    /// Plays every match anew, given each player's time, or `None` for a retired one, and a rank below 4.
    pub fn restart(&mut self, players: impl Iterator<Item = (Option<u64>, u8)> + Clone) {
        let player_bits = usize::BITS - self.losers.len().leading_zeros();
        (self.player_mask, self.time_shift) = ((1 << player_bits) - 1, player_bits + RANK_BITS);
        self.far = (u64::MAX >> self.time_shift) - 1;
        self.base = players.clone().filter_map(|(time, _)| time).min().unwrap_or(0);
        self.losers.fill(NOBODY);
        for (player, (time, rank)) in (0..self.losers.len()).zip(players.chain(repeat((None, LAST_RANK)))) {
            let mut key = self.key(time, u64::from(rank) << player_bits | player as u64);
            let mut node = (self.losers.len() + player) / 2;
            // The first to reach a match waits there for the second.
            while let Some(waiting) = self.losers.get_mut(node).filter(|_| node > 0 && key != NOBODY) {
                (key, *waiting) = if *waiting == NOBODY { (NOBODY, key) } else { play(key, *waiting) };
                node /= 2;
            }
            if key != NOBODY {
                self.winner = key;
            }
        }
    }

    /// Gives the winner its next time, or retires it.
    #[inline(always)]
    pub fn replace_winner(&mut self, time: Option<u64>) {
        let mut key = self.key(time, self.winner & ((1 << self.time_shift) - 1));
        let mut node = (self.losers.len() + self.winner()) / 2;
        let losers = &mut *self.losers;
        while node > 0 {
            let Some(loser) = losers.get_mut(node) else { break };
            (key, *loser) = play(key, *loser);
            node /= 2;
        }
        self.winner = key;
    }

    /// A time before the base can only be the last winner's, which then wins again as it should.
    #[inline(always)]
    fn key(&self, time: Option<u64>, tie_breaker: u64) -> u64 {
        time.map_or(self.far + 1, |time| time.saturating_sub(self.base).min(self.far)) << self.time_shift
            | tie_breaker
    }
}

/// The winner and the loser.
#[inline(always)]
fn play(one: u64, other: u64) -> (u64, u64) {
    (select_unpredictable(one < other, one, other), select_unpredictable(one < other, other, one))
}
