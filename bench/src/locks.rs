//! What counting adds to an uncontended mutex.

use crate::measure::Row;

const ROUNDS: usize = 10_000_000;

unsafe extern "C" {
    safe fn bench_bare_mutex(rounds: u64) -> u64;
    safe fn bench_counted_mutex(rounds: u64) -> u64;
}

pub fn run() {
    Row {
        work: "lock, count and unlock, without a clock",
        peer: "the bare mutex",
        target: None,
        operations: ROUNDS,
    }
    .compare(|| bench_counted_mutex(ROUNDS as u64), || bench_bare_mutex(ROUNDS as u64));
}
