//! Paje files, converted to every format.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracekit_cli::fuzzing::paje(bytes));
