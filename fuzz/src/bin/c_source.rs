//! C sources, instrumented by both sets of rules and restored.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracekit_instrument::fuzzing::c_source(bytes));
