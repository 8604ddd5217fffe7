//! Class files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracekit_jvm::fuzzing::class_file(bytes));
