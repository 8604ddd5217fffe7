//! The TOML file of `instrument`.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracekit_instrument::fuzzing::instrument_config(bytes));
