//! The JVM agent's options, and JRastro's two files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracekit_jvm::fuzzing::options(bytes));
