//! The threads that wait for a lock, and the waiting that they have run up, in one word.
//!
//! The low 16 bits count the waiters. The rest is the sum of the times at which waits ended, less those
//! at which they began, modulo 2^48. So the waiting up to `now` is that sum plus `waiters * now`, each
//! change is one addition, and the word is 0 when there is nothing to account for.

use crate::stacks::Word;

const WAITER_BITS: u32 = 16;

#[repr(transparent)]
pub(super) struct Queue(Word);

impl Queue {
    pub fn join(&self, now: u64) {
        self.0.add(1u64.wrapping_sub(now << WAITER_BITS));
    }

    pub fn leave(&self, now: u64) {
        self.0.add((now << WAITER_BITS).wrapping_sub(1));
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.0.get() == 0
    }

    /// The waiting since the last call, summed over the waiters.
    pub fn take_waiting(&self, now: u64) -> u64 {
        let mut waiting = 0;
        self.0.update(|word| {
            let waiters = word & ((1 << WAITER_BITS) - 1);
            let ending_now = waiters.wrapping_mul(now) << WAITER_BITS;
            waiting = word.wrapping_add(ending_now).cast_signed() >> WAITER_BITS;
            // It is below zero if a waiter read the clock after the caller did. That evens out next time.
            (waiting >= 0 || waiters == 0).then_some(waiters.wrapping_sub(ending_now))
        });
        waiting.max(0).cast_unsigned()
    }
}
