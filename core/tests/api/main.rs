mod jit;
mod locks;
mod maps;
mod name_tables;
mod rastro;
mod recorder;
mod symbols;
mod views;

use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that CI is repeatable. PROPTEST_CASES raises the count.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0x7ace), failure_persistence: None, ..Config::default() }
}
